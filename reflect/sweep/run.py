"""A whole sweep in one call: for Python programs, and for hooks and schedulers."""

import math
from collections.abc import Sequence

from reflect import log
from reflect.kiln.kiln import Kiln
from reflect.ledger import transcripts
from reflect.review.run import Outcome
from reflect.sweep.backlog import Filters, Scope, Transcript, scope_for
from reflect.sweep.engine import Sweep


def sweep_sessions(
    kiln: Kiln,
    *,
    max_age: float | None = None,
    agents: Sequence[str] = (),
    project: str | None = None,
    exclude: Sequence[str] = (),
    limit: int | None = None,
    retry_failed: bool = False,
    dry_run: bool = False,
    again: bool = False,
) -> list[Outcome]:
    """Review every finished session that has not been reviewed, newest first, as `reflect sweep` does.

    `max_age` is in seconds. `again` includes sessions that were reviewed before. Sessions that a route or a
    project's own kiln claims go to that kiln.
    """
    filters = Filters(math.inf if max_age is None else max_age, agents, project, exclude, retry_failed, again)
    scope = scope_for(kiln, filters, chosen=True)
    backlog = scope.backlog()
    if backlog.starts_again and not dry_run:
        scope.start_again(backlog.due[:limit])
    sweep = Sweep(scope, dry_run=dry_run, limit=limit)
    return sweep.finish(sweep.run(backlog.due), backlog.due)


def run_unattended(
    scope: Scope, due: Sequence[Transcript], source: str, limit: int | None = None
) -> list[Outcome]:
    """With nobody watching: it pauses while too many proposals wait, and problems go to the log."""
    sweep = Sweep(scope, unattended=True, limit=limit)
    outcomes = sweep.finish(sweep.run(due), due)
    failures = [
        f"{item.source}: {item.reason}" for item in outcomes if item.status == "failed" and not item.paused
    ]
    drifts = dict.fromkeys(item.drift for item in outcomes if item.drift)
    news = [drift for drift in drifts if transcripts.is_news(scope.kiln.ledger, drift)]
    for line in (*failures, *sweep.reviewers.stops.values(), *news):
        log.problem(source, line)
    return outcomes
