"""`reflect hooks`, and the help of `reflect hook`."""

from enum import StrEnum
from typing import Annotated

import typer

from reflect import agents
from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from
from reflect.errors import KilnError
from reflect.hooks import install as installer

hooks = typer.Typer(help="Run reflect unattended: from an agent, git or a timer.", no_args_is_help=True)


_Target = StrEnum("_Target", {target: target for target in installer.TARGETS})  # type: ignore[misc]
_TargetArgument = Annotated[_Target, typer.Argument(help="Where the hook runs.")]
_ProjectOption = Annotated[
    bool, typer.Option("--project", help="Use the agent's settings in this project, not your own.")
]
_DryRunOption = Annotated[bool, typer.Option("--dry-run", help="Show the change, and write nothing.")]


@hooks.command()
def install(
    target: _TargetArgument,
    project: _ProjectOption = False,
    dry_run: _DryRunOption = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a hook or upgrade it, and keep everything else in its file."""
    try:
        kiln = kiln_from(kiln_path)
    except KilnError:
        if kiln_path:
            raise
        kiln = None
    done = installer.install(target.value, kiln, pinned=bool(kiln_path), project=project, dry_run=dry_run)
    _report(done, dry_run, as_json)


@hooks.command()
def uninstall(
    target: _TargetArgument,
    project: _ProjectOption = False,
    dry_run: _DryRunOption = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove a hook, and leave its file as it was before."""
    _report(installer.uninstall(target.value, project=project, dry_run=dry_run), dry_run, as_json)


@hooks.command("list")
def list_hooks(kiln_path: KilnOption = None, as_json: JsonOption = False) -> None:
    """Show which hooks are installed."""
    rows = installer.hooks()
    if as_json:
        output.emit(rows)
        return
    cells = [
        [row.target, "outdated" if row.outdated else "yes" if row.installed else "no", row.path]
        for row in rows
    ]
    output.table(["Hook", "Installed", "Where"], cells, wrap="Where")
    for row in rows:
        if row.problem:
            output.warn(f"{row.target}: {row.problem}")


def _report(done: installer.Installed, dry_run: bool, as_json: bool) -> None:
    if as_json:
        output.emit(done)
        return
    output.say(done.message)
    for line in done.diff.splitlines() if dry_run else ():
        output.say(line, {"+": "green", "-": "red"}.get(line[:1], "dim"))


def hook(
    agent: Annotated[str, typer.Argument(help=f"{', '.join(agents.WITH_HOOKS)} or git.")],
    kiln_path: KilnOption = None,
) -> None:
    """What an installed hook runs. It reads the agent's event on stdin, and always exits 0."""
    from reflect.hooks.entry import main

    main([agent, f"--kiln={kiln_path}"] if kiln_path else [agent])
