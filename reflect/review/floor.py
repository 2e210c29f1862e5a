"""The confidence below which a draft is only a hint. It follows the person's accepts and rejects."""

from dataclasses import dataclass
from functools import lru_cache

from reflect.kiln.kiln import Kiln
from reflect.kiln.proposal import Proposal
from reflect.ledger import Ledger, decisions
from reflect.review import builtin
from reflect.staging.rule import BUILTIN, Bars
from reflect.text import counted

MODEL_FLOOR = 0.6
_MOST_LOWERED, _MOST_RAISED, _HIGHEST = 0.2, 0.25, 0.95
# With these steps the floor rests where two in three of the proposals near it are accepted.
_STEP_UP, _STEP_DOWN = 0.02, 0.01
_NEAR = 0.2
_DECISIONS_READ = 200


@dataclass(frozen=True)
class Floor:
    value: float
    default: float  # where this reviewer's floor starts
    is_set: bool  # by `min_confidence`, so that it does not move
    decisions: int  # those on this reviewer's proposals that moved it

    def describe(self) -> str:
        if self.is_set:
            return f"{self.value:g}, set by `min_confidence`"
        if self.value == self.default:
            return f"{self.value:g}; it will follow your accepts and rejects"
        direction = "raised" if self.value > self.default else "lowered"
        cause = f"{counted(self.decisions, 'decision')} of yours"
        return f"{self.value:g}, {direction} from {self.default:g} by {cause}"


def floor_of(kiln: Kiln) -> Floor:
    """The floor for the kiln's reviewer. Each reviewer has its own, since they use confidence differently."""
    settings = kiln.settings
    default = builtin.SURE if settings.reviewer == BUILTIN else MODEL_FLOOR
    if settings.min_confidence is not None:
        return Floor(settings.min_confidence, default, True, 0)
    return _followed(kiln.ledger, decisions.version(kiln.ledger), settings.reviewer_name, default)


def bars_of(kiln: Kiln) -> Bars:
    return Bars(kiln.settings.reviewer_name, floor_of(kiln).value, builtin.REPEATED)


@lru_cache(maxsize=8)
def _followed(ledger: Ledger, version: object, reviewer: str, default: float) -> Floor:
    value, moves = default, 0
    lowest, highest = default - _MOST_LOWERED, max(min(default + _MOST_RAISED, _HIGHEST), default)
    for action, data in decisions.latest_proposals(ledger, _DECISIONS_READ):
        confidence = _staged_on(Proposal("", "", data), reviewer)
        if confidence is None:
            continue
        if action == "reject" and confidence >= value:
            value, moves = min(value + _STEP_UP, highest), moves + 1
        elif action == "accept" and confidence < value + _NEAR:
            value, moves = max(value - _STEP_DOWN, lowest), moves + 1
    return Floor(round(value, 2), default, False, moves)


def _staged_on(proposal: Proposal, reviewer: str) -> float | None:
    """The reviewer's confidence, if that alone put the proposal before the person."""
    by_confidence = proposal.seen == 1 and not proposal.folded and proposal.confidence != 1
    return proposal.confidence if by_confidence and proposal.review_data.reviewer == reviewer else None
