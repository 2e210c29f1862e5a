"""The state of a kiln: what waits, what it cost, and whether its notes help."""

import shlex
import time
from collections import Counter
from dataclasses import dataclass

from reflect.api import index, proposals
from reflect.api.notes import NoteReport, list_notes
from reflect.kiln.kiln import Kiln
from reflect.kiln.queue import load_queue
from reflect.ledger import decisions, reviews, spending, usage
from reflect.ledger.reviews import ReviewRecord
from reflect.ledger.spending import Spending
from reflect.text import parse_timestamp, timestamp

UNUSED_AFTER_DAYS = 14
_FAILURES_LISTED = 20


@dataclass(frozen=True)
class Sessions:
    reviewed: int
    skipped: int
    failed: int
    skip_reasons: dict[str, int]
    failures: list[ReviewRecord]  # the newest


@dataclass(frozen=True)
class Advice:
    path: str
    title: str
    times: int
    remedy: str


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


def status(kiln: Kiln) -> Status:
    queue, indexed, spend = load_queue(kiln), index.index_status(kiln), spending.summary(kiln.ledger)
    decided = decisions.totals(kiln.ledger)
    accepted, rejected = decided["accept"], decided["reject"] + decided["forget"]
    has_history = accepted or usage.counts(kiln.ledger)
    notes = (
        [note for note in list_notes(kiln, order="date")[::-1] if not note.replaced_by] if has_history else []
    )
    return Status(
        kiln=str(kiln.root),
        reviewer=kiln.settings.reviewer_name,
        pending=len(queue.pending),
        folded=len(queue.proposals) - len(queue.pending),
        stale=sum(proposals.is_stale(kiln, proposal) for proposal in queue.pending),
        oldest_pending=timestamp(min(item.staged_at for item in queue.pending)) if queue.pending else None,
        broken=queue.broken,
        notes=indexed.notes,
        unindexed=indexed.unindexed,
        watching=indexed.watching,
        index_problems=indexed.problems,
        sessions=_sessions(kiln),
        accepted=accepted,
        rejected=rejected,
        acceptance_rate=accepted / (accepted + rejected) if accepted + rejected else None,
        spend=spend,
        cost_per_accepted=spend.cost / accepted if accepted else None,
        missed=[_missed(note) for note in notes if note.missed_count],
        ignored=[_ignored(note) for note in notes if note.ignored_count],
        never_used=[_never_used(note) for note in notes if _is_unused(note)],
    )


def _sessions(kiln: Kiln) -> Sessions:
    records = reviews.records(kiln.ledger)
    totals = Counter(record.status for record in records)
    skipped = [record.reason for record in records if record.status == "skipped"]
    reasons = Counter("fewer human turns than `min_turns`" if "min_turns" in why else why for why in skipped)
    failures = [record for record in records if record.status == "failed"][:_FAILURES_LISTED]
    return Sessions(
        totals["reviewed"], totals["skipped"], totals["failed"], dict(reasons.most_common()), failures
    )


def _missed(note: NoteReport) -> Advice:
    path = shlex.quote(note.path)
    if not note.shared:
        remedy = "It is not shared, so no agent gets it. Check `private`, `ignore` and `share`."
    elif note.pinned:
        remedy = "It is pinned, so check that the hooks run: `reflect doctor`."
    else:
        remedy = f"Pin it with `reflect notes pin {path}`, or add the words that your prompts use."
    return Advice(note.path, note.title, note.missed_count, remedy)


def _ignored(note: NoteReport) -> Advice:
    remedy = (
        f"State it more plainly with `reflect notes edit {shlex.quote(note.path)}`, or `reflect export` it."
    )
    return Advice(note.path, note.title, note.ignored_count, remedy)


def _never_used(note: NoteReport) -> Advice:
    young = time.time() - (parse_timestamp(note.accepted) or 0) < UNUSED_AFTER_DAYS * 86400
    remedy = (
        f"Pin it if it always applies, or remove it with `reflect notes delete {shlex.quote(note.path)}`."
    )
    return Advice(
        note.path, note.title, 0, f"Too new to tell: give it {UNUSED_AFTER_DAYS} days." if young else remedy
    )


def _is_unused(note: NoteReport) -> bool:
    used = note.recalled_count or note.applied_count or note.missed_count
    return note.kind == "lesson" and note.accepted is not None and not used
