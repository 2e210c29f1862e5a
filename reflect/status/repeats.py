"""How often the person had to give a correction again, dated by when they said it."""

import math
import os
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Literal

from reflect import agents
from reflect.kiln import travelling
from reflect.kiln.kiln import Kiln
from reflect.kiln.proposal import Proposal
from reflect.ledger import usage
from reflect.ledger.reviews import Cause, ReviewRecord
from reflect.notes.manage import NoteReport
from reflect.text import parse_timestamp, timestamp

Trend = Literal["too few", "unclear", "falling", "rising"]

WEEKS_SHOWN = 8
SESSIONS_FOR_RATE = 5
SESSIONS_FOR_TREND = 20  # in each half
_WARM_UP = 10  # sessions: in the first ones, nothing has been said yet that could be said again
_QUIET_SESSIONS = 10
_CHANCE = 0.05


@dataclass(frozen=True)
class Week:
    start: str  # its Monday, in local time
    sessions: int
    repeats: int
    per_ten: float | None  # None if the sessions are too few for a rate


@dataclass(frozen=True)
class Half:
    sessions: int
    with_repeat: int


@dataclass(frozen=True)
class RepeatedRule:
    title: str
    path: str | None  # None while it is still a proposal
    sessions: int  # in which it was said
    since_accepted: int  # of those
    quiet_sessions: int  # in its project, since it was last said or was accepted
    last_said: str


@dataclass(frozen=True)
class Repeats:
    weeks: list[Week] = field(default_factory=list)  # the latest that had sessions, oldest first
    trend: Trend = "too few"
    halves: list[Half] = field(default_factory=list)  # the earlier and the later sessions of those weeks
    stopped: list[RepeatedRule] = field(default_factory=list)
    continuing: list[RepeatedRule] = field(default_factory=list)
    too_soon: list[RepeatedRule] = field(default_factory=list)  # accepted, and not said since
    undated: int = 0  # sessions that an earlier release reviewed, and whose transcripts are gone


@dataclass(frozen=True)
class _Rule:
    title: str
    path: str | None
    project: str | None
    said: set[str]  # sessions
    accepted: float | None = None
    said_with_note: set[str] = field(default_factory=set)  # a repeat even if no earlier session is known
    is_in_force: bool = True


def count_repeats(
    kiln: Kiln, records: Sequence[ReviewRecord], notes: Sequence[NoteReport], pending: Sequence[Proposal]
) -> Repeats:
    """A repeat is a session that states a rule which an earlier session, or a note, already had."""
    read = {
        record.id: record
        for record in reversed(records)
        if record.status == "reviewed" or record.cause is Cause.TOO_SHORT
    }
    times = {session: time for session, record in read.items() if (time := _said_at(record)) is not None}
    timeline = _Timeline(kiln, [(times[session], read[session].project) for session in times])
    counts: Counter[str] = Counter()
    groups: defaultdict[str, list[RepeatedRule]] = defaultdict(list)
    for rule in _rules(kiln, notes, pending):
        said = sorted(rule.said & times.keys(), key=lambda session: (times[session], session))
        again = [session for place, session in enumerate(said) if place or session in rule.said_with_note]
        counts.update(again)
        if again and rule.is_in_force:
            group, history = _history(rule, [times[session] for session in said], timeline)
            groups[group].append(history)
    for group_rules in groups.values():
        group_rules.sort(key=lambda rule: (-rule.since_accepted, -rule.sessions, rule.title))
    weeks = _weeks(times, counts)
    in_order = sorted(times, key=times.__getitem__)[_WARM_UP:]
    shown = [counts[session] > 0 for session in in_order if _monday(times[session]) >= weeks[0].start]
    halves = [Half(len(half), sum(half)) for half in (shown[: len(shown) // 2], shown[len(shown) // 2 :])]
    return Repeats(weeks, trend_of(*halves), halves, **groups, undated=len(read) - len(times))


def trend_of(earlier: Half, later: Half) -> Trend:
    """By Fisher's exact test. It counts sessions, since one bad session brings several repeats at once."""
    if min(earlier.sessions, later.sessions) < SESSIONS_FOR_TREND:
        return "too few"
    total = earlier.with_repeat + later.with_repeat
    ways = [
        math.comb(later.sessions, count) * math.comb(earlier.sessions, total - count)
        for count in range(total + 1)
    ]
    if sum(ways[: later.with_repeat + 1]) / sum(ways) < _CHANCE / 2:
        return "falling"
    return "rising" if sum(ways[later.with_repeat :]) / sum(ways) < _CHANCE / 2 else "unclear"


class _Timeline:
    """Counts the sessions in which a rule could have come up."""

    def __init__(self, kiln: Kiln, sessions: Sequence[tuple[float, str | None]]) -> None:
        self._kiln, self._sessions = kiln, sorted(sessions, key=lambda session: session[0])
        self._times: dict[str | None, list[float]] = {}

    def between(self, project: str | None, start: float, end: float = math.inf) -> int:
        if project not in self._times:
            covers = self._kiln.project_named(project).covers
            names = {name for name in {name for _, name in self._sessions} if name and covers(name)}
            self._times[project] = [time for time, name in self._sessions if not project or name in names]
        return bisect_right(self._times[project], end) - bisect_right(self._times[project], start)


def _history(rule: _Rule, said: Sequence[float], timeline: _Timeline) -> tuple[str, RepeatedRule]:
    """A rule has stopped once chance would hardly explain the silence, given how often it used to come."""
    quiet_from = max(said[-1], rule.accepted or 0)
    quiet = timeline.between(rule.project, quiet_from)
    since = sum(time > rule.accepted for time in said) if rule.accepted else len(rule.said_with_note)
    history = RepeatedRule(rule.title, rule.path, len(said), since, quiet, timestamp(said[-1]))
    rate = max(len(said) - 1, 1) / max(timeline.between(rule.project, said[0], quiet_from), len(said))
    if rule.path and quiet >= _QUIET_SESSIONS and (1 - min(rate, 1)) ** quiet < _CHANCE:
        return "stopped", history
    return "continuing" if since or not rule.path else "too_soon", history


def _rules(kiln: Kiln, notes: Sequence[NoteReport], pending: Sequence[Proposal]) -> list[_Rule]:
    rules = [_Rule(proposal.title, None, proposal.project, set(proposal.sessions)) for proposal in pending]
    sayings = usage.sayings(kiln.ledger)
    for note in notes:
        events = sayings.get(note.key, {})
        said = {session for origin in note.provenance for session in origin.sessions} | events.keys()
        accepted = parse_timestamp(note.accepted)
        if said and accepted is None:
            accepted = travelling.accepted_at(kiln, note.key)
        with_note = {session for session, event in events.items() if event != "said"}
        rules.append(
            _Rule(
                note.title,
                note.path,
                note.project,
                said,
                accepted,
                with_note,
                not (note.retired or note.replaced_by),
            )
        )
    return rules


def _weeks(times: dict[str, float], counts: Counter[str]) -> list[Week]:
    by_week = defaultdict(list)
    for session, time in times.items():
        by_week[_monday(time)].append(counts[session])
    return [
        Week(
            start,
            len(week),
            sum(week),
            10 * sum(week) / len(week) if len(week) >= SESSIONS_FOR_RATE else None,
        )
        for start, week in sorted(by_week.items())[-WEEKS_SHOWN:]
    ]


def _monday(time: float) -> str:
    day = date.fromtimestamp(time)
    return (day - timedelta(days=day.weekday())).isoformat()


def _said_at(record: ReviewRecord) -> float | None:
    """An earlier release kept only the time of the review, which for a backlog is far off."""
    if record.said_at is not None or agents.named(record.agent).many_sessions:
        return record.said_at
    try:
        return min(os.path.getmtime(record.source), record.at)
    except OSError:
        return None
