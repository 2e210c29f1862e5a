"""Removing what programs add to a conversation, so that a note never comes back as evidence for itself."""

import re

from reflect import markers
from reflect.transcripts.machine_text import KNOWN

_NOTES = (markers.RECALL_OPEN, markers.RECALL_CLOSE)
# Gemini CLI escapes what a hook says.
_ESCAPED_NOTES = tuple(mark.replace("<", "&lt;").replace(">", "&gt;") for mark in _NOTES)
_OWN_BLOCKS = (_NOTES, _ESCAPED_NOTES, (markers.EXPORT_OPEN, markers.EXPORT_CLOSE))
_LEAD_IN_CHARACTERS = 300
# These are compiled on first use, which the prompt hook seldom comes to.
_WRAPPER = rf"<({'|'.join(KNOWN['wrappers'])})(?: [^<>\n]{{0,300}})?>"
_DUMP = (
    r"(?m)^(?:(?P<codex># AGENTS\.md instructions\b)"
    r"|(?P<gemini>--- Context from: )"
    r"|Contents of [^\n]{1,500}\.md \((?:project|user's)[^\n]{0,200}\):"
    r"|Contents of [^\n]{0,500}(?:CLAUDE|AGENTS|GEMINI)(?:\.local)?\.md:"
    r"|Instructions from: [^\n]{0,500}(?:CLAUDE|AGENTS)\.md"
    r"|# CLAUDE\.md\s{1,4}This file provides guidance)"
)
_DUMP_ENDS = {"codex": "</INSTRUCTIONS>", "gemini": r"--- End of Context from: [^\n]*"}
_NAMES_INSTRUCTIONS = re.compile(r"\.md(?: instructions| \(| ---|:|\r?\n)")


def strip_injected(text: str) -> str:
    """`text` without our own blocks, agents' reminders and dumps of instruction files."""
    kept = text
    if "<" in kept or _ESCAPED_NOTES[0] in kept:
        # A note may quote a wrapper's closing tag, and a wrapper may hold a block that was cut off.
        own = [block for block in _OWN_BLOCKS if block[0] in kept] if "reflect" in kept else []
        for opening, closing in own:
            kept = _without_closed(kept, opening, closing)
        kept = _without_wrappers(kept)
        for opening, _ in own:
            kept = kept.partition(opening)[0]
    if _NAMES_INSTRUCTIONS.search(kept):
        kept = _without_dumps(kept)
    return text if len(kept) == len(text) else kept.strip()


def lead_in_to_notes(text: str) -> str | None:
    """What an agent put before our notes, if `text` is its report of a call or a stop that we denied.

    That is nothing, or a few words and a colon. Notes that were merely added to other text give None.
    """
    for opening in (_NOTES[0], _ESCAPED_NOTES[0]):
        start = text.find(opening, 0, _LEAD_IN_CHARACTERS)
        if start >= 0 and (lead_in := text[:start].rstrip())[-1:] in ("", ":"):
            return lead_in
    return None


def _without_closed(text: str, opening: str, closing: str) -> str:
    before, *blocks = text.split(opening)
    return before + "".join(
        block.rpartition(closing)[2] if closing in block else opening + block for block in blocks
    )


def _without_wrappers(text: str) -> str:
    kept, position, never_closed = [], 0, set()
    wrapper = re.compile(_WRAPPER)
    while found := wrapper.search(text, position):
        closing = f"</{found[1]}>"
        end = -1 if closing in never_closed else text.find(closing, found.end())
        if end >= 0:
            kept.append(text[position : found.start()])
            position = end + len(closing)
        elif found.start() == 0 or text[found.start() - 1] == "\n":
            return "".join(kept) + text[position : found.start()]
        else:  # somebody is talking about the tag
            never_closed.add(closing)
            kept.append(text[position : found.end()])
            position = found.end()
    return "".join(kept) + text[position:]


def _without_dumps(text: str) -> str:
    kept, position = [], 0
    while found := re.compile(_DUMP).search(text, position):
        kept.append(text[position : found.start()])
        end = re.compile(_DUMP_ENDS[found.lastgroup]).search(text, found.end()) if found.lastgroup else None
        position = end.end() if end else len(text)
    return "".join(kept) + text[position:]
