"""Fitting the model that sorts requests by habit: on habits.txt, against a sample of other real talk."""

import random
import re
from collections.abc import Sequence, Set
from dataclasses import dataclass

import numpy as np
from sklearn.linear_model import LogisticRegression

from reflect.index.local_embedder import Embedder
from reflect.review.builtin.classifier import NO_HABIT
from reflect.review.builtin.features import Reading, read_request
from reflect.review.builtin.habits import requests_in
from training.examples import load_requests
from training.linear import Columns, Weights
from training.teams import RealSentence

SCALES = {"vector": 1.5, "stem": 0.6}
OTHER_TALK_WEIGHT, REFUSAL_WEIGHT = 0.1, 0.3
_OTHER_TALK = 4000  # sampled clauses
# A cosine. What is this like an example may lack a label only because it was asked for too seldom.
_MAY_BE_A_REQUEST = 0.55
_REFUSALS = ("don't {}", "no need to {}", "do not {}", "please dont {}", "you don't have to {}", "never {}")
_ORDER = re.compile(
    r"(?:add|write|run|update|create|make|use|remove|open|reply|pull|rebase|review|close|fix) "
)


@dataclass(frozen=True)
class _Row:
    reading: Reading
    habit: str
    weight: float
    owner: str = ""


class HabitTable:
    """A row for each written example, for refusals made from them, and for a sample of real clauses."""

    def __init__(self, real: Sequence[RealSentence], embedder: Embedder) -> None:
        written = _written_rows(embedder)
        self._columns = Columns({trait for row in written for trait in row.reading.traits}, SCALES)
        examples = np.array([row.reading.vector for row in written if row.habit != NO_HABIT])
        talk = [
            _Row(clause, NO_HABIT, OTHER_TALK_WEIGHT, sentence.session.owner)
            for sentence in real
            if not sentence.labels
            for clause in requests_in(sentence.text, sentence.reading, embedder)
            if (examples @ clause.vector).max() < _MAY_BE_A_REQUEST
        ]
        self._rows = written + random.Random(0).sample(talk, min(_OTHER_TALK, len(talk)))

    def fit(self, held_out: Set[str]) -> Weights:
        """Without the sessions of these owners."""
        rows = [row for row in self._rows if row.owner not in held_out]
        inputs = self._columns.matrix([row.reading for row in rows])
        model = LogisticRegression(C=30, max_iter=300, tol=2e-4)
        model.fit(inputs, [row.habit for row in rows], sample_weight=[row.weight for row in rows])
        return self._columns.weights("habits", model.classes_, model.coef_, model.intercept_)


def _written_rows(embedder: Embedder) -> list[_Row]:
    requests = load_requests()
    orders = [text for text, habit in requests if habit != NO_HABIT and _ORDER.match(text)]
    refusals = [_REFUSALS[at % len(_REFUSALS)].format(text) for at, text in enumerate(orders)]
    weighted = [(text, habit, 1) for text, habit in requests]
    weighted += [(text, NO_HABIT, REFUSAL_WEIGHT) for text in refusals]
    return [_Row(read_request(text, embedder.embed([text])[0]), *rest) for text, *rest in weighted]
