"""Removing what programs add to a conversation, so that a note never comes back as evidence for itself."""

import re

from reflect import markers

_OWN_BLOCKS = ((markers.RECALL_OPEN, markers.RECALL_CLOSE), (markers.EXPORT_OPEN, markers.EXPORT_CLOSE))
_WRAPPER = re.compile(
    r"<(system[-_]reminder|hook_context|hook_prompt|(?:user-prompt-submit|session-start)-hook|session_context"
    r"|user_instructions|environment_context|loaded_context|ide_opened_file|ide_selection|ide_diagnostics"
    r"|oai-mem-citation)(?: [^<>\n]{0,300})?>"
)
_DUMP = re.compile(
    r"^(?:(?P<codex># AGENTS\.md instructions\b)"
    r"|(?P<gemini>--- Context from: )"
    r"|Contents of [^\n]{1,500}\.md \((?:project|user's)[^\n]{0,200}\):"
    r"|Contents of [^\n]{0,500}(?:CLAUDE|AGENTS|GEMINI)(?:\.local)?\.md:"
    r"|Instructions from: [^\n]{0,500}(?:CLAUDE|AGENTS)\.md"
    r"|# CLAUDE\.md\s{1,4}This file provides guidance)",
    re.M,
)
_DUMP_ENDS = {
    "codex": re.compile("</INSTRUCTIONS>"),
    "gemini": re.compile(r"--- End of Context from: [^\n]*"),
}
_NAMES_INSTRUCTIONS = re.compile(r"\.md(?: instructions| \(| ---|:|\r?\n)")


def strip_injected(text: str) -> str:
    """`text` without our own blocks, agents' reminders and dumps of instruction files."""
    kept = text
    if "<" in kept:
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


def _without_closed(text: str, opening: str, closing: str) -> str:
    before, *blocks = text.split(opening)
    return before + "".join(
        block.rpartition(closing)[2] if closing in block else opening + block for block in blocks
    )


def _without_wrappers(text: str) -> str:
    kept, position, never_closed = [], 0, set()
    while found := _WRAPPER.search(text, position):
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
    while found := _DUMP.search(text, position):
        kept.append(text[position : found.start()])
        end = _DUMP_ENDS[found.lastgroup].search(text, found.end()) if found.lastgroup else None
        position = end.end() if end else len(text)
    return "".join(kept) + text[position:]
