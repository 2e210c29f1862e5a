"""Indexing and searching a kiln: through its watcher if one answers, otherwise in this process."""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from reflect.api import watcher
from reflect.errors import BusyError, SettingError, StoreError, WriteError
from reflect.index.corpus import Filter
from reflect.index.fingerprint import fingerprint
from reflect.index.progress import Progress, silent
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.notes import Note, require_mounted
from reflect.recall.hit import Hit

if TYPE_CHECKING:
    from reflect.index.embed import Vectors
    from reflect.index.local import Index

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
        raise IndexWriteError(str(error)) from error


@dataclass(frozen=True)
class SyncReport:
    notes: int
    added: int
    changed: int
    removed: int
    embedded: int  # passages
    warnings: list[str]  # one for each file that is unreadable, too large or has broken front matter
    notices: list[str]  # why vectors are missing, if they are


@dataclass(frozen=True)
class IndexStatus:
    notes: int
    unindexed: int  # new, changed or not yet embedded
    watching: bool
    problems: list[str]


@dataclass(frozen=True)
class Results:
    hits: list[Hit]
    notices: list[str]


def sync(kiln: Kiln, *, rebuild: bool = False, progress: Progress | None = None) -> SyncReport:
    """Index what changed. `rebuild` reads every note again and fills a new store from the cached vectors."""
    return SyncReport(**_chore(kiln, {"op": "sync", "rebuild": rebuild}, progress or silent))


def purge(kiln: Kiln) -> None:
    """Call after deleting a note: its text and vectors are then in no store or cache."""
    _chore(kiln, {"op": "purge"}, silent)


def index_status(kiln: Kiln) -> IndexStatus:
    require_mounted(kiln.root)
    answer = watcher.ping(kiln) or {}
    notes, unindexed, problems = _comparison(kiln)
    return IndexStatus(
        notes, len(unindexed), bool(answer.get("ready")), answer.get("problems", []) + problems
    )


def search(
    kiln: Kiln, query: str, *, limit: int = 10, where: Filter = _EVERY_NOTE, progress: Progress | None = None
) -> Results:
    if limit < 1:
        raise SettingError(f"Cannot return {limit} results. Ask for at least 1.")
    request = {"op": "search", "query": query, "limit": min(limit, _MOST_HITS), "where": vars(where)}
    (hits,), notices = _query(kiln, request, progress)
    return Results(hits, notices)


def recall(
    kiln: Kiln, prompt: str, *, folder: str | os.PathLike[str] | None = None, progress: Progress | None = None
) -> Results:
    """The shared notes that an agent working in `folder`, or here, would be given. It counts no use."""
    from reflect.projects import project_of

    place = os.path.abspath(folder) if folder else current_folder()
    request = {"op": "recall", "prompt": prompt, "folder": place, "project": project_of(place)}
    (hits,), notices = _query(kiln, request, progress)
    return Results(hits, notices)


def related(
    kiln: Kiln, texts: Sequence[str], *, where: Filter = _EVERY_NOTE, progress: Progress | None = None
) -> list[list[Hit]]:
    """For each text, the notes that it restates or reverses."""
    request = {"op": "related", "texts": list(texts), "where": vars(where)}
    return _query(kiln, request, progress)[0] if texts else []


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
            return corpus.select(where)

    with _open(kiln) as index:
        return index.repairing(notes)


def _open(kiln: Kiln, wait: float = _LOCK_SECONDS) -> "Index":
    from reflect.index.local import Index  # a client of the watcher never needs it

    return Index(kiln, wait=wait)


@_writing_the_index()
def _query(
    kiln: Kiln, request: dict[str, Any], progress: Progress | None
) -> tuple[list[list[Hit]], list[str]]:
    require_mounted(kiln.root)
    request["settings"] = {key: getattr(kiln.settings, key) for key in ("share", "ignore", "recall_chars")}
    answer = watcher.delegate(kiln, request, progress or silent) or _query_here(kiln, request, progress)
    return [[Hit(**hit) for hit in hits] for hits in answer["hits"]], answer["notices"]


def _query_here(kiln: Kiln, request: dict[str, Any], progress: Progress | None) -> dict[str, Any]:
    from reflect.api import operations

    def answer() -> dict[str, Any]:
        notices = index.catch_up(progress or silent)
        found = operations.query(index, request)
        return found | {"notices": notices + found["notices"]}

    with _open(kiln) as index:
        return index.repairing(answer)


@_writing_the_index()
def _chore(kiln: Kiln, request: dict[str, Any], progress: Progress) -> dict[str, Any]:
    """Chores change the store, so they need its owner: the watcher, or this process once the lock is free."""
    from reflect.api import operations

    require_mounted(kiln.root)
    deadline = time.monotonic() + _LOCK_SECONDS
    with _open(kiln) as index:
        while (answer := watcher.delegate(kiln, request, progress)) is None:
            if index.own(wait=0.5):
                return index.repairing(lambda: operations.CHORES[request["op"]](index, request, progress))
            _require_hope(kiln, deadline)
    return answer


def _require_hope(kiln: Kiln, deadline: float) -> None:
    if time.monotonic() > deadline:
        raise BusyError("Another reflect process is indexing this kiln. Try again when it is done.")
    running = watcher.ping(kiln)
    if running and not running.get("background") and running.get("fingerprint") != fingerprint(kiln):
        raise BusyError(
            "A `reflect watch` with another version or other index settings holds this kiln's index. "
            "End it with `reflect watch --stop`."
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
