"""Keyword scores from arrays in memory. They equal FTS5's, which takes microseconds for each match."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reflect.index import keywords
from reflect.index.database import Database

_K1, _B = 1.2, 0.75  # as in FTS5's bm25()
_LEAST_RARITY = 1e-6
_SAMPLE_STEP = 16
_WIDTH = len(keywords.COLUMNS)
_COLUMN_NUMBER = " ".join(f"WHEN '{name}' THEN {number}" for number, name in enumerate(keywords.COLUMNS))
_PLACES = f"SELECT group_concat(doc * {_WIDTH} + CASE col {_COLUMN_NUMBER} END) FROM places WHERE term = ?"
_OPEN_WEIGHTS = np.array(keywords.weights(private=False))

Scores = NDArray[np.float32]


@dataclass(frozen=True)
class _Holders:
    """The notes that hold one term, and what it adds to the score of each."""

    ids: NDArray[np.int32]
    for_open_text: Scores
    for_all_text: Scores


class Postings:
    """For one state of the catalog. A term is read when it is first asked for, and then kept."""

    def __init__(self, db: Database) -> None:
        ids, lengths = map(
            _numbers, db.execute("SELECT group_concat(id), group_concat(length) FROM notes")[0]
        )
        self._notes = len(ids)
        self._damping = np.ones(ids.max(initial=0) + 1)
        self._damping[ids] = _K1 * (1 - _B + _B * lengths * len(ids) / max(lengths.sum(), 1))
        self._terms: dict[str, _Holders] = {}

    def scores(self, db: Database, terms: Iterable[str], *, private: bool) -> Scores:
        """Each note's BM25 score, by its id. Words in private spans count only if `private`."""
        scores = np.zeros(len(self._damping), np.float32)
        for term in terms:
            holders = self.holders(db, term)
            np.add.at(scores, holders.ids, holders.for_all_text if private else holders.for_open_text)
        return scores

    def holders(self, db: Database, term: str) -> _Holders:
        if known := self._terms.get(term):
            return known
        notes, columns = np.divmod(_numbers(db.value(_PLACES, term)), _WIDTH)
        if notes.max(initial=0) >= len(self._damping):
            raise db.damaged("its keywords name a note that it lacks")
        ids, rows = np.unique(notes, return_inverse=True)
        weights = _OPEN_WEIGHTS[columns]
        in_open_text = np.bincount(rows, weights, len(ids))
        in_spans = np.bincount(rows[weights == 0], minlength=len(ids))
        for_open_text = self._bm25(ids, in_open_text)
        for_all_text = self._bm25(ids, in_open_text + in_spans) if in_spans.any() else for_open_text
        found = _Holders(ids.astype(np.int32), for_open_text, for_all_text)
        if len(ids):  # so that no more is kept than the index's vocabulary
            self._terms[term] = found
        return found

    def _bm25(self, ids: NDArray[np.int64], counts: NDArray[Any]) -> Scores:
        rarity = max(math.log((self._notes - len(ids) + 0.5) / (len(ids) + 0.5)), _LEAST_RARITY)
        scores: Scores = (rarity * (_K1 + 1) * counts / (counts + self._damping[ids])).astype(np.float32)
        return scores


def best(scores: Scores, limit: int) -> dict[int, float]:
    """The highest `limit` scores above zero, by id."""
    # Nearly all can be ruled out at once, by a score that enough notes in a sample already reach.
    sample = scores[::_SAMPLE_STEP]
    least = np.partition(sample, -limit)[-limit] if len(sample) > limit else 0
    ids = np.flatnonzero(scores >= least if least else scores > 0)
    if len(ids) > limit:
        ids = ids[np.argpartition(-scores[ids], limit)[:limit]]
    return dict(zip(ids.tolist(), scores[ids].tolist(), strict=True))


def _numbers(listed: str | None) -> NDArray[np.int64]:
    return np.fromstring(listed or "", dtype=np.int64, sep=",")
