"""Retrieval from an index that is open in this process, which may be the watcher."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from reflect.index.corpus import Corpus, Filter
from reflect.index.local import Index
from reflect.index.progress import Progress
from reflect.kiln.kiln import Kiln
from reflect.retrieval.hit import Hit
from reflect.retrieval.interface import LeftOut, Question, Results, SyncReport
from reflect.retrieval.search import search

_Found = TypeVar("_Found")


@dataclass(frozen=True)
class LocalRetrieval:
    index: Index
    kiln: Kiln  # with the asker's settings, which say what is shared
    catch_up: Callable[[Progress], list[str]]  # comes before each query, and returns notices
    progress: Progress

    def search(self, query: str, where: Filter, limit: int) -> Results:
        return Results(*self._query(lambda corpus: search(corpus, query, where, limit)))

    def recall(self, question: Question) -> Results:
        from reflect.retrieval import recall
        from reflect.retrieval.offer import make_offer

        place = recall.Place.for_showing(self.kiln, question)

        def answer(corpus: Corpus) -> tuple[list[Hit], list[LeftOut]]:
            found = recall.applying(corpus, place, question.prompt)
            fitting = make_offer(found, "", self.kiln.settings.recall_chars).notes
            left_out = recall.left_out(corpus, place, question.prompt) if question.explain else []
            return [each.hit for each in fitting], left_out

        (hits, left_out), notices = self._query(answer, patient=not question.at_once)
        return Results(hits, notices, left_out)

    def related(self, texts: Sequence[str], where: Filter) -> list[list[Hit]]:
        from reflect.retrieval.related import related

        found, _ = self._query(lambda corpus: [related(corpus, text, where) for text in texts])
        return found

    def sync(self, rebuild: bool) -> SyncReport:
        return self.index.repairing(lambda: self._sync(rebuild))

    def purge(self) -> None:
        self.index.repairing(self.index.purge)

    def _query(self, ask: Callable[[Corpus], _Found], *, patient: bool = True) -> tuple[_Found, list[str]]:
        def answer() -> tuple[_Found, list[str]]:
            notices = self.catch_up(self.progress) if patient else []
            with self.index.corpus(self.kiln.settings, patient=patient) as corpus:
                found = ask(corpus)
            return found, notices + self.index.notices() if patient else []

        return self.index.repairing(answer)

    def _sync(self, rebuild: bool) -> SyncReport:
        changes = self.index.scan(again=rebuild, progress=self.progress)
        embedded = self.index.embed(self.progress)
        self.index.store(self.progress)
        with self.index.corpus() as corpus:
            notes = corpus.size()
        return SyncReport(
            notes=notes,
            added=changes.added,
            changed=changes.changed,
            removed=changes.removed,
            embedded=embedded,
            warnings=changes.skipped + self.index.problems(),
            notices=self.index.notices(),
        )
