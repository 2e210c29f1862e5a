"""`reflect proposals hints`, `promote` and `split`."""

import sys
from typing import Annotated

import typer

from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from, project_from
from reflect.cli.selection import ProjectFilter
from reflect.staging import pending
from reflect.text import counted, parse_timestamp, squeeze

_LISTED = 30


def hints(
    project: ProjectFilter = None,
    everything: Annotated[
        bool, typer.Option("--all", help=f"Do not stop at the likeliest {_LISTED}.")
    ] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Delete them, with their quotes.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the doubtful drafts that become proposals if you say them again."""
    from reflect.staging.hints import forget_hints, list_hints

    if project == "":  # an unset shell variable must not clear everything
        raise typer.BadParameter("--project needs a value.")
    kiln, name = kiln_from(kiln_path), project_from(project)
    found = [hint for hint in list_hints(kiln) if not name or pending.is_of_project(hint.project, name)]
    if clear:
        forget_hints(kiln, found)
    if as_json:
        output.emit(found)
        return
    if clear or not found:
        output.say(f"Deleted {counted(len(found), 'hint')}." if clear else "No hints.")
        return
    shown = found if everything else found[:_LISTED]
    if sys.stdout.isatty():
        rows = [
            [hint.id, hint.title, project_cell(hint.project), output.age(said) if said else ""]
            for hint, said in ((hint, parse_timestamp(hint.said)) for hint in shown)
        ]
        output.table(["ID", "Title", "Project", "Said"], rows, wrap="Title")
    else:
        for hint in shown:
            quotes = [f"“{quote}”" for quote in dict.fromkeys(hint.evidence)]
            output.say("\n  ".join(map(squeeze, [f"{hint.id} — {hint.title}", *quotes])))
    more = f" --all shows the other {len(found) - len(shown)}." if len(shown) < len(found) else ""
    output.note(f"{counted(len(found), 'hint')}.{more} `reflect proposals promote ID` makes one a proposal.")


def promote(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Hints' ids, or the starts of them.")],
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make hints proposals, without waiting for you to say them again."""
    from reflect.staging import hints as kept

    kiln = kiln_from(kiln_path)
    listed = kept.list_hints(kiln)
    chosen = {hint.id: hint for hint in (kept.find_hint(listed, prefix) for prefix in ids)}
    staged = [kept.promote(kiln, hint) for hint in chosen.values()]
    if as_json:
        output.emit([pending.describe(kiln, proposal) for proposal in staged])
        return
    for proposal in staged:
        output.say(f"Staged {proposal.id}")


def split(
    proposal_id: Annotated[str, typer.Argument(metavar="ID", help="A proposal's id, or the start of it.")],
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a proposal of each wording that was gathered into one."""
    from reflect.staging import regroup

    kiln = kiln_from(kiln_path)
    pieces = regroup.split(kiln, proposal_id)
    if as_json:
        output.emit([pending.describe(kiln, piece) for piece in pieces])
        return
    output.say(f"Split into {len(pieces)} proposals:")
    for piece in pieces:
        output.say(f"  {piece.id[:6]}  {squeeze(piece.title)}")
    output.note("`reflect proposals undo` puts them together again.")


def project_cell(project: str | None) -> str:
    """A project's name, short enough for a table."""
    return (project or "global").rpartition("/")[2][:16]
