"""Cursor's agent transcripts, as JSON lines or older text, and its exports in markdown."""

import re
from collections.abc import Iterator

from reflect.transcripts.blocks import add_assistant, add_results
from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, mapping, parts, string
from reflect.transcripts.prompts import between
from reflect.transcripts.session import Session
from reflect.transcripts.sidecars import project_folder
from reflect.transcripts.source import Source
from reflect.transcripts.turns import split_turns

_EXPORTED = re.compile(r"^[_*]Exported on .{1,100} from Cursor", re.M)
_EXPORT_HEADER = re.compile(r"^---[ \t]*\n\s{0,8}\*\*(User|Cursor)\*\*[ \t]*$", re.M)
_LEGACY_HEADER = re.compile(r"^(user|assistant):[ \t]*$|^\[(Thinking|Tool call|Tool result)\]", re.M)
_LEGACY_SIGN = re.compile(r"^(?:<user_query>|\[(?:Thinking|Tool call)\])", re.M)
_ARGUMENT = re.compile(r"^ +(\w+)(?:: |=)(.*)", re.M)


def recognises(record: Record) -> bool:
    return record.get("role") in ("user", "assistant") and "content" in mapping(record.get("message"))


def recognises_export(head: str) -> bool:
    return bool(_EXPORTED.search(head, 0, 2000))


def recognises_legacy(head: str) -> bool:
    return bool(_LEGACY_HEADER.match(head) and _LEGACY_SIGN.search(head))


def read(records: Iterator[Record], source: Source) -> Session:
    builder = _start(source)
    for record in records:
        content = mapping(record.get("message")).get("content")
        builder.drift.count_record(is_known=recognises(record) or record.get("type") == "turn_ended")
        if record.get("role") == "user":
            builder.human(*_queries(add_results(builder, content)))
        elif record.get("role") == "assistant":
            blocks = [{**block, "text": _unmasked(string(block.get("text")))} for block in parts(content)]
            add_assistant(builder, blocks)
    return builder.finish()


def read_export(source: Source) -> Iterator[Session]:
    builder = _start(source)
    for header, body in split_turns(source.text(), _EXPORT_HEADER, fenced=False):
        if header[1] == "User":
            builder.human(body)
        else:
            builder.assistant(body)
    yield builder.finish()


def read_legacy(source: Source) -> Iterator[Session]:
    builder = _start(source)
    for header, body in split_turns(source.text(), _LEGACY_HEADER, fenced=False):
        kind = header[1] or header[2]
        if kind == "user":
            builder.human(*_queries([body]))
        elif kind == "assistant":
            builder.assistant(body)
        elif kind == "Thinking":
            builder.assistant(thinking=body)
        else:
            tool, _, rest = body.partition("\n")
            if kind == "Tool call":
                builder.call("", tool.strip(), dict(_ARGUMENT.findall(rest)))
            elif builder.awaits(""):
                builder.result("", rest)
    yield builder.finish()


def _start(source: Source) -> Builder:
    builder = Builder("cursor")
    builder.session.cwd = project_folder(source.path)
    builder.subagent = source.path is not None and source.path.parent.name == "subagents"
    return builder


def _queries(parts: list[str]) -> list[str]:
    """Whatever stands beside a query, or is a tag in its place, is context that Cursor attached."""
    queries = [between(part, "user_query") for part in parts if "<user_query>" in part]
    return queries or [part for part in parts if not re.match(r"\s*<[a-z]+_[a-z_]+>", part)]


def _unmasked(text: str) -> str:
    return text.rstrip().removesuffix("[REDACTED]")
