"""Antigravity's JSON lines: a step each. A reply lists its calls, and their results follow in order."""

import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reflect.errors import InputError
from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, first_string, mapping, mappings, string, time_of
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source

_TIMES = re.compile(r"(?:(?:Created|Completed) At: [^\n]*\n)+\s*")


def recognises(record: Record) -> bool:
    return "step_index" in record and "source" in record and "type" in record


def read(records: Iterator[Record], source: Source) -> Session:
    builder = Builder("antigravity")
    if source.path and source.path.absolute().match("brain/*/.system_generated/logs/*"):
        conversation = source.path.absolute().parents[2]
        builder.session.id, builder.session.cwd = conversation.name, _workspace(conversation)
    unanswered: deque[str] = deque()
    for number, step in enumerate(records):
        speaker, kind, content = step.get("source"), step.get("type"), string(step.get("content"))
        is_prompt = speaker == "USER_EXPLICIT" and kind == "USER_INPUT" and "content" in step
        builder.drift.count_record(is_known=is_prompt or speaker in ("USER_IMPLICIT", "MODEL", "SYSTEM"))
        builder.at(time_of(step.get("created_at")))
        if is_prompt:
            builder.human(content)
        elif speaker == "MODEL" and kind == "PLANNER_RESPONSE":
            builder.assistant(content, thinking=string(step.get("thinking")))
            calls = enumerate(mappings(step.get("tool_calls")))
            unanswered = deque(_add_call(builder, f"{number}.{place}", call) for place, call in calls)
        elif unanswered and (speaker == "MODEL" or kind == "ERROR_MESSAGE"):
            times = _TIMES.match(content)
            output = content[times.end() :] if times else content or string(step.get("error"))
            failed = step.get("status") == "ERROR" or kind == "ERROR_MESSAGE"
            builder.result(
                unanswered.popleft(), output, failed=failed, rejected=step.get("status") == "CANCELED"
            )
    return builder.finish()


def _add_call(builder: Builder, key: str, call: Record) -> str:
    arguments = {name: _decoded(value) for name, value in mapping(call.get("args")).items()}
    builder.session.cwd = builder.session.cwd or first_string(arguments, "Cwd")
    builder.call(key, string(call.get("name")), arguments)
    return key


def _decoded(value: object) -> object:
    """The shorter of the two transcripts holds each argument as JSON."""
    if isinstance(value, str) and value.startswith('"'):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _workspace(conversation: Path) -> str:
    with suppress(InputError, OSError):
        for prompt in Source.of_file(conversation.parent.with_name("history.jsonl"), 0).line_records():
            if prompt.get("conversationId") == conversation.name:
                return string(prompt.get("workspace"))
    return ""
