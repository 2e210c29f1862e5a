"""Qwen Code's JSON lines: Claude Code's envelope around parts in Gemini's style."""

from collections.abc import Iterator

from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, as_text, mapping, mappings, string, texts, time_of
from reflect.transcripts.prompts import command_arguments
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source

_TYPED = (None, "mid_turn_user_message")  # other subtypes come from timers, tasks and agents


def recognises(record: Record) -> bool:
    return "sessionId" in record and ("parts" in mapping(record.get("message")) or "systemPayload" in record)


def read(records: Iterator[Record], source: Source) -> Session:
    builder = Builder("qwen")
    session = builder.session
    for record in records:
        kind, message = record.get("type"), mapping(record.get("message"))
        is_message = kind in ("user", "assistant", "tool_result") and "parts" in message
        builder.drift.count_record(is_known=is_message or kind == "system")
        session.id = session.id or string(record.get("sessionId"))
        session.cwd = session.cwd or string(record.get("cwd"))
        session.branch = string(record.get("gitBranch")) or session.branch
        session.version = string(record.get("version")) or session.version
        if not is_message or record.get("isSidechain") or record.get("agentId"):
            continue
        builder.at(time_of(record.get("timestamp")))
        if kind == "assistant":
            session.model = string(record.get("model")) or session.model
            _add_reply(builder, mappings(message["parts"]))
        elif kind == "tool_result":
            _add_results(builder, mappings(message["parts"]), mapping(record.get("toolCallResult")))
        elif record.get("subtype") in _TYPED and record.get("provenance") in (None, "real_user"):
            shown = string(mapping(record.get("systemPayload")).get("displayText"))
            typed = [command_arguments(shown)] if shown else texts(message["parts"])
            builder.human(*typed, id=string(record.get("uuid")))
    return builder.finish()


def _add_reply(builder: Builder, parts: list[Record]) -> None:
    thoughts = texts([part for part in parts if part.get("thought")])
    said = texts([part for part in parts if not part.get("thought")])
    builder.assistant("".join(said), thinking="".join(thoughts))
    for call in mappings([part.get("functionCall") for part in parts]):
        builder.call(string(call.get("id")), string(call.get("name")), call.get("args"))


def _add_results(builder: Builder, parts: list[Record], about: Record) -> None:
    for result in mappings([part.get("functionResponse") for part in parts]):
        response = mapping(result.get("response"))
        output = as_text(response.get("output") or response.get("error"))
        failed = about.get("status") == "error" or "error" in response
        rejected = about.get("status") == "cancelled" or output.startswith("[Operation Cancelled]")
        builder.result(string(result.get("id")), output, failed=failed, rejected=rejected)
