"""`reflect notes`."""

import sys
from pathlib import PurePosixPath
from typing import Annotated

import typer

from reflect.api import notes as api
from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from, project_from, text_from
from reflect.index.corpus import Filter
from reflect.kiln.lookup import find_note
from reflect.text import squeeze, visible

notes = typer.Typer(help="See and change notes, with their origin and use.", no_args_is_help=True)
NoteArgument = Annotated[str, typer.Argument(metavar="NOTE", help="A note's path, file name or title.")]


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
    order: Annotated[api.Order, typer.Option("--sort", help="The order.")] = "path",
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
    found = api.list_notes(kiln_from(kiln_path), session=session, where=where, order=order)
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


def _labelled_path(note: api.NoteReport) -> str:
    return note.path + (" (replaced)" if note.replaced_by else " (pinned)" if note.pinned else "")


def _confidence(note: api.NoteReport) -> str:
    return "" if note.confidence is None else f"{note.confidence:.2f}"


@notes.command()
def show(name: NoteArgument, kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """Show a note, where it came from and how it was used."""
    note = api.show_note(kiln_from(kiln_path), name)
    if as_json:
        output.emit(note)
        return
    output.say(squeeze(visible(note.title)), "bold")
    traits = [_labelled_path(note), note.project or "global", "" if note.shared else "not shared"]
    output.say(
        " · ".join(filter(None, [*traits, _confidence(note) and f"confidence {_confidence(note)}"])), "dim"
    )
    output.say(f"\n{note.body}\n")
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
        f"Recalled {note.recalled_count}, applied {note.applied_count}, "
        f"missed {note.missed_count}, ignored {note.ignored_count}",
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
        from reflect.cli.editor import edited

        note, before = api.note_bytes(kiln, name)
        with edited(before, PurePosixPath(note.path).name) as after:
            report = api.rewrite_note(kiln, note, before, after)
    else:
        body = text_from("-") if body == "-" else body
        report = api.edit_note(kiln, name, body=body, title=title, confidence=confidence)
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
    report = api.mark_applied(kiln_from(kiln_path), name, session=session)
    _report(report, f"{report.path}: applied {report.applied_count}", as_json)


@notes.command()
def pin(
    name: NoteArgument,
    off: Annotated[bool, typer.Option("--off", help="Unpin it.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Give a note to the agent at the start of every session."""
    report = api.pin_note(kiln_from(kiln_path), name, pinned=not off)
    if not off and not report.shared:
        output.warn(
            f"{report.path} is not shared, so no agent gets it. Check `private`, `ignore` and `share`."
        )
    _report(report, f"{'Unpinned' if off else 'Pinned'} {report.path}", as_json)


@notes.command()
def restore(name: NoteArgument, kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """Let a replaced note be recalled again."""
    report = api.restore_note(kiln_from(kiln_path), name)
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
    api.delete_note(kiln, path)
    _report({"path": path, "deleted": True}, f"Deleted {path}", as_json)


def _report(value: object, sentence: str, as_json: bool) -> None:
    if as_json:
        output.emit(value)
    else:
        output.say(sentence)
