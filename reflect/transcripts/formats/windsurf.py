"""Windsurf's JSON lines. Each step keeps its details under the name of its type."""

from collections.abc import Iterator

from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, first_string, is_failure, mapping, path_of, string
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source


def recognises(record: Record) -> bool:
    kind = record.get("type")
    return kind in ("user_input", "planner_response") and kind in record


def read(records: Iterator[Record], source: Source) -> Session:
    builder = Builder("windsurf")
    for record in records:
        kind = string(record.get("type"))
        step = mapping(record.get(kind))
        # Any other type is a tool's.
        builder.drift.count_record(
            is_known="user_response" in step if kind == "user_input" else "status" in record
        )
        if kind == "user_input":
            builder.human(string(step.get("user_response")))
        elif kind == "planner_response":
            builder.assistant(string(step.get("response")), thinking=string(step.get("thinking")))
        elif step:
            _add_tool(builder, kind, step, record.get("status"))
    return builder.finish()


def _add_tool(builder: Builder, kind: str, step: Record, status: object) -> None:
    # Nothing else tells where the session worked.
    builder.session.cwd = builder.session.cwd or string(step.get("cwd"))
    arguments: Record = {key: step[key] for key in ("command", "pattern", "query", "url") if key in step}
    if "path" in step:
        arguments["path"] = path_of(step["path"])
    failed = status == "error" or is_failure(step.get("exit_code"))
    rejected = (
        step.get("user_rejected") is True or step.get("acknowledgement_type") == "ACKNOWLEDGEMENT_TYPE_REJECT"
    )
    builder.step(
        kind, arguments, first_string(step, "output", "content", "error"), failed=failed, rejected=rejected
    )
