"""`reflect sessions`."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from reflect import projects, routing, transcripts
from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from, seconds_in, stdin_bytes
from reflect.errors import TranscriptError
from reflect.kiln.kiln import current_folder
from reflect.ledger import reviews
from reflect.ledger.reviews import ReviewRecord
from reflect.text import counted, timestamp
from reflect.transcripts import discovery
from reflect.transcripts.session import Message, Session

sessions = typer.Typer(help="Find and read agents' sessions.", no_args_is_help=True)
_LISTED = 30


@sessions.command("list")
def list_(
    agents: Annotated[
        list[str] | None, typer.Option("--agent", metavar="NAME", help="Only this agent's.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="AGE", help="Only newer than this, such as 7d.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help=f"Do not stop at the newest {_LISTED}.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the transcripts in the agents' usual places, newest first, with their review state."""
    kiln, age, here = kiln_from(kiln_path), seconds_in(since), Path(current_folder())
    found = discovery.find_transcripts(
        agents=agents or (), folders=[projects.repository_root(here) or here], kiln=kiln.root
    )
    found = [item for item in found if age is None or item.modified >= time.time() - age]
    newest = {record.source: record for record in reversed(reviews.records(kiln.ledger))}
    shown = found if everything or as_json else found[:_LISTED]
    rows = [_row(item, newest.get(item.path)) for item in shown]
    if as_json:
        output.emit(rows)
    elif not rows:
        output.say("Found no agent's sessions. `reflect run PATH` reads a transcript from anywhere.")
    else:
        cells = [
            [row["state"], item.agent, output.age(item.modified), os.path.basename(row["folder"]), item.path]
            for row, item in zip(rows, shown, strict=True)
        ]
        output.table(["State", "Agent", "Age", "Folder", "Transcript"], cells, wrap="Transcript")
        if len(shown) < len(found):
            output.note(f"{len(found) - len(shown):,} older ones are not shown. --all lists them.")


def _row(found: discovery.Found, record: ReviewRecord | None) -> dict[str, str]:
    folder = discovery.peek_folder(found)
    state: str = "waiting" if record is None else record.status if record.at >= found.modified else "grown"
    if routing.is_unread(folder) or routing.is_unread_file(found.path):
        state = "excluded"
    return {
        "id": record.id if record else Path(found.path).stem,
        "path": found.path,
        "agent": found.agent,
        "folder": folder,
        "modified": timestamp(found.modified),
        "state": state,
        "reason": record.reason if record else "",
    }


@sessions.command()
def show(
    path: Annotated[str, typer.Argument(help="A transcript, a folder of them, or -.")],
    full: Annotated[bool, typer.Option("--full", help="Print every message, and not the digest.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print what the reviewer would read, with secrets redacted. It needs no kiln."""
    from reflect.review import digest
    from reflect.transcripts.prepare import redacted

    found = [redacted(session) for session in _read(path)]
    for warning in dict.fromkeys(warning for session in found for warning in session.warnings):
        output.warn(warning)
    if unknown := sum(session.unknown_records for session in found):
        output.note(f"Passed over {counted(unknown, 'record')} of an unknown kind.")
    if as_json:
        output.emit([_as_json(session) for session in found])
        return
    for session in found:
        excluded = f" (not reviewed: {session.excluded})" if session.excluded else ""
        output.say(f"===== {session.id} · {session.format}{excluded} =====", "bold")
        for block in map(_in_full, session.messages) if full else digest.exchanges(session):
            output.say(f"{block}\n")


def _read(path: str) -> Iterable[Session]:
    if path == "-":
        return transcripts.read_bytes_as_sessions(stdin_bytes())
    if not os.path.isdir(path):
        return transcripts.read_sessions(Path(path))
    found: list[Session] = []
    for file in transcripts.transcript_files(Path(path)):
        try:
            found += transcripts.read_sessions(file)
        except TranscriptError as error:
            output.warn(str(error))
    return found


def _in_full(message: Message) -> str:
    call = f" {message.tool}: {message.call}" if message.role == "tool" else ""
    return f"[{message.role}]{call}\n{message.text}"


def _as_json(session: Session) -> dict[str, object]:
    messages = [_message_as_json(message) for message in session.messages if message.text or message.call]
    keys = ("id", "format", "version", "source", "cwd", "started", "excluded", "warnings")
    return {key: getattr(session, key) for key in keys} | {"messages": messages}


def _message_as_json(message: Message) -> dict[str, object]:
    about_call = ("tool", "call", "failed", "rejected", "edited") if message.role == "tool" else ()
    return {key: getattr(message, key) for key in ("role", "text", *about_call)}
