"""Reporting reviews, for `run` and `sweep`."""

import os
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from reflect.cli import output
from reflect.errors import BusyError, StoreError, WriteError
from reflect.kiln.kiln import Kiln
from reflect.kiln.queue import load_queue
from reflect.text import clip, counted

if TYPE_CHECKING:
    from reflect.review.run import Outcome


def announce_reviewer(kiln: Kiln) -> None:
    if kiln.settings.reviewer == "builtin":
        output.note("no aux model configured: using the built-in reviewer, so nothing leaves this machine")


def index_first(kiln: Kiln) -> None:
    """Proposals are linked to related notes. In a large new kiln that takes a while, so show it."""
    from reflect.retrieval import client

    try:
        status = client.index_status(kiln)
        if kiln.settings.enabled and status.unindexed > 20 and not status.watching:
            with output.progress("Indexing notes") as report:
                client.sync(kiln, progress=report)
    except (StoreError, BusyError, WriteError) as error:
        output.warn(f"Proposals will not be linked to related notes. {error}")


def print_outcome(outcome: "Outcome") -> None:
    """A line of progress for one session."""
    if outcome.status == "failed":
        source = "" if os.path.basename(outcome.source) in outcome.reason else f"{outcome.source}: "
        output.note(f"failed    {source}{outcome.reason}", "red")
    else:
        parts = [counted(len(outcome.proposals), "proposal")] if outcome.proposals else []
        parts += [outcome.reason] if outcome.reason else []
        parts += [f"kept {counted(outcome.hints, 'hint')}"] if outcome.hints else []
        parts += [f"dropped {number} ({reason})" for reason, number in outcome.dropped.items()]
        line = f"{outcome.status:9} {outcome.id[:60]}: {'; '.join(parts)}"
        output.note(line, "dim" if outcome.status == "skipped" else "")
    for warning in outcome.warnings:
        if warning != outcome.drift:  # `finish` says that once, for all the sessions
            output.warn(f"          {warning}")


def with_new_warnings(printed: Sequence["Outcome"], gathered: list["Outcome"]) -> list["Outcome"]:
    """Print what went wrong in gathering, which comes after each session's own line."""
    added = [
        line for old, new in zip(printed, gathered, strict=True) for line in new.warnings[len(old.warnings) :]
    ]
    for warning in dict.fromkeys(added):
        output.warn(warning)
    return gathered


def finish(kiln: Kiln, outcomes: Sequence["Outcome"], as_json: bool) -> None:
    """Print the result, and exit 1 if any session failed."""
    for drift in dict.fromkeys(outcome.drift for outcome in outcomes if outcome.drift):
        output.warn(drift)
    if as_json:
        output.emit({"sessions": outcomes})
    else:
        _summarise(kiln, outcomes)
    if any(outcome.status == "failed" for outcome in outcomes):
        raise typer.Exit(1)


def _summarise(kiln: Kiln, outcomes: Sequence["Outcome"]) -> None:
    statuses = Counter("to review" if outcome.is_dry_run else outcome.status for outcome in outcomes)
    totals = ", ".join(f"{number} {status}" for status, number in statuses.items())
    output.say(f"{counted(len(outcomes), 'session')}: {totals}." if outcomes else "No session to review.")
    ids = {proposal_id for outcome in outcomes for proposal_id in outcome.proposals}
    if not ids:
        if any(outcome.hints for outcome in outcomes):
            output.note("Nothing was sure enough to propose. `reflect proposals hints` shows what was kept.")
        return
    staged = [proposal for proposal in load_queue(kiln).proposals if proposal.id in ids]
    for proposal in staged:
        seen = f" (you asked for this in {proposal.seen} sessions)" if proposal.seen > 1 else ""
        folded = " (folded away: like one that you rejected)" if proposal.folded else ""
        output.say(f"  {proposal.id[:6]}  {clip(proposal.title, 100)}{seen}{folded}")
    if any(not proposal.folded for proposal in staged):
        output.say("Decide with `reflect proposals review`.", "bold")
