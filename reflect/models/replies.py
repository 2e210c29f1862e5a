"""Finding the answer in a model's reply, among prose, fences and think tags."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from reflect import limits
from reflect.errors import ModelOutputError
from reflect.models.schemas import wire_schema
from reflect.text import well_formed

Answer = TypeVar("Answer", bound=BaseModel)

_THINK = "(?:think|thinking|reasoning)"
_THINK_START = re.compile(rf"<{_THINK}>", re.IGNORECASE)
_THINK_END = re.compile(rf"</{_THINK}>", re.IGNORECASE)
_UNOPENED_THINK_END = re.compile(rf"</{_THINK}>(?=\r?\n|\Z|[{{\[`])", re.IGNORECASE)
_LANDMARK = re.compile(
    rf"""(?P<thinking><{_THINK}>)|\{{\s*+(?:["'}}]|\w++:|/[/*]|\Z)|\[\s*+(?:["{{\]]|\Z)""",
    re.IGNORECASE,
)
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_STRUCTURE = re.compile(rf"{_STRING}|[\[\]{{}}]", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])", re.DOTALL)
_REST_OF_LINE = re.compile(r"[ \t`]*+(?:\r?\n|\Z)")


@dataclass(frozen=True)
class _Shape:
    fields: set[str]
    listed: str | None  # the field that a bare list or a lone item stands for
    item_fields: set[str]


@dataclass(frozen=True)
class _Fragment:
    source: str
    stands_alone: bool


def plain_answer(reply: str) -> str:
    if _THINK_START.match(reply.lstrip()):
        closing = _THINK_END.search(reply)
        reply = reply[closing.end() :] if closing else ""
    if not reply.strip():
        raise ModelOutputError("it is empty")
    return well_formed(reply.strip())


def json_answer(reply: str, model: type[Answer]) -> Answer:
    """The last answer in `reply`. An empty one counts only when there is no other, good or bad."""
    if not reply.strip():
        raise ModelOutputError("it is empty")
    shape = _shape(model)
    answers: list[dict[str, Any] | None] = []  # None stands for one that is not valid JSON
    lone_items: list[object] = []
    for fragment in _fragments(reply):
        value = _loaded(fragment.source)
        if value is None and any(name in fragment.source for name in shape.fields | shape.item_fields):
            answers.append(None)
        elif isinstance(value, dict) and _has_any(value, {shape.listed} if shape.listed else shape.fields):
            answers.append(value)
        elif shape.listed and _has_any(value, shape.item_fields):
            lone_items.append(value)
            answers.append({shape.listed: lone_items})
        elif shape.listed and isinstance(value, list) and _is_bare_list(value, shape, fragment):
            answers.append({shape.listed: value})
    if not answers:
        raise ModelOutputError("it holds no JSON of the requested shape")
    full = [answer for answer in answers if answer is None or any(answer.values())]
    chosen = (full or answers)[-1]
    if chosen is None or (lone_items and None in answers):
        raise ModelOutputError("its JSON is malformed")
    return _validated(chosen, model, shape.listed)


def _shape(model: type[BaseModel]) -> _Shape:
    fields = wire_schema(model)["properties"]
    required = [name for name, field in model.model_fields.items() if field.is_required()]
    essential = required or list(fields)
    if len(essential) == 1 and fields[essential[0]].get("type") == "array":
        item_fields = fields[essential[0]]["items"].get("properties", {})
        return _Shape(set(fields), essential[0], set(item_fields))
    return _Shape(set(fields), None, set())


def _has_any(value: object, fields: set[str]) -> bool:
    """A model that repeats the schema has not answered, though `type` may be one of the fields."""
    return isinstance(value, dict) and bool(value.keys() & fields) and value.get("type") != "object"


def _is_bare_list(value: list[object], shape: _Shape, fragment: _Fragment) -> bool:
    if value and shape.item_fields:
        return any(_has_any(item, shape.item_fields) for item in value)
    return bool(value) or fragment.stands_alone


def _fragments(reply: str) -> list[_Fragment]:
    """The outermost bracketed stretches that are not part of the model's thinking."""
    fragments: list[_Fragment] = []
    at = _after_unopened_thinking(reply)
    while landmark := _LANDMARK.search(reply, at):
        if landmark["thinking"]:
            if not (closing := _THINK_END.search(reply, landmark.end())):
                raise ModelOutputError("it ends in the middle of its thinking")
            at = closing.end()
            continue
        start, end = landmark.start(), _end_of_value(reply, landmark.start())
        before = reply[at:start].rpartition("\n")[2]
        alone = before.strip(" \t`") in ("", "json") and bool(_REST_OF_LINE.match(reply, end))
        fragments.append(_Fragment(reply[start:end], alone))
        at = end
    return fragments


def _after_unopened_thinking(reply: str) -> int:
    """Some chat templates put the opening tag in the prompt. A tag that JSON quotes ends no line."""
    closing = _UNOPENED_THINK_END.search(reply)
    return closing.end() if closing and not _THINK_START.search(reply, 0, closing.start()) else 0


def _end_of_value(reply: str, start: int) -> int:
    depth = 0
    for token in _STRUCTURE.finditer(reply, start):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > limits.NESTING:
            raise ModelOutputError("its JSON is nested too deeply")
        if not depth:
            return token.end()
    raise ModelOutputError("its JSON is cut off")


def _loaded(source: str) -> object:
    with suppress(ValueError):
        return json.loads(_TRAILING_COMMA.sub(r"\1", source), strict=False)
    return None


def _validated(answer: dict[str, Any], model: type[Answer], listed: str | None) -> Answer:
    if listed and isinstance(answer[listed], dict):
        answer = answer | {listed: [answer[listed]]}
    if listed and answer[listed] is None:
        raise ModelOutputError(f"`{listed}` is null")
    with suppress(ValidationError):
        return model.model_validate(_tidied(answer, keep_nulls=True))
    try:
        # Models write null for "does not apply", where the field's default is meant.
        return model.model_validate(_tidied(answer, keep_nulls=False))
    except ValidationError as error:
        raise ModelOutputError("; ".join(_faults(error))) from None


def _tidied(value: object, *, keep_nulls: bool) -> object:
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if keep_nulls or item is not None}
        return {key: _tidied(item, keep_nulls=keep_nulls) for key, item in kept.items()}
    if isinstance(value, list):
        return [_tidied(item, keep_nulls=keep_nulls) for item in value]
    return well_formed(value) if isinstance(value, str) else value


def _faults(error: ValidationError) -> Iterator[str]:
    for fault in error.errors()[:3]:
        yield f"`{'.'.join(map(str, fault['loc']))}`: {fault['msg']}"
