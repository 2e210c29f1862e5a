"""`reflect status`."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby

from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from
from reflect.kiln.kiln import Kiln
from reflect.status import Sessions, Status, kiln_status
from reflect.status.advice import Advice
from reflect.status.repeats import RepeatedRule, Repeats
from reflect.text import clip, counted, parse_timestamp, squeeze

_LISTED = 5
_BAR_WIDTH = 20
_LEAST_SCALE = 5.0  # so that a single repeat does not fill the chart


def status(kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """Show how often you repeat yourself, what waits, what it cost and whether your notes help."""
    kiln = kiln_from(kiln_path)
    found = kiln_status(kiln)
    if as_json:
        output.emit(found)
        return
    _print_repeats(found.repeats)
    _line("Kiln", found.kiln)
    _problems(found.warnings, "red")
    _line("Reviewer", "built-in, on this machine" if found.reviewer == "builtin" else found.reviewer)
    _print_queue(found)
    _print_sessions(found.sessions)
    if found.expiring:
        soon = (
            f"{counted(len(found.expiring), 'session')} not yet reviewed will soon be deleted by the agent."
        )
        _line("", f"{soon} Run `reflect sweep`.", "yellow")
    _print_spend(kiln, found)
    watcher = "the watcher is running" if found.watching else "no watcher is running"
    _line("Notes", f"{found.notes:,}, of which {found.unindexed:,} unindexed; {watcher}")
    _problems(found.index_problems)
    if found.guards_fired:
        changed = f"the agent then changed course {counted(found.guards_heeded, 'time')}"
        _line("Guards", f"fired {counted(found.guards_fired, 'time')}; {changed}")
    _print_advice("Missed: you said it again, and it had not been recalled", found.missed)
    _print_advice("Ignored: you said it again, although it had been recalled", found.ignored)
    _print_advice("In the way: these guards stop the agent, and it carries on as before", found.in_the_way)
    _print_advice("Never used", found.never_used)


def _print_repeats(repeats: Repeats) -> None:
    output.say("Corrections given again, per ten sessions", "bold")
    if not repeats.weeks:
        output.say("  Nothing to count yet. `reflect sweep` reviews your past sessions.\n", "dim")
        return
    scale = max(_LEAST_SCALE, *(week.per_ten or 0 for week in repeats.weeks))
    for week in repeats.weeks:
        counts = f"{week.repeats} in {counted(week.sessions, 'session')}"
        if week.per_ten is None:
            output.say(f"  week of {week.start}  {'too few for a rate':{_BAR_WIDTH + 5}}  {counts}", "dim")
        else:
            bar = "█" * math.ceil(_BAR_WIDTH * week.per_ten / scale)
            output.say(f"  week of {week.start}  {bar:·<{_BAR_WIDTH}} {week.per_ten:4.1f}  {counts}")
    output.say(f"  {_trend(repeats)}", "green" if repeats.trend == "falling" else "")
    if repeats.undated:
        output.say(f"  Left out: {counted(repeats.undated, 'session')} with no date on record.", "dim")
    _print_rules("You have stopped repeating", repeats.stopped, _stopped)
    _print_rules("You still repeat", repeats.continuing, _continuing)
    if repeats.too_soon:
        output.say(f"\nToo soon to tell for {counted(len(repeats.too_soon), 'accepted rule')}.", "dim")
    output.say()


def _trend(repeats: Repeats) -> str:
    if repeats.trend == "too few":
        return "Too few sessions to speak of a trend."
    earlier, later = (f"{half.with_repeat} of {half.sessions}" for half in repeats.halves)
    verdict = "No clear trend" if repeats.trend == "unclear" else repeats.trend.capitalize()
    return f"{verdict}: {earlier} earlier sessions had one, and {later} later ones."


def _print_rules(heading: str, rules: Sequence[RepeatedRule], story: Callable[[RepeatedRule], str]) -> None:
    if rules:
        output.say(f"\n{heading}", "bold")
    for rule in rules[:_LISTED]:
        output.say(f"  {clip(squeeze(rule.title), 76)}")
        output.say(f"    said in {counted(rule.sessions, 'session')}, {story(rule)}", "dim")
    _print_rest(len(rules))


def _stopped(rule: RepeatedRule) -> str:
    return f"and in none of the {rule.quiet_sessions} since"


def _continuing(rule: RepeatedRule) -> str:
    last = f"last on {rule.last_said[:10]}"
    return (
        f"{rule.since_accepted} of them since it was a note, {last}"
        if rule.path
        else f"{last}; waits for your review"
    )


def _print_rest(total: int) -> None:
    if total > _LISTED:
        output.say(f"  and {total - _LISTED} more; --json lists them all", "dim")


def _line(label: str, content: str, style: str = "") -> None:
    output.say(f"{label:10}{content}", style)


def _problems(messages: Sequence[str], style: str = "yellow") -> None:
    for message in messages[:_LISTED]:
        _line("", squeeze(message), style)
    if len(messages) > _LISTED:
        _line("", f"and {len(messages) - _LISTED} more", style)


def _print_queue(found: Status) -> None:
    parts = [counted(found.pending, "proposal")]
    parts += (
        [f"the oldest from {output.age(parse_timestamp(found.oldest_pending))} ago"] if found.pending else []
    )
    parts += [f"{found.stale} stale"] if found.stale else []
    parts += [f"{found.folded} more folded away"] if found.folded else []
    _line("Waiting", ", ".join(parts) + (". Run `reflect proposals review`." if found.pending else ""))
    _problems(found.broken)
    if found.hints:
        _line("Hints", f"{found.hints:,}, kept until you say them again. See `reflect proposals hints`.")
    if found.floor:
        _line("Floor", found.floor.describe())
    if found.acceptance_rate is not None:
        rate = f"acceptance rate {found.acceptance_rate:.0%}"
        _line("Decided", f"{found.accepted} accepted, {found.rejected} rejected: {rate}")


def _print_sessions(sessions: Sessions) -> None:
    _line("Sessions", f"{sessions.reviewed} reviewed, {sessions.skipped} skipped, {sessions.failed} failed")
    _problems([f"{number} skipped: {reason}" for reason, number in sessions.skip_reasons.items()], "dim")
    _problems([f"{clip(record.id, 40)} failed: {record.reason}" for record in sessions.failures], "red")


def _print_spend(kiln: Kiln, found: Status) -> None:
    spend, settings = found.spend, kiln.settings
    each = (
        "" if found.cost_per_accepted is None else f"; {_dollars(found.cost_per_accepted)} per accepted note"
    )
    _line("Spend", f"{_dollars(spend.cost)} in {counted(spend.calls, 'call')}{each}")
    if spend.calls:
        calls = f"{spend.calls_today} of {counted(settings.daily_calls, 'call')}"
        _line("", f"today {_dollars(spend.cost_today)} of {_dollars(settings.daily_spend)}, and {calls}")
    _problems([f"{pause.provider} is paused: {pause.reason}" for pause in spend.pauses])
    if found.is_paused:
        _line("", "Unattended reviews are paused until fewer proposals wait: see `max_pending`.", "yellow")


def _dollars(amount: float) -> str:
    return f"${amount:.4f}" if 0 < amount < 0.1 else f"${amount:.2f}"


def _print_advice(heading: str, advice: Sequence[Advice]) -> None:
    if advice:
        output.say(f"\n{heading}", "bold")
    for remedy, items in groupby(advice[:_LISTED], lambda item: item.remedy):
        for item in items:
            output.say(
                f"  {squeeze(item.title)}" + (f" ({counted(item.times, 'time')})" if item.times else "")
            )
        output.say(f"    {remedy}", "dim")
    _print_rest(len(advice))
