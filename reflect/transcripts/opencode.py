"""OpenCode's sessions, in the shape that `opencode export` prints."""

from collections.abc import Iterable

from reflect.transcripts.builder import Builder
from reflect.transcripts.session import Session
from reflect.transcripts.shapes import Record, first_string, mapping, mappings, string, time_of

_REFUSALS = ("The user rejected permission", "The user dismissed")


def recognises(record: Record) -> bool:
    messages = record.get("messages")
    if "info" not in record or "trajectory_format" in record or not isinstance(messages, list):
        return False
    return not messages or any("parts" in message for message in mappings(messages))


def read(record: Record) -> Session:
    return assemble(mapping(record.get("info")), mappings(record.get("messages")))


def assemble(info: Record, messages: Iterable[Record]) -> Session:
    builder = Builder("opencode", string(info.get("id")))
    builder.session.cwd = string(info.get("directory"))
    builder.subagent = bool(info.get("parentID"))
    builder.at(time_of(mapping(info.get("time")).get("created")))
    undone_from = mapping(info.get("revert")).get("messageID")
    for message in messages:
        about, parts = mapping(message.get("info")), mappings(message.get("parts"))
        if undone_from and about.get("id") == undone_from:
            break
        builder.at(time_of(mapping(about.get("time")).get("created")))
        if about.get("role") == "user":
            typed = (part for part in parts if not part.get("synthetic") and not part.get("ignored"))
            builder.human(*(string(part.get("text")) for part in typed if part.get("type") == "text"))
        elif about.get("summary") is not True:
            builder.session.model = string(about.get("modelID")) or builder.session.model
            for part in parts:
                _add_part(builder, part)
            if mapping(about.get("error")).get("name") == "MessageAbortedError":
                builder.interrupted = True
    builder.at(time_of(mapping(info.get("time")).get("updated")))
    return builder.finish()


def _add_part(builder: Builder, part: Record) -> None:
    kind = part.get("type")
    if kind == "text":
        builder.assistant(string(part.get("text")))
    elif kind == "reasoning":
        builder.assistant(thinking=string(part.get("text")))
    elif kind == "tool":
        state = mapping(part.get("state"))
        error = string(state.get("error")).removeprefix("Error: ")
        failed = state.get("status") == "error" or bool(mapping(state.get("metadata")).get("exit"))
        builder.call("", string(part.get("tool")), state.get("input"))
        if error.startswith(_REFUSALS):
            builder.result("", "", rejected=True)
            builder.human(error.partition("the following feedback:")[2], occasion="rejection")
        else:
            builder.result("", first_string(state, "output", "error"), failed=failed)
