"""Crucible's two renderings in markdown: the live session.md and the export."""

import re
from collections.abc import Iterator

from reflect.transcripts.builder import Builder
from reflect.transcripts.formats import crucible
from reflect.transcripts.json_values import time_of
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source
from reflect.transcripts.turns import split_turns, unfenced

_LIVE = re.compile(r"^## (?P<speaker>User|Assistant|System) - (?P<time>\d{4}-\d\d-\d\d.{0,40})$", re.M)
_EXPORT = re.compile(
    r"^(?:## (?P<speaker>User|Assistant)(?: \((?P<model>.{1,200})\))?"
    r"|### Tool: `(?P<tool>[^`\n]*)` \(id: (?P<call>[^)\n]*)\)"
    r"|#### Result \(id: (?P<result>[^)\n]*)\)(?P<status>.*)"
    r"|> \[!(?P<callout>\w+)\]-?.*"
    r"|(?:> |---\n)?\*\*Context Summary\*\*.*|### (?:Background Task|Subagent):.*"
    r"|#### (?:Bash|Subagent) (?:Result|Failed).*|\*Tokens: \d+ in.*|<!-- \d\d:\d\d:\d\d -->)[ \t]*$",
    re.M,
)
_EXPORT_SIGN = re.compile(
    r"^(?:\*Tokens: \d+ in, |> \[!(?:system|thinking)\]-|### Tool: `|## Assistant \()", re.M
)
_FIELD = re.compile(r"^(session_id|type|workspace|started): *(.*)$", re.M)


def recognises(head: str) -> bool:
    if "session_id" in _front_matter(head) and _LIVE.search(head):
        return True
    return bool(_EXPORT_SIGN.search(head) and re.search(r"^## User[ \t]*$", head, re.M))


def read(source: Source) -> Iterator[Session]:
    text, builder = source.text().lstrip(), crucible.start(source)
    fields, session = _front_matter(text), builder.session
    session.id = session.id or fields.get("session_id", "")
    session.cwd = session.cwd or fields.get("workspace", "")
    builder.at(time_of(fields.get("started")))
    crucible.note_origin(builder, fields.get("type", ""), "")
    is_live = bool(_LIVE.search(text)) and "session_id" in fields
    for header, body in split_turns(text, _LIVE if is_live else _EXPORT, fenced=not is_live):
        _add(builder, header.groupdict(""), body)
    yield builder.finish()


def _front_matter(text: str) -> dict[str, str]:
    block = text.partition("\n---")[0] if text.startswith("---") else ""
    fields = {name: value.strip("\"' ") for name, value in _FIELD.findall(block)}
    return {name: value for name, value in fields.items() if value not in ("null", "~")}


def _add(builder: Builder, header: dict[str, str], body: str) -> None:
    builder.at(time_of(header.get("time", "").strip()))
    if header["speaker"] == "User":
        builder.human(body)
    elif header["speaker"] == "Assistant":
        builder.session.model = header.get("model") or builder.session.model
        builder.assistant(body)
    elif header["speaker"] == "System" or header["callout"] == "system":
        crucible.note_origin(builder, "", body)
    elif header["callout"] == "thinking":
        builder.assistant(thinking=re.sub(r"(?m)^> ?", "", body))
    elif header["tool"]:
        builder.call(header["call"], header["tool"], unfenced(body))
    elif header["result"]:
        builder.result(header["result"], unfenced(body), failed="ERROR" in header["status"])
