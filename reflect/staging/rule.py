"""A rule as the drafts that state it, and when it is worth the person's time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from reflect.kiln.proposal import Proposal
from reflect.kiln.review_data import Evidence
from reflect.kiln.submission import Submission
from reflect.retrieval.similarity import wording_of
from reflect.staging.likeness import Likeness
from reflect.text import parse_timestamp

BUILTIN = "builtin"
_SAME_TURN_SECONDS = 120
_ENOUGH_SESSIONS = 3  # what comes up this often is mostly a lesson, however little it sounds like one


@dataclass(frozen=True, eq=False)
class Rule:
    """A pending proposal, or else a hint."""

    id: str
    drafts: list[Submission]
    proposal: Proposal | None = None

    @cached_property
    def statements(self) -> list[str]:
        return list(dict.fromkeys(draft.statement for draft in self.drafts))

    @cached_property
    def sayings(self) -> list[str]:
        """All that it may be known by: a model's hint also goes by the words that the person used."""
        drafted = (
            [] if self.proposal else [draft for draft in self.drafts if draft.review.reviewer != BUILTIN]
        )
        return [*self.statements, *(item.quote for draft in drafted for item in draft.evidence)]

    @cached_property
    def evidence(self) -> list[Evidence]:
        return [item for draft in self.drafts for item in draft.evidence]


@dataclass(frozen=True)
class Bars:
    """What it takes to be staged."""

    reviewer: str  # the one whose confidence the floor is for
    floor: float
    repeated: float  # what the built-in reviewer's confidence must add up to, over two sessions

    def is_sure(self, draft: Submission) -> bool:
        if draft.confidence is None or draft.confidence >= 1:
            return True
        return draft.review.reviewer == self.reviewer and draft.confidence >= self.floor

    def is_repeated(self, drafts: Sequence[Submission]) -> bool:
        """A model drafts only what it takes for a lesson, so for its drafts two sessions are enough."""

        def weight(draft: Submission) -> float:
            return _confidence(draft) if draft.review.reviewer == BUILTIN else self.repeated / 2

        weights = best_in_each_session(drafts, weight)
        if len(weights) >= _ENOUGH_SESSIONS:
            return True
        return len(weights) > 1 and round(sum(weights), 6) >= self.repeated


def best_in_each_session(drafts: Sequence[Submission], measure: Callable[[Submission], float]) -> list[float]:
    best: dict[str | None, float] = {}
    for draft in drafts:
        best[draft.session] = max(best.get(draft.session, 0), measure(draft))
    return list(best.values())


def joint_confidence(drafts: Sequence[Submission]) -> float | None:
    """Each session is another chance that the rule is a real one."""
    rated = [draft for draft in drafts if draft.confidence is not None]
    best = best_in_each_session(rated, _confidence)
    if not best:
        return None
    return max(*best, min(round(1 - math.prod(1 - chance for chance in best), 2), 0.99))


def lead_of(drafts: Sequence[Submission], likeness: Likeness) -> Submission:
    """The wording to show: a model's if there is one, and of those a confident one that is like the rest."""
    worded = [draft for draft in drafts if draft.review.reviewer != BUILTIN] or drafts

    def merit(draft: Submission) -> float:
        typical = sum(likeness.score(draft.statement, other.statement) for other in drafts) / len(drafts)
        return _confidence(draft) + typical

    return max(worded, key=merit) if len(worded) > 1 else worded[0]


def is_same_turn(one: Evidence, other: Evidence) -> bool:
    """Whether two quotes are from a turn that was typed once, although two files may hold it."""
    if one.turn and other.turn:
        return one.turn == other.turn
    # A history of prompts has no marks, and may file a resumed session's turn under another id.
    times = parse_timestamp(one.at), parse_timestamp(other.at)
    if times[0] is None or times[1] is None or not (one.turn or other.turn):
        return False
    return abs(times[0] - times[1]) <= _SAME_TURN_SECONDS and overlaps(one.quote, other.quote)


def overlaps(quote: str, other: str) -> bool:
    """Whether two quotes are largely the same words. Reviewers differ in where they cut one."""
    ours, theirs = wording_of(quote), wording_of(other)
    length = min(3, len(ours), len(theirs))
    runs = [{words[at : at + length] for at in range(len(words) - length + 1)} for words in (ours, theirs)]
    return len(runs[0] & runs[1]) > min(map(len, runs)) / 2


def _confidence(draft: Submission) -> float:
    return 0.5 if draft.confidence is None else draft.confidence
