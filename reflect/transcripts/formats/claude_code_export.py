"""The terminal text that Claude Code's `/export` saves."""

import os
import re
from collections.abc import Iterator

from reflect.transcripts.builder import Builder
from reflect.transcripts.prompts import command_arguments
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source
from reflect.transcripts.tools import arguments_for
from reflect.transcripts.turns import split_turns

_BANNER = re.compile(r"[╭▐▛✻* ][^\n]{0,200}(?:\n[^\n]{0,200}){0,2}?Claude Code")
_BANNER_CHARACTERS = 3000
_REPLY = re.compile(r"^[●⏺] ", re.M)
_ENTRY = re.compile(r"^(?:([>❯!●⏺✻✽✳✶✢∴※]) |[═─]{4})", re.M)
_VERSION = re.compile(r"Claude Code v([\d.]+)")
_FOLDER = re.compile(r"(?:cwd: |  )((?:~/|/)[^\n│]*?)\s*(?:│|$)", re.M)
_CALL = re.compile(r"([A-Z]\w*(?: [A-Z]\w*)?|[^\n]{1,100} \(MCP\))\((.*)\)…?", re.S)
_RESULT = re.compile(r"^ *⎿ *", re.M)
_REFUSALS = ("User rejected", "Interrupted", "No (tell Claude", "Tool use rejected")
# A break before anything else was made by the terminal.
_WRAP = re.compile(r"(?<!\n)(?<!```)\n(?!\n|[-*•] |\d+[.)] |```)")


def recognises(head: str) -> bool:
    has_banner = _BANNER.match(head) is not None and _ENTRY.search(head) is not None
    return has_banner or (head.startswith(("> ", "❯ ")) and _REPLY.search(head) is not None)


def read(source: Source) -> Iterator[Session]:
    builder, text = Builder("claude-code-export"), source.text()
    first = _ENTRY.search(text)
    banner = text[: min(first.start(), _BANNER_CHARACTERS)] if first else ""
    version, folder = _VERSION.search(banner), _FOLDER.search(banner)
    builder.session.version = version[1] if version else ""
    builder.session.cwd = os.path.expanduser(folder[1]) if folder and "…" not in folder[1] else ""
    for entry, body in split_turns(text, _ENTRY, fenced=False):
        said, *results = _RESULT.split(body)
        output = "\n".join(line.strip() for result in results for line in result.splitlines())
        if entry[1] in (">", "❯"):
            builder.human(command_arguments(_unwrapped(said)))
        elif entry[1] == "!":
            builder.step("Bash", _unwrapped(said), output)
        elif entry[1] in ("●", "⏺"):
            _add_reply(builder, _unwrapped(said), output)
        builder.interrupted = builder.interrupted or any(
            result.startswith("Interrupted") for result in results
        )
    yield builder.finish()


def _add_reply(builder: Builder, said: str, output: str) -> None:
    call = _CALL.fullmatch(said)
    if call is None:
        builder.assistant(said)
        return
    rejected = output.startswith(_REFUSALS)
    builder.step(
        call[1], arguments_for(call[1], call[2]), output, failed=output.startswith("Error"), rejected=rejected
    )


def _unwrapped(text: str) -> str:
    return _WRAP.sub(" ", "\n".join(line.strip() for line in text.strip().split("\n")))
