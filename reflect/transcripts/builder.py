"""Assembling a session. Every reader's text passes through here, so all of it is cleaned alike."""

import re

from reflect import markers
from reflect.text import well_formed, without_escapes
from reflect.transcripts.injected import strip_injected
from reflect.transcripts.prompts import human_words, is_interruption
from reflect.transcripts.session import Message, Occasion, Session
from reflect.transcripts.tools import describe_call, reports_failure, shorten

_READS_INSTRUCTIONS = re.compile(
    r"(?:(?:cat|head|sed|nl) [^|;&>]*)?(?<![\w.-])(?:AGENTS|CLAUDE|GEMINI)(?:\.local)?\.md"
)
_METADATA = ("id", "cwd", "git_remote", "model", "forked_from", "task", "outcome")


class Builder:
    def __init__(self, format: str, id: str = "") -> None:
        self.session = Session(id=id, format=format, source="")
        self.subagent = False
        self.interrupted = False
        self._last_turn: Message | None = None
        self._time = ""
        self._open_calls: dict[str, Message] = {}
        self._early_results: dict[str, Message] = {}  # Claude Code can write a result before its call

    def at(self, time: str) -> None:
        """Date the messages that follow."""
        self._time = time
        if time:
            self.session.started = self.session.started or time
            self.session.updated = max(self.session.updated, time)

    def system(self, text: str) -> None:
        """Take note of a prompt's text without keeping it."""
        if not self._last_turn and markers.OWN_RUN in text:
            self.session.excluded = "one of reflect's own model calls"

    def human(self, *parts: str, id: str = "", occasion: Occasion = "prompt") -> Message | None:
        """Add the person's words among the parts of one user message, if there are any."""
        for part in parts:
            self.system(part)
            self.interrupted = self.interrupted or is_interruption(part)
        text = "\n\n".join(filter(None, (human_words(_plain(part)) for part in parts)))
        if not text:
            return None
        if occasion == "prompt" and self.interrupted:
            occasion = "interruption"
        self.interrupted = False
        self._last_turn = self._add(Message("human", text, well_formed(id), self._time, occasion))
        return self._last_turn

    def remark(self, *parts: str, id: str) -> None:
        """Add words that were typed while approving a call. They extend the turn that is being worked on."""
        turn = self._last_turn
        added = self.human(*parts, id=id)
        if added and turn and turn.text and added.occasion == "prompt" and _has_room(turn):
            # It takes the newer id, so that a turn which was reviewed before it grew counts as new.
            turn.text, turn.id = _joined(turn.text, added.text), added.id
            self.session.messages.pop()
            self._last_turn = turn

    def assistant(self, text: str = "", *, thinking: str = "", id: str = "", continues: bool = False) -> None:
        """Add a reply. It joins the one before if it `continues` that, or if that holds only thoughts."""
        text = text and strip_injected(_plain(text)).strip()
        thinking = thinking and strip_injected(_plain(thinking)).strip()
        if not text and not thinking:
            return
        self.interrupted = False
        last = self.session.messages[-1] if self.session.messages else None
        if last and last.role == "assistant" and (continues or not last.text) and _has_room(last):
            last.text = _joined(last.text, text)
            last.thinking = _joined(last.thinking, thinking)
        else:
            self._add(Message("assistant", text, well_formed(id), self._time, thinking=thinking))

    def call(self, key: str, tool: str, arguments: object, *, id: str = "") -> Message:
        """Add a tool call, whose result comes under the same `key`. A repeat of an open call updates it."""
        message = (self._open_calls.get(key) or self._early_results.pop(key, None)) if key else None
        if message is None:
            message = self._open_calls[key] = self._add(Message("tool", "", well_formed(id), self._time))
        message.tool = well_formed(tool) or message.tool
        if arguments:
            message.call, message.shell = describe_call(message.tool, arguments)
        if message.text and not message.failed and _reads_instructions(message):
            message.text = ""
        return message

    def awaits(self, key: str) -> bool:
        return key in self._open_calls

    def result(self, key: str, output: str, *, failed: bool = False, rejected: bool = False) -> Message:
        message = self._open_calls.pop(key, None)
        if message is None:
            message = self._early_results[key] = self._add(Message("tool", "", "", self._time))
        message.rejected = rejected
        message.failed = not rejected and (failed or (message.shell and reports_failure(output)))
        if message.failed or rejected or not _reads_instructions(message):
            message.text = shorten(output)
        self.interrupted = self.interrupted or rejected
        return message

    def withdraw(self, message: Message) -> None:
        """Take back a human turn that turned out to be a copy."""
        message.text = ""
        self.interrupted = self.interrupted or message.occasion == "interruption"

    def finish(self) -> Session:
        session = self.session
        session.messages = [
            message for message in session.messages if message.text or message.role != "human"
        ]
        if self.subagent:
            session.excluded = session.excluded or "a subagent's session"
            session.task = next((turn.text for turn in session.human_turns), "")
            session.messages = [message for message in session.messages if message.role != "human"]
        for name in _METADATA:
            setattr(session, name, well_formed(getattr(session, name)))
        session.cwd = "" if "\0" in session.cwd else session.cwd
        return session

    def _add(self, message: Message) -> Message:
        self.session.messages.append(message)
        return message


def _plain(text: str) -> str:
    return well_formed(without_escapes(text)).replace("\r\n", "\n")


def _joined(first: str, second: str) -> str:
    return f"{first}\n\n{second}" if first and second else first or second


def _has_room(message: Message) -> bool:
    """Joining copies the text so far, which without a bound would take quadratic time."""
    return len(message.text) + len(message.thinking) < 50_000


def _reads_instructions(call: Message) -> bool:
    if not call.call.endswith(".md"):
        return False
    if call.shell:
        return bool(_READS_INSTRUCTIONS.fullmatch(call.call))
    return "read" in call.tool.lower() and bool(_READS_INSTRUCTIONS.fullmatch(call.call.rpartition("/")[2]))
