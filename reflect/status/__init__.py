"""The state of a kiln: what waits, what it cost, and whether its notes help."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from reflect.guards import firings
from reflect.kiln import copies
from reflect.kiln.kiln import Kiln
from reflect.kiln.queue import load_queue
from reflect.ledger import decisions, hints, reviews, spending, usage
from reflect.ledger.reviews import Cause, ReviewRecord
from reflect.ledger.spending import Spending
from reflect.notes.manage import list_notes
from reflect.retrieval import client
from reflect.review.floor import Floor, floor_of
from reflect.staging.pending import is_stale
from reflect.status import advice
from reflect.status.advice import Advice
from reflect.status.repeats import Repeats, count_repeats
from reflect.sweep import backlog
from reflect.sweep.pause import is_paused
from reflect.text import timestamp

_FAILURES_LISTED = 20


@dataclass(frozen=True)
class Sessions:
    reviewed: int
    skipped: int
    failed: int
    skip_reasons: dict[str, int]
    failures: list[ReviewRecord]  # the newest


@dataclass(frozen=True)
class Status:
    kiln: str
    reviewer: str
    pending: int
    folded: int
    stale: int
    oldest_pending: str | None
    broken: list[str]
    notes: int
    unindexed: int
    watching: bool
    index_problems: list[str]
    sessions: Sessions
    accepted: int
    rejected: int
    acceptance_rate: float | None
    spend: Spending
    cost_per_accepted: float | None
    missed: list[Advice]  # the person repeated it, and it had not been recalled
    ignored: list[Advice]  # the person repeated it, although it had been
    never_used: list[Advice]
    expiring: list[str] = field(default_factory=list)  # transcripts that wait, and will soon be deleted
    repeats: Repeats = field(default_factory=Repeats)
    hints: int = 0
    floor: Floor | None = None  # the confidence below which a draft from one session is a hint
    in_the_way: list[Advice] = field(default_factory=list)  # guards after which the agent just goes on
    guards_fired: int = 0
    guards_heeded: int = 0  # stops after which the agent did something else
    warnings: list[str] = field(default_factory=list)  # data that was lost
    is_paused: bool = False  # unattended reviews wait until fewer proposals do


def kiln_status(kiln: Kiln) -> Status:
    """Everything that `reflect status` shows."""
    queue, indexed, spend = load_queue(kiln), client.index_status(kiln), spending.summary(kiln.ledger)
    decided = decisions.totals(kiln.ledger)
    accepted, rejected = decided["accept"], decided["reject"] + decided["forget"]
    has_history = accepted or usage.counts(kiln.ledger)
    every_note = list_notes(kiln, order="date")[::-1] if has_history else []
    notes = [note for note in every_note if not (note.replaced_by or note.retired)]
    records, tallies = reviews.records(kiln.ledger), firings.tally(kiln.ledger)
    return Status(
        kiln=str(kiln.root),
        reviewer=kiln.settings.reviewer_name,
        pending=len(queue.pending),
        folded=len(queue.proposals) - len(queue.pending),
        stale=sum(is_stale(kiln, proposal) for proposal in queue.pending),
        oldest_pending=timestamp(min(item.staged_at for item in queue.pending)) if queue.pending else None,
        broken=queue.broken,
        notes=indexed.notes,
        unindexed=indexed.unindexed,
        watching=indexed.watching,
        index_problems=indexed.problems,
        sessions=_sessions(records),
        accepted=accepted,
        rejected=rejected,
        acceptance_rate=accepted / (accepted + rejected) if accepted + rejected else None,
        spend=spend,
        cost_per_accepted=spend.cost / accepted if accepted else None,
        missed=[advice.missed(note) for note in notes if note.missed_count],
        ignored=[advice.ignored(note) for note in notes if note.ignored_count],
        never_used=[advice.never_used(note) for note in notes if advice.is_unused(note)],
        repeats=count_repeats(kiln, records, every_note, queue.pending),
        hints=hints.count(kiln.ledger),
        floor=floor_of(kiln),
        in_the_way=[
            advice.in_the_way(note, tallies[note.key])
            for note in notes
            if advice.still_stops(note) and note.key in tallies and tallies[note.key].is_in_the_way
        ],
        guards_fired=sum(tally.fired for tally in tallies.values()),
        guards_heeded=sum(tally.heeded for tally in tallies.values()),
        is_paused=is_paused(kiln, queue.pending),
        warnings=copies.warnings(kiln),
        expiring=[str(transcript.path) for transcript in backlog.expiring(kiln)],
    )


def _sessions(records: Sequence[ReviewRecord]) -> Sessions:
    totals = Counter(record.status for record in records)
    reasons = Counter(
        "fewer human turns than `min_turns`" if record.cause is Cause.TOO_SHORT else record.reason
        for record in records
        if record.status == "skipped"
    )
    failures = [record for record in records if record.status == "failed"][:_FAILURES_LISTED]
    return Sessions(
        totals["reviewed"], totals["skipped"], totals["failed"], dict(reasons.most_common()), failures
    )
