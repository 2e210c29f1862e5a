"""Running every task with and without a lesson, in pairs and in parallel."""

import os
import random
import tempfile
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from reflect import files
from reflect.learn.attempt import attempt, ending, printed
from reflect.learn.trial.folder_copy import fresh_copy, snapshot
from reflect.learn.trial.tasks import Task

_SCRIPTS = (".py", ".sh", ".js", ".mjs", ".ts", ".rb", ".pl")


@dataclass(frozen=True)
class Design:
    agent: Sequence[str]
    tasks: Sequence[Task]
    blocks: tuple[str, str]  # what follows the task, with the lesson and without
    repeats: int
    timeout: float
    leave_out: Collection[Path]  # files that would show the lesson to both arms


@dataclass(frozen=True)
class Run:
    passed: bool
    trouble: str  # how the agent ended, unless that was well


Key = tuple[int, int, bool]  # the task, the repeat, and whether the lesson is given


def run_all(design: Design, jobs: int, progress: Callable[[int, int], None]) -> dict[Key, Run]:
    keys: list[Key] = []
    for repeat in range(design.repeats):
        for number in range(len(design.tasks)):
            # A coin says which twin starts first, so that no drift or warm cache favours an arm.
            keys += [(number, repeat, given) for given in random.sample([True, False], 2)]
    with _scratch() as name:
        scratch = Path(os.path.realpath(name))
        snapshots = _snapshots(design, scratch)
        pool, cancelled = ThreadPoolExecutor(jobs), threading.Event()
        try:
            futures = {pool.submit(_run, design, key, snapshots[key[0]], cancelled): key for key in keys}
            runs = {}
            for future in as_completed(futures):
                runs[futures[future]] = future.result()
                progress(len(runs), len(keys))
            return runs
        finally:
            cancelled.set()  # after an error or an interrupt, no agent's result is wanted
            pool.shutdown(cancel_futures=True)


def _scratch() -> "tempfile.TemporaryDirectory[str]":
    with files.writing(Path(tempfile.gettempdir())):
        return tempfile.TemporaryDirectory(prefix="reflect-trial-", ignore_cleanup_errors=True)


def _snapshots(design: Design, scratch: Path) -> list[Path]:
    """Each folder is read once, so that an edit during the trial cannot fall between twins."""
    made: dict[Path | None, Path] = {}
    for task in design.tasks:
        if task.folder not in made:
            name = Path(os.path.realpath(task.folder)).name if task.folder else ""
            target = made[task.folder] = scratch / str(len(made)) / (name or "task")
            if task.folder:
                snapshot(task.folder, target, {*design.leave_out, scratch})
            else:
                files.private_folder(target)
    return [made[task.folder] for task in design.tasks]


def _run(design: Design, key: Key, snapped: Path, cancelled: threading.Event) -> Run:
    number, _, given = key
    task = design.tasks[number]
    with _scratch() as name:
        folder = Path(name, snapped.name)
        fresh_copy(snapped, folder)
        agent, prompt = _located(design.agent, folder), [task.task, design.blocks[0 if given else 1]]
        result = attempt(
            agent, prompt, task.check, folder=folder, timeout=design.timeout, cancelled=cancelled
        )
    if result.agent.succeeded:
        return Run(result.passed, "")
    return Run(result.passed, f"{ending(result.agent)}. {printed(result.agent, 200)}".strip())


def _located(agent: Sequence[str], folder: Path) -> list[str]:
    """`./agent` and `python agent.py` mean the files here, although the run is elsewhere."""
    words = list(agent)
    for place, word in enumerate(words):
        names_program = "/" in word if place == 0 else word.endswith(_SCRIPTS) and place <= 2
        if names_program and os.path.isfile(word) and not os.path.exists(folder / word):
            words[place] = os.path.abspath(word)
    return words
