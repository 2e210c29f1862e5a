"""How close a prompt is to a passage, beyond what all talk about software has in common."""

from functools import cache

import numpy as np

from reflect.config import DEFAULT_EMBEDDER
from reflect.index.corpus import Corpus
from reflect.index.embed import Vectors
from reflect.recall.signals import Signals, above, cosine_floor, fitted


class Meaning:
    """The parts of one prompt as vectors, each both as written and as bare keywords."""

    def __init__(self, corpus: Corpus, written: Vectors, bare: Vectors) -> None:
        self._is_fitted = corpus.embedder_name == DEFAULT_EMBEDDER
        self._floor = cosine_floor(corpus)
        self._written, self._bare = self._centred(written, "prompt"), self._centred(bare, "prompt")
        self._task = np.zeros(len(written))
        if self._is_fitted:
            self._task = (written - _direction("prompt")) @ _direction("task")

    def signals(self, passage: Vectors) -> list[Signals]:
        """One for each part."""
        note = self._centred(passage, "note")
        rows = zip(
            (self._written @ note).tolist(), (self._bare @ note).tolist(), self._task.tolist(), strict=True
        )
        return [
            {"meaning": self.scaled(written), "gist": self.scaled(bare), "task": task}
            for written, bare, task in rows
        ]

    def scaled(self, cosine: float) -> float:
        return above(self._floor, cosine)

    def _centred(self, vectors: Vectors, kind: str) -> Vectors:
        if not self._is_fitted:
            return vectors
        moved = vectors - _direction(kind)
        unit: Vectors = moved / np.linalg.norm(moved, axis=-1, keepdims=True)
        return unit


def _direction(name: str) -> Vectors:
    return _as_vector(fitted()["directions"][name])


@cache
def _as_vector(numbers: str) -> Vectors:
    return np.array(numbers.split(), dtype=np.float32)
