"""Handing a file to the person's editor."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from reflect import files, locations
from reflect.errors import InputError, ReflectError


@contextmanager
def edited(data: bytes, name: str) -> Iterator[bytes]:
    """Yield `data` as the person left it. If saving that fails, their copy is kept and the error names it."""
    folder = files.private_folder(Path(locations.state_folder(), "edits"))
    with files.writing(folder):
        copy = Path(tempfile.mkdtemp(dir=folder), name)
    files.write_atomically(copy, data, mode=0o600)
    try:
        _run_editor(copy)
        yield files.read_bytes(copy) if copy.exists() else data
    except ReflectError as error:
        if copy.exists() and files.read_bytes(copy).strip() not in (data.strip(), b""):
            remedy = f"{error.remedy} Your edit is kept in {copy}.".lstrip()
            raise type(error)(error.cause, remedy=remedy) from error
        _discard(copy)
        raise
    _discard(copy)


def _run_editor(path: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    try:
        command = [editor] if os.path.isfile(editor) else shlex.split(editor)
        status = subprocess.run([*command, str(path)], check=False).returncode
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot start the editor `{editor}`: {error}.", remedy="Set $EDITOR.") from None
    if status:
        raise InputError(f"The editor exited with status {status}, so nothing was changed.")


def _discard(copy: Path) -> None:
    for file in copy.parent.iterdir():  # editors leave backups
        files.remove(file)
    copy.parent.rmdir()
