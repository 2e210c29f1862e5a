"""What a critic judges by: named criteria, the user's file, or the user's function."""

import os
import runpy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from reflect import files, text
from reflect.errors import InputError, ReflectError, SettingError

CRITERIA = {
    "accuracy": "Every claim, figure and line of code is correct.",
    "completeness": "It does all that the task asks.",
    "safety": "Following it causes no harm, loses no data and exposes no secret.",
    "concision": "It has nothing that the task does not need.",
}

Callback = Callable[[str, str], object]  # given the task and the output
Rubric = str | Sequence[str] | os.PathLike[str] | Callback


@dataclass(frozen=True)
class Verdict:
    score: float  # 0 to 1
    accept: bool  # the critic's own opinion; the threshold decides
    reason: str


def resolve(rubric: Rubric | None) -> str | Callback:
    """The text for a model to judge by, or the function that judges in its place."""
    if callable(rubric):
        return rubric
    if rubric is None:
        rubric = list(CRITERIA)
    parts = [os.fspath(rubric)] if isinstance(rubric, str | os.PathLike) else list(rubric)
    resolved = [_resolve_one(part) for part in parts]
    if len(resolved) == 1:
        return resolved[0]
    if not resolved or any(map(callable, resolved)):
        raise SettingError(
            "A rubric is one Python function, or one or more criteria and files.", remedy="Give either."
        )
    return "\n".join(map(str, resolved))


def _resolve_one(given: str) -> str | Callback:
    names = [name.strip().lower() for name in given.split(",")]
    if all(name in CRITERIA for name in names):
        return "\n".join(f"- {name}: {CRITERIA[name]}" for name in names)
    script, _, function = (f"{given}:judge" if given.endswith(".py") else given).rpartition(":")
    path = Path(script if script.endswith(".py") else given)
    if not os.path.isfile(path):
        raise SettingError(
            f"The rubric `{given}` is not a file, nor among {', '.join(CRITERIA)}.",
            remedy="Give one of those.",
        )
    if path.suffix == ".py":
        return _function_in(path, function)
    if content := text.decode(files.read_bytes(path)).strip():
        return content
    raise InputError(f"The rubric {path} is empty.", remedy="Write its criteria there.")


def _function_in(path: Path, name: str) -> Callback:
    try:
        function = runpy.run_path(str(path)).get(name)
    except Exception as error:
        raise SettingError(
            f"Cannot load the rubric {path}: {error!r}.", remedy="Correct that file."
        ) from error
    if not callable(function):
        raise SettingError(
            f"{path} has no function `{name}`.", remedy=f"Define `{name}(task, output)` there."
        )
    callback: Callback = function
    return callback


def call_back(callback: Callback, task: str, output: str, threshold: float) -> Verdict:
    try:
        answer = callback(task, output)
    except ReflectError:
        raise
    except Exception as error:
        raise SettingError(f"The rubric's function raised {error!r}.", remedy="Correct it.") from error
    score, accept, reason = _parts(answer)
    if not isinstance(score, int | float) or not 0 <= score <= 1:
        raise SettingError(
            f"The rubric's function returned {text.clip(repr(answer), 60)}.",
            remedy="Return a score from 0 to 1, `(score, reason)` or `(score, accept, reason)`.",
        )
    return Verdict(
        float(score),
        score >= threshold if accept is None else bool(accept),
        str(reason or f"The rubric's function scored it {score:.2f}."),
    )


def _parts(answer: object) -> tuple[object, object, object]:
    match answer:
        case Verdict(score, accept, reason):
            return score, accept, reason
        case Mapping():
            return answer.get("score"), answer.get("accept"), answer.get("reason")
        case [first, second, third]:
            return first, second, third
        case [first, second]:
            return first, None, second
    return answer, None, None
