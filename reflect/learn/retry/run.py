"""Running an agent until a check passes, with a plan made from each failure."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reflect import projects, ranges
from reflect.errors import BusyError, InputError, ModelError, StoreError
from reflect.kiln.kiln import Kiln, current_folder
from reflect.learn.attempt import Attempt, attempt, require_command
from reflect.learn.retry import plans
from reflect.learn.retry.plans import Try
from reflect.models.gateway import Gateway
from reflect.models.workspace import Workspace, open_writer

_MOST_TRIES = 100
_STAND_IN = "The next try gets the check's output in place of a new plan."


@dataclass(frozen=True)
class Retried:
    passed: bool
    tries: list[Try]
    proposal: str | None  # the lesson, after a success that followed a failure
    notices: list[str]


def retry(
    kiln: Workspace,
    task: str,
    agent: Sequence[str],
    *,
    check: str,
    tries: int = 4,
    window: int = 3,
    timeout: float = 1800,
    folder: str | os.PathLike[str] | None = None,
    on_try: Callable[[Try], None] | None = None,
) -> Retried:
    """Run `agent` in `folder` with the task on stdin, then the shell line `check`, up to `tries` times."""
    require_command(agent)
    ranges.require_text("task", task)
    ranges.require_text("check", check)
    ranges.require_between("tries", tries, 1, _MOST_TRIES)
    ranges.require_between("window", window, 1, _MOST_TRIES)
    ranges.require_seconds("timeout", timeout)
    place = Path(os.path.abspath(folder or current_folder()))
    if not place.is_dir():
        raise InputError(f"{place} is not a folder.", remedy="Name the one that the agent is to work in.")
    model = open_writer(kiln)
    notices: list[str] = []
    notes = _recalled(kiln, task, place, notices)
    made: list[Try] = []
    kept: list[str] = []
    for number in range(1, tries + 1):
        advice = plans.advice(kept, check, made[-1]) if made else []
        result = attempt(agent, [task, notes, *advice], check, folder=place, timeout=timeout)
        plan = None if result.passed or number == tries else _plan(model, task, check, result, kept, notices)
        if plan:
            kept = [*(earlier for earlier in kept if earlier != plan), plan][-window:]
        made.append(replace(plans.as_try(number, result), plan=plan))
        if on_try:
            on_try(made[-1])
        if result.passed:
            break
    proposal = _propose(kiln, task, check, made, place, notices) if made[-1].passed and made[1:] else None
    return Retried(made[-1].passed, made, proposal, list(dict.fromkeys(notices)))


def _recalled(kiln: Workspace, task: str, folder: Path, notices: list[str]) -> str:
    if not isinstance(kiln, Kiln) or not kiln.trusted:
        return ""
    from reflect.retrieval.delivery import for_prompt

    try:
        return for_prompt(kiln, task, folder=folder, session="")
    except (StoreError, BusyError) as error:
        notices.append(f"No notes were recalled: {error}")
        return ""


def _plan(
    model: Gateway | None, task: str, check: str, failed: Attempt, earlier: list[str], notices: list[str]
) -> str | None:
    if model is None:
        notices.append("No model is configured, so each try gets the last check's output in place of a plan.")
        return None
    try:
        plan = plans.ask_for_plan(model, task, check, failed, earlier)
    except ModelError as error:
        notices.append(f"{error} {_STAND_IN}")
        return None
    if plan is None:
        notices.append(f"A reply of {model.name} was not a plan, and was dropped. {_STAND_IN}")
    return plan


def _propose(
    kiln: Workspace, task: str, check: str, made: list[Try], folder: Path, notices: list[str]
) -> str | None:
    if not isinstance(kiln, Kiln):
        notices.append("There is no kiln, so the lesson was not staged. Make one with `reflect init FOLDER`.")
        return None
    from reflect.staging.gate import stage

    submission = plans.lesson_submission(task, check, made, projects.project_of(folder))
    return stage(kiln, submission, folder=str(folder)).id
