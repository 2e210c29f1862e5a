"""Printing. Users' text is never markup here, and never reaches the terminal with its control characters."""

import dataclasses
import io
import json
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TextIO

from reflect.errors import ReflectError
from reflect.text import counted, squeeze, visible

_STYLES = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "33", "cyan": "36"}
_json_printed = False


def tolerate_any_text() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _write(stream: TextIO, line: str, style: str) -> None:
    line = visible(line)
    if style and stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb":
        line = f"\x1b[{_STYLES[style]}m{line}\x1b[0m"
    print(line, file=stream, flush=True)


def say(line: str = "", style: str = "") -> None:
    """A result, on stdout."""
    _write(sys.stdout, line, style)


def note(line: str, style: str = "dim") -> None:
    """Progress or a remark, on stderr."""
    _write(sys.stderr, line, style)


def warn(line: str) -> None:
    note(line, "yellow")


def fail(error: ReflectError, *, as_json: bool = False) -> None:
    note(f"error: {error}", "red")
    if as_json and not _json_printed:
        emit(
            {"error": str(error), "type": type(error).__name__, "cause": error.cause, "remedy": error.remedy}
        )


def emit(value: object) -> None:
    """The command's one JSON value. Dataclasses become objects."""
    global _json_printed
    _json_printed = True
    print(json.dumps(value, indent=2, default=_jsonable), flush=True)


def _jsonable(value: object) -> object:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise TypeError(f"{type(value).__name__} has no JSON form")


def table(headings: Sequence[str], rows: Sequence[Sequence[str]], *, wrap: str | Sequence[str] = ()) -> None:
    """Aligned columns. Only the columns named by `wrap` give way on a narrow terminal."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    wrapping = [wrap] if isinstance(wrap, str) else wrap
    grid = Table(box=None, pad_edge=False, header_style="bold")
    for heading in headings:
        grid.add_column(heading, no_wrap=heading not in wrapping, overflow="fold")
    for row in rows:
        grid.add_row(*(Text(squeeze(visible(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 10_000).print(grid)


@contextmanager
def progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields `report(done, total)`: a bar on a terminal, else an occasional line. Quick work is silent."""
    last = time.monotonic()
    live = sys.stderr.isatty()
    drawn = False

    def report(done: int, total: int) -> None:
        nonlocal last, drawn
        if not total or time.monotonic() - last < (0.2 if live else 5):
            return
        last = time.monotonic()
        if live:
            filled = 24 * min(done, total) // total
            # The cursor goes back to the start of the line, so that other output overwrites the bar.
            sys.stderr.write(f"\x1b[K{label} {'█' * filled}{'░' * (24 - filled)} {done:,}/{total:,}\r")
            sys.stderr.flush()
            drawn = True
        else:
            note(f"{label} {done:,}/{total:,}")

    try:
        yield report
    finally:
        if drawn:
            sys.stderr.write("\x1b[K")
            sys.stderr.flush()


def age(since: float | None) -> str:
    """How long ago `since` was, such as "3 days"."""
    if since is None:
        return "unknown"
    seconds = max(time.time() - since, 0)
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return counted(int(seconds // length), unit)
    return "moments"
