"""Search: keywords and vectors, mixed."""

from reflect.index import keywords
from reflect.index.chunk import prose
from reflect.index.corpus import Corpus, Filter
from reflect.recall.hit import Hit
from reflect.text import clip, squeeze


def search(corpus: Corpus, query: str, where: Filter, limit: int) -> list[Hit]:
    query = query[:4000]
    matched = corpus.matching(
        keywords.any_of(keywords.words(query) + keywords.literals(query)), where, limit + 50
    )
    vectors = corpus.embed([query])
    near = {} if vectors is None else corpus.nearest(vectors[0], where, limit + 50)
    top = max(matched.values(), default=1) or 1
    scores = {path: (matched.get(path, 0) / top + max(near.get(path, 0), 0)) / 2 for path in matched | near}
    best = sorted(scores, key=lambda path: (-scores[path], path))[:limit]
    notes = corpus.notes(best)
    return [
        Hit(
            path,
            note.title,
            scores[path],
            clip(squeeze(prose(note)), 240),
            note.key,
            {"keywords": matched.get(path, 0), "cosine": near.get(path, 0)},
        )
        for path in best
        if (note := notes.get(path))
    ]
