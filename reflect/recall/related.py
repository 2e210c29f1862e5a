"""The notes that a proposal restates or reverses."""

from reflect.index.corpus import Corpus, Filter
from reflect.recall.hit import Hit
from reflect.recall.ranking import search


def related(corpus: Corpus, text: str, where: Filter, limit: int = 3) -> list[Hit]:
    return [hit for hit in search(corpus, text, where, limit) if float(hit.why["cosine"]) > 0.45]
