"""Codex rollouts: bare items, items in envelopes beside events, and paginated events."""

from collections.abc import Iterator

from reflect.files import content_hash
from reflect.transcripts.builder import Builder
from reflect.transcripts.formats.codex_calls import Calls
from reflect.transcripts.json_values import (
    Record,
    first_string,
    mapping,
    mappings,
    string,
    text_of,
    texts,
    time_of,
)
from reflect.transcripts.prompts import between
from reflect.transcripts.session import Message, Session
from reflect.transcripts.sidecars import is_imported_by_codex
from reflect.transcripts.source import Source

_ENVELOPES = ("session_meta", "turn_context", "response_item", "event_msg")
_PASSED_OVER = ("compacted", "world_state", "token_usage_record", "inter_agent_communication")
_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = tuple(f"{call}_output" for call in _CALLS)
_OTHER_ITEMS = (
    "message",
    "reasoning",
    "web_search_call",
    "ghost_snapshot",
    "additional_tools",
    "compaction",
    "agent_message",
)
_EVENT_ITEMS = (
    "UserMessage", "AgentMessage", "Reasoning", "CommandExecution", "FileChange", "McpToolCall", "WebSearch",
    "Plan", "HookPrompt", "ContextCompaction",
)  # fmt: skip
_IMPORTED_TURN, _END_OF_IMPORT = "external-import-turn", "<EXTERNAL SESSION IMPORTED>"
_UUID_LENGTH = 36  # early turn ids were counters


def recognises(record: Record) -> bool:
    if "type" in record:
        return record["type"] in _ENVELOPES and "payload" in record
    return _is_old_header(record) or "record_type" in record or ("session" in record and "items" in record)


def _is_old_header(record: Record) -> bool:
    return "type" not in record and "id" in record and "timestamp" in record and "instructions" in record


def read(records: Iterator[Record], source: Source) -> Session:
    rollout = _Rollout()
    for record in records:
        rollout.add(record)
    session = rollout.builder.session
    # Without marks on its turns, there is no telling the copied ones from those that were added.
    is_copy = not session.human_turns if rollout.has_import else is_imported_by_codex(source.path, session.id)
    if is_copy:
        session.excluded = "Codex's copy of another agent's session"
    return rollout.builder.finish()


def _is_known(record: Record, payload: Record) -> bool:
    kind = record.get("type")
    if kind == "response_item":
        return payload.get("type", "message") in (*_CALLS, *_OUTPUTS, *_OTHER_ITEMS)
    if payload.get("type") == "item_completed":
        return mapping(payload.get("item")).get("type") in _EVENT_ITEMS
    return kind is None or kind in (*_ENVELOPES, *_PASSED_OVER, *_CALLS, *_OUTPUTS, *_OTHER_ITEMS)


class _Rollout:
    def __init__(self) -> None:
        self.builder = Builder("codex")
        self._turn_id = ""
        self._turn_starts: list[int] = []
        # Each turn is recorded twice. Events hold only what was typed, so they win where there are any.
        self._has_events = False
        self._unconfirmed: list[Message] = []
        self._said: set[str] = set()
        self._calls = Calls(self.builder)
        self.has_import = False

    def add(self, record: Record) -> None:
        kind, payload = record.get("type"), mapping(record.get("payload"))
        self.builder.at(time_of(record.get("timestamp")))
        self.builder.drift.count_record(is_known=_is_known(record, payload))
        if payload.get("type") == "task_started":
            self._turn_id = string(payload.get("turn_id"))
        if self._turn_id.startswith(_IMPORTED_TURN):  # it is reviewed in its original
            self.has_import = True
        elif kind == "event_msg":
            self._event(payload)
        elif kind == "response_item":
            self._item(payload)
        elif kind == "session_meta" or _is_old_header(record):
            self._header(payload or record)
        elif kind == "turn_context":
            session = self.builder.session
            session.model = string(payload.get("model")) or session.model
            session.cwd = session.cwd or string(payload.get("cwd"))
            if (folder := string(payload.get("cwd"))) not in ("", session.cwd):
                session.visited.append(folder)
        elif "items" in record:
            self._header(mapping(record.get("session")))
            for item in mappings(record["items"]):
                self._item(item)
        else:
            self._item(record)

    def _header(self, header: Record) -> None:
        session = self.builder.session
        if session.id:  # a fork replays its parent's header
            return
        session.id, session.cwd = string(header.get("id")), string(header.get("cwd"))
        session.started = time_of(header.get("timestamp")) or session.started
        session.version = string(header.get("cli_version"))
        session.branch = string(mapping(header.get("git")).get("branch"))
        session.git_remote = string(mapping(header.get("git")).get("repository_url"))
        session.forked_from = first_string(header, "forked_from_id", "parent_thread_id")
        origin = mapping(header.get("source"))
        self.builder.subagent = (
            "subagent" in origin or "internal" in origin or header.get("thread_source") == "subagent"
        )

    def _event(self, event: Record) -> None:
        kind, item = event.get("type"), mapping(event.get("item"))
        if kind == "user_message" and event.get("kind") in (None, "plain"):
            self._typed([string(event.get("message"))])
        elif kind == "agent_message":
            self._reply(string(event.get("message")))
        elif kind == "item_completed" and item.get("type") == "UserMessage":
            self._typed(texts(item.get("content")))
        elif kind == "item_completed" and item.get("type") == "AgentMessage":
            self._reply(text_of(item.get("content")))
        elif kind == "item_completed" and item.get("type") in ("CommandExecution", "FileChange"):
            self._calls.report(item)
        elif kind == "turn_aborted" and event.get("reason") in (None, "interrupted"):
            self.builder.interrupted = True
        elif kind == "exec_command_end":
            self._calls.exit_codes[string(event.get("call_id"))] = event.get("exit_code")
        elif kind == "thread_rolled_back":
            self._roll_back(event.get("num_turns"))

    def _item(self, item: Record) -> None:
        kind, key = item.get("type", "message"), first_string(item, "call_id", "id")
        if kind == "message" and item.get("role") == "user":
            self._user_item(texts(item.get("content")))
        elif kind == "message" and item.get("role") == "assistant":
            self._reply(text_of(item.get("content")))
        elif kind == "reasoning":
            self.builder.assistant(thinking=text_of(item.get("summary")) or text_of(item.get("content")))
        elif kind in _CALLS:
            self._unconfirmed.clear()
            arguments = item.get("arguments") or item.get("input") or item.get("action")
            self._calls.call(key, first_string(item, "name", "type"), arguments)
        elif kind in _OUTPUTS:
            self._calls.output(key, item.get("output"))
        elif "call_id" in item and "name" in item:
            self.builder.drift.count_call(is_understood=False)

    def _user_item(self, parts: list[str]) -> None:
        session = self.builder.session
        self.builder.drift.count_prompt(has_text=any(parts))
        for part in parts:
            if not session.cwd and part.lstrip().startswith("<environment_context>"):
                session.cwd = between(part, "cwd")
        if not self._has_events and (turn := self._human(parts)):
            self._unconfirmed.append(turn)

    def _typed(self, parts: list[str]) -> None:
        self._has_events = True
        while self._unconfirmed:
            self.builder.withdraw(self._unconfirmed.pop())
            self._turn_starts.pop()
        self._human(parts)

    def _human(self, parts: list[str]) -> Message | None:
        start = len(self.builder.session.messages)
        turn = self.builder.human(*parts)
        if turn or self._has_events:
            self._turn_starts.append(start)
            self._said.clear()
        if turn and len(self._turn_id) == _UUID_LENGTH and self._turn_id.isascii():
            turn.id = f"{self._turn_id}:{content_hash(turn.text)[:8]}"
        return turn

    def _reply(self, text: str) -> None:
        self._unconfirmed.clear()
        if text == _END_OF_IMPORT:
            self.has_import = True
            self.builder.session.messages.clear()
            self._turn_starts.clear()
            return
        unspaced = "".join(text.partition("<oai-mem-citation>")[0].split())
        if unspaced not in self._said:
            self._said.add(unspaced)
            self.builder.assistant(text)

    def _roll_back(self, turns: object) -> None:
        if isinstance(turns, int) and turns > 0 and self._turn_starts:
            del self.builder.session.messages[self._turn_starts[-turns:][0] :]
            del self._turn_starts[-turns:]
            self._unconfirmed.clear()
