"""Train the built-in reviewer and write its weights: python -m training.train"""

from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from reflect.index.embed import local_embedder
from reflect.review.builtin.classifier import OUTPUTS, TYPES
from reflect.review.builtin.features import read_turn
from training.examples import FOLDS, load_examples, run_ons

WEIGHTS = Path(__file__).parents[1] / "reflect" / "review" / "builtin" / "weights.npz"
# A larger scale is a weaker penalty, so the few general traits outweigh the many particular ones.
SCALES = {
    "topic": 0.6,
    "manner": 0.9,
    "word": 1.2,
    "form": 0.8,
    "cue": 0.5,
    "pair": 0.2,
    "near": 0.25,
    "shape": 0.3,
    "context": 0.3,
}
INVERSE_PENALTY = 4


class Table:
    """A row for each sentence of the training data."""

    def __init__(self) -> None:
        examples = load_examples()
        examples += run_ons(examples)
        readings = [row for e in examples for row in read_turn(e.sentences, e.context, local_embedder())]
        self.labels = np.array([label for example in examples for label in example.labels])
        self.folds = np.array([example.fold for example in examples for _ in example.labels])
        self.written = np.array([not example.joined for example in examples for _ in example.labels])
        self.has_neighbour = np.array([len(e.labels) > 1 for e in examples for _ in e.labels])
        self.follows = np.array([place > 0 for e in examples for place in range(len(e.labels))])
        counts = Counter(trait for reading in readings for trait in reading.traits)
        self.traits = sorted(trait for trait, count in counts.items() if count > 1)
        vectors = np.array([np.concatenate([reading.vector, reading.form]) for reading in readings])
        traits = DictVectorizer().fit([dict.fromkeys(self.traits, 1)]).transform(r.traits for r in readings)
        kinds = ["topic"] * len(readings[0].vector) + ["manner"] * len(readings[0].form) + self.traits
        self.scales = np.array([SCALES[kind.partition(":")[0]] for kind in kinds])
        self.inputs = sparse.hstack([vectors, traits]).multiply(self.scales).tocsr()

    def task(self, output: str) -> tuple[np.ndarray, np.ndarray]:
        """Which rows an output learns from, and the right answer for every row."""
        states_lesson = np.isin(self.labels, TYPES)
        if output == "lesson":
            return states_lesson | (self.labels == ""), states_lesson
        if output == "reason":
            return (self.labels != "") & self.follows, self.labels == "reason"
        if output == "unrelated":
            return self.has_neighbour, self.labels == ""
        return states_lesson, self.labels == output

    def fit(self, output: str, allowed: np.ndarray | bool = True) -> LogisticRegression:
        rows, answers = self.task(output)
        rows = rows & allowed & (self.written | (output == "lesson"))
        balance = None if output == "lesson" else "balanced"
        model = LogisticRegression(C=INVERSE_PENALTY, class_weight=balance, max_iter=1000, tol=1e-6)
        return model.fit(self.inputs[rows], answers[rows])


def cross_validate(table: Table) -> None:
    rows, answers = table.task("lesson")
    odds = np.zeros(len(answers))
    for fold in range(FOLDS):
        held = table.folds == fold
        odds[held] = table.fit("lesson", ~held).decision_function(table.inputs[held])
    rows &= table.written
    odds, answers = odds[rows], answers[rows]
    print(f"{table.written.sum():,} sentences, of which {answers.sum():,} state a lesson. Cross-validated:")
    for threshold in np.arange(-1.5, 2, 0.5):
        said = odds >= threshold
        band = said & (odds < threshold + 0.5)
        print(
            f"{threshold:+.1f} precision={answers[said].mean():.2f} recall={said[answers].mean():.2f}",
            f"confidence={np.mean(1 / (1 + np.exp(-odds[band]))):.2f} right={answers[band].mean():.2f}",
        )


def write_weights(table: Table) -> None:
    models = [table.fit(output) for output in OUTPUTS]
    coefficients = np.array([model.coef_[0] * table.scales for model in models]).T
    by_vector, by_trait = np.split(coefficients, [-len(table.traits)])
    np.savez_compressed(
        WEIGHTS,
        traits=np.frombuffer("\n".join(table.traits).encode(), dtype=np.uint8),
        by_vector=by_vector.astype(np.float16),
        by_trait=by_trait.astype(np.float16),
        bias=np.array([model.intercept_[0] for model in models], dtype=np.float16),
    )


def main() -> None:
    table = Table()
    cross_validate(table)
    write_weights(table)


if __name__ == "__main__":
    main()
