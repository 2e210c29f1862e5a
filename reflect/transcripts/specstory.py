"""SpecStory's markdown copies of other agents' sessions."""

import re
from collections.abc import Iterator

from reflect.transcripts.beside import project_folder
from reflect.transcripts.builder import Builder
from reflect.transcripts.prompts import between, human_words
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source
from reflect.transcripts.turns import split_turns, unfenced

_SIGN = re.compile(r"^<!--.{0,100}SpecStory", re.M)
_HEADER = re.compile(
    r"^[_*]\*\*(User|Agent|Assistant)\b([^*\n]{0,200})\*\*[_*][ \t]*$(?:\n<!-- message-id: .*)?", re.M
)
_SESSION_ID = re.compile(r"^<!-- .{0,60} Session ([\w.-]+)", re.M)
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:?\d\d)?)", re.A)
_ELEMENT = re.compile(r"<(think|tool-use)\b([^<>]{0,300})>")
_TOOL_NAME = re.compile(r'data-tool-name="([^"]*)"')


def recognises(head: str) -> bool:
    return bool(_SIGN.search(head, 0, 2000) or _HEADER.match(head))


def read(source: Source) -> Iterator[Session]:
    text = source.text()
    id = _SESSION_ID.search(text, 0, 2000)
    builder = Builder("specstory", id[1] if id else "")
    builder.session.cwd = project_folder(source.path)
    after_command = False
    for header, body in split_turns(text, _HEADER, fenced=False):
        time = _TIME.search(header[2])
        builder.at(f"{time[1]}T{time[2]}" if time else "")
        if "sidechain" in header[2].lower():
            continue
        if header[1] != "User":
            _add_reply(builder, body)
        # A custom command opens with <command-message>, and its template follows without any mark.
        elif not (after_command and human_words(body)):
            builder.human(body)
        after_command = header[1] == "User" and body.startswith("<command-message>")
    yield builder.finish()


def _add_reply(builder: Builder, body: str) -> None:
    position = 0
    while element := _ELEMENT.search(body, position):
        closing = f"</{element[1]}>"
        end = body.find(closing, element.end())
        end = len(body) if end < 0 else end
        builder.assistant(body[position : element.start()])
        inside, position = body[element.end() : end], end + len(closing)
        content = inside.split("</summary>", 1)[-1].rstrip().removesuffix("</details>")
        if element[1] == "think":
            builder.assistant(thinking=content)
        else:
            _add_tool(builder, element[2], between(inside, "summary"), content)
    builder.assistant(body[position:])


def _add_tool(builder: Builder, attributes: str, summary: str, content: str) -> None:
    name = _TOOL_NAME.search(attributes)
    call = summary.split("**", 2)[-1].strip(" •").strip("`")
    if not call and content.strip().startswith("`") and not content.strip().startswith("```"):
        call = content.strip().partition("\n")[0].strip("`")
    builder.call("", name[1] if name else "", call)
    output = unfenced(content)
    rejected = output.startswith("The user doesn't want to proceed")
    builder.result("", "" if rejected else output, rejected=rejected)
