"""`reflect notes`."""

import shlex
import sys
from pathlib import PurePosixPath
from typing import Annotated

import typer

from reflect.cli import decide, output, tidying
from reflect.cli.editor import edited
from reflect.cli.options import JsonOption, KilnOption, NoteArgument, kiln_from, project_from, text_from
from reflect.index.corpus import Filter
from reflect.kiln.document import Document
from reflect.kiln.lookup import find_note
from reflect.kiln.sharing import why_private
from reflect.notes import manage
from reflect.text import squeeze, visible

notes = typer.Typer(help="See and change notes, with their origin and use.", no_args_is_help=True)


@notes.command("list")
def list_(
    session: Annotated[str | None, typer.Option(metavar="ID", help="Only from this session.")] = None,
    min_confidence: Annotated[float | None, typer.Option(min=0, max=1, help="At least this.")] = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only of this project; . is this one.")
    ] = None,
    tags: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Only with this tag.")
    ] = None,
    lessons: Annotated[bool, typer.Option("--lessons", help="Only accepted lessons.")] = False,
    order: Annotated[manage.Order, typer.Option("--sort", help="The order.")] = "path",
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """List notes, with how often each was recalled and applied."""
    where = Filter(
        project=project_from(project),
        tags=tuple(tags or ()),
        kinds=("lesson",) if lessons else (),
        min_confidence=min_confidence,
    )
    found = manage.list_notes(kiln_from(kiln_path), session=session, where=where, order=order)
    if as_json:
        output.emit([{key: value for key, value in vars(note).items() if key != "body"} for note in found])
    elif not found:
        output.say("No notes match.")
    else:
        rows = [
            [_labelled_path(note), _confidence(note), str(note.recalled_count), str(note.applied_count)]
            for note in found
        ]
        output.table(["Note", "Confidence", "Recalled", "Applied"], rows, wrap="Note")


def _labelled_path(note: manage.NoteReport) -> str:
    states = {"replaced": note.replaced_by, "retired": note.retired, "pinned": note.pinned}
    return note.path + next((f" ({state})" for state, holds in states.items() if holds), "")


def _confidence(note: manage.NoteReport) -> str:
    return "" if note.confidence is None else f"{note.confidence:.2f}"


@notes.command()
def show(name: NoteArgument, kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """Show a note, where it came from and how it was used."""
    kiln = kiln_from(kiln_path)
    note = manage.show_note(kiln, name)
    if as_json:
        output.emit(note)
        return
    output.say(squeeze(visible(note.title)), "bold")
    traits = [_labelled_path(note), note.project or "global", "" if note.shared else "not shared"]
    output.say(
        " · ".join(filter(None, [*traits, _confidence(note) and f"confidence {_confidence(note)}"])), "dim"
    )
    if doubt := why_private(Document.parse(manage.note_bytes(kiln, note.path)[1])):
        output.say(f"Private: {doubt}.", "yellow")
    output.say(f"\n{note.body}\n")
    if note.guard:
        output.say(f"Guard: {tidying.described(note.guard)}")
    if note.imported_from:
        output.say(f"Imported from {', '.join(note.imported_from)}", "dim")
    if note.written_by == "agent":
        output.say("Written by an agent", "dim")
    for origin in note.provenance:
        source = (
            " ".join(filter(None, [" from", origin.agent, "session", origin.session]))
            if origin.session
            else ""
        )
        output.say(f"Accepted {origin.date[:10]}{source}", "dim")
        for quote in origin.quotes:
            output.say(f"  “{squeeze(quote)}”")
    output.say(
        f"Recalled {note.recalled_count}, briefed {note.briefed_count}, guarded {note.guarded_count}, "
        f"applied {note.applied_count}, missed {note.missed_count}, ignored {note.ignored_count}",
        "dim",
    )


@notes.command()
def edit(
    name: NoteArgument,
    body: Annotated[
        str | None, typer.Option("--body", "--text", help="Its new text, or - for stdin.")
    ] = None,
    title: Annotated[str | None, typer.Option(help="Its new title.")] = None,
    confidence: Annotated[float | None, typer.Option(help="From 0 to 1.")] = None,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a note and embed it again. With no option, open $EDITOR."""
    kiln = kiln_from(kiln_path)
    if (body, title, confidence) == (None, None, None):
        note, before = manage.note_bytes(kiln, name)
        with edited(before, PurePosixPath(note.path).name) as after:
            report = manage.rewrite_note(kiln, note, before, after)
    else:
        body = text_from("-") if body == "-" else body
        report = manage.edit_note(kiln, name, body=body, title=title, confidence=confidence)
    _report(report, f"Saved {report.path}", as_json)


@notes.command()
def applied(
    name: NoteArgument,
    session: Annotated[
        str, typer.Option(metavar="ID", help="The session that used it.", show_default=False)
    ] = "",
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record that a note was put to use."""
    report = manage.mark_applied(kiln_from(kiln_path), name, session=session)
    _report(report, f"{report.path}: applied {report.applied_count}", as_json)


@notes.command()
def pin(
    name: NoteArgument,
    off: Annotated[bool, typer.Option("--off", help="Unpin it.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a note to the agent at the start of every session."""
    report = manage.pin_note(kiln_from(kiln_path), name, pinned=not off)
    if not off and not report.shared:
        output.warn(
            f"{report.path} is not shared, so no agent gets it. Check `private`, `ignore` and `share`."
        )
    _report(report, f"{'Unpinned' if off else 'Pinned'} {report.path}", as_json)


@notes.command()
def restore(name: NoteArgument, kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """Let a retired or replaced note be recalled again."""
    report = manage.restore_note(kiln_from(kiln_path), name)
    _report(report, f"Restored {report.path}", as_json)


@notes.command()
def delete(
    name: NoteArgument,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask on a terminal.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove a note from the kiln, the index and the ledger, for good."""
    kiln = kiln_from(kiln_path)
    path = find_note(kiln.root, name).path
    if not yes and sys.stdin.isatty():
        typer.confirm(f"Delete {visible(path)} for good?", abort=True, err=True)
    manage.delete_note(kiln, path)
    left_off = manage.replaced_by(kiln, path)
    _report({"path": path, "deleted": True, "still_replaced": left_off}, f"Deleted {path}", as_json)
    for other in left_off:
        command = ["reflect", "notes", "restore", other, *(["--kiln", str(kiln.root)] if kiln_path else [])]
        output.warn(f"{other} stays off, as replaced by it. Bring it back with `{shlex.join(command)}`.")


for command in (tidying.guard, tidying.audit, tidying.retire, tidying.merge, tidying.scope, decide.undo):
    notes.command()(command)


def _report(value: object, sentence: str, as_json: bool) -> None:
    if as_json:
        output.emit(value)
    else:
        output.say(sentence)
