"""`reflect index` and `reflect watch`."""

import signal
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Annotated

import typer

from reflect.cli import output
from reflect.cli.options import JsonOption, KilnOption, kiln_from
from reflect.retrieval import remote
from reflect.retrieval.client import sync
from reflect.retrieval.interface import SyncReport
from reflect.text import counted

_WARNINGS_SHOWN = 5


def index(
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="Read every note again and fill a new vector store.")
    ] = False,
    as_json: JsonOption = False,
    kiln: KilnOption = None,
) -> None:
    """Bring the search index up to date. Only what changed is embedded, and no note is written to."""
    opened = kiln_from(kiln)
    with output.progress("Indexing") as progress:
        report = sync(opened, rebuild=rebuild, progress=progress)
    for line in _brief(report.warnings) + report.notices:
        output.warn(line)
    if as_json:
        output.emit(report)
    else:
        output.say(_summary(report, rebuild))


def watch(
    stop: Annotated[bool, typer.Option("--stop", help="End this kiln's watcher.")] = False,
    background: Annotated[
        bool, typer.Option("--background", help="Make way for any other watcher, and end when idle.")
    ] = False,
    as_json: JsonOption = False,
    kiln: KilnOption = None,
) -> None:
    """Keep the index current and warm, and answer searches and hooks. Ctrl-C ends it."""
    opened = kiln_from(kiln)
    if stop:
        stopped = remote.stop(opened)
    else:
        from reflect.watcher import process

        process.watch(opened, background=background, ended=_signalled(), report=_log)
        stopped = True
    if as_json:
        output.emit({"stopped": stopped})
    elif stop:
        output.say("Stopped the watcher." if stopped else "No watcher was running.")


def _signalled() -> Callable[[], bool]:
    received: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
            signal.signal(number, lambda caught, _: received.append(caught))
    return lambda: bool(received)


def _log(line: str) -> None:
    with suppress(OSError):  # the terminal may be gone, or the log's disk full
        output.note(f"{time.strftime('%H:%M:%S')} {line}", "")


def _brief(warnings: list[str]) -> list[str]:
    """A folder of templates can hold dozens of notes whose front matter is not valid."""
    if len(warnings) <= _WARNINGS_SHOWN + 1:
        return warnings
    return [*warnings[:_WARNINGS_SHOWN], f"And {len(warnings) - _WARNINGS_SHOWN:,} more, which --json lists."]


def _summary(report: SyncReport, rebuilt: bool) -> str:
    counts = {"new": report.added, "changed": report.changed, "removed": report.removed}
    parts = [f"{number:,} {what}" for what, number in counts.items() if number]
    if report.embedded:
        parts.append(f"{counted(report.embedded, 'passage')} embedded")
    opening = "Rebuilt the index of" if rebuilt else "Indexed"
    return f"{opening} {counted(report.notes, 'note')}: {', '.join(parts) or 'nothing has changed'}."
