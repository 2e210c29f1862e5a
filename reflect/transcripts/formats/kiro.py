"""Kiro CLI's JSON lines. A small file beside them names the folder."""

from collections.abc import Iterator

from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, as_text, mapping, mappings, string, time_of
from reflect.transcripts.session import Session
from reflect.transcripts.sidecars import json_file
from reflect.transcripts.source import Source

_MESSAGES = ("Prompt", "AssistantMessage", "ToolResults")
_REFUSALS = ("Tool use was cancelled by the user", "The user rejected this tool call", "User denied")


def recognises(record: Record) -> bool:
    return record.get("kind") in _MESSAGES and "data" in record


def read(records: Iterator[Record], source: Source) -> Session:
    about = (
        json_file(source.path.with_suffix(".json")) if source.path and source.path.suffix != ".json" else {}
    )
    builder = Builder("kiro", string(about.get("session_id")))
    builder.session.cwd = string(about.get("cwd"))
    for record in records:
        kind, data = record.get("kind"), mapping(record.get("data"))
        builder.at(time_of(mapping(data.get("meta")).get("timestamp")))
        blocks = mappings(data.get("content"))
        said = [string(block.get("data")) for block in blocks if block.get("kind") == "text"]
        is_lost = kind == "Prompt" and not said and any(string(block.get("data")) for block in blocks)
        builder.drift.count_record(is_known=kind in (*_MESSAGES, "Compaction", "Clear") and not is_lost)
        if kind == "Prompt":
            builder.human(*said, id=string(data.get("message_id")))
        elif kind == "AssistantMessage":
            builder.assistant("\n\n".join(said))
        for block in blocks:
            _add_tool(builder, block.get("kind"), mapping(block.get("data")))
    return builder.finish()


def _add_tool(builder: Builder, kind: object, data: Record) -> None:
    key = string(data.get("toolUseId"))
    if kind == "toolUse":
        builder.call(key, string(data.get("name")), data.get("input"))
    elif kind == "toolResult":
        values = [block.get("data") for block in mappings(data.get("content"))]
        output = "\n".join(map(_shown, values))
        statuses = (string(value.get("exit_status")).rpartition(" ")[2] for value in mappings(values))
        failed = data.get("status") == "error" or any(status not in ("", "0") for status in statuses)
        builder.result(key, output, failed=failed, rejected=failed and output.startswith(_REFUSALS))


def _shown(value: object) -> str:
    if isinstance(value, dict) and "exit_status" in value:
        return string(value.get("stdout")) + string(value.get("stderr"))
    return as_text(value)
