#!/usr/bin/env python3
"""Fit reflect/retrieval/weights.json.

    python bench/fit_recall.py                    print cross-validated figures
    python bench/fit_recall.py --histories FILE   also fit the models for rules, to real prompts
    python bench/fit_recall.py --write            and write the weights that were fitted

The models for notes and for linking are fitted to the model-labelled kilns in bench/data/recall-dev. Each
kiln is scored by weights fitted on the other kilns' prompts, and the bars are chosen on those scores.
fit_rules.py describes the histories.
"""

import argparse
import json
import os
import tempfile
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path

import fit_rules
import numpy as np
from recall_samples import DATA, WithoutEmbedder, load_all, rows

from reflect.index.corpus import Filter
from reflect.retrieval import related, relevance, signals
from reflect.retrieval.prompt_parts import wording

EVERYTHING = Filter()
SMALL_TALK = ("chatter", "off_topic")
BARS = np.arange(-4, 5, 0.05)
# Each model's signals, with a typical spread for each, so that one penalty suits them all.
RECALL = {
    "meaning": 0.1,
    "gist": 0.1,
    "task": 0.15,
    "astray": 0.5,
    "wording": 0.3,
    "words": 0.3,
    "exact": 1,
    "parts": 1,
    "crowd": 0.05,
    "few": 1,
}
RECALL_BY_KEYWORDS = {"wording": 0.3, "words": 0.3, "exact": 1, "parts": 1}
RELATED = {
    "meaning": 0.1,
    "gist": 0.1,
    "remainder": 0.1,
    "covered": 0.15,
    "rules_out": 1,
    "contrast": 1,
    "lifts": 1,
    "new_amount": 1,
}
RELATED_BY_KEYWORDS = {"covered": 0.15, "rules_out": 1, "lifts": 1, "new_amount": 1}


def ridge(table, wanted, penalty):
    return table.T @ np.linalg.solve(table @ table.T + penalty * np.eye(len(table)), wanted - wanted.mean())


def fit_prompts(samples, unseen=()):
    """The average prompt, the average note, and how prompts that call for a note differ from the rest."""
    embed = samples[0].corpus.embed
    cases = [case for sample in samples for case in sample.prompts]
    labels = {case["prompt"]: case["kind"] for case in cases + rows(DATA / "requests.jsonl")}
    labels = {prompt: kind for prompt, kind in labels.items() if prompt not in unseen}
    prompts, kinds = embed(list(labels)), list(labels.values())
    wanted = np.where(np.isin(kinds, [*SMALL_TALK, "near_miss", "routine"]), -1, 1)
    directions = {
        "prompt": embed([case["prompt"] for case in cases if case["kind"] not in SMALL_TALK]).mean(0),
        "note": embed(
            [f"{note['title']}\n{note['body']}" for sample in samples for note in sample.notes]
        ).mean(0),
        "task": ridge(prompts - prompts.mean(0), wanted, 12),
        "astray": ridge(prompts - prompts.mean(0), np.isin(kinds, ["off_topic"]) * 1.0, 1),
    }
    worded = [wording(prompt) for prompt in labels]
    cues = sorted(cue for cue, count in Counter(cue for own in worded for cue in own).items() if count >= 4)
    table = np.array([[(cue in own) / (len(own) + 1) ** 0.5 for cue in cues] for own in worded])
    leanings = zip(cues, ridge(table, wanted, 3).round(2).tolist(), strict=True)
    return {
        "wording": {cue: leaning for cue, leaning in leanings if abs(leaning) >= 0.15},
        "directions": {
            name: " ".join(f"{number:.4f}" for number in vector) for name, vector in directions.items()
        },
    }


def fit_choice(choices, spreads):
    """Softmax regression. A choice is the options and the right one's index, or None for none of them."""
    scale = np.array([*spreads.values(), 10])
    tables = [
        (np.array([[*(option[name] for name in spreads), 1] for option in options] + [0 * scale]), right)
        for options, right in choices
    ]
    penalty = np.diag([*(2 * spread**2 for spread in spreads.values()), 0])
    weights = np.zeros(len(scale))
    for _ in range(15):
        slope, curve = penalty @ weights, penalty.copy()
        for table, right in tables:
            chances = np.exp(table @ weights - (table @ weights).max())
            chances /= chances.sum()
            mean = chances @ table
            slope += mean - table[-1 if right is None else right]
            curve += (table.T * chances) @ table - np.outer(mean, mean)
        step = np.linalg.solve(curve, slope)
        weights -= step / max(1, np.abs(step[:-1] * scale[:-1]).max())
    return dict(zip([*spreads, "bias"], weights.tolist(), strict=True))


def value(weights, found):
    return weights["bias"] + sum(weights.get(name, 0) * number for name, number in found.items())


def fit_recall(cases, spreads):
    """Nobody labelled which part of a prompt calls for the note, so each round takes the likeliest."""
    weights = {"bias": 0, "meaning": 15, "words": 3}
    for _ in range(2):
        choices = []
        for case, weighed in cases:
            paths = sorted(weighed)
            right = [number for number, path in enumerate(paths) if Path(path).stem in case["relevant"]]
            if paths and (right or not case["relevant"]):
                options = [max(weighed[path], key=lambda way, w=weights: value(w, way)) for path in paths]
                choices.append((options, right[0] if right else None))
        weights = fit_choice(choices, spreads)
    return weights


def fit_related(cases, spreads):
    choices = [
        ([found], 0 if Path(path).stem == pair["note"] and pair["relation"] != "new" else None)
        for pair, weighed in cases
        for rank, (path, found) in enumerate(weighed.items())
        if Path(path).stem == pair["note"] or rank < 2
    ]
    return fit_choice(choices, spreads)


def recall_odds(weights, weighed):
    signals.fitted().update(recall=weights, recall_by_keywords=weights)
    return {Path(path).stem: max(map(relevance.odds, ways)) for path, ways in weighed.items()}


def related_odds(weights, weighed):
    return {Path(path).stem: value(weights, found) for path, found in weighed.items()}


def recall_figures(scored, bar):
    right = defaultdict(list)
    for case, odds in scored:
        got = relevance.choose({name: number - bar for name, number in odds.items()}, set())[:3]
        outcome = bool(set(got) & set(case["relevant"])) if case["relevant"] else not got
        figure = "hit" if case["relevant"] else "quiet"
        for name in [f"crowded_{figure}"] if "crowded" in case else [figure, case["kind"]]:
            right[name].append(outcome)
    return {name: float(np.mean(outcomes)) for name, outcomes in sorted(right.items())}


def related_figures(scored, bar):
    right = defaultdict(list)
    for pair, odds in scored:
        linked = pair["note"] in sorted((name for name in odds if odds[name] >= bar), key=odds.get)[-2:]
        is_new = pair["relation"] == "new"
        right["apart" if is_new else "linked"].append(linked != is_new)
    return {name: float(np.mean(outcomes)) for name, outcomes in right.items()}


def cross_validate(name, cases, fit, spreads, odds, figures, merit):
    """`cases` holds each kiln's weighed cases. Returns weights whose zero is the bar with the most merit."""
    scored = []
    for held_out, own in cases.items():
        weights = fit([case for kiln in cases if kiln != held_out for case in cases[kiln]], spreads)
        scored += [(case, odds(weights, weighed)) for case, weighed in own]
    bar = max(BARS, key=lambda bar: merit(figures(scored, bar)))
    print(name, *(f"{figure}={number:.3f}" for figure, number in figures(scored, bar).items()))
    weights = fit([case for own in cases.values() for case in own], spreads)
    weights["bias"] -= bar
    return {signal: round(float(weight), 2) for signal, weight in weights.items()}


def weigh_prompts(samples, wrap):
    cases = {}
    for sample in samples:
        # Some signals are fitted too, and must not have seen this kiln.
        others = [other for other in samples if other is not sample]
        signals.fitted().update(fit_prompts(others, {case["prompt"] for case in sample.prompts}))
        corpus = wrap(sample.corpus)
        cases[sample.name] = [
            (case, relevance.weigh(corpus, case["prompt"], EVERYTHING)) for case in sample.prompts
        ]
        if sample.crowded and corpus is sample.corpus:
            cases[sample.name] += [
                (case | {"crowded": True}, relevance.weigh(sample.crowded, case["prompt"], EVERYTHING))
                for case in sample.prompts[::3]
            ]
    return cases


def weigh_pairs(samples, wrap):
    return {
        sample.name: [
            (pair, related.weigh(wrap(sample.corpus), f"\n{pair['said']}", EVERYTHING))
            for pair in sample.pairs
        ]
        for sample in samples
    }


def fit_all(samples, only):
    def quiet_enough(got):
        return got["hit"] if got["quiet"] >= 0.86 else 0

    def cautious(got):
        return got["hit"] if got["quiet"] >= 0.95 else 0

    def linking(got):
        return got["apart"] if got["linked"] >= 0.9 else 0

    def cautious_linking(got):
        return got["linked"] if got["apart"] >= 0.7 else 0

    def plain(corpus):
        return corpus

    recall = (weigh_prompts, fit_recall, recall_odds, recall_figures)
    links = (weigh_pairs, fit_related, related_odds, related_figures)
    models = {
        "recall": (recall, plain, RECALL, quiet_enough),
        "recall_by_keywords": (recall, WithoutEmbedder, RECALL_BY_KEYWORDS, cautious),
        "related": (links, plain, RELATED, linking),
        "related_by_keywords": (links, WithoutEmbedder, RELATED_BY_KEYWORDS, cautious_linking),
    }
    return {
        name: cross_validate(name, weigh(samples, wrap), fit, spreads, odds, figures, merit)
        for name, ((weigh, fit, odds, figures), wrap, spreads, merit) in models.items()
        if not only or name in only
    } | fit_prompts(samples)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    parser.add_argument("--histories", type=Path, help="real projects' sessions, as .jsonl.gz")
    parser.add_argument("--vault", type=Path, help="a folder of other notes, to fit `crowd` on large kilns")
    parser.add_argument("--only", nargs="+", metavar="MODEL", help="fit these, and keep the rest as shipped")
    arguments = parser.parse_args()
    os.environ.setdefault("HF_HOME", str(Path.home() / ".cache" / "huggingface"))
    shipped = json.loads(signals.WEIGHTS_FILE.read_bytes())
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        for name in [name for name in os.environ if name.startswith(("REFLECT_", "CRUCIBLE_", "XDG_"))]:
            del os.environ[name]
        os.environ["HOME"] = scratch
        samples = load_all(Path(scratch), stack, arguments.vault)
        weights = shipped | fit_all(samples, arguments.only)
        signals.fitted().update(weights)
        if arguments.histories:
            weights |= fit_rules.fit_all(arguments.histories, samples, Path(scratch), stack)
    if arguments.write:
        signals.WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main()
