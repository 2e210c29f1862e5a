"""`reflect projects`: how a project is known, and linking two by hand."""

from typing import Annotated

import typer

from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from
from reflect.kiln import linking
from reflect.text import counted

projects = typer.Typer(no_args_is_help=True, help="See which project a folder is, and link two that are one.")

Other = Annotated[str, typer.Argument(metavar="PROJECT", help="A folder, a remote, or a name in your notes.")]
This = Annotated[str, typer.Argument(metavar="[PROJECT]", help="The other one. By default, this folder's.")]


@projects.command("list")
def list_projects(kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """List the projects that your notes name, and mark those whose notes apply here."""
    rows = linking.list_projects(kiln_from(kiln_path))
    if as_json:
        output.emit(rows)
        return
    for row in rows:
        linked = f", linked to {', '.join(row.linked)}" if row.linked else ""
        output.say(f"{'*' if row.applies_here else ' '} {row.project} ({counted(row.notes, 'note')}{linked})")
    if not rows:
        output.say("No note names a project, and this folder is in none.")
    elif any(row.applies_here for row in rows):
        output.note("* applies in this folder")


@projects.command()
def link(other: Other, this: This = ".", kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """Give two projects each other's lessons, as after a rename that was not noticed."""
    names = linking.link_projects(kiln_from(kiln_path), other, this)
    if as_json:
        output.emit({"projects": names})
    else:
        output.say(f"Linked {names[0]} and {names[1]}. Each now gets the other's lessons.")


@projects.command()
def unlink(other: Other, this: This = ".", kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """Take back a link, or make a repository forget a name that it once had."""
    names = linking.unlink_projects(kiln_from(kiln_path), other, this)
    if as_json:
        output.emit({"projects": names})
    else:
        output.say(f"Unlinked {names[0]} and {names[1]}.")
