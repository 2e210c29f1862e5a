"""SpecStory's markdown copies of other agents' sessions."""

import html
import re
from collections.abc import Iterator

from reflect.transcripts.blocks import REJECTIONS, feedback_in
from reflect.transcripts.builder import Builder
from reflect.transcripts.json_values import Record, embedded
from reflect.transcripts.prompts import between, human_words
from reflect.transcripts.session import Session
from reflect.transcripts.sidecars import project_folder
from reflect.transcripts.source import Source
from reflect.transcripts.tools import arguments_for, is_shell_tool
from reflect.transcripts.turns import split_turns

_SIGN = re.compile(r"^<!--.{0,100}SpecStory|\A#+ SpecStory\s+(?:#[^\n]*\s+)?[_*]\*\*", re.M)
_HEADER = re.compile(
    r"^[_*]\*\*(User|Agent|Assistant)\b([^*\n]{0,200})\*\*[_*][ \t]*$(?:\n<!-- message-id: .*)?", re.M
)
_SESSION_ID = re.compile(r"^<!-- .{0,60} Session ([\w.-]+)", re.M)
_TIME = re.compile(r"(\d{4}-\d\d-\d\d)[ T](\d\d:\d\d(?::\d\d)?(?:Z|[+-]\d\d:?\d\d)?)", re.A)
_ELEMENT = re.compile(r"<(think|tool-use)\b([^<>]{0,300})>|<details>(?=\s{0,40}<summary>Tool use:)")
_TOOL_NAME = re.compile(r'data-tool-name="([^"]*)"')
_BOLD = re.compile(r"\*\*([^*\n]{1,100})\*\*")
_VERB = re.compile(r"(?:Run command|(?:Edit|Read|Create|Write|Delete) file): ")
_CODE_LINE = re.compile(r"^[ \t]*`([^`].{0,4000}?)`[ \t]*$", re.M | re.S)
_PATCHED_FILE = re.compile(r"^\*\*(?:Add|Update|Delete): `([^`\n]+)`\*\*", re.M)
_SHELLS = ("bash", "sh", "shell", "zsh", "powershell")
_INPUT_BLOCK = re.compile(rf"```({'|'.join(_SHELLS)}|json|diff)\n(.*?)\n```(?:\n|\Z)", re.S)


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
        name = element[1] or "details"
        end = body.find(f"</{name}>", element.end())
        end = len(body) if end < 0 else end
        builder.assistant(body[position : element.start()])
        inside, position = body[element.end() : end], end + len(f"</{name}>")
        content = inside.split("</summary>", 1)[-1].rstrip().removesuffix("</details>")
        if name == "think":
            builder.assistant(thinking=content)
        else:
            _add_tool(builder, element[2] or "", between(inside, "summary"), html.unescape(content).strip())
    builder.assistant(body[position:])


def _add_tool(builder: Builder, attributes: str, summary: str, content: str) -> None:
    named = _TOOL_NAME.search(attributes) or _BOLD.search(summary)
    tool = named[1] if named else ""
    label = html.unescape(summary.split("**", 2)[-1]).strip(" •")
    intro, rest = content.partition("```")[0], content[max(content.find("```"), 0) :]
    given = _INPUT_BLOCK.match(rest)
    builder.call(
        "",
        tool,
        _arguments(tool, label, intro, given) or _patched(content) or (label and {"description": label}),
    )
    output = _inside_fences(rest[given.end() :] if given else rest)
    if output.startswith(REJECTIONS):
        builder.refusal("", output, feedback_in(output))
    else:
        builder.result("", output)


def _arguments(tool: str, label: str, intro: str, block: re.Match[str] | None) -> Record:
    """SpecStory shows them in another place for each agent and tool."""
    if block and block[1] in _SHELLS and is_shell_tool(tool):
        return {"command": block[2]}
    if verb := _VERB.match(label):
        return arguments_for(tool, label[verb.end() :])
    if code := _CODE_LINE.fullmatch(label) or _CODE_LINE.search(intro, 0, 5000):
        return arguments_for(tool, code[1])
    return embedded(block[2]) if block and block[1] == "json" else {}


def _patched(content: str) -> Record:
    paths = _PATCHED_FILE.findall(content)
    return {"files": [{"path": path} for path in paths]} if paths else {}


def _inside_fences(text: str) -> str:
    """From the first fence to the last, since those in the output are not escaped."""
    if "```" not in text:
        return text.strip()
    return text.partition("```")[2].partition("\n")[2].rpartition("```")[0].rstrip("`\n")
