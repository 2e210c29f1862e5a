"""Crucible's logs. Wire events, view records and recordings' rows may share one file."""

from collections.abc import Iterator

from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import (
    Record,
    as_text,
    embedded,
    first_string,
    is_failure,
    mapping,
    string,
    time_of,
)
from reflect.transcripts.session import Session
from reflect.transcripts.sidecars import crucible_metadata
from reflect.transcripts.source import Source

_REFLECTION_PASS = "<!-- crucible:reflection-pass -->"
_OWN_SESSION = "a session of Crucible's reflection pass or of a plugin"
_VIEW_TYPES = ("init", "system", "user", "assistant", "thinking", "tool_call", "tool_result")


def recognises(record: Record) -> bool:
    if "event" in record:
        return record.get("type") in ("event", "replay_event") or (
            "session_id" in record and "data" in record
        )
    is_recording = "recording_mode" in record and "session_id" in record
    return is_recording or ("ts" in record and record.get("type") in _VIEW_TYPES)


def read(records: Iterator[Record], source: Source) -> Session:
    log = _Log(start(source))
    for record in records:
        log.add(record)
    log.flush()
    return log.builder.finish()


def start(source: Source) -> Builder:
    """A builder that knows what meta.json says."""
    meta = crucible_metadata(source.path)
    agent = mapping(meta.get("agent"))
    builder = Builder("crucible", string(meta.get("id")))
    session = builder.session
    session.cwd, session.model = string(meta.get("workspace")), string(agent.get("model"))
    session.forked_from = string(meta.get("continued_from"))
    session.ended = meta.get("state") == "ended" or meta.get("archived") is True
    builder.subagent = bool(meta.get("parent_session_id"))
    builder.at(time_of(meta.get("started_at")))
    builder.at(time_of(meta.get("last_activity")))
    builder.at("")
    note_origin(builder, string(meta.get("session_type")), string(agent.get("system_prompt")))
    return builder


def note_origin(builder: Builder, session_type: str, system_prompt: str) -> None:
    builder.system(system_prompt)
    if session_type == "plugin" or _REFLECTION_PASS in system_prompt:
        builder.session.excluded = _OWN_SESSION


class _Log:
    def __init__(self, builder: Builder) -> None:
        self.builder = builder
        self._thoughts: list[str] = []
        self._streamed: list[str] = []
        self._segments: list[str] = []  # already added, and repeated in the turn's full response
        self._refused: set[str] = set()

    def add(self, record: Record) -> None:
        session = self.builder.session
        session.id = session.id or string(record.get("session_id"))
        session.ended = session.ended or "ended_at" in record
        self.builder.at(time_of(first_string(record, "timestamp", "ts", "started_at", "ended_at")))
        if "event" in record:
            self._add(string(record["event"]), mapping(record.get("data")))
        else:
            self._add(string(record.get("type")), record)

    def flush(self) -> None:
        text = "".join(self._streamed)
        self.builder.assistant(text, thinking="".join(self._thoughts))
        self._segments += [text] if text else []
        self._thoughts, self._streamed = [], []

    def _add(self, kind: str, data: Record) -> None:
        session, content = self.builder.session, string(data.get("content"))
        if kind in ("user_message", "user"):
            self.flush()
            self._segments.clear()
            if _is_from_person(data.get("origin")):
                self.builder.human(content)
        elif kind == "thinking":
            self._thoughts.append(content)
        elif kind == "text_delta":
            self._streamed.append(content)
        elif kind in ("segment_complete", "assistant"):
            self._streamed = [content]
            self.flush()
        elif kind == "message_complete":
            self._complete(string(data.get("full_response")))
        elif kind == "system":
            note_origin(self.builder, "", content)
        elif kind == "ended" and data.get("reason") == "cancelled":  # of a turn, not of the session
            self.flush()
            self.builder.interrupted = True
        elif kind in ("session_initialized", "init", "model_switched"):
            session.cwd = session.cwd or first_string(data, "workspace_path", "cwd")
            session.model = first_string(data, "model", "model_id") or session.model
        else:
            self._add_tool(kind, data)

    def _complete(self, response: str) -> None:
        position = 0
        for segment in map(str.strip, self._segments):
            if (found := response.find(segment, position, position + len(segment) + 20)) >= 0:
                position = found + len(segment)
        self._streamed = [response[position:]] if response else self._streamed
        self.flush()
        self._segments.clear()

    def _add_tool(self, kind: str, data: Record) -> None:
        key, tool = first_string(data, "call_id", "id"), first_string(data, "tool", "name")
        is_update = kind in ("tool_call_update", "tool_call_args_update") and self.builder.awaits(key)
        if kind == "tool_call" or is_update:
            self.flush()
            self.builder.call(key, tool, data.get("args"))
        elif kind == "bash_spawned":
            self.builder.call(key, "bash", data)
        elif kind == "permission" and data.get("decision") == "deny":
            self._refused.add(key)
            self.builder.result(key, string(data.get("reason")), rejected=True)
        elif kind in ("tool_result", "bash_completed", "bash_failed") and key not in self._refused:
            result = data.get("result", data.get("output"))
            wrapped = embedded(result)
            error = as_text(data.get("error") or wrapped.get("error") or "")
            output = error or as_text(wrapped.get("result", result))
            inner = embedded(output)  # built-in tools wrap their output once more
            output = string(inner.get("result")) or output
            failed = bool(error) or is_failure(data.get("exit_code") or inner.get("exit_code"))
            self.builder.result(
                key, output, failed=failed, rejected=error.startswith("User denied permission")
            )


def _is_from_person(origin: object) -> bool:
    kind = first_string(origin, "kind", "type") if isinstance(origin, dict) else origin
    return not origin or kind in ("user", "human", "relay")
