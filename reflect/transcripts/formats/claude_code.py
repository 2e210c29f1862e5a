"""Claude Code's JSON lines, in file order: following parent links loses turns when one dangles."""

from collections import deque
from collections.abc import Iterator

from reflect.transcripts.blocks import add_assistant, add_results
from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, first_string, mapping, mappings, string, texts, time_of
from reflect.transcripts.prompts import between, human_words
from reflect.transcripts.session import Message, Session
from reflect.transcripts.source import Source

_NOT_TYPED = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isSynthetic")
_OTHER_KINDS = (
    "attachment", "queue-operation", "system", "progress", "summary", "result", "file-history-",
    "api-request",
)  # fmt: skip
_GIVES_A_ROLE = ("You are a ", "You are an ", "You are the ")
_QUEUE_LENGTH = 100


def recognises(record: Record) -> bool:
    kind = record.get("type")
    if kind in ("user", "assistant"):
        return "message" in record
    return (
        ("sessionId" in record and "parentUuid" in record)
        or kind in ("queue-operation", "file-history-snapshot")
        or (kind == "summary" and "leafUuid" in record)
    )


def read(records: Iterator[Record], source: Source) -> Session:
    main, side = _Thread(), _Thread()
    seen: set[str] = set()
    for record in records:
        kind, uuid = string(record.get("type")), string(record.get("uuid"))
        main.builder.drift.count_record(is_known=_is_known(kind, record))
        if not main.builder.session.version:
            main.builder.session.version = string(record.get("version"))
        if kind not in ("user", "assistant", "attachment", "queue-operation") or uuid in seen:
            continue
        if uuid:
            seen.add(uuid)
        thread = side if record.get("isSidechain") or record.get("parent_tool_use_id") else main
        thread.add(kind, record, uuid)
    stem = source.path.stem if source.path else ""
    if side.builder.session.messages and not main.builder.session.messages:
        side.builder.subagent = True
        session = side.finish(stem)
        session.id += "-subagent"  # its records carry the parent's id
        return session
    return main.finish(stem)


def _is_known(kind: str, record: Record) -> bool:
    if kind in ("user", "assistant"):
        message = record.get("message")
        return isinstance(message, str) or "content" in mapping(message)
    if kind.startswith(_OTHER_KINDS):
        return True
    # New kinds of bookkeeping come with most releases. They name the session, but are no link in its chain.
    return "sessionId" in record and not record.keys() & {"uuid", "role", "message"}


class _Thread:
    def __init__(self) -> None:
        self.builder = Builder("claude-code")
        self._session_ids: dict[str, None] = {}
        self._reply_id: object = None
        # What is typed while the agent works is queued, and only sometimes recorded again on delivery.
        self._waiting: deque[Message | None] = deque(maxlen=_QUEUE_LENGTH)
        self._delivered: deque[Message | None] = deque(maxlen=_QUEUE_LENGTH)

    def add(self, kind: str, record: Record, uuid: str) -> None:
        session = self.builder.session
        self.builder.at(time_of(record.get("timestamp")))
        self._session_ids[first_string(record, "sessionId", "session_id")] = None
        if not session.cwd:
            session.cwd = string(record.get("cwd"))
            session.forked_from = string(mapping(record.get("forkedFrom")).get("sessionId"))
        session.branch = string(record.get("gitBranch")) or session.branch
        if kind == "assistant":
            self._assistant(mapping(record.get("message")), uuid)
        elif kind == "user":
            self._user(record, uuid)
        elif kind == "attachment":
            self._attachment(mapping(record.get("attachment")), uuid)
        else:
            self._queue(record)

    def finish(self, stem: str) -> Session:
        session = self.builder.session
        ids = [id for id in self._session_ids if id] or [""]
        session.id = stem if stem in ids else ids[0]
        if session.id != ids[0]:
            session.forked_from = session.forked_from or ids[0]
        return self.builder.finish()

    def _assistant(self, message: Record, uuid: str) -> None:
        model, reply_id = string(message.get("model")), message.get("id")
        if model == "<synthetic>":
            return
        self.builder.session.model = model or self.builder.session.model
        self._delivered.clear()
        continues = reply_id is not None and reply_id == self._reply_id
        add_assistant(self.builder, message.get("content"), id=uuid, continues=continues)
        self._reply_id = reply_id

    def _user(self, record: Record, uuid: str) -> None:
        message = record.get("message")
        content = message.get("content") if isinstance(message, dict) else message
        parts = add_results(self.builder, content, details=record.get("toolUseResult"), id=uuid)
        has_result = any(block.get("type") == "tool_result" for block in mappings(content))
        if not has_result:
            self.builder.drift.count_prompt(has_text=any(parts))
        if not parts or any(record.get(flag) for flag in _NOT_TYPED) or _from_a_program(record):
            return
        if has_result:
            self.builder.remark(*parts, id=uuid)
        elif parts[0].startswith("<bash-input>"):
            self.builder.call("!", "Bash", between(parts[0], "bash-input"), id=uuid)
        elif parts[0].startswith(("<bash-stdout>", "<bash-stderr>")):
            self.builder.result("!", "\n".join(between(parts[0], f"bash-std{end}") for end in ("out", "err")))
        elif string(record.get("entrypoint")).startswith("sdk") and parts[0].startswith(_GIVES_A_ROLE):
            self.builder.system(parts[0])  # a program's, though people also type through the SDK
        elif "planContent" not in record or parts[0].startswith("Implement the following plan:"):
            self._prompt(parts, uuid)
            if (folder := string(record.get("cwd"))) not in ("", self.builder.session.cwd):
                self.builder.session.visited.append(folder)

    def _attachment(self, attachment: Record, uuid: str) -> None:
        is_prompt = attachment.get("type") == "queued_command" and attachment.get("commandMode") in (
            "prompt",
            None,
        )
        if is_prompt and not attachment.get("isMeta") and not _from_a_program(attachment):
            self._prompt(texts(attachment.get("prompt")), uuid)

    def _prompt(self, parts: list[str], uuid: str) -> None:
        if self._waiting or self._delivered:
            lines = "\n{}\n".format("\n".join(map(human_words, parts)))
            for copy in (*self._delivered, *self._waiting):
                if copy and copy.text and f"\n{copy.text}\n" in lines:
                    self.builder.withdraw(copy)
        self.builder.human(*parts, id=uuid)

    def _queue(self, record: Record) -> None:
        operation = record.get("operation")
        if operation == "enqueue":
            parts = texts(record.get("content"))
            # A command is recorded when it runs, and JSON announces a background task.
            is_prose = parts and not parts[0].lstrip().startswith(("/", '{"'))
            self._waiting.append(self.builder.human(*parts) if is_prose else None)
        elif operation == "popAll":  # taken back for editing
            for copy in filter(None, self._waiting):
                self.builder.withdraw(copy)
            self._waiting.clear()
        elif self._waiting:
            taken = self._waiting.popleft()
            if taken and operation == "dequeue":  # a user record follows, which says whose words they are
                self.builder.withdraw(taken)
            self._delivered.append(taken)


def _from_a_program(record: Record) -> bool:
    origin = mapping(record.get("origin")).get("kind")
    return record.get("promptSource") == "system" or origin not in (None, "human")
