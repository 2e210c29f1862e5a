"""Aider's chat history, in which every launch begins a session."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby

from reflect.text import squeeze, timestamp
from reflect.transcripts.builder import Builder
from reflect.transcripts.session import Session
from reflect.transcripts.sidecars import project_folder
from reflect.transcripts.source import Source

_LAUNCH = re.compile(r"^# aider chat started at (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)?.*$", re.M | re.A)
_MARKED_PROMPT = re.compile(r"^#### .*  $", re.M)
_COMMAND = re.compile(r"/([a-z-]+)(?:\s+|$)|!")
_ASKING = ("ask", "code", "architect", "context")
_RUNNING = ("run", "test", "git", None)
_WRITTEN_BY_AIDER = ("<blank>", "# Fix any errors below", "# Question:")
_APPLIED_EDIT = re.compile(r"^Applied edit to (.+)", re.M)
_MODEL = re.compile(r"^(?:Main model|Models?): (\S+)", re.M)


def recognises(head: str) -> bool:
    return bool(_LAUNCH.search(head) or (_MARKED_PROMPT.search(head) and "\n> Applied edit to " in head))


def read(source: Source) -> Iterator[Session]:
    text, folder = source.text(), project_folder(source.path)
    # Two trailing spaces tell a prompt from a heading in a reply, unless an editor has trimmed them.
    ending = "  " if _MARKED_PROMPT.search(text) else ""
    before, *rest = _LAUNCH.split(text)
    launches = [(None, before)] if before.strip() else []
    for started, chat in [*launches, *zip(rest[::2], rest[1::2], strict=True)]:
        builder = Builder(
            "aider", "aider-" + re.sub("[-:]", "", started).replace(" ", "-") if started else ""
        )
        builder.session.cwd = folder
        with suppress(ValueError, OverflowError, OSError):
            builder.at(timestamp(datetime.fromisoformat(started or "").timestamp()))  # it is local time
        builder.at("")
        _add_chat(builder, chat, ending)
        session = builder.finish()
        if not session.human_turns:  # such as a launch to run one command
            session.messages.clear()
        yield session


def _add_chat(builder: Builder, chat: str, ending: str) -> None:
    def speaker(line: str) -> str:
        if (line.startswith("#### ") or line == "####") and line.endswith(ending):
            return "####"
        return ">" if (line.startswith("> ") or line == ">") and line.endswith(ending) else ""

    asked = ""
    for prefix, lines in groupby(chat.split("\n"), speaker):
        text = "\n".join(line[len(prefix) + 1 :].rstrip() if prefix else line for line in lines).strip()
        if prefix == "####":
            # A question put with /ask is logged again without the command.
            asked = "" if squeeze(text) == asked else _add_input(builder, text)
        elif prefix:
            _add_output(builder, text)
        elif text:
            builder.assistant(text)
            asked = ""


def _add_input(builder: Builder, text: str) -> str:
    """Returns the words that Aider will log a second time, if any."""
    if builder.awaits(""):
        builder.result("", "")
    command = _COMMAND.match(text)
    if command is None:
        if not text.startswith(_WRITTEN_BY_AIDER):
            builder.human(text)
        return ""
    argument = text[command.end() :]
    if command[1] in _ASKING:
        builder.human(argument)
    elif command[1] in _RUNNING:
        builder.call("", "shell", f"git {argument}" if command[1] == "git" else argument)
    elif command[1] == "undo":
        builder.interrupted = True
    return squeeze(argument) if command[1] in _ASKING else ""


def _add_output(builder: Builder, text: str) -> None:
    if model := _MODEL.search(text):
        builder.session.model = model[1]
    if "^C " in text:
        builder.interrupted = True
    if not builder.awaits(""):
        # The banner before the first prompt echoes the command line, which can hold keys.
        if not builder.session.messages or model:
            return
        builder.call("", "aider", None)
    builder.result("", text).edited = tuple(dict.fromkeys(_APPLIED_EDIT.findall(text)))
