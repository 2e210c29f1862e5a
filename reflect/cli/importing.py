"""`reflect import`."""

from pathlib import Path
from typing import Annotated

import typer

from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from, project_from
from reflect.notes.importing.run import Imported, import_rules
from reflect.staging import pending
from reflect.text import counted, squeeze


def import_(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Files or folders. With none, the usual places."),
    ] = None,
    project: Annotated[
        str | None, typer.Option(metavar="NAME", help="Give every rule to this project; . is this one.")
    ] = None,
    everywhere: Annotated[bool, typer.Option("--global", help="Let every rule hold everywhere.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the rules, and stage nothing.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Propose each rule in CLAUDE.md, AGENTS.md, Cursor's rules and your agents' memories."""
    if project and everywhere:
        raise typer.BadParameter("Give --project or --global, not both.")
    kiln = kiln_from(kiln_path)
    done = import_rules(
        kiln, paths or (), project=project_from(project), everywhere=everywhere, dry_run=dry_run
    )
    for notice in done.notices:
        output.warn(notice)
    for problem in done.problems:
        output.note(f"error: {problem}", "red")
    if as_json:
        output.emit([pending.describe(kiln, proposal) for proposal in done.proposals])
    elif done.found:
        _print(done, dry_run)
    elif not done.problems:
        output.say("No instruction files or memories were found. Run this in a project, or name a file.")
    if done.problems:
        raise typer.Exit(1)


def _print(done: Imported, dry_run: bool) -> None:
    for name, count in done.found.items():
        output.say(f"{name}: {counted(count, 'rule')}", "" if count else "dim")
        for proposal in done.proposals if dry_run else ():
            if name in proposal.document.phrases("imported_from"):
                output.say(f"  {squeeze(proposal.title)}", "dim")
    known = f", and passed over {done.known:,} that you already have or decided on" if done.known else ""
    verb = "Would stage" if dry_run else "Staged"
    output.say(f"{verb} {counted(len(done.proposals), 'proposal')}{known}.", "bold")
    if done.proposals and not dry_run:
        output.note("Decide on them with `reflect proposals review`.")
