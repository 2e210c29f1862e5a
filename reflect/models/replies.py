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
_THINK_START = re.compile(rf"\s*<{_THINK}>", re.IGNORECASE)
_THINK_END = re.compile(rf"</{_THINK}>", re.IGNORECASE)
_LANDMARK = re.compile(
    rf"""(?P<thinking><{_THINK}>)|(?P<thought></{_THINK}>)|\{{\s*+(?:["'}}]|\w++:|/[/*]|\Z)|\[\s*+(?:["{{\]]|\Z)""",
    re.IGNORECASE,
)
_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_STRUCTURE = re.compile(rf"{_STRING}|[\[\]{{}}]", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"({_STRING})|,(?=\s*+[\]}}])", re.DOTALL)
_REST_OF_LINE = re.compile(r"[ \t`]*+(?:\r?\n|\Z)")
_CUT_OFF = "its JSON is cut off"


@dataclass(frozen=True)
class _Fragment:
    source: str
    stands_alone: bool


def plain_answer(reply: str) -> str:
    if _THINK_START.match(reply):
        closing = _THINK_END.search(reply)
        reply = reply[closing.end() :] if closing else ""
    if not reply.strip():
        raise ModelOutputError("it is empty")
    return well_formed(reply.strip())


def json_answer(reply: str, model: type[Answer]) -> Answer:
    """The last answer in `reply`. An empty one counts only when there is no other, good or bad."""
    if not reply.strip():
        raise ModelOutputError("it is empty")
    fields = wire_schema(model)["properties"]
    listed = _list_field(model)
    answers: list[dict[str, Any] | None] = []
    items: list[object] = []
    item_fields = fields[listed]["items"].get("properties", {}).keys() if listed else set()
    for fragment in _fragments(reply):
        value = _loaded(fragment.source)
        if value is None and any(name in fragment.source for name in (*fields, *item_fields)):
            answers.append(None)
        elif isinstance(value, dict) and not _is_schema(value):
            if listed in value or (not listed and value.keys() & fields.keys()):
                answers.append(value)
            elif listed and value.keys() & item_fields:
                items.append(value)
                answers.append({listed: items})
        elif isinstance(value, list) and listed and _is_list_of_items(value, item_fields, fragment):
            answers.append({listed: value})
    if not answers:
        raise ModelOutputError("it holds no JSON of the requested shape")
    full = [answer for answer in answers if answer is None or not listed or answer[listed] != []]
    if None in full and items:
        raise ModelOutputError("its JSON is malformed")
    return _validated((full or answers)[-1], model, listed)


def _list_field(model: type[BaseModel]) -> str | None:
    """The field that a bare list or a lone item stands for."""
    lists = [name for name, field in wire_schema(model)["properties"].items() if field.get("type") == "array"]
    required = {name for name, field in model.model_fields.items() if field.is_required()}
    only = len(lists) == 1 and (
        len(model.model_fields) == 1
        or required == set(lists)
        or ("properties" in wire_schema(model)["properties"][lists[0]]["items"] and not required)
    )
    return lists[0] if only else None


def _is_schema(value: dict[str, Any]) -> bool:
    return value.get("type") == "object" and "properties" in value


def _is_list_of_items(value: list[Any], item_fields: Any, fragment: _Fragment) -> bool:
    if value and item_fields:
        return any(isinstance(item, dict) and item.keys() & item_fields for item in value)
    return bool(value) or fragment.stands_alone


def _fragments(reply: str) -> list[_Fragment]:
    """The outermost bracketed stretches that are not part of the model's thinking."""
    fragments: list[_Fragment] = []
    at = 0
    while landmark := _LANDMARK.search(reply, at):
        if landmark["thinking"]:
            if not (closing := _THINK_END.search(reply, landmark.end())):
                raise ModelOutputError("it ends in the middle of its thinking")
            at = closing.end()
        elif landmark["thought"]:  # some chat templates put the opening tag in the prompt
            fragments, at = [], landmark.end()
        elif (end := _end_of_value(reply, landmark.start())) is not None:
            before = reply[at : landmark.start()].rpartition("\n")[2]
            alone = before.strip(" \t`") in ("", "json") and bool(_REST_OF_LINE.match(reply, end))
            fragments.append(_Fragment(reply[landmark.start() : end], alone))
            at = end
        elif not at and (closing := _THINK_END.search(reply)) and reply[: landmark.start()].strip(" \n`json"):
            at = closing.end()
        else:
            raise ModelOutputError(_CUT_OFF)
    return fragments


def _end_of_value(reply: str, start: int) -> int | None:
    depth = 0
    for token in _STRUCTURE.finditer(reply, start):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > limits.NESTING:
            raise ModelOutputError("its JSON is nested too deeply")
        if not depth:
            return token.end()
    return None


def _loaded(source: str) -> object:
    with suppress(ValueError):
        return json.loads(_TRAILING_COMMA.sub(r"\1", source), strict=False)
    return None


def _validated(answer: dict[str, Any] | None, model: type[Answer], listed: str | None) -> Answer:
    if answer is None:
        raise ModelOutputError("its JSON is malformed")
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
