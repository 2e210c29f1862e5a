"""A note as the passages that are embedded."""

import re
from collections.abc import Iterator
from dataclasses import replace

from reflect.index.packed import without_packed_data
from reflect.kiln.notes import Note
from reflect.lesson_body import is_links_line
from reflect.redact import without_private_spans
from reflect.sentences import split_sentences
from reflect.text import clip, squeeze

VERSION = 3
_TOKENS = 230  # the embedder reads 256, and our count can fall short by a tenth
_LABEL_TOKENS = 80
_MOST_ALIASES = 8  # each is a passage, since a name is lost in a long one
_HEADING = re.compile(r" {0,3}#{1,6}[ \t]+(.*)")
_FENCE = re.compile(r"\s*(`{3,}(?!.*`)|~{3,})")
# Roughly the embedder's word pieces, erring towards too many. Loading its tokenizer would need the model.
_PIECE = re.compile(r"[A-Za-z][a-z]{0,6}(?![A-Za-z0-9])|[A-Za-z][a-z]{0,3}|[0-9]{1,2}|\S")
_HANGUL = re.compile("[\uac00-\ud7a3]")


def prose(note: Note) -> str:
    """The body without packed data, a heading that repeats the title, or the closing line of links."""
    body = without_packed_data(note.body).strip()
    first, _, rest = body.partition("\n")
    heading = _HEADING.fullmatch(first)
    if heading and heading[1].strip() == note.title:
        body = rest
    rest, _, last = body.rpartition("\n")
    return (rest if is_links_line(last.strip()) else body).strip()


def chunks(note: Note) -> list[str]:
    """Each passage is a line with the title and heading, then text. An edit changes its own section only."""
    # Cut first: once a span is split between passages, nothing shows that a passage is inside it.
    note = replace(note, title=without_private_spans(note.title), body=without_private_spans(note.body))
    passages = []
    for heading, section in _sections(prose(note)):
        label = _label(f"{note.title}: {heading}" if heading else note.title)
        passages += [f"{label}\n{text}" for text in _packed(section, _TOKENS - _tokens(label))]
    passages = passages or [_label(f"{note.title} {prose(note)}")]
    aliases = [_label(without_private_spans(alias)) for alias in note.aliases[:_MOST_ALIASES]]
    return list(dict.fromkeys(passages + [f"{alias}\n{_label(note.title)}" for alias in aliases]))


def sentences(text: str) -> list[str]:
    """Each on one line, with single spaces."""
    return [squeeze(sentence) for sentence in split_sentences(text)]


def _label(text: str) -> str:
    return next(_fitting(clip(squeeze(text), 400), _LABEL_TOKENS))[0]


def _sections(body: str) -> Iterator[tuple[str, str]]:
    heading, fence = "", ""
    lines: list[str] = []
    for line in body.split("\n"):
        if mark := _FENCE.match(line):
            closes = fence and mark[1].startswith(fence) and not line[mark.end() :].strip()
            fence = "" if closes else fence or mark[1]
        elif not fence and (found := _HEADING.fullmatch(line)):
            yield heading, "\n".join(lines)
            heading, lines = found[1].rstrip("# \t"), []
            continue
        lines.append(line)
    yield heading, "\n".join(lines)


def _packed(section: str, room: int) -> Iterator[str]:
    taken: list[str] = []
    used = 0
    for sentence in sentences(section):
        for part, cost in _fitting(sentence, room):
            if used + cost > room:
                yield " ".join(taken)
                taken, used = [], 0
            taken.append(part)
            used += cost
    if taken:
        yield " ".join(taken)


def _fitting(text: str, room: int) -> Iterator[tuple[str, int]]:
    """`text`, halved between words until each part has at most `room` tokens, and how many each has."""
    if len(text) <= room * 8 and (tokens := _tokens(text)) <= room:
        yield text, tokens
        return
    middle = len(text) // 2
    space = text.find(" ", middle, middle + middle // 2)
    cut = space if space > 0 else middle
    yield from _fitting(text[:cut], room)
    yield from _fitting(text[cut:].lstrip(), room)


def _tokens(text: str) -> int:
    # The tokenizer takes a Korean syllable apart into as many as three letters.
    return len(_PIECE.findall(text)) + (0 if text.isascii() else 2 * len(_HANGUL.findall(text)))
