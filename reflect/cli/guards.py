"""`reflect guards`."""

from typing import Annotated

import typer

from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from
from reflect.guards.report import GuardReport, list_guards, replay_guards

guards = typer.Typer(help="See the lessons that come at an action, and try them.", no_args_is_help=True)
_NONE = "`reflect notes guard NOTE` adds one."


@guards.command("list")
def list_(kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """List the guards, with how often each fired and was heeded."""
    found = list_guards(kiln_from(kiln_path))
    if as_json:
        output.emit(found)
    elif not found:
        output.say(f"No note has a guard. {_NONE}")
    else:
        rows = [[each.path, _described(each), str(each.fired), _heeded(each)] for each in found]
        output.table(["Note", "Guard", "Fired", "Heeded"], rows, wrap="Guard")


@guards.command()
def test(
    name: Annotated[
        str | None,
        typer.Argument(metavar="[NOTE_OR_ID]", help="A note or a proposal. By default, every guard here."),
    ] = None,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say how often a guard would have fired in this project's recent sessions."""
    tried = replay_guards(kiln_from(kiln_path), name)
    if as_json:
        output.emit(tried)
        return
    if not tried:
        output.say(f"No guard applies in this folder. {_NONE}")
    for each in tried:
        output.say(each.title, "bold")
        output.say(f"  Guard: {each.summary}")
        output.say(f"  {each.verdict}", "yellow" if each.nags else "")
        for example in each.examples:
            output.say(f"    {example}", "dim")


def _described(report: GuardReport) -> str:
    if report.in_the_way:
        return f"{report.summary} (only gets in the way)"
    return report.summary if report.in_force else f"{report.summary} (not in force here)"


def _heeded(report: GuardReport) -> str:
    return f"{report.heeded} of {report.stopped}" if report.stopped else ""
