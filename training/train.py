"""Fit the built-in reviewer and write its weights: python -m training.train TEAMS.jsonl.gz"""

import argparse
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold

from reflect.review.builtin.classifier import Classifier
from reflect.review.builtin.reviewer import find_drafts
from reflect.review.draft import Draft
from training.habit_model import HabitTable
from training.linear import CachedEmbedder
from training.sentence_model import SentenceTable
from training.teams import RealSession, is_quoted, load_sessions, read_sentences

WEIGHTS = Path(__file__).parents[1] / "reflect" / "review" / "builtin" / "weights.npz"
FOLDS = 4
BANDS = (0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1.0)


def report(name: str, drafts: list[tuple[Draft, RealSession]]) -> None:
    """How often the drafts of each confidence quote a labelled lesson."""
    print(name)
    for low, high in pairwise(BANDS):
        right = [
            any(is_quoted(quote, label) for quote in draft.quotes for label in session.labels)
            for draft, session in drafts
            if low <= draft.confidence < high
        ]
        if right:
            print(f"  confidence {low:.1f} to {high:.1f}: {len(right):4} drafts, {np.mean(right):.0%} right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="real projects' labelled histories")
    parser.add_argument("--cache", type=Path, help="a file in which to keep the embeddings between runs")
    parser.add_argument("--validate", action="store_true", help="first cross-validate by owner")
    args = parser.parse_args()

    embedder, sessions = CachedEmbedder(args.cache), load_sessions(args.data)
    real = read_sentences(sessions, embedder)
    sentences, habits = SentenceTable(real, embedder), HabitTable(real, embedder)
    if args.validate:
        owners, drafts = np.array([sentence.session.owner for sentence in real]), []
        for _, rows in GroupKFold(FOLDS).split(owners, groups=owners):
            held_out = set(owners[rows])
            classifier = Classifier(sentences.fit(held_out) | habits.fit(held_out))
            for session in (session for session in sessions if session.owner in held_out):
                drafts += [
                    (draft, session) for draft in find_drafts(session.messages, 0, classifier, embedder)
                ]
        report("Sentences", [pair for pair in drafts if not pair[0].habit])
        report("Habits", [pair for pair in drafts if pair[0].habit])
    np.savez_compressed(WEIGHTS, **sentences.fit(set()), **habits.fit(set()))
    embedder.save()


if __name__ == "__main__":
    main()
