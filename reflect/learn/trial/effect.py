"""The paired analysis of a trial. docs/other-sources.md explains the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, stdev
from typing import Literal

Pair = tuple[bool, bool]  # whether a run passed with the lesson, and whether its twin passed without
Finding = Literal["helps", "hurts", "no detectable effect"]

ENOUGH_TASKS = 8
FEWEST_PAIRS = 6  # five that all differ one way still have a chance of 1 in 16
_ALPHA = 0.05
_Z = NormalDist().inv_cdf(1 - _ALPHA / 2)


@dataclass(frozen=True)
class Effect:
    rate_with: float
    rate_without: float
    difference: float
    interval: tuple[float, float]  # 95%
    unit: Literal["task", "pair"]  # with `pair`, the result is about these tasks and no others
    verdict: Finding


def analyse(tasks: Sequence[Sequence[Pair]]) -> Effect:
    """Each task has as many pairs. The verdict is an effect exactly when the interval leaves out 0."""
    pairs = [pair for task in tasks for pair in task]
    wins, losses = pairs.count((True, False)), pairs.count((False, True))
    difference = (wins - losses) / len(pairs)
    bounds = [difference, *_over_pairs(wins, losses, len(pairs))]
    if len(tasks) >= ENOUGH_TASKS:
        # The wider of the two, since tasks that all happen to agree give an interval of no width.
        bounds += _over_tasks([fmean(given - withheld for given, withheld in task) for task in tasks])
    if _sign_test(wins, losses) > _ALPHA:
        bounds.append(0)
    low, high = math.floor(1000 * max(min(bounds), -1)) / 1000, math.ceil(1000 * min(max(bounds), 1)) / 1000
    return Effect(
        rate_with=fmean(given for given, _ in pairs),
        rate_without=fmean(withheld for _, withheld in pairs),
        difference=difference,
        interval=(low, high),
        unit="task" if len(tasks) >= ENOUGH_TASKS else "pair",
        verdict="helps" if low > 0 else "hurts" if high < 0 else "no detectable effect",
    )


def _over_pairs(wins: int, losses: int, pairs: int) -> tuple[float, float]:
    """Bonett and Price's interval, which adds one win and one loss and so never collapses."""
    up, down = (wins + 1) / (pairs + 2), (losses + 1) / (pairs + 2)
    margin = _Z * math.sqrt((up + down - (up - down) ** 2) / (pairs + 2))
    return up - down - margin, up - down + margin


def _over_tasks(differences: Sequence[float]) -> tuple[float, float]:
    margin = _student(len(differences) - 1) * stdev(differences) / math.sqrt(len(differences))
    return fmean(differences) - margin, fmean(differences) + margin


def _student(freedom: int) -> float:
    """Student's quantile by the Cornish-Fisher series, which is within 0.001 from 7 degrees of freedom on."""
    terms = (
        (_Z**3 + _Z) / 4,
        (5 * _Z**5 + 16 * _Z**3 + 3 * _Z) / 96,
        (3 * _Z**7 + 19 * _Z**5 + 17 * _Z**3 - 15 * _Z) / 384,
    )
    return _Z + sum(term / math.pow(freedom, power) for power, term in enumerate(terms, 1))


def _sign_test(wins: int, losses: int) -> float:
    """Exact and two-sided. If the lesson changes nothing, each pair that differs is the toss of a coin."""
    tosses, ways, tail = wins + losses, 1, 0
    for heads in range(min(wins, losses) + 1):
        tail += ways
        ways = ways * (tosses - heads) // (heads + 1)
    return min(2 * tail / (1 << tosses), 1)
