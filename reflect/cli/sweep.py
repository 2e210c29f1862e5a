"""`reflect sweep`. With nothing to do, it loads none of the review machinery."""

import math
import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from reflect.cli import outcomes, output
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
from reflect.text import counted
from reflect.triggers import log
from reflect.triggers.backlog import Backlog, Filters, Scope, Transcript, scope_for

if TYPE_CHECKING:
    from reflect.api.review import Outcome
    from reflect.triggers.estimate import Estimate
    from reflect.triggers.sweep import Sweep

_LARGE_BACKLOG = 10
_FAILURES_SHOWN = 5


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
    filters = Filters(max_age, agent or (), project, exclude or (), retry_failed)
    try:
        kiln = kiln_from(kiln_path, model=model, provider=provider, base_url=base_url)
        scope = scope_for(kiln, filters, chosen=kiln_path is not None)
        backlog = scope.backlog()
        if backlog.due and scope.kiln.root != kiln.root and not unattended:
            output.note(f"Sessions with no route go to your default kiln, {scope.kiln.root}. See --kiln.")
        if unattended and not dry_run:
            done = _unattended(scope, backlog.due, limit)
        else:
            done = _attended(scope, backlog, limit, dry_run=dry_run, ask=not yes)
    except ReflectError as error:
        if unattended:
            log.failure("sweep", error)
        raise
    if as_json or not unattended:  # cron mails whatever is printed
        outcomes.finish(scope.kiln, _in_order(done, backlog.due), as_json)
    elif any(outcome.status == "failed" for outcome in done):
        raise typer.Exit(1)


def _in_order(done: Sequence["Outcome"], due: Sequence[Transcript]) -> list["Outcome"]:
    """Reviews that run side by side finish in any order."""
    places = {transcript.found.path: place for place, transcript in enumerate(due)}
    return sorted(done, key=lambda outcome: places.get(outcome.source, len(due)))


def _unattended(scope: Scope, due: Sequence[Transcript], limit: int | None) -> list["Outcome"]:
    if not due:
        return []
    from reflect.triggers.sweep import run_unattended

    return run_unattended(scope, due, "sweep", limit)


def _attended(
    scope: Scope, backlog: Backlog, limit: int | None, *, dry_run: bool, ask: bool
) -> list["Outcome"]:
    _tell_what_is_left_out(scope, backlog)
    if not backlog.due:
        return []
    from reflect.triggers import estimate
    from reflect.triggers.sweep import Sweep

    run, due = Sweep(scope, dry_run=dry_run, limit=limit), backlog.due
    hint = " --since and --limit take fewer." if len(due) >= _LARGE_BACKLOG else ""
    output.note(f"{counted(len(due), 'transcript')} to review, newest first.{hint}", "")
    outcomes.index_first(scope.kiln)
    is_backlog = not dry_run and (backlog.is_first or len(due) >= _LARGE_BACKLOG)
    if not run.reviewers.include_a_model(transcript.folder for transcript in due):
        outcomes.announce_reviewer(scope.kiln)
        expected = estimate.total([])
    else:
        expected = estimate.sampled(scope, due[:limit] if is_backlog else [])
    if is_backlog:
        _tell_cost(scope, expected)
    if ask and expected.cost != 0 and sys.stdin.isatty() and not typer.confirm("Go on?", True, err=True):
        raise typer.Exit
    done = _review(run, due)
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
    done = []
    with output.progress("Reviewing") as report:
        for outcome in run.run(due):
            outcomes.print_outcome(outcome)
            report(run.done, len(due))
            # `reflect run --dry-run` shows a request's text. That of a whole backlog would fill the memory.
            sizes = [replace(request, system="", user="") for request in outcome.requests]
            done.append(replace(outcome, requests=sizes))
    return done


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
