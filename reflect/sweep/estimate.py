"""What a backlog would cost, judged from a sample of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from reflect.review.run import Outcome
from reflect.sweep.backlog import Scope, Transcript
from reflect.sweep.engine import Sweep

_SAMPLE = 12


@dataclass(frozen=True)
class Estimate:
    calls: int
    tokens: int
    cost: float | None  # None where the bill is out of our sight, as with a `command` reviewer


def sampled(scope: Scope, due: Sequence[Transcript]) -> Estimate:
    """Preparing a request takes a while, so a large backlog is judged from evenly spaced transcripts."""
    size = min(len(due), _SAMPLE)
    sample = [due[number * len(due) // size] for number in range(size)]
    return total(list(Sweep(scope, dry_run=True).run(sample)), len(due) / max(size, 1))


def total(outcomes: Sequence[Outcome], scale: float = 1) -> Estimate:
    """What the requests of a dry run add up to, times `scale`."""
    requests = [request for outcome in outcomes for request in outcome.requests]
    costs = [request.cost for request in requests if request.cost is not None]
    return Estimate(
        round(scale * len(requests)),
        round(scale * sum(request.tokens for request in requests)),
        scale * sum(costs) if len(costs) == len(requests) else None,
    )
