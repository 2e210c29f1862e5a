"""The trained model. training/README.md says how its weights are made."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reflect.review.builtin.features import Reading
from reflect.review.draft import LessonType

TYPES: tuple[LessonType, ...] = ("correction", "preference", "fact", "decision", "fix")
# The weights have a column for each.
OUTPUTS = ("lesson", "reason", "unrelated", *TYPES)


@dataclass(frozen=True, slots=True)
class Verdict:
    """Log-odds for one sentence."""

    lesson: float  # it states a lesson
    reason: float  # if part of a lesson, it gives the reason and not the rule
    unrelated: float  # if next to a lesson, it is no part of it
    type: LessonType


class Classifier:
    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._rows = {
            trait: row for row, trait in enumerate(weights["traits"].tobytes().decode().split("\n"))
        }
        self._by_trait = weights["by_trait"].astype(np.float32)
        self._by_vector = weights["by_vector"].astype(np.float32)
        self._bias = weights["bias"].astype(np.float32)

    def judge(self, reading: Reading) -> Verdict:
        known = sorted(trait for trait in reading.traits if trait in self._rows)
        values = np.array([reading.traits[trait] for trait in known], dtype=np.float32)
        odds = self._bias + values @ self._by_trait[[self._rows[trait] for trait in known]]
        odds += np.concatenate([reading.vector, reading.form]) @ self._by_vector
        lesson, reason, unrelated, *types = odds.tolist()
        return Verdict(lesson, reason, unrelated, TYPES[types.index(max(types))])


@cache
def trained_classifier() -> Classifier:
    with files(__package__).joinpath("weights.npz").open("rb") as file, np.load(file) as weights:
        return Classifier(weights)
