"""Continue's sessions: one JSON object with a history."""

from reflect.transcripts.blocks import add_assistant
from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, mapping, mappings, string, text_of, texts
from reflect.transcripts.session import Session


def recognises(record: Record) -> bool:
    return "sessionId" in record and isinstance(record.get("history"), list)


def read(record: Record) -> Session:
    builder = Builder("continue", string(record.get("sessionId")))
    builder.session.cwd = string(record.get("workspaceDirectory"))
    for entry in mappings(record["history"]):
        message = mapping(entry.get("message"))
        role, content = message.get("role"), message.get("content")
        builder.drift.count_record(is_known=role in ("user", "assistant", "thinking", "tool", "system"))
        if role == "user":
            builder.human(*texts(content))
        elif role == "thinking":
            builder.assistant(thinking=text_of(content))
        elif role == "assistant":
            add_assistant(builder, content)
            _add_calls(builder, entry, mappings(message.get("toolCalls")))
        elif role == "tool" and builder.awaits(key := string(message.get("toolCallId"))):
            builder.result(key, text_of(content))
    return builder.finish()


def _add_calls(builder: Builder, entry: Record, calls: list[Record]) -> None:
    states = mappings(entry.get("toolCallStates") or [entry.get("toolCallState")])
    for state in states or [{"toolCall": call} for call in calls]:
        call = mapping(state.get("toolCall"))
        key, function = string(call.get("id")), mapping(call.get("function"))
        builder.call(key, string(function.get("name")), function.get("arguments"))
        output = "\n".join(string(item.get("content")) for item in mappings(state.get("output")))
        status = state.get("status")
        if output or status in ("errored", "canceled"):
            builder.result(key, output, failed=status == "errored", rejected=status == "canceled")
