"""Assembling a session. Every reader's text passes through here, so all of it is cleaned alike."""

import os
import re
from collections.abc import Iterable
from itertools import chain, islice

from reflect import markers
from reflect.text import well_formed, without_escapes
from reflect.transcripts.drift import Drift, drift_notice
from reflect.transcripts.injected import lead_in_to_notes, strip_injected
from reflect.transcripts.json_values import path_of
from reflect.transcripts.machine_text import KNOWN
from reflect.transcripts.prompts import human_words, is_interruption
from reflect.transcripts.session import Message, Occasion, Session
from reflect.transcripts.tools import describe_call, reports_failure, shorten

_READS_INSTRUCTIONS = re.compile(
    r"(?:(?:cat|head|sed|nl) [^|;&>]*)?(?<![\w.-])(?:AGENTS|CLAUDE|GEMINI)(?:\.local)?\.md"
)
_DENIAL = re.compile(r"(?i)\b(?:hook|blocked|denied)\b")
_ALWAYS_SHELL = (
    "bash",
    "shell",
    "shell_command",
    "exec_command",
    "execute_command",
    "run_shell_command",
    "run_command",
)
_METADATA = ("id", "cwd", "git_remote", "model", "forked_from", "task", "outcome", "version", "branch")
_MOST_VISITS = 500


class Builder:
    """Collects one session's messages in order."""

    def __init__(self, format: str, id: str = "") -> None:
        self.session = Session(id=id, format=format, source="")
        self.subagent = False
        self.interrupted = False
        self.drift = Drift()
        self.menu_labels: set[str] = set()  # of the last question that the agent asked
        self._left_out: dict[int, Message] = {}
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
        elif not self._last_turn and text.lstrip().startswith(KNOWN["observers"]):
            self.session.excluded = "another memory tool's own session"

    def human(self, *parts: str, id: str = "", occasion: Occasion = "prompt") -> Message | None:
        """Add the person's words among the parts of one user message, if there are any."""
        if occasion == "prompt":
            self.drift.count_prompt(has_text=any(parts))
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
            message.call, message.shell, message.edited = describe_call(message.tool, arguments)
            if message.shell or not message.tool or message.tool.lower() in _ALWAYS_SHELL:
                self.drift.count_call(is_understood=message.shell)
        if message.text and not message.failed and _reads_instructions(message):
            message.text = ""
        return message

    def awaits(self, key: str) -> bool:
        """Whether a call under `key` has no result yet."""
        return key in self._open_calls

    def result(self, key: str, output: str, *, failed: bool = False, rejected: bool = False) -> Message:
        """Give the call under `key` its result."""
        message = self._open_calls.pop(key, None)
        if message is None:
            message = self._early_results[key] = self._add(Message("tool", "", "", self._time))
        self.settle(message, output, failed=failed, rejected=rejected)
        return message

    def step(
        self, tool: str, arguments: object, output: str = "", *, failed: bool = False, rejected: bool = False
    ) -> Message:
        """Add a call together with its result."""
        self.call("", tool, arguments)
        return self.result("", output, failed=failed, rejected=rejected)

    def refusal(self, key: str, notice: str, words: str = "", *, id: str = "") -> None:
        """The person refused a call, and perhaps said `words`. The agent's `notice` of it is not kept."""
        message = self.result(key, notice, rejected=True)
        message.text = ""
        if message.rejected:
            self.human(words, id=id, occasion="rejection")

    def settle(self, call: Message, output: str, *, failed: bool = False, rejected: bool = False) -> None:
        """Give a call its result. One that a guard of ours denied is left out: nobody ran or refused it."""
        lead_in = lead_in_to_notes(output)
        if lead_in is not None and (failed or rejected or _DENIAL.search(lead_in)):
            call.rejected = False
            self.leave_out(call)
            self.session.guarded_calls.append(call)
            return
        call.rejected = rejected
        call.failed = not rejected and (failed or (call.shell and reports_failure(output)))
        if call.failed or rejected or not _reads_instructions(call):
            call.text = shorten(output)
        self.interrupted = self.interrupted or rejected

    def leave_out(self, message: Message) -> None:
        """Drop a message that was added. It keeps its place until the session is finished."""
        self._left_out[id(message)] = message

    def withdraw(self, message: Message) -> None:
        """Take back a human turn that turned out to be a copy."""
        message.text = ""
        self.interrupted = self.interrupted or message.occasion == "interruption"

    def finish(self) -> Session:
        """The session, once every record was added."""
        session = self.session
        kept = (message for message in session.messages if id(message) not in self._left_out)
        session.messages = _without_doubles(
            message for message in kept if message.text or message.role != "human"
        )
        if self.subagent:
            session.excluded = session.excluded or "a subagent's session"
            session.task = next((turn.text for turn in session.human_turns), "")
            session.messages = [message for message in session.messages if message.role != "human"]
        for name in _METADATA:
            setattr(session, name, well_formed(getattr(session, name)))
        session.cwd = usable_folder(session.cwd)
        session.visited = _visited(session)
        session.unknown_records = self.drift.unknown_records
        if self.drift.is_likely(session):
            session.drift = drift_notice(session)
            session.warnings.append(session.drift)
        return session

    def _add(self, message: Message) -> Message:
        self.session.messages.append(message)
        return message


def usable_folder(folder: str) -> str:
    """A session's folder as a path, also from a `file:` address; "" if it can be none."""
    path = path_of(folder)
    return "" if "\0" in path else well_formed(path)


def _visited(session: Session) -> list[str]:
    """Absolute paths, each as often as it came up. They tell the project when `cwd` lies above it."""
    edited = (path for message in session.messages for path in message.edited)
    paths = islice(chain(session.visited, edited), _MOST_VISITS)
    joined = (os.path.join(session.cwd, usable_folder(path)) for path in paths)
    return [path for path in joined if os.path.isabs(path)]


def _without_doubles(messages: Iterable[Message]) -> list[Message]:
    """A prompt that was recorded or sent twice, with no reply between, was said once."""
    kept: list[Message] = []
    for message in messages:
        if not (kept and message.role == kept[-1].role == "human" and message.text == kept[-1].text):
            kept.append(message)
    return kept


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
