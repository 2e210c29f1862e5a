"""Factory Droid's JSON lines: a header, then messages in Anthropic's style."""

from collections.abc import Iterator

from reflect.transcripts.blocks import add_assistant, add_results
from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, mapping, string, time_of
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source

_OTHER_KINDS = ("session_start", "session_end", "todo_state", "compaction_state")


def recognises(record: Record) -> bool:
    return record.get("type") == "session_start" and "id" in record


def read(records: Iterator[Record], source: Source) -> Session:
    builder = Builder("droid")
    for record in records:
        kind, message = record.get("type"), mapping(record.get("message"))
        role, content = message.get("role"), message.get("content")
        builder.drift.count_record(is_known=kind in _OTHER_KINDS or role in ("user", "assistant", "system"))
        builder.at(time_of(record.get("timestamp")))
        if kind == "session_start":
            builder.session.id, builder.session.cwd = string(record.get("id")), string(record.get("cwd"))
            builder.subagent = bool(record.get("callingSessionId"))
        elif role == "assistant":
            add_assistant(builder, content)
        elif role == "user":
            typed = add_results(builder, content)
            if message.get("visibility") not in ("llm_only", "user_only"):  # Droid's own words
                builder.human(*typed, id=string(record.get("id")))
    return builder.finish()
