"""`reflect export`."""

from pathlib import Path
from typing import Annotated

import typer

from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from
from reflect.retrieval.export import DEFAULT_CHARS
from reflect.retrieval.export import export as write_export
from reflect.text import counted


def export(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="[FILE]", help="By default the project's AGENTS.md, else CLAUDE.md."),
    ] = None,
    include_global: Annotated[
        bool, typer.Option("--global", help="Include your global lessons too.")
    ] = False,
    include_personal: Annotated[
        bool, typer.Option("--personal", help="Include rules that were imported from your personal files.")
    ] = False,
    max_chars: Annotated[int, typer.Option(help="The most that the block may hold.")] = DEFAULT_CHARS,
    check: Annotated[
        bool, typer.Option("--check", help="Write nothing; exit 1 if it is out of date.")
    ] = False,
    kiln_path: KilnOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write this project's lessons into a marked block of AGENTS.md or CLAUDE.md."""
    done = write_export(
        kiln_from(kiln_path),
        file,
        include_global=include_global,
        include_personal=include_personal,
        max_chars=max_chars,
        check=check,
    )
    if done.left_out:
        output.warn(f"Left out {counted(len(done.left_out), 'lesson')} that did not fit. Raise --max-chars.")
    if not done.notes and not done.left_out and not include_global:
        output.warn(f"No lesson belongs to {done.project}. --global adds those that hold everywhere.")
    if as_json:
        output.emit(done)
    elif not done.changed:
        output.say(f"{done.file} is up to date.")
    elif check:
        output.say(f"{done.file} is out of date. Run `reflect export`.")
    else:
        output.say(f"Wrote {counted(len(done.notes), 'lesson')} to {done.file}.")
    if check and done.changed:
        raise typer.Exit(1)
