"""Options and arguments that several commands share."""

import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from reflect import files, limits, text
from reflect.cli import output
from reflect.errors import InputError, LimitError
from reflect.kiln.kiln import Kiln, current_folder, open_kiln
from reflect.projects import goes_by, project_of

KilnOption = Annotated[
    Path | None, typer.Option("--kiln", metavar="DIR", help="The kiln to use.", show_default=False)
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]
NoteArgument = Annotated[str, typer.Argument(metavar="NOTE", help="A note's path, file name or title.")]
ModelOption = Annotated[str | None, typer.Option("--model", metavar="NAME", help="The model to use.")]
ProviderOption = Annotated[
    str | None, typer.Option("--provider", metavar="NAME", help="builtin, anthropic, openai or command.")
]
BaseUrlOption = Annotated[str | None, typer.Option("--base-url", metavar="URL", help="The model's server.")]

_PATH_LIKE = re.compile(r"^(?:[/~]|\.+$|\.[^/]*/)|^[^:]*/$")  # a repository may be called `.github`
_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}


def kiln_from(path: Path | None, **settings: object) -> Kiln:
    """Open the kiln and tell the person what was ignored in its settings."""
    kiln = open_kiln(path, **settings)
    for notice in kiln.notices:
        output.warn(notice)
    if kiln.ledger.has_unfinished_decisions():
        from reflect.kiln import journal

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
    """A project's identity, from a folder such as `.` or from the current project's short name."""
    if name is None:
        return None
    folder = os.path.expanduser(name)
    is_path = bool(_PATH_LIKE.search(name))
    if is_path and not os.path.isdir(folder):
        raise InputError(
            f"{name} is not a folder.", remedy="Check the path, or give a name from `reflect projects list`."
        )
    if not (is_path or (name.startswith(".") and os.path.isdir(folder))):
        here = project_of(current_folder())
        return here if goes_by(here, name) else name
    if (project := project_of(folder)) is None:
        raise InputError(
            f"{name} is not in a git repository with a commit, so it is no project.", remedy="Name one."
        )
    return project


def stdin_bytes() -> bytes:
    return files.read_piped(sys.stdin.buffer)


def text_from(source: str) -> str:
    """The text of a file, or of stdin for `-`."""
    if source != "-":
        try:
            return text.decode(files.read_bytes(Path(source)))
        except FileNotFoundError:
            raise InputError(f"{source} does not exist.", remedy="Check the path.") from None
    data = sys.stdin.buffer.read(limits.NOTE_BYTES + 1)
    if len(data) > limits.NOTE_BYTES:
        raise LimitError(
            f"The input is larger than the limit of {limits.NOTE_BYTES // limits.MIB} MiB.",
            remedy="Split it.",
        )
    return text.decode(data)
