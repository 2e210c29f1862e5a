"""Which reader a file is for, judged by its content."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from reflect.agents import AGENTS
from reflect.errors import LimitError, TranscriptError
from reflect.transcripts.formats import (
    aider,
    antigravity,
    chatgpt,
    claude_ai,
    claude_code,
    claude_code_export,
    cline,
    codex,
    continue_dev,
    copilot,
    copilot_chat,
    crucible,
    crucible_markdown,
    cursor,
    droid,
    gemini,
    history,
    kiro,
    labelled,
    messages,
    opencode,
    pi,
    qwen,
    specstory,
    swe_agent,
    windsurf,
)
from reflect.transcripts.json_values import Record, embedded, mappings
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source

EXPECTED = (
    f"Expected a transcript from {', '.join(row.title for row in AGENTS.values() if not row.history_of)} "
    "or SWE-agent, JSON messages with a role and content, "
    "or text with labels such as 'User:' and 'Assistant:'."
)
_RECORDS_TRIED = 1000
_OPENS_JSON = re.compile(r'\{\s*["}]|\[\s*[\[\]{]|\[\s*null')

_Recognises = Callable[[Record], bool]
# In these formats each record is a session.
_CONVERSATIONS: tuple[tuple[_Recognises, Callable[[Record], Session]], ...] = (
    (chatgpt.recognises, chatgpt.read),
    (claude_ai.recognises, claude_ai.read),
    (continue_dev.recognises, continue_dev.read),
    (opencode.recognises, opencode.read),
    (swe_agent.recognises, swe_agent.read),
    (swe_agent.recognises_mini, swe_agent.read_mini),
    (messages.recognises_conversation, messages.read_conversation),
)
# In these all the records together are one.
_LOGS: tuple[tuple[_Recognises, Callable[[Iterator[Record], Source], Session]], ...] = (
    (qwen.recognises, qwen.read),
    (claude_code.recognises, claude_code.read),
    (codex.recognises, codex.read),
    (gemini.recognises, gemini.read),
    (crucible.recognises, crucible.read),
    (copilot.recognises, copilot.read),
    (copilot_chat.recognises, copilot_chat.read),
    (droid.recognises, droid.read),
    (pi.recognises, pi.read),
    (kiro.recognises, kiro.read),
    (windsurf.recognises, windsurf.read),
    (antigravity.recognises, antigravity.read),
    (cline.recognises, cline.read),
    (cursor.recognises, cursor.read),
    (messages.recognises, messages.read),
)
_TEXTS: tuple[tuple[Callable[[str], bool], Callable[[Source], Iterator[Session]]], ...] = (
    (specstory.recognises, specstory.read),
    (claude_code_export.recognises, claude_code_export.read),
    (cline.recognises_export, cline.read_export),
    (cursor.recognises_export, cursor.read_export),
    (cursor.recognises_legacy, cursor.read_legacy),
    (crucible_markdown.recognises, crucible_markdown.read),
    (aider.recognises, aider.read),
    (labelled.recognises, labelled.read),
)


def sessions_in(source: Source) -> Iterator[Session]:
    """Raises `TranscriptError` if no reader recognises the source."""
    if _OPENS_JSON.match(source.head):
        is_lines = _is_json_lines(source)
        return sessions_from(source.line_records() if is_lines else source.document_records(), source)
    for recognises, read in _TEXTS:
        if recognises(source.head):
            return read(source)
    if '\n{"' in source.head:  # JSON lines, of which the first is damaged
        return sessions_from(source.line_records(), source)
    raise _unknown(source)


def _is_json_lines(source: Source) -> bool:
    if source.head.startswith("["):
        return "]\n[" in source.head
    try:
        stripped = (line.strip("\ufeff\0 \t\r\n") for line in source.lines())
        lines = list(islice(filter(None, stripped), 4))
    except LimitError:
        if ".jsonl" in source.name or "\n" in source.head:
            raise
        return False  # a document on one line has the larger limit
    if len(lines) < 2:
        return False
    # A document may hold an object on each line too, but commas leave only the last one whole.
    return _is_object(lines[0]) or sum(map(_is_object, lines)) >= min(2, len(lines) - 1)


def _is_object(line: str) -> bool:
    return line.startswith("{") and line.endswith("}") and bool(embedded(line))


def sessions_from(records: Iterator[Record], source: Source) -> Iterator[Session]:
    """The sessions in JSON records. The first record that a reader recognises decides the format."""
    records = _unwrapped(records)
    tried: list[Record] = []
    for record in islice(records, _RECORDS_TRIED):
        tried.append(record)
        if history.recognises(record):
            yield from history.read(chain([record], records), source)
            return
        for recognises, read in _LOGS:
            if recognises(record):
                session = read(chain(tried, records), source)
                session.warnings += source.take_warnings()
                yield session
                return
        if any(recognises(record) for recognises, _ in _CONVERSATIONS):
            yield from _conversations(chain([record], records), source)
            return
    raise _unknown(source)


def _unwrapped(records: Iterator[Record]) -> Iterator[Record]:
    first = next(records, None)
    if first is None:
        return iter(())
    wrapped = mappings(first.get("conversations"))
    return chain(wrapped if wrapped and not messages.recognises(wrapped[0]) else [first], records)


def _conversations(records: Iterator[Record], source: Source) -> Iterator[Session]:
    # Each is held back until the next is found, so that it can carry a warning about what lay between.
    held: Session | None = None
    for record in records:
        read = next((read for recognises, read in _CONVERSATIONS if recognises(record)), None)
        if held and read:
            held.warnings += source.take_warnings()
            yield held
        held = read(record) if read else held
    if held:
        held.warnings += source.take_warnings()
        yield held


def _unknown(source: Source) -> TranscriptError:
    return TranscriptError(f"{source.name} is not a transcript in a known format.", remedy=EXPECTED)
