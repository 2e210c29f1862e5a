"""A prompt of any length as a few short parts, each of which may call for a note."""

import math
import re

from reflect.index import keywords
from reflect.index.chunk import sentences
from reflect.index.corpus import Corpus
from reflect.retrieval.signals import rarities

_MOST_PARTS = 10
_PART_CHARS = 400
_WHOLE_CHARS = 600  # past this, one vector for everything stands for nothing in particular
_EDGE_CHARS = 6000  # people write before and after what they paste
_SEARCHED_CHARS = 400_000
_MOST_ALARMS = 40
_ALARMS = ("rror", "ERR", "xception", "FAIL", "fail", "fatal", "FATAL", "panic", "denied")
_PLAIN_WORD = re.compile(r"[a-z']+|\?")
_LINK = re.compile(r"(?<![a-z])https?://([^\s/?#]*+)\S*+")
_LEAST_NAME = 4  # a shorter one, such as `api`, is more often a word
_NUMBER = re.compile(r"\b[0-9a-f]*\d[0-9a-f]*\b|\d+")


def parts(corpus: Corpus, prompt: str) -> list[str]:
    """The prompt itself if it is short, and its most promising sentences."""
    # Lines of a log that differ only in their numbers are one line.
    shapes = {_NUMBER.sub("", piece): piece for piece in _pieces(prompt)}
    found = [piece for piece in shapes.values() if keywords.words(piece)]
    if len(found) > _MOST_PARTS:
        found = _promising(corpus, found)
    whole = [prompt.strip()] if found and len(prompt) <= _WHOLE_CHARS else []
    return whole if whole and len(shapes) == 1 else whole + found


def without_addresses(prompt: str, project: str | None) -> str:
    """Of a link only the host says anything, and inside a project its own name says nothing."""
    prompt = _LINK.sub(r"\1", prompt)
    names = [re.escape(name) for name in (project or "").split("/") if len(name) >= _LEAST_NAME]
    return re.sub(rf"(?i)(?<![a-z0-9])(?:{'|'.join(names)})(?![a-z0-9])", " ", prompt) if names else prompt


def wording(text: str) -> set[str]:
    """What shows the kind of request: its words, small ones included, and which of them comes first."""
    found = _PLAIN_WORD.findall(text.lower().replace("’", "'"))
    return {*found, f"^{found[0]}"} if found else set()


def _pieces(prompt: str) -> list[str]:
    if len(prompt) > 2 * _EDGE_CHARS:
        middle = prompt[_EDGE_CHARS:-_EDGE_CHARS]
        prompt = "\n".join([prompt[:_EDGE_CHARS], *_alarming_lines(middle), prompt[-_EDGE_CHARS:]])
    return [
        sentence[start : start + _PART_CHARS]
        for sentence in sentences(prompt)
        for start in range(0, len(sentence), _PART_CHARS)
    ]


def _alarming_lines(log: str) -> list[str]:
    lines: dict[str, str] = {}
    for line in log[:_SEARCHED_CHARS].splitlines():
        if len(lines) < _MOST_ALARMS and _is_alarming(line):
            lines.setdefault(_NUMBER.sub("", line[:_PART_CHARS]), line[:_PART_CHARS])
    return list(lines.values())


def _is_alarming(line: str) -> bool:
    return any(map(line.__contains__, _ALARMS))


def _promising(corpus: Corpus, pieces: list[str]) -> list[str]:
    """Prefer prose, errors and rare words that a note holds. The first and last often hold the request."""
    words = {piece: keywords.words(piece) for piece in pieces}
    stems = keywords.stems({word for found in words.values() for word in found if not word.isdigit()})
    held = [term for term, holders in corpus.frequencies(set(stems.values())).items() if holders]
    rarity = rarities(corpus, held)

    def promise(piece: str) -> float:
        known = sum(rarity.get(stems.get(word, ""), 0) for word in words[piece])
        is_prose = sum(word in keywords.STOP_WORDS for word in piece.lower().split()) >= 2
        return known / math.sqrt(len(words[piece]) + 1) + 0.5 * is_prose + 0.5 * _is_alarming(piece)

    return [pieces[0], *sorted(pieces[1:-1], key=promise, reverse=True)[: _MOST_PARTS - 2], pieces[-1]]
