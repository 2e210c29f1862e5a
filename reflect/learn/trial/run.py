"""Testing whether a lesson helps on tasks other than the one that it came from."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from reflect import markers, ranges
from reflect.errors import InputError, NotFoundError, ReflectError, SettingError
from reflect.kiln import queue
from reflect.kiln.kiln import Kiln
from reflect.kiln.lookup import find_note
from reflect.kiln.notes import Note, parse_note
from reflect.kiln.outgoing import cleared, may_leave, require_trusted
from reflect.kiln.proposal import Proposal
from reflect.kiln.targets import slug
from reflect.learn.attempt import require_command
from reflect.learn.trial.effect import ENOUGH_TASKS, FEWEST_PAIRS, Effect, analyse
from reflect.learn.trial.paired_runs import Design, Run, run_all
from reflect.learn.trial.tasks import Task, read_tasks
from reflect.quoting import line
from reflect.retrieval.block import render
from reflect.retrieval.instructions import already_said
from reflect.staging import pending
from reflect.text import counted, squeeze


@dataclass(frozen=True)
class TaskResult:
    name: str
    passed_with: int
    passed_without: int


@dataclass(frozen=True)
class Trial(Effect):
    lesson: str  # the proposal's id, or the note's path
    repeats: int
    tasks: list[TaskResult]
    summary: str
    notices: list[str]


def trial(
    kiln: Kiln,
    lesson: str,
    tasks: str | os.PathLike[str] | Sequence[Task],
    agent: Sequence[str],
    *,
    repeats: int = 5,
    jobs: int = 4,
    timeout: float = 1800,
    progress: Callable[[int, int], None] | None = None,
) -> Trial:
    """Run each task `repeats` times with the note or proposal named `lesson`, and as often without."""
    require_command(agent)
    ranges.require_between("repeats", repeats, 1, 1000)
    ranges.require_between("jobs", jobs, 1, 64)
    ranges.require_seconds("timeout", timeout)
    held_out = _checked(read_tasks(Path(tasks)) if isinstance(tasks, str | os.PathLike) else tasks)
    subject = _find(kiln, lesson)
    note = _note_for_agent(kiln, subject)
    design = Design(agent, held_out, _blocks(kiln, note), repeats, timeout, [kiln.root / subject.path])
    runs = run_all(design, jobs, progress or (lambda done, total: None))
    pairs = [
        [(runs[number, repeat, True].passed, runs[number, repeat, False].passed) for repeat in range(repeats)]
        for number in range(len(held_out))
    ]
    effect = analyse(pairs)
    summary = _summary(effect, len(held_out), repeats)
    notices = [*_leaks(note, held_out), *_limits(effect, list(runs.values()))]
    if isinstance(subject, Proposal):
        notices += _annotate(kiln, subject, summary)
    results = [
        TaskResult(task.name or line(task.task, 50), *map(sum, zip(*passes, strict=True)))
        for task, passes in zip(held_out, pairs, strict=True)
    ]
    name = subject.id if isinstance(subject, Proposal) else subject.path
    return Trial(
        **vars(effect), lesson=name, repeats=repeats, tasks=results, summary=summary, notices=notices
    )


def _checked(tasks: Sequence[Task]) -> Sequence[Task]:
    if not tasks:
        raise SettingError("There are no tasks.", remedy="Give at least one.")
    for number, task in enumerate(tasks, 1):
        ranges.require_text("check", task.check)
        if task.folder and not os.path.isdir(task.folder):
            raise InputError(
                f"The folder of task {number}, {task.folder}, does not exist.", remedy="Check the path."
            )
    return tasks


def _find(kiln: Kiln, name: str) -> Note | Proposal:
    """A whole name beats the start of an id: the note `add` is not the proposal `add3f1`."""
    ids = queue.file_names(kiln)
    if (stem := Path(name).name.removesuffix(".md")) in ids and (name == stem or "proposals/" in name):
        return queue.find(kiln, stem)
    try:
        return find_note(kiln.root, name)
    except NotFoundError as error:
        if name and any(known.startswith(name.removesuffix(".md")) for known in ids):
            return queue.find(kiln, name)
        raise NotFoundError(f"{error.cause} No proposal has that id either.", remedy=error.remedy) from None


def _note_for_agent(kiln: Kiln, subject: Note | Proposal) -> Note:
    """A proposal is given as the note that it would become. Naming it for a trial is the person's consent."""
    require_trusted(kiln)
    if isinstance(subject, Note):
        note, sendable = subject, cleared(kiln, subject, "agent")
    else:
        subject.check()
        note = parse_note(subject.target or f"{slug(subject.title)}.md", subject.data)
        sendable = cleared(kiln, replace(note, title=subject.title, reflect_id=subject.id), "agent")
        if subject.kind == "update" and subject.target:  # it holds that note's text
            with suppress(NotFoundError):
                if not may_leave(kiln, find_note(kiln.root, subject.target), "agent"):
                    sendable = None
    if sendable is None:
        raise InputError(
            f"{note.path} is private or not shared, or is retired, so it may not go to an agent.",
            remedy="To try it, remove its `private` or `retired` mark, or change `share` or `ignore`.",
        )
    return sendable


def _blocks(kiln: Kiln, note: Note) -> tuple[str, str]:
    """The block that recall would give, and the same block with no note in it."""
    block, _ = render([note], kiln.settings.recall_chars)
    if not block:
        raise SettingError(
            f"{note.path} does not fit in `recall_chars`.", remedy="Raise that, or shorten its title."
        )
    opening = block.partition("\n\n")[0]
    return block, f"{opening}\n{markers.RECALL_CLOSE}"


def _summary(effect: Effect, tasks: int, repeats: int) -> str:
    low, high = (round(100 * bound, 1) for bound in effect.interval)
    return (
        f"{effect.verdict}{' on these tasks' if effect.unit == 'pair' else ''}: "
        f"{effect.rate_with:.0%} passed with the lesson and {effect.rate_without:.0%} without, "
        f"{100 * effect.difference:+.0f} points (95% interval {low:+g} to {high:+g}; "
        f"{counted(tasks, 'task')}, {counted(repeats, 'repeat')})"
    )


def _leaks(note: Note, tasks: Sequence[Task]) -> list[str]:
    notices = []
    for number, task in enumerate(tasks, 1):
        if f"“{line(task.task, 400)}”" in squeeze(note.body):
            notices.append(f"Task {number} is the one that the lesson came from, so it is not held out.")
        if task.folder and already_said("", str(task.folder)).covers(note):
            notices.append(
                f"The lesson is exported into the folder of task {number}, so both arms may read it."
            )
    return notices


def _limits(effect: Effect, runs: list[Run]) -> list[str]:
    notices = []
    if len(runs) < 2 * FEWEST_PAIRS:
        notices.append(
            f"Fewer than {FEWEST_PAIRS} pairs of runs can show no effect at all. Add tasks or repeats."
        )
    if effect.unit == "pair":
        notices.append(f"This says nothing about other tasks. That takes {ENOUGH_TASKS} tasks or more.")
    if effect.rate_with == effect.rate_without == 1:
        notices.append("Every run passed, so the lesson had no room to help. Use harder tasks.")
    if effect.rate_with == effect.rate_without == 0:
        notices.append("Every run failed. Try the agent's command and a check by hand.")
    if troubles := [run.trouble for run in runs if run.trouble]:
        notices.append(f"The agent failed in {len(troubles)} of {len(runs)} runs. In one it {troubles[0]}")
    return notices


def _annotate(kiln: Kiln, tried: Proposal, summary: str) -> list[str]:
    """A trial is long, and the proposal may have been edited or decided meanwhile."""
    try:
        current = queue.find(kiln, tried.id)
        if (current.title, current.body) != (tried.title, tried.body):
            return [f"{tried.id} was edited during the trial, so the result was not recorded on it."]
        pending.annotate(kiln, current, trial=summary)
    except ReflectError as error:
        return [f"The result was not recorded on {tried.id}: {error}"]
    return []
