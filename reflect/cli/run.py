"""`reflect run`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from reflect import transcripts
from reflect.cli import output, review_report
from reflect.cli.options import (
    BaseUrlOption,
    JsonOption,
    KilnOption,
    ModelOption,
    ProviderOption,
    kiln_from,
    stdin_bytes,
)
from reflect.errors import InputError
from reflect.kiln.kiln import Kiln, current_folder
from reflect.ledger.reviews import Cause
from reflect.review.run import Outcome, gathered, review_paths, review_session
from reflect.text import counted
from reflect.transcripts.discovery import latest_for


def run(
    paths: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PATH]...", help="Files, folders or -. With none, this project's latest session."
        ),
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be sent, with its tokens and cost.")
    ] = False,
    again: Annotated[bool, typer.Option("--again", help="Review turns that were reviewed before.")] = False,
    model: ModelOption = None,
    provider: ProviderOption = None,
    base_url: BaseUrlOption = None,
    min_turns: Annotated[int | None, typer.Option(help="Skip sessions with fewer human turns.")] = None,
    max_proposals: Annotated[int | None, typer.Option(help="The most proposals from one session.")] = None,
    timeout: Annotated[float | None, typer.Option(help="Seconds for one model call.")] = None,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Review finished sessions and stage what is worth keeping."""
    limits_given = {"min_turns": min_turns, "max_proposals": max_proposals, "timeout": timeout}
    kiln = kiln_from(kiln_path, model=model, provider=provider, base_url=base_url, **limits_given)
    sources = paths or [_latest_session()]
    review_report.announce_reviewer(kiln)
    review_report.index_first(kiln)
    done = []
    for outcome in _review(kiln, sources, again=again, dry_run=dry_run):
        review_report.print_outcome(outcome)
        done.append(outcome)
    done = review_report.with_new_warnings(done, gathered(kiln, done))
    if dry_run and not as_json:
        _print_requests(done)
    review_report.finish(kiln, done, as_json)


def _latest_session() -> str:
    found = latest_for(Path(current_folder()))
    if found is None:
        raise InputError(
            "Found no agent's session for this folder.", remedy="Name a transcript: `reflect run PATH`."
        )
    output.note(f"This project's latest session is {found.path}")
    return found.path


def _review(kiln: Kiln, sources: Sequence[str], *, again: bool, dry_run: bool) -> Iterator[Outcome]:
    for source in sources:
        if source != "-":
            yield from review_paths(kiln, [source], again=again, dry_run=dry_run)
            continue
        try:
            for session in transcripts.read_bytes_as_sessions(stdin_bytes()):
                yield review_session(kiln, session, again=again, dry_run=dry_run)
        except InputError as error:
            yield Outcome("-", "-", "failed", str(error), cause=Cause.UNREADABLE)


def _print_requests(done: Sequence[Outcome]) -> None:
    from reflect.sweep import estimate

    for outcome in done:
        for number, request in enumerate(outcome.requests, 1):
            output.say(f"===== {outcome.id}, request {number} of {len(outcome.requests)} =====", "bold")
            output.say(f"{request.system}\n\n{request.user}\n")
    expected = estimate.total(done)
    if not expected.calls:
        output.say("Nothing would be sent to a model. `reflect sessions show PATH` prints a digest.")
        return
    cost = "cost unknown" if expected.cost is None else f"about ${expected.cost:.4f}"
    requests = counted(expected.calls, "request")
    output.say(f"Nothing was sent. It would be {requests}: about {expected.tokens:,} tokens, {cost}.")
