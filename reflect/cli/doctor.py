"""`reflect doctor`."""

from typing import Annotated

import typer

from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption
from reflect.doctor import examine
from reflect.doctor.check import Check

_STYLES = {"ok": "", "fixed": "green", "warning": "yellow", "failed": "red"}


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Apply the remedies that are safe.")] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the settings, model, index and hooks, and say how to mend what is wrong."""
    checks = []
    for check in examine(kiln_path, fix=fix):
        checks.append(check)
        if not as_json:
            _print(check)
    is_well = all(check.status != "failed" for check in checks)
    if as_json:
        rows = [_row(check) for check in checks]
        output.emit({"ok": is_well, "checks": rows})
    if not is_well:
        raise typer.Exit(1)


def _row(check: Check) -> dict[str, object]:
    told = {"name": check.name, "status": check.status, "detail": check.detail, "remedy": check.remedy}
    return told | {"fixable": check.fix is not None}


def _print(check: Check) -> None:
    output.say(f"{check.status:8} {check.name:18}  {check.detail}", _STYLES[check.status])
    if check.remedy:
        output.say(f"{'':29}{check.remedy}", "bold")
