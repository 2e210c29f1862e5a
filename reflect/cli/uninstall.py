"""`reflect uninstall`."""

from typing import Annotated

import typer

from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption
from reflect.errors import HookError, SettingError
from reflect.hooks import leaving


def uninstall(
    purge: Annotated[
        bool, typer.Option("--purge", help="Also delete reflect's ledgers, indexes, logs and config.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Purge without asking.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would go, and change nothing.")
    ] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove every hook and stop reflect's processes. No note is ever touched."""
    left = leaving.leave(purge=purge and (yes or dry_run or _agrees()), dry_run=dry_run)
    if as_json:
        output.emit(left)
    else:
        _describe(left, dry_run)
    if left.problems:
        kept = " No data was deleted." if purge else ""
        raise HookError(f"{' '.join(left.problems)}{kept}", remedy="Then run `reflect uninstall` again.")


def _agrees() -> bool:
    if not (paths := leaving.own_data()):
        return True
    output.note("This deletes your config, and the record of what was reviewed, decided and used:", "bold")
    for path in paths:
        output.note(f"  {path}", "")
    output.note("Your kilns stay as they are, with their notes and proposals.", "")
    try:
        return typer.confirm("Delete it too?", err=True)
    except typer.Abort:
        raise SettingError("Nothing was changed.", remedy="To purge without a question, add --yes.") from None


def _describe(left: leaving.Left, dry_run: bool) -> None:
    lines = [done.message for done in left.hooks]
    lines += [f"{'Would stop' if dry_run else 'Stopped'} {process}." for process in left.stopped]
    lines += [f"{'Would delete' if dry_run else 'Deleted'} {path}." for path in left.deleted]
    for line in lines or ["No hook was installed, and nothing was running."]:
        output.say(line)
    for remark in left.remarks:
        output.warn(remark)
    if left.kilns:
        output.say(f"Your notes stay in {', '.join(left.kilns)}.")
    if not dry_run and not left.problems:
        output.say("To remove the program itself, uninstall `reflect-kiln` with pipx, uv or pip.")
