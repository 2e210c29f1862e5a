"""Copilot's chats in VS Code: one JSON object, or JSON lines that change one."""

from collections.abc import Iterator
from typing import Any

from reflect.text import counted
from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import (
    Record,
    first_string,
    is_failure,
    mapping,
    mappings,
    path_of,
    sequence,
    string,
    time_of,
)
from reflect.transcripts.prompts import command_arguments
from reflect.transcripts.session import Session
from reflect.transcripts.sidecars import project_folder
from reflect.transcripts.source import Source
from reflect.transcripts.tools import is_edit_tool

_INITIAL, _SET, _PUSH, _DELETE = range(4)
_DENIED, _SKIPPED = 0, 5
_EDITS = ("textEditGroup", "notebookEditGroup")
_EDIT_FENCE = "\n```\n"  # VS Code puts one on each side of an edit


def recognises(record: Record) -> bool:
    chat = mapping(record.get("v")) if record.get("kind") == _INITIAL else record
    is_marked = any(key in chat for key in ("responderUsername", "sessionId", "initialLocation"))
    return is_marked and isinstance(chat.get("requests"), list)


def read(records: Iterator[Record], source: Source) -> Session:
    builder = Builder("copilot-chat")
    chat = _replay(records, builder)
    builder.session.id, builder.session.cwd = string(chat.get("sessionId")), project_folder(source.path)
    builder.at(time_of(chat.get("creationDate")))
    for request in mappings(chat.get("requests")):
        _add_request(builder, request)
    return builder.finish()


def _replay(records: Iterator[Record], builder: Builder) -> Record:
    chat: Record = {}
    lost = 0
    for record in records:
        if recognises(record):
            chat = mapping(record.get("v")) or record
        elif record.get("kind") in (_SET, _PUSH, _DELETE):
            try:
                _apply(chat, record)
            except (LookupError, TypeError, ValueError):
                lost += 1
        else:
            builder.drift.count_record(is_known=False)
    if lost:
        builder.session.warnings.append(f"skipped {counted(lost, 'change')} to parts that the file lacks")
    return chat


def _apply(chat: Record, change: Record) -> None:
    *parents, key = change["k"]
    holder: Any = chat
    for parent in parents:
        holder = holder[parent]
    if change["kind"] == _SET:
        holder[key] = change.get("v")
    elif change["kind"] == _DELETE:
        holder[key] = None
    else:
        items = holder[key] = sequence(holder.get(key) if isinstance(holder, dict) else holder[key])
        items[change.get("i", len(items)) :] = sequence(change.get("v"))


def _add_request(builder: Builder, request: Record) -> None:
    message = request.get("message")
    typed = message if isinstance(message, str) else mapping(message).get("text")
    builder.drift.count_record(is_known=isinstance(typed, str))
    builder.at(time_of(request.get("timestamp")))
    session = builder.session
    session.model = string(request.get("modelId")) or session.model
    session.version = string(mapping(request.get("agent")).get("extensionVersion")) or session.version
    if not request.get("confirmation") and not request.get("isSystemInitiated"):  # a button, or a notice
        builder.human(command_arguments(string(typed)), id=string(request.get("requestId")))
    _add_response(builder, mappings(request.get("response")))
    builder.interrupted = builder.interrupted or request.get("isCanceled") is True


def _add_response(builder: Builder, parts: list[Record]) -> None:
    prose: list[str] = []
    for part in parts:
        kind = part.get("kind")
        if kind in (None, "markdownContent"):
            text = _markdown(part.get("content") or part)
            prose.append("" if text == _EDIT_FENCE else text)
        elif kind == "inlineReference":
            target = mapping(part.get("inlineReference"))
            prose.append(f"`{string(target.get('name')) or _path(target).rpartition('/')[2]}`")
        elif kind in ("thinking", "toolInvocationSerialized", *_EDITS):
            builder.assistant("".join(prose))
            prose.clear()
            _add_action(builder, part)
    builder.assistant("".join(prose))


def _add_action(builder: Builder, part: Record) -> None:
    if part["kind"] == "thinking":
        builder.assistant(thinking=string(part.get("value")))
    elif part["kind"] in _EDITS:
        builder.step("edit", {"path": _path(part)})
    else:
        _add_call(builder, part)


def _add_call(builder: Builder, part: Record) -> None:
    tool, details = string(part.get("toolId")), mapping(part.get("toolSpecificData"))
    confirmed = part.get("isConfirmed")
    rejected = confirmed is False or mapping(confirmed).get("type") in (_DENIED, _SKIPPED)
    result, summary = mapping(part.get("resultDetails")), _markdown(part.get("invocationMessage"))
    reason = _markdown(mapping(confirmed).get("reason")) or _markdown(part.get("pastTenseMessage"))
    if details.get("kind") == "terminal":
        line = first_string(mapping(details.get("commandLine")), "userEdited", "original")
        output = string(mapping(details.get("terminalCommandOutput")).get("text")) or (
            reason if rejected else ""
        )
        failed = is_failure(mapping(details.get("terminalCommandState")).get("exitCode"))
        builder.step(
            "terminal", line or string(details.get("command")), output, failed=failed, rejected=rejected
        )
    elif rejected or not is_edit_tool(tool):  # an edit that was made follows as a part of its own
        builder.step(
            tool, {"description": summary}, reason, failed=result.get("isError") is True, rejected=rejected
        )


def _markdown(value: object) -> str:
    return string(value) or string(mapping(value).get("value"))


def _path(holder: Record) -> str:
    uri = holder.get("uri", holder)
    return path_of(uri) or first_string(mapping(uri), "fsPath", "path")
