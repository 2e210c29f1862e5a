"""`reflect status`."""

from collections.abc import Sequence
from itertools import groupby

from reflect.api import status as api
from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from
from reflect.kiln.kiln import Kiln
from reflect.text import clip, counted, parse_timestamp, squeeze
from reflect.triggers import backlog

_LISTED = 5


def status(kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """Show what waits, what it cost and whether your notes help."""
    kiln = kiln_from(kiln_path)
    found, expiring = api.status(kiln), backlog.expiring(kiln)
    if as_json:
        output.emit(vars(found) | {"expiring": [transcript.path for transcript in expiring]})
        return
    _line("Kiln", found.kiln)
    _line("Reviewer", "built-in, on this machine" if found.reviewer == "builtin" else found.reviewer)
    _print_queue(found)
    _print_sessions(found.sessions)
    if expiring:
        soon = f"{counted(len(expiring), 'session')} not yet reviewed will soon be deleted by the agent."
        _line("", f"{soon} Run `reflect sweep`.", "yellow")
    _print_spend(kiln, found)
    watcher = "the watcher is running" if found.watching else "no watcher is running"
    _line("Notes", f"{found.notes:,}, of which {found.unindexed:,} unindexed; {watcher}")
    _problems(found.index_problems)
    _print_advice("Missed: you said it again, and it had not been recalled", found.missed)
    _print_advice("Ignored: you said it again, although it had been recalled", found.ignored)
    _print_advice("Never used", found.never_used)


def _line(label: str, content: str, style: str = "") -> None:
    output.say(f"{label:10}{content}", style)


def _problems(messages: Sequence[str], style: str = "yellow") -> None:
    for message in messages[:_LISTED]:
        _line("", squeeze(message), style)
    if len(messages) > _LISTED:
        _line("", f"and {len(messages) - _LISTED} more", style)


def _print_queue(found: api.Status) -> None:
    parts = [counted(found.pending, "proposal")]
    parts += [f"the oldest for {output.age(parse_timestamp(found.oldest_pending))}"] if found.pending else []
    parts += [f"{found.stale} stale"] if found.stale else []
    parts += [f"{found.folded} more folded away"] if found.folded else []
    _line("Waiting", ", ".join(parts) + (". Run `reflect proposals review`." if found.pending else ""))
    _problems(found.broken)
    if found.acceptance_rate is not None:
        rate = f"acceptance rate {found.acceptance_rate:.0%}"
        _line("Decided", f"{found.accepted} accepted, {found.rejected} rejected: {rate}")


def _print_sessions(sessions: api.Sessions) -> None:
    _line("Sessions", f"{sessions.reviewed} reviewed, {sessions.skipped} skipped, {sessions.failed} failed")
    _problems([f"{number} skipped: {reason}" for reason, number in sessions.skip_reasons.items()], "dim")
    _problems([f"{clip(record.id, 40)} failed: {record.reason}" for record in sessions.failures], "red")


def _print_spend(kiln: Kiln, found: api.Status) -> None:
    spend, settings = found.spend, kiln.settings
    each = (
        "" if found.cost_per_accepted is None else f"; {_dollars(found.cost_per_accepted)} per accepted note"
    )
    _line("Spend", f"{_dollars(spend.cost)} in {counted(spend.calls, 'call')}{each}")
    if spend.calls:
        calls = f"{spend.calls_today} of {counted(settings.daily_calls, 'call')}"
        _line("", f"today {_dollars(spend.cost_today)} of {_dollars(settings.daily_spend)}, and {calls}")
    _problems([f"{pause.provider} is paused: {pause.reason}" for pause in spend.pauses])
    if found.pending >= settings.max_pending:
        _line("", "Unattended reviews are paused until fewer proposals wait: see `max_pending`.", "yellow")


def _dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:.2f}"


def _print_advice(heading: str, advice: Sequence[api.Advice]) -> None:
    if advice:
        output.say(f"\n{heading}", "bold")
    for remedy, items in groupby(advice[:_LISTED], lambda item: item.remedy):
        for item in items:
            output.say(
                f"  {squeeze(item.title)}" + (f" ({counted(item.times, 'time')})" if item.times else "")
            )
        output.say(f"    {remedy}", "dim")
    if len(advice) > _LISTED:
        output.say(f"  and {len(advice) - _LISTED} more; --json lists them all", "dim")
