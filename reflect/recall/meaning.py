"""How close a prompt is to a passage, beyond what all talk about software has in common."""

from functools import cache

import numpy as np

from reflect.config import DEFAULT_EMBEDDER
from reflect.index.corpus import Corpus
from reflect.index.embed import Vectors
from reflect.recall.signals import Signals, above, cosine_floor, fitted

_ASTRAY_NOISE = 0.1


class Meaning:
    """The parts of one prompt as vectors, each both as written and as bare keywords."""

    def __init__(self, corpus: Corpus, written: Vectors, bare: Vectors) -> None:
        self._is_fitted = corpus.embedder_name == DEFAULT_EMBEDDER
        self._floor = cosine_floor(corpus)
        self._written, self._bare = written, bare
        if self._is_fitted:
            self._written, self._bare = _centred(written, "prompt"), _centred(bare, "prompt")
            self._task, self._astray = _along(written, "task").tolist(), _along(written, "astray").tolist()

    def signals(self, passage: Vectors) -> list[Signals]:
        """One for each part."""
        note = _centred(passage, "note") if self._is_fitted else passage
        cosines = zip((self._written @ note).tolist(), (self._bare @ note).tolist(), strict=True)
        found = [{"meaning": self.scaled(written), "gist": self.scaled(bare)} for written, bare in cosines]
        if self._is_fitted:
            # A question about gardening is astray from a note on random seeds, but not from one on gardening.
            allowed = max(float(_along(passage, "astray")), 0) * 2 + _ASTRAY_NOISE
            for signals, task, astray in zip(found, self._task, self._astray, strict=True):
                signals.update(task=task, astray=max(astray - allowed, 0))
        return found

    def scaled(self, cosine: float) -> float:
        return above(self._floor, cosine)


def _centred(vectors: Vectors, kind: str) -> Vectors:
    moved = vectors - _direction(kind)
    unit: Vectors = moved / np.sqrt(np.vecdot(moved, moved))[..., None]
    return unit


def _along(vectors: Vectors, name: str) -> Vectors:
    return (vectors - _direction("prompt")) @ _direction(name)


def _direction(name: str) -> Vectors:
    return _as_vector(fitted()["directions"][name])


@cache
def _as_vector(numbers: str) -> Vectors:
    return np.array(numbers.split(), dtype=np.float32)
