"""`reflect search` and `reflect recall`."""

import os
from typing import Annotated

import typer

from reflect import agents, projects
from reflect.cli import output
from reflect.cli.hits import show_hits
from reflect.cli.options import JsonOption, KilnOption, kiln_from, text_from
from reflect.errors import SettingError
from reflect.index.corpus import Filter
from reflect.kiln.kiln import current_folder
from reflect.retrieval import client
from reflect.retrieval.interface import Question

_KINDS = ("note", "lesson", "reasoning", "critique")
_Explain = Annotated[bool, typer.Option("--explain", help="Show why each note ranked, or was left out.")]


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
        results = client.search(opened, " ".join(query), limit=limit, where=where, progress=progress)
    for notice in results.notices:
        output.warn(notice)
    show_hits([(hit, None) for hit in results.hits], "No note matches.", explain=explain, as_json=as_json)


def recall(
    prompt: Annotated[
        list[str] | None, typer.Argument(help="The prompt, or - for stdin.", show_default=False)
    ] = None,
    session: Annotated[
        str | None,
        typer.Option(metavar="ID", help="Count the notes as recalled in this session, and give none twice."),
    ] = None,
    start: Annotated[
        bool, typer.Option("--start", help="Show the briefing that a session here starts with.")
    ] = False,
    agent: Annotated[
        str, typer.Option(metavar="NAME", help="Leave out what this agent's own instruction files say.")
    ] = "",
    wrong: Annotated[
        str | None,
        typer.Option(metavar="NOTE", help="Mark this note as wrong for the prompt, or for its last one."),
    ] = None,
    unmark: Annotated[
        str | None, typer.Option(metavar="NOTE", help="Forget that this note was ever marked as wrong.")
    ] = None,
    explain: _Explain = False,
    as_json: JsonOption = False,
    kiln: KilnOption = None,
) -> None:
    """Show the notes that an agent would be given for a prompt: at most three, often none."""
    if sum(map(bool, (start, wrong or prompt, unmark))) != 1:
        raise typer.BadParameter("Give one of a prompt, --start, --wrong and --unmark.", param_hint="PROMPT")
    if agent and agent not in agents.WITH_HOOKS:
        raise typer.BadParameter(
            f"{agent!r} is not one of {', '.join(agents.WITH_HOOKS)}.", param_hint="--agent"
        )
    from reflect.cli import recalling  # `search` starts sooner without it

    kilns = recalling.kilns_here(kiln_from(kiln), is_named=kiln is not None)
    text = text_from("-") if prompt == ["-"] else " ".join(prompt or ())
    if start:
        recalling.show_briefing(kilns, agent, session or "", as_json=as_json)
    elif wrong:
        recalling.mark_wrong(kilns, wrong, text if prompt else None, as_json=as_json)
    elif unmark:
        recalling.unmark(kilns, unmark, as_json=as_json)
    else:
        question = Question(text, current_folder(), agent, explain=explain)
        recalling.show_recalled(kilns, question, session or "", as_json=as_json)


def _project_named(name: str) -> str:
    if not name.startswith((".", "/", "~")):
        return projects.normalise_remote(name) or name
    folder = os.path.normpath(os.path.join(current_folder(), os.path.expanduser(name)))
    if project := projects.project_of(folder):
        return project
    raise SettingError(
        f"{folder} is in no git repository with a remote or a commit.",
        remedy="Name the project as its notes do, such as github.com/owner/name.",
    )
