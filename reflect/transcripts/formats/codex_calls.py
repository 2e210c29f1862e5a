"""Codex's tool calls. In code mode each is a script, and only events tell what that really ran."""

import json
import re
from contextlib import suppress

from reflect.transcripts.builder import Builder
from reflect.transcripts.injected import lead_in_to_notes
from reflect.transcripts.json_values import (
    Record,
    embedded,
    first_string,
    is_failure,
    mapping,
    sequence,
    string,
    text_of,
)
from reflect.transcripts.session import Message
from reflect.transcripts.tools import describe_call, patched_files

_REFUSALS = ("exec command rejected by user", "patch rejected by user", "rejected by user", "aborted by user")
_STRING = r"""(?:"(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?|`(?:[^`\\]|\\.)*+`?)"""
# Strings are matched whole, so that code inside a patch is never taken for a call.
_TOKEN = re.compile(
    rf"""tools\.(?P<tool>\w+)\(|["']?\b(?:cmd|command)["']?\s*:\s*(?P<line>{_STRING})|{_STRING}""", re.S
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_SHELL_TOOLS = ("exec_command", "shell_command", "shell")
_SCRIPT_STATUS = re.compile(
    r"Script (\w+)[^\n]*\n(?:Wall time[^\n]*\n)?(?:Output:\n)?\s*(?:Script error:\s*)?"
)
_EXIT_CODE = re.compile(r'"?exit_code"?\s*[:=]\s*-?[1-9]')
_SCRIPT_CHARACTERS = 200_000


class Calls:
    """Pairs calls with their output and with the events that report on them."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._scripts: dict[str, list[Message]] = {}  # what each running script seems to do
        self._unreported: dict[object, Message] = {}  # by command line or edited files
        self._reported: dict[int, Message] = {}
        self._stand_in: Message | None = None  # a running script whose calls could not be made out
        self.exit_codes: dict[str, object] = {}

    def call(self, key: str, tool: str, arguments: object) -> None:
        if tool != "exec" or not isinstance(arguments, str):
            self._expect(self._builder.call(key, tool, arguments))
            return
        steps = [self._expect(self._builder.step(*call)) for call in _calls_in(arguments)]
        self._stand_in = None if steps else self._builder.step(tool, arguments)
        self._scripts[key] = steps or self._builder.session.messages[-1:]

    def report(self, item: Record) -> None:
        """Take a `CommandExecution` or a `FileChange` event."""
        if self._builder.awaits(key := string(item.get("id"))):  # a plain call, whose output follows
            self.exit_codes[key] = item.get("exit_code") or item.get("status") == "failed"
            return
        tool, arguments = "exec_command", {"command": item.get("command")}
        if item.get("type") == "FileChange":
            tool, arguments = (
                "apply_patch",
                {"files": [{"path": path} for path in mapping(item.get("changes"))]},
            )
        ran = describe_call(tool, arguments)
        call = self._unreported.pop(ran.brief if ran.shell else _names(ran.edited), None)
        call = call or self._builder.step(tool, arguments)
        if self._stand_in:
            self._builder.leave_out(self._stand_in)
            self._reported[id(self._stand_in)], self._stand_in = self._stand_in, None
        self._reported[id(call)] = call
        output = first_string(item, "aggregated_output", "stderr", "stdout")
        failed = is_failure(item.get("exit_code")) or item.get("status") == "failed"
        self._builder.settle(call, output, failed=failed, rejected=item.get("status") == "declined")

    def output(self, key: str, output: object) -> None:
        if key in self._scripts:
            self._script_output(self._scripts.pop(key), text_of(output))
            return
        wrapped = embedded(output)
        text = first_string(wrapped, "output", "content") if "metadata" in wrapped else text_of(output)
        text = text or first_string(wrapped, "output", "content")
        code = self.exit_codes.pop(key, None) or mapping(wrapped.get("metadata")).get("exit_code")
        failed = (
            is_failure(code) or wrapped.get("success") is False or text.startswith("apply_patch verification")
        )
        result = self._builder.result(key, text, failed=failed, rejected=text.startswith(_REFUSALS))
        if result.tool == "request_user_input":
            answers = (mapping(answer).get("answers") for answer in mapping(wrapped.get("answers")).values())
            chosen = [string(choice) for choices in answers for choice in sequence(choices)]
            notes = [
                choice.removeprefix("user_note:") for choice in chosen if choice.startswith("user_note:")
            ]
            self._builder.human(*notes, occasion="answer")

    def _expect(self, call: Message) -> Message:
        self._unreported[call.call if call.shell else _names(call.edited)] = call
        return call

    def _script_output(self, calls: list[Message], text: str) -> None:
        status = _SCRIPT_STATUS.match(text)
        output, has_failed = (text[status.end() :], status[1] == "failed") if status else (text, False)
        if self._stand_in and "tools." not in self._stand_in.call and "await " in self._stand_in.call:
            self._builder.drift.count_call(is_understood=False)
        self._stand_in = None
        waiting = [call for call in calls if id(call) not in self._reported]
        if not waiting and has_failed and lead_in_to_notes(output) is not None:
            waiting = calls[-1:]
        if not waiting:
            return
        # A script stops at its first error. Which call that was is known only if events reported the others.
        call = waiting[0] if has_failed and len(waiting) < len(calls) else waiting[-1]
        rejected = output.startswith(_REFUSALS) or (has_failed and "rejected by user" in output[:300])
        failed = has_failed or (call.shell and bool(_EXIT_CODE.search(output, 0, 300)))
        self._builder.settle(call, output, failed=failed, rejected=rejected)


def _names(paths: tuple[str, ...]) -> frozenset[str]:
    """A patch may spell a path from the project's root, and its event spells it in full."""
    return frozenset(path.replace("\\", "/").rpartition("/")[2] for path in paths)


def _calls_in(script: str) -> list[tuple[str, object]]:
    """The commands and patches that stand in a script as plain strings."""
    calls: list[tuple[str, object]] = []
    tool = ""
    for token in _TOKEN.finditer(script, 0, _SCRIPT_CHARACTERS):
        if token["tool"]:
            tool = token["tool"]
        elif token["line"] and tool in _SHELL_TOOLS:
            calls.append((tool, {"cmd": _unquoted(token["line"])}))
        elif "*** Begin Patch" in token[0] and patched_files(patch := _unquoted(token[0])):
            calls.append(("apply_patch", patch))
    return calls


def _unquoted(literal: str) -> str:
    with suppress(ValueError):
        return string(json.loads(literal, strict=False))
    return _ESCAPE.sub(_unescaped, literal[1:-1])


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPED.get(escape[1], escape[1])
