"""How close a prompt is to a passage, beyond what all talk about software has in common."""

import math
from functools import cache
from itertools import islice

import numpy as np

from reflect.config import DEFAULT_EMBEDDER
from reflect.index.corpus import Corpus, Filter
from reflect.index.local_embedder import Vectors
from reflect.retrieval.signals import Signals, above, cosine_floor, fitted

_OFF_TOPIC_NOISE = 0.1
_CROWD, _RIVALS, _FEWEST = 40, 5, 4  # notes
_SMALL = 14  # no written kiln is smaller, so below this only the model for rules has been fitted
_UNRELATED, _SAME_TOPIC, _MOST_CROWDED = 0.08, 0.22, 0.3  # cosines


class Meaning:
    """The parts of one prompt as vectors, both as written and as bare keywords, and the notes near each."""

    def __init__(self, corpus: Corpus, where: Filter, written: Vectors, bare: Vectors) -> None:
        self.written = written
        self._is_fitted = corpus.embedder_name == DEFAULT_EMBEDDER
        self._floor = cosine_floor(corpus)
        self._near = [corpus.nearest(vector, where, _CROWD) for vector in written]
        self._about_parts = [self._crowding(list(near.values())) for near in self._near]
        self._compared = written, bare
        if self._is_fitted:
            self._compared = _centred(written, "prompt"), _centred(bare, "prompt")
            self._task, self._off_topic = _along(written, "task").tolist(), _along(written, "astray").tolist()

    def nearest(self, count: int) -> set[str]:
        """The `count` notes nearest to each part."""
        return {path for near in self._near for path in islice(near, count)}

    def signals(self, path: str, passage: Vectors) -> list[Signals]:
        """One for each part, about this passage of the note at `path`."""
        note = _centred(passage, "note") if self._is_fitted else passage
        written, bare = ((vectors @ note).tolist() for vectors in self._compared)
        plain = (self.written @ passage).tolist()
        found = [
            {"meaning": self._scaled(written[part]), "gist": self._scaled(bare[part])}
            | self._rivalry(path, plain[part], near)
            | self._about_parts[part]
            for part, near in enumerate(self._near)
        ]
        if self._is_fitted:
            # A question about gardening is off topic for a note on random seeds, not for one on gardening.
            allowed = max(float(_along(passage, "astray")), 0) * 2 + _OFF_TOPIC_NOISE
            for signals, task, off_topic in zip(found, self._task, self._off_topic, strict=True):
                signals.update(task=task, astray=max(off_topic - allowed, 0))
        return found

    def _crowding(self, cosines: list[float]) -> Signals:
        """Among thousands of notes some are close by chance; among five, hardly any is."""
        notes = max(len(cosines), _FEWEST)
        farthest = self._scaled(cosines[-1]) if notes == _CROWD else 0
        return {
            "crowd": min(max(farthest - _UNRELATED, 0), _MOST_CROWDED),
            "few": math.log(_CROWD / max(notes, _SMALL)),
            "tiny": math.log(_SMALL / min(notes, _SMALL)),
        }

    def _rivalry(self, path: str, cosine: float, near: dict[str, float]) -> Signals:
        """A prompt that is as close to several other notes shares only their topic."""
        others = [self._scaled(near[other]) for other in islice(near, _RIVALS + 1) if other != path][:_RIVALS]
        return {
            "behind": max(max(others, default=0) - self._scaled(cosine), 0),
            "rivals": max(sum(others) / _RIVALS - _SAME_TOPIC, 0),
        }

    def _scaled(self, cosine: float) -> float:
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
