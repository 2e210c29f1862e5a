"""pi's JSON lines, in file order, so with the branches that were left."""

from collections.abc import Iterator

from reflect.transcripts.blocks import add_assistant
from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, is_failure, mapping, string, text_of, texts, time_of
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source

_ROLES = ("user", "assistant", "toolResult", "bashExecution", "custom", "hookMessage", "system")
_OTHER_KINDS = (
    "session", "model_change", "thinking_level_change", "compaction", "branch_summary", "custom",
    "custom_message", "label", "session_info",
)  # fmt: skip


def recognises(record: Record) -> bool:
    if record.get("type") == "session":
        return "id" in record and "cwd" in record
    return record.get("type") == "message" and "role" in mapping(record.get("message"))


def read(records: Iterator[Record], source: Source) -> Session:
    builder = Builder("pi")
    for record in records:
        kind, message = record.get("type"), mapping(record.get("message"))
        is_message = kind == "message" and message.get("role") in _ROLES
        builder.drift.count_record(is_known=is_message or kind in _OTHER_KINDS)
        builder.at(time_of(record.get("timestamp")))
        if kind == "session":
            builder.session.id, builder.session.cwd = string(record.get("id")), string(record.get("cwd"))
        elif kind == "message":
            _add(builder, message, string(record.get("id")))
    return builder.finish()


def _add(builder: Builder, message: Record, id: str) -> None:
    role, content = message.get("role"), message.get("content")
    if role == "user":
        builder.human(*texts(content), id=id)
    elif role == "assistant":
        builder.session.model = string(message.get("model")) or builder.session.model
        add_assistant(builder, content)
        builder.interrupted = builder.interrupted or message.get("stopReason") == "aborted"
    elif role == "toolResult":
        builder.result(
            string(message.get("toolCallId")), text_of(content), failed=message.get("isError") is True
        )
    elif role == "bashExecution":  # the person's own `!command`
        command, output = string(message.get("command")), string(message.get("output"))
        builder.step("bash", command, output, failed=is_failure(message.get("exitCode")))
