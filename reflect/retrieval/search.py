"""Search: keywords and vectors mixed, with exact matches on top."""

from dataclasses import replace
from typing import TYPE_CHECKING

from reflect.index import keywords
from reflect.index.corpus import Corpus, Filter
from reflect.kiln.notes import Note
from reflect.redact import without_private_spans
from reflect.retrieval.hit import Hit
from reflect.retrieval.signals import Signals, above, cosine_floor, rounded
from reflect.retrieval.snippet import snippet

if TYPE_CHECKING:
    from reflect.index.local_embedder import Vectors

_KEYWORD_SHARE = 0.35
_EXACT_SHARE = 0.5  # of a query that is all literals, so a note that holds them beats any that does not
_REPLACED_SHARE = 0.7
_QUERY_CHARS, _QUERY_WORDS, _QUERY_LITERALS = 4000, 100, 20
_SPARE_CANDIDATES = 30


def search(corpus: Corpus, query: str, where: Filter, limit: int) -> list[Hit]:
    """The best `limit` notes, however weak the best may be."""
    query = query.strip()
    if not query or limit < 1:
        return []
    vectors = corpus.embed([corpus.for_embedder(query)[:_QUERY_CHARS]])
    query, depth = query[:_QUERY_CHARS], limit + _SPARE_CANDIDATES
    literals = keywords.literals(query)[:_QUERY_LITERALS]
    phrases = [*keywords.words(query)[:_QUERY_WORDS], *literals] or [query]
    matched = corpus.matching(phrases, where, depth * 4)
    holders = corpus.matching(literals, where, depth) if literals else {}
    vector = None if vectors is None else vectors[0]
    signals = _signals(corpus, vector, where, depth, matched, {*list(matched)[:depth], *holders})
    notes = corpus.notes({*_best(signals, limit * 2), *holders})
    literal_share = len(literals) / max(
        sum(bool(keywords.words(part)) for part in query.split()), len(literals), 1
    )
    for path, note in notes.items():
        seen = replace(note, body=without_private_spans(note.body)) if where.shared_only else note
        signals[path] |= _adjustments(seen, literals, literal_share)
    best = _best({path: signals[path] for path in notes}, limit)
    passages, terms = corpus.passages(best), keywords.terms(query)
    return [
        Hit(
            path,
            notes[path].title,
            round(_score(signals[path]), 4),
            snippet(passages.get(path, []), vector, terms, literals),
            notes[path].key,
            rounded(signals[path]),
        )
        for path in best
    ]


def _signals(
    corpus: Corpus,
    vector: "Vectors | None",
    where: Filter,
    depth: int,
    matched: dict[str, float],
    candidates: set[str],
) -> dict[str, Signals]:
    cosines = {} if vector is None else corpus.nearest(vector, where, depth)
    top = max(matched.values(), default=0) or 1
    signals = {path: {"keywords": matched.get(path, 0) / top} for path in {*candidates, *cosines}}
    if vector is None:
        return signals
    for path, passages in corpus.passages(candidates - cosines.keys()).items():
        if known := [float(passage.vector @ vector) for passage in passages if passage.vector is not None]:
            cosines[path] = max(known)
    floor = cosine_floor(corpus)
    for path, cosine in cosines.items():
        signals[path]["meaning"] = min(max(above(floor, cosine), 0), 1)
    return signals


def _adjustments(note: Note, literals: list[str], literal_share: float) -> Signals:
    found: Signals = {}
    if literals:
        held = keywords.held(literals, "\n".join([note.path, note.title, *note.aliases, note.body]))
        found |= {"exact": len(held) / len(literals), "literal": literal_share}
    if note.replaced_by or note.retired:
        found["replaced"] = 1
    return found


def _score(signals: Signals) -> float:
    # A note that waits for its vectors gets a middling guess, so that it neither leads nor vanishes.
    meaning = signals.get("meaning", signals["keywords"] / 2)
    mixed = _KEYWORD_SHARE * signals["keywords"] + (1 - _KEYWORD_SHARE) * meaning
    mixed += (signals.get("exact", 0) - mixed) * _EXACT_SHARE * signals.get("literal", 0)
    return mixed * _REPLACED_SHARE if "replaced" in signals else mixed


def _best(signals: dict[str, Signals], limit: int) -> list[str]:
    return sorted(signals, key=lambda path: (-_score(signals[path]), path))[:limit]
