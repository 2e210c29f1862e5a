"""What a project's AGENTS.md and CLAUDE.md already say."""

import re
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from reflect import files, projects, text
from reflect.errors import InputError
from reflect.index import keywords
from reflect.kiln.outgoing import cleared_text
from reflect.markers import EXPORT_CLOSE, EXPORT_OPEN
from reflect.retrieval.similarity import restates
from reflect.sentences import split_sentences

_MOST_SENTENCES = 2000
_EXPORTED = re.compile(f"{re.escape(EXPORT_OPEN)}.*?(?:{re.escape(EXPORT_CLOSE)}|\\Z)", re.S)
_LIST_MARK = re.compile(r"^[\s*#>+-]*(?:\d+[.)]\s+)?")


def instructions_in(folder: str | None) -> dict[Path, str]:
    """Each file's text, cleared and without the notes that we exported to it."""
    found: dict[Path, str] = {}
    for path in projects.instruction_files(folder) if folder else ():
        # In a stranger's repository the file may be a link to anything.
        if path.resolve().is_relative_to((projects.repository_root(path.parent) or path.parent).resolve()):
            with suppress(FileNotFoundError, InputError):
                content = _cleared(files.read_bytes(path))
                if content and content not in found.values():
                    found[path] = content
    return found


def stated_in(instructions: dict[Path, str], wordings: Iterable[str]) -> str:
    """The name of the file that surely gives the rule in one of these wordings, or ""."""
    for wording in dict.fromkeys(wordings):
        terms = keywords.terms(wording)
        for path, content in instructions.items():
            close = (sentence for sentence, theirs in _sentences(content) if len(terms & theirs) > 1)
            if any(restates(wording, sentence) for sentence in close):
                return path.name
    return ""


@lru_cache(maxsize=16)
def _cleared(data: bytes) -> str:
    return cleared_text(_EXPORTED.sub("", text.decode(data))).strip()


@lru_cache(maxsize=16)
def _sentences(content: str) -> list[tuple[str, frozenset[str]]]:
    lines = [_LIST_MARK.sub("", line).strip() for line in content.splitlines()]
    sentences = dict.fromkeys(part for line in lines for part in (line, *split_sentences(line)) if part)
    return [(sentence, frozenset(keywords.terms(sentence))) for sentence in list(sentences)[:_MOST_SENTENCES]]
