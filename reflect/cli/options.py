"""Options and arguments that several commands share."""

import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from reflect import files, limits, text
from reflect.cli import output
from reflect.errors import InputError, LimitError
from reflect.kiln import journal
from reflect.kiln.kiln import Kiln, open_kiln

KilnOption = Annotated[
    Path | None, typer.Option("--kiln", metavar="DIR", help="The kiln to use.", show_default=False)
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
ModelOption = Annotated[str | None, typer.Option("--model", metavar="NAME", help="The model to use.")]
ProviderOption = Annotated[
    str | None, typer.Option("--provider", metavar="NAME", help="builtin, anthropic, openai or command.")
]
BaseUrlOption = Annotated[str | None, typer.Option("--base-url", metavar="URL", help="The model's server.")]

_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def kiln_from(path: Path | None, **settings: object) -> Kiln:
    """Open the kiln and tell the person what was ignored in its settings."""
    kiln = open_kiln(path, **settings)
    for notice in kiln.notices:
        output.warn(notice)
    journal.recover(kiln)
    return kiln


def seconds_in(age: str | None) -> float | None:
    """An age such as `12h`, `7d` or `2w`. A bare number is days."""
    if age is None:
        return None
    found = re.fullmatch(r"(\d+(?:\.\d+)?) ?([mhdw]?)", age.strip().lower())
    if not found:
        raise typer.BadParameter(f"{age!r} is not an age. Write it like 30m, 12h, 7d or 2w.")
    return float(found[1]) * _UNITS[found[2] or "d"]


def project_from(name: str | None) -> str | None:
    """A project's identity. `.` or another folder stands for the project that it belongs to."""
    if name is None or not (name.startswith((".", "/", "~")) and Path(name).expanduser().is_dir()):
        return name
    from reflect.projects import project_of

    project = project_of(Path(name).expanduser())
    if project is None:
        raise InputError(f"{name} is not in a git repository with a commit, so it is no project. Name one.")
    return project


def text_from(source: str) -> str:
    """The text of a file, or of stdin for `-`."""
    if source != "-":
        try:
            return text.decode(files.read_bytes(Path(source)))
        except FileNotFoundError:
            raise InputError(f"{source} does not exist. Check the path.") from None
    data = sys.stdin.buffer.read(limits.NOTE_BYTES + 1)
    if len(data) > limits.NOTE_BYTES:
        raise LimitError(
            f"The input is larger than the limit of {limits.NOTE_BYTES // limits.MIB} MiB. Split it."
        )
    return text.decode(data)
