"""OpenCode's sessions, in the shape that `opencode export` prints."""

from collections.abc import Iterable

from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, first_string, mapping, mappings, string, text_of, time_of
from reflect.transcripts.session import Session

_NOTICES = ("system", "synthetic", "compaction", "skill", "idle", "-switched")
_REFUSALS = ("The user rejected permission", "The user dismissed")


def recognises(record: Record) -> bool:
    messages = record.get("messages")
    if "info" not in record or "trajectory_format" in record or not isinstance(messages, list):
        return False
    return not messages or any("parts" in message or _is_version_2(message) for message in mappings(messages))


def read(record: Record) -> Session:
    messages = (
        from_version_2(item) if _is_version_2(item) else item for item in mappings(record["messages"])
    )
    return assemble(mapping(record.get("info")), messages)


def _is_version_2(message: Record) -> bool:
    return "type" in message and "time" in message and "role" not in message


def from_version_2(message: Record) -> Record:
    """A message of OpenCode 2, in the older shape."""
    kind, parts = message.get("type"), message.get("content")
    about = {**message, "role": kind, "modelID": mapping(message.get("model")).get("id")}
    if kind == "user":
        parts = [{"type": "text", "text": message["text"]}] if "text" in message else None
    elif kind == "shell":  # the person's own `!command`
        about["role"] = "assistant"
        state = {"input": {"command": message.get("command")}, "output": message.get("output")}
        parts = [{"type": "tool", "tool": "bash", "state": state}]
    return {"info": about, "parts": parts}


def assemble(info: Record, messages: Iterable[Record]) -> Session:
    builder = Builder("opencode", string(info.get("id")))
    builder.session.cwd = string(info.get("directory") or mapping(info.get("location")).get("directory"))
    builder.session.version = string(info.get("version"))
    builder.subagent = bool(info.get("parentID"))
    builder.at(time_of(mapping(info.get("time")).get("created")))
    undone_from = mapping(info.get("revert")).get("messageID")
    for message in messages:
        about, parts = mapping(message.get("info")), mappings(message.get("parts"))
        if undone_from and about.get("id") == undone_from:
            break
        builder.at(time_of(mapping(about.get("time")).get("created")))
        is_message = about.get("role") in ("user", "assistant") and isinstance(message.get("parts"), list)
        builder.drift.count_record(is_known=is_message or string(about.get("role")).endswith(_NOTICES))
        if about.get("role") == "user":
            typed = (part for part in parts if not part.get("synthetic") and not part.get("ignored"))
            builder.human(*(string(part.get("text")) for part in typed if part.get("type") == "text"))
        elif is_message and about.get("summary") is not True:
            builder.session.model = string(about.get("modelID")) or builder.session.model
            for part in parts:
                _add_part(builder, part)
            if (
                mapping(about.get("error")).get("name") == "MessageAbortedError"
                or mapping(about.get("error")).get("type") == "aborted"
            ):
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
        error = string(state.get("error")) or string(mapping(state.get("error")).get("message"))
        error = error.removeprefix("Error: ")
        failed = state.get("status") == "error" or bool(mapping(state.get("metadata")).get("exit"))
        builder.call("", first_string(part, "tool", "name"), state.get("input"))
        if error.startswith(_REFUSALS):
            builder.refusal("", error, error.partition("the following feedback:")[2])
        else:
            builder.result(
                "", error or string(state.get("output")) or text_of(state.get("content")), failed=failed
            )
