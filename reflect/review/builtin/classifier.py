"""The trained models. training/README.md says how their weights are made."""

import math
import zlib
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
NO_HABIT = "none"


def trait_key(trait: str) -> int:
    """The weights know a trait only by this number, so they hold none of their training text."""
    return zlib.crc32(trait.encode(errors="replace"))


@dataclass(frozen=True, slots=True)
class Verdict:
    """Log-odds for one sentence."""

    lesson: float  # it states a lesson
    reason: float  # if part of a lesson, it gives the reason and not the rule
    unrelated: float  # if next to a lesson, it is no part of it
    type: LessonType


class _Linear:
    def __init__(self, weights: Mapping[str, NDArray[Any]], name: str) -> None:
        self._outputs: list[str] = weights[f"{name}_outputs"].tolist()
        self._rows = {key: row for row, key in enumerate(weights[f"{name}_keys"].tolist())}
        self._by_trait = weights[f"{name}_by_trait"].astype(np.float32)
        self._by_vector = weights[f"{name}_by_vector"].astype(np.float32)
        self._bias = weights[f"{name}_bias"].astype(np.float32)

    def odds(self, reading: Reading) -> dict[str, float]:
        keyed = sorted((trait_key(trait), value) for trait, value in reading.traits.items())
        rows = [self._rows[key] for key, _ in keyed if key in self._rows]
        values = np.array([value for key, value in keyed if key in self._rows], dtype=np.float32)
        odds = self._bias + values @ self._by_trait[rows] + reading.vector @ self._by_vector
        return dict(zip(self._outputs, odds.tolist(), strict=True))


class Classifier:
    """One linear model that judges sentences, and one that sorts requests by habit."""

    def __init__(self, weights: Mapping[str, NDArray[Any]]) -> None:
        self._sentences, self._habits = _Linear(weights, "sentences"), _Linear(weights, "habits")

    def judge(self, reading: Reading, brevity: float) -> Verdict:
        """`brevity` runs from 0 for a long session, where most talk is about the work in hand, to 1."""
        odds = self._sentences.odds(reading)
        lesson = brevity * odds["in_short"] + (1 - brevity) * odds["in_long"]
        return Verdict(lesson, odds["reason"], odds["unrelated"], max(TYPES, key=odds.__getitem__))

    def habit(self, reading: Reading) -> tuple[str, float]:
        """The habit that a request most likely asks for, and the chance that it does."""
        odds = self._habits.odds(reading)
        best = max((habit for habit in odds if habit != NO_HABIT), key=odds.__getitem__)
        return best, 1 / sum(math.exp(value - odds[best]) for value in odds.values())


@cache
def trained_classifier() -> Classifier:
    """The classifier with the weights that ship in the package."""
    with files(__package__).joinpath("weights.npz").open("rb") as file, np.load(file) as weights:
        return Classifier(weights)
