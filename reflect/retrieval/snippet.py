"""The part of a note that shows why a search found it."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from reflect.index import keywords
from reflect.index.corpus import Passage
from reflect.retrieval.hit import SNIPPET_CHARS
from reflect.retrieval.signals import passage_terms
from reflect.text import clip

if TYPE_CHECKING:
    from reflect.index.local_embedder import Vectors

_LEAD = 60  # characters shown before the first match


def snippet(
    passages: list[Passage], vector: "Vectors | None", terms: Collection[str], literals: list[str]
) -> str:
    """The best passage without its label, from where the matches are."""

    def fit(passage: Passage) -> float:
        cosine = 0 if vector is None or passage.vector is None else float(passage.vector @ vector)
        held = len(keywords.held(literals, passage.text)) if literals else 0
        return cosine + held + len(passage_terms(passage.text).intersection(terms)) / max(len(terms), 1)

    if not passages:
        return ""
    text = (max(passages, key=fit) if len(passages) > 1 else passages[0]).text.partition("\n")[2]
    start = _start(text, terms, literals) if len(text) > SNIPPET_CHARS else 0
    return clip(("…" if start else "") + text[start:], SNIPPET_CHARS)


def _start(text: str, terms: Collection[str], literals: list[str]) -> int:
    """Where the window with the most of the query begins: at a sentence if one is near, else at a word."""
    lowered = text.lower()
    # A stem may end in a letter that the word lacks, as `happi` does.
    worth = {term[:-1] if len(term) > 3 else term: 1 for term in terms} | dict.fromkeys(
        literals, len(terms) + 1
    )
    places = sorted((place, key) for key in worth for place in _word_starts(lowered, key))

    def shown_from(start: int) -> int:
        end = start + SNIPPET_CHARS - _LEAD
        return sum(worth[key] for key in {key for place, key in places if start <= place < end})

    best = max([0, *(place for place, _ in places)], key=shown_from)
    if best <= _LEAD:
        return 0
    earliest = best - _LEAD
    sentence, word = text.rfind(". ", earliest, best), text.find(" ", earliest, best)
    return sentence + 2 if sentence >= 0 else max(word + 1, earliest)


def _word_starts(text: str, key: str) -> list[int]:
    """In a script without spaces, a word may start anywhere."""
    found, place = [], text.find(key)
    while place >= 0:
        before = text[place - 1 : place]
        if not (before.isascii() and before.isalpha()):
            found.append(place)
        place = text.find(key, place + 1)
    return found
