"""Fitting the model that judges sentences, on the written turns and the real ones together."""

from collections.abc import Sequence, Set

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from reflect.index.local_embedder import Embedder
from reflect.review.builtin.classifier import TYPES
from reflect.review.builtin.features import read_turn
from reflect.review.builtin.surroundings import brevity_of
from training.examples import load_examples, run_ons
from training.linear import Columns, Weights, shared_traits
from training.teams import RealSentence

SCALES = {"vector": 0.6, "word": 1.2, "form": 0.8, "cue": 0.5, "pair": 0.2, "near": 0.25}
SCALES |= {"shape": 0.3, "context": 0.3, "place": 0.3}
# A habit's request looks like any other, so it says less about what a lesson sounds like.
GRADE_WEIGHTS = {"sure": 2.25, "maybe": 1.25, "habit": 0.5}
REAL_SHORT_WEIGHT = 3  # few real sessions are short
# A third of the written sentences are lessons, which is more than even a short session has.
WRITTEN_LESSON_WEIGHT = 0.6


class SentenceTable:
    """A row for each written sentence, then for each real one."""

    def __init__(self, real: Sequence[RealSentence], embedder: Embedder) -> None:
        examples = load_examples()
        examples += run_ons(examples)
        written = [(example, place) for example in examples for place in range(len(example.labels))]
        readings = [row for e in examples for row in read_turn(e.sentences, e.context, embedder)]
        readings += [sentence.reading for sentence in real]
        owners = [sentence.session.owner for sentence in real]
        self._columns = Columns(shared_traits(readings, [*range(len(written)), *owners]), SCALES)
        # A last column takes up how much commoner lessons are in the written turns. It is not shipped.
        is_written = np.array([[1]] * len(written) + [[0]] * len(real), dtype=np.float32)
        self._inputs = self._columns.matrix(readings)
        self._marked_inputs = sparse.hstack([self._inputs, is_written], format="csr")

        labels = np.array([example.labels[place] for example, place in written])
        is_lesson = np.isin(labels, TYPES)
        self._owners = np.array([""] * len(written) + owners)
        self._is_lesson = np.concatenate([is_lesson, [bool(sentence.labels) for sentence in real]])
        self._written_weights = np.where(is_lesson, 1.0, labels == "")
        self._real_weights = np.array([_weight(sentence) for sentence in real])
        self._brevity = np.array([brevity_of(sentence.session.messages) for sentence in real])

        whole = np.array([not example.joined for example, _ in written])
        follows = np.array([place > 0 for _, place in written])
        has_neighbour = np.array([len(example.labels) > 1 for example, _ in written])
        self._parts = {
            "reason": self._fit_part(whole & follows & (labels != ""), labels == "reason"),
            "unrelated": self._fit_part(whole & has_neighbour, labels == ""),
            **{kind: self._fit_part(whole & is_lesson, labels == kind) for kind in TYPES},
        }

    def fit(self, held_out: Set[str]) -> Weights:
        """Without the sessions of these owners."""
        written = self._written_weights
        rarer = written * np.where(self._is_lesson[: len(written)], WRITTEN_LESSON_WEIGHT, 1)
        tasks = {
            "in_short": (self._inputs, [rarer, REAL_SHORT_WEIGHT * self._real_weights * self._brevity], 4),
            "in_long": (self._marked_inputs, [written, self._real_weights], 1),
        }
        models = {}
        for name, (inputs, parts, inverse_penalty) in tasks.items():
            weights = np.concatenate(parts)
            used = (weights > 0) & ~np.isin(self._owners, list(held_out))
            model = LogisticRegression(C=inverse_penalty, max_iter=300, tol=2e-5)
            models[name] = model.fit(inputs[used], self._is_lesson[used], sample_weight=weights[used])
        models |= self._parts
        rows = np.array([model.coef_[0, : self._inputs.shape[1]] for model in models.values()])
        bias = np.array([model.intercept_[0] for model in models.values()])
        return self._columns.weights("sentences", list(models), rows, bias)

    def _fit_part(self, rows: np.ndarray, answers: np.ndarray) -> LogisticRegression:
        model = LogisticRegression(C=4, class_weight="balanced", max_iter=300)
        return model.fit(self._inputs[np.flatnonzero(rows)], answers[rows])


def _weight(sentence: RealSentence) -> float:
    return max((GRADE_WEIGHTS[label.grade] for label in sentence.labels), default=1)
