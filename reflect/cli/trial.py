"""`reflect trial`."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer

from reflect.cli import output
from reflect.cli.learning import AgentArgument, TimeoutOption
from reflect.cli.options import JsonOption, KilnOption, kiln_from
from reflect.learn.trial import run


def trial(
    lesson: Annotated[
        str, typer.Argument(metavar="NOTE_OR_PROPOSAL", help="The lesson to try.", show_default=False)
    ],
    agent: AgentArgument,
    tasks: Annotated[
        Path, typer.Option(metavar="FILE", help="Held-out tasks, each with its check.", show_default=False)
    ],
    repeats: Annotated[int, typer.Option(metavar="N", help="Pairs of runs for each task.")] = 5,
    jobs: Annotated[int, typer.Option("--jobs", "-j", metavar="N", help="How many runs at once.")] = 4,
    timeout: TimeoutOption = 1800,
    as_json: JsonOption = False,
    kiln: KilnOption = None,
) -> None:
    """Run held-out tasks with and without a lesson, and say whether it made a difference."""
    opened = kiln_from(kiln)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that the copies are removed
    with output.progress("Runs") as progress:
        result = run.trial(
            opened, lesson, tasks, agent, repeats=repeats, jobs=jobs, timeout=timeout, progress=progress
        )
    if as_json:
        output.emit(result)
    else:
        rows = [
            [task.name, f"{task.passed_with}/{repeats}", f"{task.passed_without}/{repeats}"]
            for task in result.tasks
        ]
        output.table(["Task", "With", "Without"], rows, wrap="Task")
        output.say()
        output.say(f"Result: {result.summary}.", "bold")
    for notice in result.notices:
        output.warn(notice)
