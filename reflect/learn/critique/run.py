"""Having a critic judge an output, revising it, and learning from that."""

import functools
import inspect
import json
from collections.abc import Callable
from dataclasses import replace
from typing import ParamSpec

from reflect import projects, ranges
from reflect.errors import BusyError, InputError, SettingError, StoreError
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.notes import Note
from reflect.kiln.proposal import Proposal
from reflect.learn.critique import critic
from reflect.learn.critique.critic import Critique, Reviser
from reflect.learn.critique.rubric import Rubric, Verdict, call_back, resolve
from reflect.lesson_body import lesson_of
from reflect.models.workspace import Workspace, open_judge, open_writer, require_kiln
from reflect.quoting import line
from reflect.redact import redact

Arguments = ParamSpec("Arguments")

_MOST_ROUNDS = 20
_LEARNINGS_SHOWN = 3
_LEARNING_CHARS = 600


def critique(
    kiln: Workspace,
    task: str,
    output: str,
    *,
    rubric: Rubric | None = None,
    threshold: float = 0.7,
    rounds: int = 1,
    learn: bool = False,
    revise: Reviser | None = None,
) -> Critique:
    """Judge `output`, and revise it while it is below `threshold`: with `revise`, or else by a model."""
    _require_valid(kiln, threshold, rounds, learn)
    ranges.require_text("task", task)
    if not output.strip():
        raise InputError("There is no output to judge.", remedy="Name a file, or pipe the text in.")
    criteria = resolve(rubric)
    judging = None if callable(criteria) else open_judge(kiln)
    writing = open_writer(kiln) if rounds and not revise else None
    notes, notices = _learnings(kiln, task) if judging or writing else ([], [])
    learnings = [line(lesson_of(note.body), _LEARNING_CHARS) for note in notes]
    if callable(criteria):
        judge: critic.Judge = functools.partial(call_back, criteria, task, threshold=threshold)
    elif judging:
        judge = critic.model_judge(judging, task, criteria, learnings)
    else:
        raise SettingError(
            "No model is configured to be the critic.",
            remedy="Set `model` or `eval_model`, or give a Python function as the rubric.",
        )
    reviser = critic.model_reviser(writing, task, learnings) if writing else revise
    result = critic.improve(task, output, judge, reviser, threshold=threshold, rounds=rounds)
    if writing and result.output != output and redact(output) != output:
        notices.append("The model saw the text redacted, so its revision may hold placeholders. Check it.")
    result = replace(result, learnings=[note.path for note in notes], notices=notices + result.notices)
    return replace(result, proposal=propose_learning(require_kiln(kiln), result).id) if learn else result


def propose_learning(kiln: Kiln, result: Critique) -> Proposal:
    """Stage a critique's task, output, score and reason."""
    from reflect.staging.gate import stage

    return stage(kiln, critic.learning_submission(result, projects.project_of(current_folder())))


def critiqued(
    kiln: Workspace,
    *,
    task: str | None = None,
    rubric: Rubric | None = None,
    threshold: float = 0.7,
    rounds: int = 1,
    learn: bool = False,
) -> Callable[[Callable[Arguments, object]], Callable[Arguments, Critique]]:
    """A decorator that critiques what a callable returns. Its arguments are the task, or follow `task`.

    A callable with a `feedback` parameter revises its own work: it is called again with the critic's reason.
    """
    _require_valid(kiln, threshold, rounds, learn)

    def decorate(function: Callable[Arguments, object]) -> Callable[Arguments, Critique]:
        @functools.wraps(function)
        def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Critique:
            call: Callable[..., object] = functools.partial(function, *args, **kwargs)

            def again(_: str, verdict: Verdict) -> str:
                return _produced(functools.partial(call, feedback=verdict.reason))

            asked = [task or "", *map(_as_text, args), *(f"{k}: {_as_text(v)}" for k, v in kwargs.items())]
            return critique(
                kiln,
                "\n".join(filter(None, asked)) or inspect.getdoc(function) or repr(function),
                _produced(call),
                rubric=rubric,
                threshold=threshold,
                rounds=rounds,
                learn=learn,
                revise=again if _takes_feedback(function) else None,
            )

        return wrapper

    return decorate


def _require_valid(kiln: Workspace, threshold: float, rounds: int, learn: bool) -> None:
    ranges.require_between("threshold", threshold, 0, 1)
    ranges.require_between("rounds", rounds, 0, _MOST_ROUNDS)
    if learn:
        require_kiln(kiln)


def _takes_feedback(function: Callable[..., object]) -> bool:
    try:
        return "feedback" in inspect.signature(function).parameters
    except ValueError:  # some built-ins have no signature
        return False


def _produced(call: Callable[[], object]) -> str:
    value = call()
    if inspect.iscoroutine(value):
        import asyncio
        from concurrent.futures import ThreadPoolExecutor

        # In a thread of its own, since the caller's may have a running loop already.
        with ThreadPoolExecutor(1) as thread:
            value = thread.submit(asyncio.run, value).result()
    return _as_text(value)


def _as_text(value: object) -> str:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)
    return str(value)


def _learnings(kiln: Workspace, task: str) -> tuple[list[Note], list[str]]:
    """The accepted learnings that bear on `task`, and notices. A failing index does not stop a critique."""
    if not isinstance(kiln, Kiln) or not kiln.trusted:
        return [], []
    from reflect.learn.critique.learnings import relevant_learnings

    try:
        return relevant_learnings(kiln, task)[:_LEARNINGS_SHOWN], []
    except (StoreError, BusyError) as error:
        return [], [f"Earlier learnings were left out: {error}"]
