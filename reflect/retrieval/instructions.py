"""What an agent has already read in its own instruction files, so that it is not told again."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from reflect import agents, files, projects
from reflect.errors import InputError
from reflect.index.chunk import prose
from reflect.kiln.notes import Note
from reflect.lesson_body import lesson_of
from reflect.retrieval.agents_md import keys_in, without_block
from reflect.retrieval.outline import Item, is_ban, items_in, qualifies
from reflect.sentences import split_sentences
from reflect.text import decode

_Words = tuple[str, ...]
_WORD = re.compile(r"[^\W_]+")
_LIST_MARK = re.compile(r"(?m)^\s*(?:[-*+]|\d+[.)])\s+")
_INCLUSION = re.compile(r"(?<!\S)@([\w~./-]*\w)")
_INCLUDING_FILES = ("CLAUDE", "GEMINI")  # `@path` in these pulls another file in
_DEEPEST_INCLUSION = 4
_STILL_STATED = 0.8  # the share of an imported rule's words that one item of its file must still hold


@dataclass(frozen=True)
class _Passage:
    """The words of a heading, paragraph or list item, and of what it stands under."""

    own: frozenset[str]
    above: frozenset[str]

    def holds(self, words: set[str]) -> bool:
        """Import puts headings before a rule. Their words are set aside, or any item below would match."""
        return any(
            wanted and len(wanted & self.own) >= _STILL_STATED * len(wanted)
            for wanted in (words, words - (self.above - self.own))
        )


@dataclass(frozen=True)
class _File:
    exported: frozenset[str] = frozenset()  # the keys of the notes in our block
    sentences: frozenset[_Words] = frozenset()
    passages: tuple[_Passage, ...] = ()
    inclusions: tuple[str, ...] = ()


@dataclass(frozen=True)
class Instructions:
    """Some instruction files of the project at `top`."""

    top: Path
    files: dict[Path, _File]  # by real path
    memory: Path | None = None  # the agent also reads what it keeps below this folder

    def covers(self, note: Note) -> bool:
        """Whether the files hold the lesson itself: exported, imported from there, or in the same words."""
        return any(note.key in file.exported for file in self.files.values()) or self.state(note)

    def state(self, note: Note) -> bool:
        """Whether the files say it outside the block that `export` writes."""
        return self._hold_sentences(_statement(note)) or any(
            self._still_holds(source, note) for source in note.imported_from
        )

    def cover_title(self, note: Note) -> bool:
        """Whether a line with its title would tell the agent nothing new."""
        return self.covers(note) or self._hold_sentences(note.title)

    def _hold_sentences(self, text: str) -> bool:
        """Whole sentences must be equal, since "Never use npm" holds the words "use npm"."""
        wanted = _sentences(text) if self.files else set()
        return bool(wanted) and any(wanted <= file.sentences for file in self.files.values())

    def _still_holds(self, source: str, note: Note) -> bool:
        """A person who imports a rule may then delete it from the file, and expects us to give it."""
        named = self.top / os.path.expanduser(source.replace("\0", ""))
        path = Path(os.path.realpath(named))
        is_memory = self.memory is not None and path.is_relative_to(self.memory)
        if not is_memory and path not in self.files:
            return False
        passages = [each for file in in_files(self.top, [named]).files.values() for each in file.passages]

        def is_held(text: str) -> bool:
            parts = [words for item in items_in(text) if (words := set(_words(item.text)))]
            return bool(parts) and all(any(each.holds(words) for each in passages) for words in parts)

        return is_held(note.title) or is_held(_statement(note))


def already_said(agent: str, folder: str | Path) -> Instructions:
    """The files that `agent` reads when it works in `folder`. With no agent, AGENTS.md and CLAUDE.md."""
    start = Path(os.path.abspath(folder))
    top = projects.repository_root(start) or start
    row = agents.named(agent)
    if not row.instructions:
        return in_files(top, projects.instruction_files(start))
    home = Path(os.path.realpath(row.home()))
    folders = [above for above in (start, *start.parents) if above.is_relative_to(top)]
    paths = [path for above in folders for pattern in row.instructions for path in _found(above, pattern)]
    paths += [path for pattern in row.own_instructions for path in _found(home, pattern)]
    return Instructions(top, in_files(top, paths).files, home)


def is_personal(source: str) -> bool:
    """Whether a name in `imported_from` is one person's own file: outside the project, or marked local."""
    return source.startswith("~/") or os.path.isabs(source) or source.casefold().endswith(".local.md")


def in_files(top: Path, paths: list[Path]) -> Instructions:
    """These files, and those that they include."""
    read: dict[Path, _File] = {}
    waiting = [(path, _DEEPEST_INCLUSION if path.name.startswith(_INCLUDING_FILES) else 0) for path in paths]
    for path, depth in waiting:
        if (real := Path(os.path.realpath(path))) not in read:
            read[real] = _read(real)
            included = read[real].inclusions if depth else ()
            waiting += [(path.parent / os.path.expanduser(name), depth - 1) for name in included]
    return Instructions(top, read)


def _found(folder: Path, pattern: str) -> Iterator[Path]:
    if "*" in pattern:
        yield from folder.glob(pattern)
    elif os.path.isfile(folder / pattern):
        yield folder / pattern


def _read(path: Path) -> _File:
    try:
        status = path.stat()
        return _parsed(path, status.st_ctime_ns, status.st_size)
    except (OSError, InputError):  # at worst, a lesson is given twice
        return _File()


@lru_cache(maxsize=128)  # the watcher asks at every prompt
def _parsed(path: Path, _changed: int, _size: int) -> _File:
    content = decode(files.read_bytes(path))
    items = list(items_in(own := without_block(content)))
    return _File(
        frozenset(keys_in(content)),
        frozenset(sentence for item in items for sentence in _stated(item)),
        tuple(
            _Passage(frozenset(_words(item.text)), frozenset(_words(" ".join(item.above)))) for item in items
        ),
        tuple(_INCLUSION.findall(own)),
    )


def _stated(item: Item) -> set[_Words]:
    """A heading only names a subject. Under "Never", "Commit secrets" states "Never commit secrets"."""
    if item.is_heading:
        return set()
    labels = [label for label in item.above if qualifies(label)]
    opening, sentences = _words(" ".join(labels)), _sentences(item.text)
    # A ban that is listed under "Don't" says just what it says by itself.
    is_whole = all(map(is_ban, [*labels, item.text]))
    return sentences if is_whole else {opening + words for words in sentences}


def _statement(note: Note) -> str:
    return lesson_of(prose(note)) or note.title


def _sentences(text: str) -> set[_Words]:
    sentences = split_sentences(_LIST_MARK.sub("", text), wrapped=True)
    return {words for sentence in sentences if (words := _words(sentence))}


def _words(text: str) -> _Words:
    return tuple(_WORD.findall(text.casefold()))
