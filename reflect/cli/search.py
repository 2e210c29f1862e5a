"""`reflect search` and `reflect recall`."""

import os
from typing import Annotated

import typer

from reflect.api import index
from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from, text_from
from reflect.errors import SettingError
from reflect.index.corpus import Filter
from reflect.kiln.kiln import current_folder
from reflect.ledger import usage
from reflect.recall.hit import Hit
from reflect.text import squeeze

_KINDS = ("note", "lesson", "reasoning", "critique")
_Explain = Annotated[bool, typer.Option("--explain", help="Show why each note ranked.")]


def search(
    query: Annotated[list[str], typer.Argument(help="What to look for.", show_default=False)],
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="How many notes.")] = 10,
    tags: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="Only notes with this tag. Repeatable.")
    ] = None,
    project: Annotated[
        str | None,
        typer.Option("--project", metavar="NAME", help="Only this project's notes; `.` is this folder's."),
    ] = None,
    kinds: Annotated[
        list[str] | None, typer.Option("--kind", metavar="KIND", help=f"One of {', '.join(_KINDS)}.")
    ] = None,
    min_confidence: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="X", help="Only notes at least this confident.")
    ] = None,
    task_type: Annotated[str | None, typer.Option(metavar="TYPE", help="Only traces of this type.")] = None,
    domain: Annotated[str | None, typer.Option(metavar="NAME", help="Only traces in this domain.")] = None,
    complexity: Annotated[str | None, typer.Option(metavar="LEVEL", help="Only traces this complex.")] = None,
    min_quality: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="X", help="Only traces at least this good.")
    ] = None,
    explain: _Explain = False,
    as_json: JsonOption = False,
    kiln: KilnOption = None,
) -> None:
    """Find notes by meaning and by keyword. It covers every note, shared or not."""
    if unknown := [kind for kind in kinds or () if kind not in _KINDS]:
        raise typer.BadParameter(f"{unknown[0]!r} is not one of {', '.join(_KINDS)}.", param_hint="--kind")
    opened = kiln_from(kiln)
    where = Filter(
        project=_project_named(project) if project else None,
        tags=tuple(tags or ()),
        kinds=tuple(kinds or ()),
        min_confidence=min_confidence,
        task_type=task_type,
        domain=domain,
        complexity=complexity,
        min_quality=min_quality,
    )
    with output.progress("Indexing") as progress:
        results = index.search(opened, " ".join(query), limit=limit, where=where, progress=progress)
    _show(results, "No note matches.", explain=explain, as_json=as_json)


def recall(
    prompt: Annotated[list[str], typer.Argument(help="The prompt, or - for stdin.", show_default=False)],
    session: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Count the notes as recalled in this session, and give none twice."),
    ] = None,
    explain: _Explain = False,
    as_json: JsonOption = False,
    kiln: KilnOption = None,
) -> None:
    """Show the notes that an agent would be given for a prompt: at most three, often none."""
    opened = kiln_from(kiln)
    text = text_from("-") if prompt == ["-"] else " ".join(prompt)
    with output.progress("Indexing") as progress:
        results = index.recall(opened, text, progress=progress)
    if session:
        given = usage.in_context(opened.ledger, session)
        results = index.Results([hit for hit in results.hits if hit.key not in given], results.notices)
        usage.record(opened.ledger, [hit.key for hit in results.hits], "recalled", session)
    _show(results, "No note applies.", explain=explain, as_json=as_json)


def _project_named(name: str) -> str:
    from reflect import projects

    if not name.startswith((".", "/", "~")):
        return projects.normalise_remote(name) or name
    folder = os.path.normpath(os.path.join(current_folder(), os.path.expanduser(name)))
    if project := projects.project_of(folder):
        return project
    raise SettingError(
        f"{folder} is in no git repository with a remote or a commit. "
        "Name the project as its notes do, such as github.com/owner/name."
    )


def _show(results: index.Results, nothing: str, *, explain: bool, as_json: bool) -> None:
    for notice in results.notices:
        output.warn(notice)
    if as_json:
        output.emit([_row(hit, explain) for hit in results.hits])
        return
    if not results.hits:
        output.note(nothing)
    for number, hit in enumerate(results.hits):
        if number:
            output.say()
        output.say(squeeze(hit.title), "bold")
        output.say(f"  {hit.path}  ({hit.score:.2f})", "cyan")
        if hit.snippet:
            output.say(f"  {squeeze(hit.snippet)}")
        if explain:
            output.say("  " + ", ".join(_signal(name, value) for name, value in hit.why.items()), "dim")


def _row(hit: Hit, explain: bool) -> dict[str, object]:
    row = {"path": hit.path, "title": hit.title, "score": round(hit.score, 4), "snippet": hit.snippet}
    return row | {"why": hit.why} if explain else row


def _signal(name: str, value: float | str) -> str:
    return f"{name} {value:.2f}" if isinstance(value, float) else f"{name} {value}"
