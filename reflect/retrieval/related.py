"""The notes that a proposal restates or reverses, as opposed to those on the same topic."""

from typing import TYPE_CHECKING

from reflect.index import keywords
from reflect.index.corpus import Corpus, Filter, Passage
from reflect.retrieval.hit import Hit, lesson_hit
from reflect.retrieval.search import search
from reflect.retrieval.signals import (
    Signals,
    above,
    as_score,
    cosine_floor,
    is_readable,
    log_odds,
    passage_terms,
    rarities,
    rounded,
    shared_weight,
)
from reflect.retrieval.stance import Stance, stance

if TYPE_CHECKING:
    from reflect.index.local_embedder import Vectors

_CANDIDATES = 5
_STATEMENT_CHARS = 600


def related(corpus: Corpus, text: str, where: Filter, limit: int = 3) -> list[Hit]:
    """`text` is a proposal's title, a newline and its body. Best first."""
    weighed = weigh(corpus, text, where, max(limit, _CANDIDATES))
    chosen = [
        path for path in sorted(weighed, key=lambda path: -odds(weighed[path])) if odds(weighed[path]) >= 0
    ]
    notes = corpus.notes(chosen[:limit])
    return [
        lesson_hit(notes[path], as_score(odds(weighed[path])), rounded(weighed[path]))
        for path in chosen[:limit]
    ]


def odds(signals: Signals) -> float:
    return log_odds("related" if "meaning" in signals else "related_by_keywords", signals)


def weigh(corpus: Corpus, text: str, where: Filter, candidates: int = _CANDIDATES) -> dict[str, Signals]:
    statement = _statement(corpus.for_embedder(text))
    paths = [hit.path for hit in search(corpus, statement, where, candidates)]
    rarity = rarities(corpus, keywords.terms(statement))
    vectors = corpus.embed([statement]) if paths and is_readable(corpus, statement) else None
    said, weighed = stance(statement), {}
    for path, passages in corpus.passages(paths).items():
        passage = _closest(passages, rarity, vectors)
        weighed[path] = {
            "covered": shared_weight(rarity, passage.text) / (sum(rarity.values()) + 1),
        } | _attitude(said, passage.text)
        if vectors is not None and passage.vector is not None:
            weighed[path] |= _closeness(corpus, statement, passage.text, float(passage.vector @ vectors[0]))
    return weighed


def _statement(text: str) -> str:
    title, _, body = text.strip()[: _STATEMENT_CHARS * 2].partition("\n")
    return (body if title.rstrip("…. ").casefold() in body.casefold() else f"{title}\n{body}")[
        :_STATEMENT_CHARS
    ]


def _closest(passages: list[Passage], rarity: dict[str, float], vectors: "Vectors | None") -> Passage:
    def fit(passage: Passage) -> float:
        if vectors is not None and passage.vector is not None:
            return float(passage.vector @ vectors[0])
        return shared_weight(rarity, passage.text)

    return max(passages, key=fit)


def _attitude(said: Stance, passage: str) -> Signals:
    """A restatement or reversal takes a side on what the note names. A new rule often brings a number."""
    return {
        "rules_out": float(not said.unwanted.isdisjoint(passage_terms(passage))),
        "contrast": float(bool(said.unwanted)),
        "lifts": float(bool(said.lifting)),
        "new_amount": float(bool(said.amounts) and not stance(passage).amounts),
    }


def _closeness(corpus: Corpus, statement: str, passage: str, cosine: float) -> Signals:
    """Shared words only show a shared topic. In a restatement or a reversal, what remains is alike too."""
    ours, theirs = (
        keywords.stems(keywords.words(statement)),
        keywords.stems(keywords.words(corpus.for_embedder(passage))),
    )
    shared = set(ours.values()) & set(theirs.values())
    rests = [" ".join(word for word, stem in side.items() if stem not in shared) for side in (ours, theirs)]
    vectors = corpus.embed([" ".join(ours), " ".join(theirs), *rests])
    if vectors is None:
        return {}
    floor = cosine_floor(corpus)
    gist = above(floor, float(vectors[0] @ vectors[1]))
    remainder = above(floor, float(vectors[2] @ vectors[3])) if all(rests) else gist / 2
    return {"meaning": above(floor, cosine), "gist": gist, "remainder": remainder}
