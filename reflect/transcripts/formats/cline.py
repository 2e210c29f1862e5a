"""Cline's and Roo Code's tasks, as JSON or as their markdown export.

They file tool output, reminders and the editor's state as the user's text. What was typed stands in tags.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import (
    Record,
    as_text,
    embedded,
    first_string,
    mapping,
    mappings,
    parts,
    string,
    texts,
    time_of,
)
from reflect.transcripts.prompts import between
from reflect.transcripts.session import Occasion, Session
from reflect.transcripts.sidecars import json_file
from reflect.transcripts.source import Source
from reflect.transcripts.tools import arguments_for
from reflect.transcripts.turns import split_turns

_STATE = "<environment_details>"
_SPEAKER = re.compile(r"^\*\*(User|Assistant):\*\*[ \t]*$", re.M)
_FOLDER = re.compile(r"# Current Work(?:ing|space) Directory \(([^\n]{1,1000}?)\) Files")
_RESULT_HEADER = re.compile(
    r"\[(\w+)(?: (?:for|to|in) '(.{0,4000}?)'(?: [^\n]{0,300}?)?| [^\n\]]{0,300})?\] Result:", re.S
)
_BLOCK_START = re.compile(rf"^(?=\[\w+[^\n]*\] Result:|\[execute_command for '|{_STATE})", re.M)
_REMINDERS = ("# task_progress", "# TODO LIST", "# Todo List", "TODO LIST UPDATE", _STATE)
_BEFORE_TAGS = (
    "<task>",
    "<user_message>",
    "<feedback>",
    "<answer>",
    "[TASK RESUMPTION]",
    "New instructions",
    "New message",
    "The user",
)
_TYPED_TAG = re.compile(r"<(task|feedback|answer|user_message)>")
# In other output the same tags are part of a file.
_FEEDBACK_TAG = re.compile(r"^(?:The user|Command is still running)[^\n]{0,200}\n<(feedback)>", re.M)
# These speak to the person, and their result is the person's reply.
_TALKING = (
    "attempt_completion", "ask_followup_question", "plan_mode_respond", "plan_mode_response", "ask_question",
)  # fmt: skip
_SPOKEN = ("result", "question", "response")
_CALL = re.compile(r"^<([a-z]+(?:_[a-z]+)+)>", re.M)
_FAILURES = ("The tool execution failed", "Error executing", "Command execution was not successful")


def recognises(record: Record) -> bool:
    if "messages" in record:
        first = next(iter(mappings(record["messages"])), {})
        return any(text.startswith("<user_input") for text in texts(first.get("content")))
    said = texts(record.get("content")) if record.get("role") == "user" else []
    return any(f"{_STATE}\n#" in text for text in said)


def recognises_export(head: str) -> bool:
    return _SPEAKER.search(head, 0, 2000) is not None and f"\n{_STATE}" in head


def read(records: Iterator[Record], source: Source) -> Session:
    task = _Task(source)
    for record in records:
        task.add_all(mappings(record.get("messages")) or [record])
    return task.builder.finish()


def read_export(source: Source) -> Iterator[Session]:
    task = _Task(source)
    for speaker, body in split_turns(source.text(), _SPEAKER, fenced=False):
        content = _BLOCK_START.split(body) if speaker[1] == "User" else body
        task.add_all([{"role": speaker[1].lower(), "content": content}])
    yield task.builder.finish()


def folder_of(source: Source) -> str:
    """The task's folder, from the start of its file or from the small file beside it."""
    named = _FOLDER.search(source.head)
    return first_string(_about(source.path), "cwd", "workspace") or (named[1] if named else "")


def _about(path: Path | None) -> Record:
    if path and path.name.endswith(".messages.json"):
        return json_file(path.with_name(path.name.replace(".messages", "")))
    return json_file(path.with_name("history_item.json")) if path else {}


def _is_beside_its_parent(path: Path) -> bool:
    """The command line keeps its helpers' messages in the folder of the session that started them."""
    parent = path.parent / f"{path.parent.name}.messages.json"
    return path.name.endswith(".messages.json") and path != parent and parent.is_file()


class _Task:
    def __init__(self, source: Source) -> None:
        path = source.path.absolute() if source.path else Path()
        self.builder = Builder("roo" if "rooveterinaryinc" in str(path) else "cline")
        if path.name == "api_conversation_history.json":
            self.builder.session.id = path.parent.name
        elif path.name.endswith(".messages.json"):
            self.builder.session.id = path.name.removesuffix(".messages.json")
        self.builder.session.cwd = folder_of(source)
        self.builder.subagent = bool(_about(source.path).get("parentTaskId")) or _is_beside_its_parent(path)
        self._talking: dict[str, str] = {}  # the tool of each such call
        self._asked = ""  # the last reply, with the answers that it offered

    def add_all(self, messages: Iterable[Record]) -> None:
        for message in messages:
            role, blocks = message.get("role"), parts(message.get("content"))
            self.builder.drift.count_record(is_known=role in ("user", "assistant") or "type" in message)
            self.builder.at(time_of(message.get("ts")))
            if role == "assistant":
                self._reply(blocks)
            elif role == "user" and not message.get("isSummary"):
                self._user(blocks)

    def _reply(self, blocks: list[Record]) -> None:
        self._asked = ""
        for block in blocks:
            key, tool, arguments = string(block.get("id")), string(block.get("name")), block.get("input")
            self._asked += as_text(arguments) + string(block.get("text"))
            if block.get("type") != "tool_use":
                thinking = string(block.get("thinking"))
                self._say(string(block.get("text")), thinking)
            elif tool in _TALKING:
                self._talking[key] = tool
                self.builder.assistant(first_string(mapping(arguments), *_SPOKEN))
            else:
                self.builder.call(key, tool, arguments)

    def _say(self, text: str, thinking: str) -> None:
        """A call written as XML ends a reply. Its result repeats what it was, so it is added from there."""
        thinking = thinking or between(text, "thinking")
        text = text.rpartition("</thinking>")[2]
        if call := _CALL.search(text):
            spoken = [between(text[call.end() :], tag) for tag in _SPOKEN] if call[1] in _TALKING else []
            text = "\n\n".join(filter(None, [text[: call.start()].strip(), *spoken]))
        self.builder.assistant(text, thinking=thinking)

    def _user(self, blocks: list[Record]) -> None:
        pieces: list[str] = []  # a result's header and its output may be blocks of their own
        for block in blocks:
            text = string(block.get("text")).strip()
            if block.get("type") == "tool_result":
                self._native_result(block)
            elif pieces and _RESULT_HEADER.fullmatch(pieces[-1]) and not text.startswith(_REMINDERS):
                pieces[-1] += f"\n{text}"
            elif text and not text.startswith(_REMINDERS):
                pieces.append(text)
        for piece in pieces:
            if header := _RESULT_HEADER.match(piece):
                self._written_result(header[1], header[2] or "", piece[header.end() :].strip())
            elif piece.startswith("<user_input"):
                self.builder.human(piece)
            else:
                self.builder.human(
                    _tagged(piece, _TYPED_TAG if piece.startswith(_BEFORE_TAGS) else _FEEDBACK_TAG)
                )

    def _written_result(self, tool: str, target: str, output: str) -> None:
        if tool not in _TALKING:
            self.builder.call("", tool, arguments_for(tool, target))
        self._result("", tool, output, failed=False)

    def _native_result(self, block: Record) -> None:
        key, content = string(block.get("tool_use_id")), block.get("content")
        runs = [run for run in mappings(content) if "success" in run]  # the command line's results
        output = "\n".join(as_text(run.get("error") or run.get("result")) for run in runs) or as_text(content)
        header = _RESULT_HEADER.match(output)
        failed = block.get("is_error") is True or any(run["success"] is False for run in runs)
        output = output[header.end() :].strip() if header else output
        self._result(key, self._talking.pop(key, ""), output, failed=failed)

    def _result(self, key: str, tool: str, output: str, *, failed: bool) -> None:
        status = embedded(output) if output.startswith('{"status"') else {}  # Roo Code's newer form
        feedback = string(status.get("feedback")) or _tagged(output, _FEEDBACK_TAG)
        if tool in _TALKING:
            words = _tagged(output, _TYPED_TAG)
            occasion: Occasion = "answer" if tool.startswith("ask_") else "prompt"
            if f'"{words}"' not in self._asked and f">{words}<" not in self._asked:  # else picked from a menu
                self.builder.human(words, occasion=occasion)
        elif output.startswith("The user denied this operation") or status.get("status") == "denied":
            self.builder.refusal(key, output, feedback)
        else:
            self.builder.result(
                key, output, failed=failed or output.startswith(_FAILURES) or status.get("status") == "error"
            )
            self.builder.human(feedback)


def _tagged(text: str, opening: re.Pattern[str]) -> str:
    found = opening.search(text)
    return text[found.end() :].partition(f"</{found[1]}>")[0].strip() if found else ""
