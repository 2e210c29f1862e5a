"""Which notes apply to a prompt. Often none does."""

from reflect.index import keywords
from reflect.index.corpus import Corpus, Filter
from reflect.recall.hit import Hit
from reflect.recall.ranking import search


def applicable(corpus: Corpus, prompt: str, where: Filter, limit: int = 3) -> list[Hit]:
    asked = set(keywords.stems(keywords.words(prompt[:4000])).values())

    def applies(hit: Hit) -> bool:
        shared = asked & set(keywords.stems(keywords.words(f"{hit.title} {hit.snippet}")).values())
        return float(hit.why["cosine"]) > 0.4 or len(shared) >= 3

    return [hit for hit in search(corpus, prompt, where, limit) if applies(hit)]
