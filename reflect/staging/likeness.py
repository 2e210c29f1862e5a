"""How alike two statements of a rule are, and which of many are like a given one."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from reflect.index import keywords
from reflect.retrieval.signals import is_latin

if TYPE_CHECKING:
    from reflect.index.local_embedder import Vectors

# A score is the cosine plus a part of the share of words in common. docs/reviewing.md explains these bars.
SAME_REQUEST = 0.82  # for doubtful sentences of the person's, which often share no more than a topic
SAME = 0.68  # seems to be one rule
COVERED = 0.56  # enough for a repeated hint to join a proposal, rather than be a second one beside it
DOUBTFUL = 0.45  # worth asking a model about
_WORDS_PART = 0.35
_WORDS_ALONE = 1.35  # with no vectors the share of words stands in for both, over the same range

UNRELATED = (
    "Retry the upload.",
    "Sales rose in the north.",
    "Name variables well.",
    "Water the tomatoes early.",
)

Embed = Callable[[Sequence[str]], "Vectors | None"]


class Match(NamedTuple):
    score: float
    statement: str
    sentence: str


def baseline_of(unrelated: "Vectors | None") -> float:
    """What an embedder gives to the `UNRELATED` texts: nothing for the default one, 0.7 or more for some."""
    if unrelated is None:
        return 0
    count = len(unrelated)
    return min(float((unrelated @ unrelated.T).sum() - count) / (count * count - count), 0.99)


class Likeness:
    """A growing set of statements. Each is embedded once, and a look-up is one product of matrices."""

    def __init__(self, *, baseline: float = 0, reads_any_script: bool = False) -> None:
        """`baseline` is the cosine that the embedder gives to unrelated texts."""
        import numpy as np

        self._baseline, self._reads_any_script = baseline, reads_any_script
        self._terms: dict[str, frozenset[str]] = {}
        self._rows: dict[str, int] = {}
        self._embedded: list[str] = []
        self._unembedded: dict[str, None] = {}
        self._vectors: Vectors = np.zeros((0, 0), np.float32)

    def add(self, statements: Iterable[str], embed: Embed) -> None:
        new = [statement for statement in dict.fromkeys(statements) if statement not in self._terms]
        self._terms.update((statement, frozenset(keywords.terms(statement))) for statement in new)
        self._unembedded.update(dict.fromkeys(new))
        readable = list(filter(self._can_read, new))
        if readable and (vectors := embed(readable)) is not None:
            self._append(readable, vectors)

    def score(self, a: str, b: str) -> float:
        """Both must have been added."""
        has_vectors = a in self._rows and b in self._rows
        cosine = float(self._vectors[self._rows[a]] @ self._vectors[self._rows[b]]) if has_vectors else None
        return self._score(cosine, float(a == b) or _share(self._terms[a], self._terms[b]))

    def near(self, statement: str, bar: float, limit: int) -> list[str]:
        """The closest statements that score at least `bar`, best first."""
        if statement in self._rows:
            cosines = self._vectors[: len(self._rows)] @ self._vectors[self._rows[statement]]
            closest = (-cosines).argpartition(min(limit, len(cosines) - 1))[:limit]
            candidates = [*(self._embedded[row] for row in closest), *self._unembedded]
        else:
            candidates = list(self._terms)
        scores = {other: self.score(statement, other) for other in candidates}
        ranked = sorted(scores, key=lambda other: (-scores[other], other))
        return [other for other in ranked[:limit] if scores[other] >= bar]

    def heard_in(self, sentences: Sequence[str], embed: Embed, limit: int) -> list[Match]:
        """The statements most like one of these sentences, best first. The sentences are not kept."""
        terms = {sentence: frozenset(keywords.terms(sentence)) for sentence in sentences}
        readable = list(filter(self._can_read, sentences))
        vectors = embed(readable) if readable and self._rows else None
        matches, by_words = [], list(self._terms)
        if vectors is not None and vectors.shape[1] == self._vectors.shape[1]:
            cosines = self._vectors[: len(self._rows)] @ vectors.T
            for row in (-cosines.max(axis=1)).argsort()[:limit]:
                statement, sentence = self._embedded[row], readable[cosines[row].argmax()]
                share = _share(self._terms[statement], terms[sentence])
                matches.append(Match(self._score(float(cosines[row].max()), share), statement, sentence))
            by_words = list(self._unembedded)
        for statement in by_words if sentences else ():
            share, sentence = max((_share(self._terms[statement], terms[said]), said) for said in sentences)
            matches.append(Match(self._score(None, share), statement, sentence))
        return sorted(matches, reverse=True)[:limit]

    def _score(self, cosine: float | None, share: float) -> float:
        if cosine is None:
            return _WORDS_ALONE * share
        return (cosine - self._baseline) / (1 - self._baseline) + _WORDS_PART * share

    def _can_read(self, text: str) -> bool:
        """The default embedder finds any two texts in another script alike."""
        return self._reads_any_script or is_latin(text)

    def _append(self, statements: list[str], vectors: "Vectors") -> None:
        import numpy as np

        start, end = len(self._rows), len(self._rows) + len(statements)
        if start and vectors.shape[1] != self._vectors.shape[1]:
            return  # an endpoint has put another model behind the same name
        if end > len(self._vectors):
            self._vectors = np.resize(self._vectors, (2 * end, vectors.shape[1]))
        self._vectors[start:end] = vectors
        self._rows.update(zip(statements, range(start, end), strict=True))
        self._embedded += statements
        for statement in statements:
            del self._unembedded[statement]


def _share(ours: frozenset[str], theirs: frozenset[str]) -> float:
    return 2 * len(ours & theirs) / (len(ours) + len(theirs)) if ours else 0
