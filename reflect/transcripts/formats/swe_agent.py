"""Runs of SWE-agent and mini-swe-agent. Nobody is present: user messages are the task or observations."""

import re

from reflect.transcripts.builder import Builder
from reflect.transcripts.formats.messages import add_messages
from reflect.transcripts.injected import strip_injected
from reflect.transcripts.json_values import Record, as_text, mapping, mappings, string, text_of
from reflect.transcripts.prompts import between
from reflect.transcripts.session import Session

_ACTION = re.compile(r"```(?:bash|mswea_bash_command)\n|<mswea_bash_command>")
_ACTION_END = re.compile(r"\n```|</mswea_bash_command>")
# SWE-agent records no exit codes.
_FAILURE = re.compile(
    r"^(?:Traceback \(most recent call last\)|\w{0,60}Error: |FAILED |ERROR: |fatal: "
    r"|Your proposed edit has introduced new syntax error)|: command not found|: No such file or directory",
    re.M,
)


def recognises(record: Record) -> bool:
    return isinstance(record.get("trajectory"), list) and ("history" in record or "info" in record)


def recognises_mini(record: Record) -> bool:
    return "messages" in record and (
        "trajectory_format" in record or "exit_status" in mapping(record.get("info"))
    )


def read(record: Record) -> Session:
    builder = _start("swe-agent", record, mappings(record.get("history")))
    for step in mappings(record["trajectory"]):
        builder.assistant(thinking=string(step.get("thought")))
        observation = as_text(step.get("observation"))
        if action := string(step.get("action")).strip():
            builder.call("", "bash", {"command": action})
            builder.result("", observation, failed=bool(_FAILURE.search(observation)))
    return builder.finish()


def read_mini(record: Record) -> Session:
    messages = mappings(record["messages"])
    builder = _start("mini-swe-agent", record, messages)
    for message in messages:
        role, text = message.get("role"), text_of(message.get("content"))
        if role == "assistant":
            thought, *action = _ACTION.split(text, 1)
            builder.assistant(thinking=thought.removeprefix("THOUGHT:"))
            add_messages(builder, [{"role": "assistant", "tool_calls": message.get("tool_calls")}])
            if action:
                builder.call("", "bash", {"command": _ACTION_END.split(action[0], 1)[0]})
        elif role in ("user", "tool") and builder.awaits(key := string(message.get("tool_call_id"))):
            builder.result(key, text)
    return builder.finish()


def _start(format: str, record: Record, history: list[Record]) -> Builder:
    builder = Builder(format)
    prompts = (entry for entry in history if entry.get("role") == "user" and not entry.get("is_demo"))
    builder.session.task = _task(strip_injected(text_of(next(prompts, {}).get("content"))))
    builder.session.outcome = string(mapping(record.get("info")).get("exit_status"))
    builder.session.ended = bool(builder.session.outcome)
    return builder


def _task(prompt: str) -> str:
    """The issue, without the standard templates around it."""
    issue = between(prompt, "pr_description") or prompt.partition("\nISSUE:\n")[2] or prompt
    issue = issue.partition("\nINSTRUCTIONS:")[0].partition("\nYou can execute bash commands")[0]
    return issue.removeprefix("Please solve this issue:").strip()
