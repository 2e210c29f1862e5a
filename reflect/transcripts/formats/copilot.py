"""Copilot CLI's events."""

from collections.abc import Iterator

from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, first_string, mapping, mappings, string, time_of
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source

_READ = (
    "session.start",
    "user.message",
    "assistant.message",
    "tool.execution_start",
    "tool.execution_complete",
)
_FAMILIES = (
    "session",
    "assistant",
    "tool",
    "system",
    "hook",
    "subagent",
    "skill",
    "permission",
    "model",
    "abort",
)
_REFUSAL = "The user rejected this tool call"


def recognises(record: Record) -> bool:
    return record.get("type") in _READ and "data" in record


def read(records: Iterator[Record], source: Source) -> Session:
    builder = Builder("copilot")
    if source.path and source.path.name == "events.jsonl":
        builder.session.id = source.path.absolute().parent.name
    for event in records:
        kind, data = string(event.get("type")), mapping(event.get("data"))
        is_prompt = kind == "user.message" and "content" in data
        builder.drift.count_record(is_known=is_prompt or kind.partition(".")[0] in _FAMILIES)
        builder.at(time_of(event.get("timestamp")))
        if event.get("agentId") or data.get("parentToolCallId"):  # a subagent's
            continue
        if is_prompt:
            builder.drift.count_prompt(has_text=bool(data["content"]))
            if data.get("source") in (None, "", "user") and not data.get("isAutopilotContinuation"):
                builder.human(string(data["content"]), id=string(event.get("id")))
        else:
            _add(builder, kind, data)
    return builder.finish()


def _add(builder: Builder, kind: str, data: Record) -> None:
    session, key = builder.session, string(data.get("toolCallId"))
    if kind == "session.start":
        session.id = string(data.get("sessionId")) or session.id
        context = mapping(data.get("context"))
        session.cwd, session.branch = string(context.get("cwd")), string(context.get("branch"))
        session.version = string(data.get("copilotVersion"))
    elif kind == "assistant.message":
        session.model = string(data.get("model")) or session.model
        builder.assistant(string(data.get("content")), thinking=string(data.get("reasoningText")))
        for call in mappings(data.get("toolRequests")):
            builder.call(string(call.get("toolCallId")), string(call.get("name")), call.get("arguments"))
    elif kind == "tool.execution_start":
        builder.call(key, string(data.get("toolName")), data.get("arguments"))
    elif kind == "tool.execution_complete":
        _add_result(builder, key, data)
    elif kind == "abort":
        builder.interrupted = True


def _add_result(builder: Builder, key: str, data: Record) -> None:
    error, result = mapping(data.get("error")), mapping(data.get("result"))
    output = (
        string(error.get("message")) or string(result.get("content")) or first_string(data, "error", "result")
    )
    failed = data.get("success") is False
    if failed and (output.startswith(_REFUSAL) or error.get("code") == "rejected"):
        builder.refusal(key, output, output.partition("feedback:")[2])
    else:
        builder.result(key, output, failed=failed)
