"""Indexing and searching a kiln: through its watcher if one answers, otherwise in this process."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from reflect import __version__
from reflect.errors import BusyError, SettingError, StoreError, WriteError
from reflect.index.corpus import Filter
from reflect.index.progress import Progress, silent
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.notes import Note, require_mounted
from reflect.retrieval import remote
from reflect.retrieval.hit import Hit
from reflect.retrieval.interface import Question, Results, Retrieval, SyncReport
from reflect.retrieval.remote import NoWatcherError, RemoteRetrieval

if TYPE_CHECKING:
    from reflect.index.local import Index
    from reflect.index.local_embedder import Vectors

_Answer = TypeVar("_Answer")
_EVERY_NOTE = Filter()
_MOST_HITS = 1_000_000
_LOCK_SECONDS = 60


class IndexWriteError(StoreError, WriteError):
    """Work that can do without the index, such as staging a lesson, goes on after a `StoreError`."""


@contextmanager
def _writing_the_index() -> Iterator[None]:
    try:
        yield
    except WriteError as error:
        raise IndexWriteError(error.cause, remedy=error.remedy) from error


@dataclass(frozen=True)
class IndexStatus:
    notes: int
    unindexed: int  # new, changed or not yet embedded
    watching: bool
    problems: list[str]


def sync(kiln: Kiln, *, rebuild: bool = False, progress: Progress | None = None) -> SyncReport:
    """Index what changed. `rebuild` reads every note again and fills a new store from the cached vectors."""
    return _update(kiln, progress or silent, lambda retrieval: retrieval.sync(rebuild))


def purge(kiln: Kiln) -> None:
    """Call after deleting a note: its text and vectors are then in no store or cache."""
    _update(kiln, silent, lambda retrieval: retrieval.purge())


def index_status(kiln: Kiln) -> IndexStatus:
    """How far the index is behind the notes. It changes nothing."""
    require_mounted(kiln.root)
    answer = remote.ping(kiln) or {}
    notes, unindexed, problems = _comparison(kiln)
    watching = bool(answer.get("ready")) and answer.get("version") == __version__
    return IndexStatus(notes, len(unindexed), watching, answer.get("problems", []) + problems)


def search(
    kiln: Kiln, query: str, *, limit: int = 10, where: Filter = _EVERY_NOTE, progress: Progress | None = None
) -> Results:
    """The notes that best match `query`, by meaning and by keyword. It covers every note, shared or not."""
    if limit < 1:
        raise SettingError(f"Cannot return {limit} results.", remedy="Ask for at least 1.")
    most, where = min(limit, _MOST_HITS), _with_marks(kiln, where)
    return _query(kiln, progress or silent, lambda retrieval: retrieval.search(query, where, most))


def recall(
    kiln: Kiln, prompt: str, *, folder: str | os.PathLike[str] | None = None, progress: Progress | None = None
) -> Results:
    """The shared notes that an agent working in `folder`, or here, would be given. It counts no use."""
    place = os.path.abspath(folder) if folder else current_folder()
    return ask(kiln, Question(prompt, place), progress or silent)


def ask(kiln: Kiln, question: Question, progress: Progress = silent) -> Results:
    """`recall`, for a particular agent or with explanations."""
    return _query(kiln, progress, lambda retrieval: retrieval.recall(question))


def related(
    kiln: Kiln, texts: Sequence[str], *, where: Filter = _EVERY_NOTE, progress: Progress | None = None
) -> list[list[Hit]]:
    """For each text, the notes that it restates or reverses."""
    if not texts:
        return []
    where = _with_marks(kiln, where)
    return _query(kiln, progress or silent, lambda retrieval: retrieval.related(texts, where))


@_writing_the_index()
def embed(kiln: Kiln, texts: Sequence[str]) -> "Vectors | None":
    """One unit row for each text, from the configured embedder. None if that is not available."""

    def vectors() -> "Vectors | None":
        with index.corpus() as corpus:
            return corpus.embed(texts)

    with _open(kiln) as index:
        return index.repairing(vectors)


@_writing_the_index()
def select(kiln: Kiln, where: Filter = _EVERY_NOTE) -> list[Note]:
    """Every matching note, by path. It embeds nothing."""

    def notes() -> list[Note]:
        index.scan()
        with index.corpus() as corpus:
            return corpus.select(_with_marks(kiln, where))

    with _open(kiln) as index:
        return index.repairing(notes)


def _with_marks(kiln: Kiln, where: Filter) -> Filter:
    if where.marks or not where.project:
        return where
    return replace(where, marks=tuple(sorted(kiln.project_named(where.project).marks)))


def _open(kiln: Kiln, wait: float = _LOCK_SECONDS) -> "Index":
    from reflect.index.local import Index  # a client of the watcher never needs it

    return Index(kiln, wait=wait)


def _local(index: "Index", progress: Progress) -> Retrieval:
    from reflect.retrieval.in_process import LocalRetrieval

    return LocalRetrieval(index, index.kiln, index.catch_up, progress)


def _query(kiln: Kiln, progress: Progress, put: Callable[[Retrieval], _Answer]) -> _Answer:
    require_mounted(kiln.root)
    with _writing_the_index():
        with suppress(NoWatcherError):
            return put(RemoteRetrieval(kiln, progress))
        with _open(kiln) as index:
            return put(_local(index, progress))


def _update(kiln: Kiln, progress: Progress, change: Callable[[Retrieval], _Answer]) -> _Answer:
    """Changing the store takes its owner: the watcher, or this process once the lock is free."""
    require_mounted(kiln.root)
    deadline = time.monotonic() + _LOCK_SECONDS
    with _writing_the_index(), _open(kiln) as index:
        while time.monotonic() < deadline:
            with suppress(NoWatcherError):
                return change(RemoteRetrieval(kiln, progress))
            if index.own(wait=0.5):
                return change(_local(index, progress))
            _refuse_if_held_for_good(kiln)
    raise BusyError("Another reflect process is indexing this kiln.", remedy="Try again when it is done.")


def _refuse_if_held_for_good(kiln: Kiln) -> None:
    """A background watcher makes way for other settings. One in the foreground never does."""
    watcher = remote.ping(kiln)
    if watcher and not watcher.get("background") and not remote.suits(watcher, kiln):
        raise BusyError(
            "A `reflect watch` with another version or other index settings holds this kiln's index.",
            remedy="End it with `reflect watch --stop`.",
        )


def _comparison(kiln: Kiln) -> tuple[int, set[str], list[str]]:
    from reflect.index import scan
    from reflect.index.schema import CATALOG_FILE

    def compared() -> tuple[int, set[str], list[str]]:
        notes, stale, skipped = index.compare()
        waiting = {path for path in index.waiting_notes() if os.path.exists(kiln.root / path)}
        return notes, stale | waiting, skipped + index.problems()

    if os.path.exists(kiln.cache_folder / CATALOG_FILE):
        with suppress(StoreError, WriteError, BusyError), _open(kiln, wait=1) as index:
            return index.repairing(compared)
    return scan.compare(None, kiln.root)
