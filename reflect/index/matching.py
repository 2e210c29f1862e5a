"""Finding the notes that best match some keywords: by SQLite alone, or faster with arrays in memory."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from reflect.index import keywords
from reflect.index.database import Database, Row
from reflect.index.progress import Progress
from reflect.text import well_formed

if TYPE_CHECKING:
    from reflect.index.postings import Postings

_COMMON = 200  # notes; a rarer term is read in a fraction of a millisecond


@dataclass(frozen=True)
class KeywordQuery:
    phrases: Sequence[str]
    private: bool  # whether words in private spans count
    test: str  # SQL about the table `notes n`
    values: list[object]
    few: list[int] | None  # the ids that pass `test`, if they are few
    limit: int

    @property
    def ranking(self) -> str:
        """SQL for the id and score of each note that matches an expression."""
        weights = ", ".join(map(str, keywords.weights(private=self.private)))
        return f"SELECT rowid AS id, -bm25(words, {weights}) AS score FROM words WHERE words MATCH ?"


def from_database(db: Database, query: KeywordQuery) -> list[Row]:
    """The path and score of the best notes."""
    ranked, test, values = query.ranking, query.test, query.values
    if query.few is not None:
        ranked, test, values = f"{ranked} AND +rowid IN ({_listed(query.few)})", "1", []
    # The inner LIMIT keeps the order, so that only the best matches are put to the test.
    return db.execute(
        f"""SELECT n.path, score FROM ({ranked} ORDER BY score DESC LIMIT -1)
            CROSS JOIN notes n USING (id) WHERE score > 0 AND {test} LIMIT ?""",
        keywords.any_of(query.phrases),
        *values,
        query.limit,
    )


class KeywordMemo:
    """What has been read about the words of one state of the catalog."""

    def __init__(self, catalog_state: str = "") -> None:
        self.catalog_state = catalog_state
        self._frequencies: dict[str, int] = {}  # no larger than the index's vocabulary
        self._postings: Postings | None = None
        self._has_common_terms = False

    def from_arrays(self, db: Database, query: KeywordQuery) -> list[Row]:
        """As `from_database`, with a few more rows at times."""
        from reflect.index.postings import best

        phrases = keywords.tokenized(query.phrases)
        single = keywords.stems(phrase for phrase in phrases if phrase and " " not in phrase)
        scores = self._loaded(db).scores(db, single.values(), private=query.private)
        # BM25 is a sum over the phrases, and only SQLite knows which tokens stand side by side.
        if longer := [phrase for phrase in phrases if " " in phrase]:
            for number, score in db.execute(query.ranking, keywords.any_of(longer)):
                scores[number] += score
        if query.few is not None:
            kept = scores[query.few]
            scores[:] = 0
            scores[query.few] = kept
        test, values = (query.test, query.values) if query.few is None else ("1", [])
        asked = query.limit
        while True:
            top = best(scores, asked)
            rows = db.execute(
                f"SELECT path, id FROM notes n WHERE id IN ({_listed(top)}) AND {test}", *values
            )
            if len(rows) >= query.limit or len(top) < asked:
                return [(path, top[number]) for path, number in rows]
            asked *= 8

    def frequencies(self, db: Database, terms: Collection[str]) -> dict[str, int]:
        """How many notes hold each of these index terms."""
        known, holders = self._frequencies, "SELECT doc FROM terms WHERE term = ?"
        for term in terms:
            if term not in known and (notes := db.value(holders, well_formed(term))):
                known[term] = notes
        return {term: known.get(term, 0) for term in terms}

    def read_common_terms(self, db: Database, progress: Progress) -> None:
        """Commonest first. It carries on where `progress` last stopped it."""
        if self._has_common_terms:
            return
        rows = db.execute(
            "SELECT term, doc FROM terms WHERE doc > ? AND term != '' ORDER BY doc DESC", _COMMON
        )
        common: dict[str, int] = dict(rows)
        self._frequencies.update(common)
        never_asked = set(keywords.stems(keywords.STOP_WORDS).values())
        for done, term in enumerate(common):
            progress(done, len(common))
            if term not in never_asked:
                self._loaded(db).holders(db, term)
        self._has_common_terms = True

    def _loaded(self, db: Database) -> "Postings":
        from reflect.index.postings import Postings

        self._postings = self._postings or Postings(db)
        return self._postings


def _listed(ids: Collection[int]) -> str:
    return ",".join(map(str, ids))
