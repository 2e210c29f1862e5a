"""Gemini CLI's chats: one JSON object, or JSON lines that update one."""

import re
from collections.abc import Iterator

from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, as_text, mapping, mappings, parts, string, texts, time_of
from reflect.transcripts.prompts import command_arguments
from reflect.transcripts.session import Session
from reflect.transcripts.sidecars import project_folder
from reflect.transcripts.source import Source

_WORKSPACE = re.compile(r"(?:Workspace Directories:\*\*\s+- |working in the directory: )(.+)")
_KINDS = ("user", "gemini", "info", "warning", "error")


def recognises(record: Record) -> bool:
    if ("sessionId" in record and "projectHash" in record) or "$set" in record:
        return True
    # The header may be damaged. No other format has parts without a type.
    untyped = any("type" not in part for part in mappings(record.get("content")))
    return record.get("type") == "gemini" or (record.get("type") == "user" and "id" in record and untyped)


def read(records: Iterator[Record], source: Source) -> Session:
    header, messages = _replay(records)
    builder = Builder("gemini", string(header.get("sessionId")))
    builder.subagent = header.get("kind") == "subagent"
    builder.at(time_of(header.get("startTime")))
    context = _WORKSPACE.search(
        "".join(map(_opening, [*mappings(header.get("messages"))[:1], *messages[:1]]))
    )
    builder.session.cwd = project_folder(source.path) or (context[1].strip() if context else "")
    for message in messages:
        builder.at(time_of(message.get("timestamp")))
        is_known = message.get("type") in _KINDS and ("content" in message or "toolCalls" in message)
        builder.drift.count_record(is_known=is_known)
        if message.get("type") == "user":
            _add_user(builder, message)
        elif message.get("type") == "gemini":
            _add_reply(builder, message)
        elif texts(message.get("content")) == ["Request cancelled."]:
            builder.interrupted = True
    builder.at(time_of(header.get("lastUpdated")))
    return builder.finish()


def _replay(records: Iterator[Record]) -> tuple[Record, list[Record]]:
    header: Record = {}
    messages: dict[str, Record] = {}
    has_own_messages = False
    for record in records:
        if "$rewindTo" in record:
            while string(record["$rewindTo"]) in messages:
                messages.popitem()
        elif "$set" in record:
            header.update(mapping(record["$set"]))
        else:
            is_header = "sessionId" in record and "type" not in record
            if is_header:
                header.update(record)
            for message in mappings(record.get("messages")) if is_header else [record]:
                messages[string(message.get("id")) or f"#{len(messages)}"] = message
                has_own_messages = has_own_messages or message.get("type") in ("user", "gemini")
    # After compression the list that `$set` holds has lost early turns, and repeats the rest under new ids.
    return header, list(messages.values()) if has_own_messages else mappings(header.get("messages"))


def _opening(message: Record) -> str:
    return "".join(text for text in texts(message.get("content")) if text.startswith("<session_context>"))


def _add_user(builder: Builder, message: Record) -> None:
    shown = texts(message.get("displayContent"))
    text = "\n".join(shown or texts(message.get("content")))
    # A command that was expanded: only its arguments were said.
    builder.human(command_arguments(text) if shown else text, id=_id(message))


def _id(message: Record) -> str:
    id = string(message.get("id"))
    return id if id.count("-") == 4 else ""


def _add_reply(builder: Builder, message: Record) -> None:
    builder.session.model = string(message.get("model")) or builder.session.model
    thoughts = (string(thought.get("description")) for thought in mappings(message.get("thoughts")))
    said = texts([part for part in parts(message.get("content")) if not part.get("thought")])
    builder.assistant("".join(said), thinking="\n".join(thoughts), id=_id(message))
    for call in mappings(message.get("toolCalls")):
        responses = (
            mapping(part.get("functionResponse")).get("response") for part in parts(call.get("result"))
        )
        response = next(filter(None, map(mapping, responses)), {})
        output = as_text(response.get("output") or response.get("error") or string(call.get("resultDisplay")))
        status = call.get("status")
        builder.step(
            string(call.get("name")),
            call.get("args"),
            output,
            failed=status == "error",
            rejected=status == "cancelled",
        )
