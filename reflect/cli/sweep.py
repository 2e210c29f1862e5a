"""`reflect sweep`. With nothing to do, it loads none of the review machinery."""

import math
import os
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from reflect import log
from reflect.cli import output, review_report
from reflect.cli.options import (
    BaseUrlOption,
    JsonOption,
    KilnOption,
    ModelOption,
    ProviderOption,
    kiln_from,
    seconds_in,
)
from reflect.errors import ReflectError
from reflect.ledger.reviews import Cause
from reflect.sweep.backlog import Backlog, Filters, Scope, Transcript, scope_for
from reflect.text import counted

if TYPE_CHECKING:
    from reflect.review.run import Outcome
    from reflect.sweep.engine import Sweep
    from reflect.sweep.estimate import Estimate

_LARGE_BACKLOG = 10
_FAILURES_SHOWN = 5
_WHY_SKIPPED = {
    Cause.TOO_SHORT: "under `min_turns`, so only read for hints",
    Cause.PROMPTS_ONLY: "known only from a prompt history, so only read for hints",
    Cause.EXCLUDED: "not typed by a person, as a subagent's is",
    Cause.EMPTY: "empty",
}


def sweep(
    since: Annotated[str | None, typer.Option(metavar="AGE", help="Only this far back, such as 7d.")] = None,
    agent: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this agent's sessions.")
    ] = None,
    project: Annotated[
        str | None, typer.Option(metavar="DIR", help="Only this project: a folder, or a name like acme/shop.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="DIR", help="Read no session from this folder or glob.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, help="Review at most this many sessions.")] = None,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Try failed sessions again now.")
    ] = False,
    again: Annotated[
        bool, typer.Option("--again", help="Redo reviewed sessions too, as after a change of reviewer.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what waits and what it would cost.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before spending money.")] = False,
    unattended: Annotated[
        bool,
        typer.Option(
            "--unattended", help="For schedulers: log problems, obey `max_pending` and `sweep_days`."
        ),
    ] = False,
    model: ModelOption = None,
    provider: ProviderOption = None,
    base_url: BaseUrlOption = None,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Review every finished session that has not been reviewed, newest first."""
    max_age = math.inf if since is None and not unattended else seconds_in(since)
    filters = Filters(max_age, agent or (), project, exclude or (), retry_failed, again)
    if unattended:
        os.environ["REFLECT_UNATTENDED"] = "1"  # a login that cron lacks then pauses only cron
    try:
        kiln = kiln_from(kiln_path, model=model, provider=provider, base_url=base_url)
        scope = scope_for(kiln, filters, chosen=kiln_path is not None)
        backlog = scope.backlog()
        if backlog.due and scope.kiln.root != kiln.root and not unattended:
            output.note(f"Sessions with no route go to your default kiln, {scope.kiln.root}. See --kiln.")
        if unattended and not dry_run:
            done = _unattended(scope, backlog, limit)
        else:
            done = review_backlog(scope, backlog, limit, dry_run=dry_run, ask=not yes)
    except ReflectError as error:
        if unattended:
            log.failure("sweep", error)
        raise
    if as_json or not unattended:  # cron mails whatever is printed
        review_report.finish(scope.kiln, done, as_json)
    elif any(outcome.status == "failed" for outcome in done):
        raise typer.Exit(1)


def _unattended(scope: Scope, backlog: Backlog, limit: int | None) -> list["Outcome"]:
    if not backlog.due:
        return []
    from reflect.sweep.run import run_unattended

    if backlog.starts_again:
        scope.start_again(backlog.due[:limit])
    return run_unattended(scope, backlog.due, "sweep", limit)


def review_backlog(
    scope: Scope, backlog: Backlog, limit: int | None, *, dry_run: bool, ask: bool
) -> list["Outcome"]:
    """Say what waits and what it will cost, ask if that is anything, and review it."""
    _tell_what_is_left_out(scope, backlog)
    if not backlog.due:
        return []
    from reflect.sweep import estimate
    from reflect.sweep.engine import Sweep

    run, due = Sweep(scope, dry_run=dry_run, limit=limit), backlog.due
    hint = " --since and --limit take fewer." if len(due) >= _LARGE_BACKLOG else ""
    output.note(f"{counted(len(due), 'transcript')} to review, newest first.{hint}", "")
    if scope.filters.again and not backlog.starts_again:
        output.note("An earlier --again is unfinished, so this resumes it.")
    review_report.index_first(scope.kiln)
    is_backlog = not dry_run and (backlog.is_first or scope.filters.again or len(due) >= _LARGE_BACKLOG)
    if not run.reviewers.include_a_model(transcript.folder for transcript in due):
        review_report.announce_reviewer(scope.kiln)
        expected = estimate.total([])
    else:
        expected = estimate.sampled(scope, due[:limit] if is_backlog else [])
    if is_backlog:
        _tell_cost(scope, expected)
    if ask and expected.cost != 0 and sys.stdin.isatty() and not typer.confirm("Go on?", True, err=True):
        raise typer.Exit
    if backlog.starts_again and not dry_run:
        scope.start_again(due[:limit])
    done = run.finish(_review(run, due), due)
    _tell_what_happened(done)
    if dry_run:
        _tell_cost(scope, estimate.total(done))
    for reason in run.reviewers.stops.values():
        output.warn(reason)
    if run.left:
        output.note(f"{counted(run.left, 'transcript')} left. The next sweep resumes there.", "")
    for root in [] if dry_run else sorted(run.reviewers.kilns.keys() - {str(scope.kiln.root)}):
        output.note(f"Some sessions belong to another kiln. See `reflect proposals list --kiln {root}`.", "")
    return done


def _review(run: "Sweep", due: Sequence[Transcript]) -> list["Outcome"]:
    done, failures = [], 0
    with output.progress("Reviewing") as report:
        for outcome in run.run(due):
            if outcome.status == "failed" and failures < _FAILURES_SHOWN:
                review_report.print_outcome(replace(outcome, warnings=[]))
                failures += 1
            report(run.done, len(due))
            # `reflect run --dry-run` shows a request's text. That of a whole backlog would fill the memory.
            sizes = [replace(request, system="", user="") for request in outcome.requests]
            done.append(replace(outcome, requests=sizes))
    return done


def _tell_what_happened(done: Sequence["Outcome"]) -> None:
    """Each kind of thing once, however many sessions it befell. `--json` has them all."""
    skipped = [outcome for outcome in done if outcome.status == "skipped" and not outcome.paused]
    reasons = Counter(_WHY_SKIPPED.get(item.cause, item.reason) for item in skipped if not item.is_dry_run)
    for reason, number in reasons.most_common():
        output.note(f"{counted(number, 'session')} skipped: {reason}.")
    warnings = list(dict.fromkeys(line for item in done for line in item.warnings if line != item.drift))
    for warning in warnings[:_FAILURES_SHOWN]:
        output.warn(warning)
    failures = sum(outcome.status == "failed" for outcome in done)
    for number, what in ((len(warnings), "more warning"), (failures, "more failure")):
        if number > _FAILURES_SHOWN:
            output.warn(f"And {counted(number - _FAILURES_SHOWN, what)}.")
    if hints := sum(outcome.hints for outcome in done):
        output.note(f"{counted(hints, 'doubtful draft')} kept in the hints, to be proposed if said again.")


def _tell_what_is_left_out(scope: Scope, backlog: Backlog) -> None:
    if backlog.active:
        minutes = f"{scope.kiln.settings.idle_minutes:g}"
        output.note(f"{counted(backlog.active, 'transcript')} left alone: in use within {minutes} minutes.")
    for path, state in list(backlog.failed.items())[:_FAILURES_SHOWN]:
        fate = "will be retried" if state.retry_at else "given up"
        reason = state.reason.replace(path, "It", 1) if state.reason.startswith(path) else state.reason
        output.warn(f"{path}: failed {counted(state.failures, 'time')}, {fate}. {reason}")
    if backlog.failed:
        output.warn(
            f"{counted(len(backlog.failed), 'transcript')} failed earlier. To try now, add --retry-failed."
        )


def _tell_cost(scope: Scope, expected: "Estimate") -> None:
    if not expected.calls:
        output.note("Estimated cost: $0, since no model would be called.", "")
        return
    settings = scope.kiln.settings
    cost = "unknown, since it is on your reviewer's own bill"
    if expected.cost is not None:
        cost = f"${expected.cost:.{3 if 0 < expected.cost < 0.1 else 2}f}"
    output.note(
        f"Estimated cost: {cost}, for about {counted(expected.calls, 'model call')} and {expected.tokens:,} "
        f"tokens. The daily cap is {counted(settings.daily_calls, 'call')} or ${settings.daily_spend:g}.",
        "",
    )
