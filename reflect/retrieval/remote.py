"""Retrieval through a kiln's watcher. Both ends of each message are here; nothing else sees a dictionary."""

import json
import socket
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from reflect import __version__, errors, files, locations, wire
from reflect.index.corpus import Filter
from reflect.index.fingerprint import fingerprint
from reflect.index.progress import Progress
from reflect.kiln.kiln import Kiln
from reflect.retrieval.hit import Hit
from reflect.retrieval.interface import LeftOut, Question, Results, Retrieval, SyncReport

Message = dict[str, Any]
QUERIES, UPDATES = ("search", "recall", "related"), ("sync", "purge")
_ASKERS_SETTINGS = ("share", "ignore", "recall_chars")
_FIRST_LINE_SECONDS = 3  # a watcher acknowledges at once; one that does not is suspended
_NEXT_LINE_SECONDS = 600


class NoWatcherError(Exception):
    """No watcher answered, or its version or index settings are not ours. The caller works without it."""


@dataclass(frozen=True)
class RemoteRetrieval:
    kiln: Kiln
    progress: Progress
    seconds: float | None = None  # how long to wait for each line, if the asker has a deadline

    def search(self, query: str, where: Filter, limit: int) -> Results:
        return _results(self._ask("search", query=query, where=asdict(where), limit=limit))

    def recall(self, question: Question) -> Results:
        return _results(self._ask("recall", question=asdict(question)))

    def related(self, texts: Sequence[str], where: Filter) -> list[list[Hit]]:
        found = self._ask("related", texts=list(texts), where=asdict(where))["related"]
        return [[Hit(**hit) for hit in hits] for hits in found]

    def sync(self, rebuild: bool) -> SyncReport:
        return SyncReport(**self._ask("sync", rebuild=rebuild))

    def purge(self) -> None:
        self._ask("purge")

    def _ask(self, operation: str, **arguments: object) -> Message:
        settings = {key: getattr(self.kiln.settings, key) for key in _ASKERS_SETTINGS}
        request = {"op": operation, "fingerprint": fingerprint(self.kiln), "settings": settings, **arguments}
        try:
            patience = self.seconds or _FIRST_LINE_SECONDS
            link = socket.socket(fileno=wire.send(str(self.kiln.root), request, patience).detach())
            link.settimeout(patience)
            with link, link.makefile("rb") as lines:
                while "progress" in (reply := json.loads(lines.readline())):
                    link.settimeout(self.seconds or _NEXT_LINE_SECONDS)
                    self.progress(*reply["progress"])
        except (OSError, ValueError) as error:
            raise NoWatcherError from error
        if "error" in reply:
            raise _error_in(reply)
        return dict(reply)


def reply_to(request: Message, retrieval: Retrieval) -> Message:
    """The watcher's end of `RemoteRetrieval`."""
    match request["op"]:
        case "search":
            return asdict(retrieval.search(request["query"], _filter(request), request["limit"]))
        case "recall":
            return asdict(retrieval.recall(Question(**request["question"])))
        case "related":
            found = retrieval.related(request["texts"], _filter(request))
            return {"related": [[asdict(hit) for hit in hits] for hits in found]}
        case "sync":
            return asdict(retrieval.sync(request["rebuild"]))
    retrieval.purge()
    return {}


def with_askers_settings(kiln: Kiln, request: Message) -> Kiln:
    """What is shared follows the asker's settings, not the watcher's."""
    return replace(kiln, settings=kiln.settings.model_copy(update=request["settings"]))


def error_reply(error: errors.ReflectError) -> Message:
    """A reply that makes the asker raise the same error."""
    return {"error": str(error), "type": type(error).__name__, "cause": error.cause, "remedy": error.remedy}


def _error_in(reply: Message) -> Exception:
    kind = getattr(errors, reply.get("type", ""), None)
    if "cause" in reply and isinstance(kind, type) and issubclass(kind, errors.ReflectError):
        return kind(reply["cause"], remedy=reply["remedy"])
    return NoWatcherError(reply["error"])


def _results(reply: Message) -> Results:
    left_out = [LeftOut(**note) for note in reply["left_out"]]
    return Results([Hit(**hit) for hit in reply["hits"]], reply["notices"], left_out)


def _filter(request: Message) -> Filter:
    fields: Message = {
        name: tuple(value) if isinstance(value, list) else value for name, value in request["where"].items()
    }
    return Filter(**fields)


def ping(kiln: Kiln) -> Message | None:
    """`pid`, `version`, `fingerprint`, `background`, `ready`, `warm` and `problems`, if a watcher answers."""
    return wire.ask(str(kiln.root), {"op": "ping"}, _FIRST_LINE_SECONDS)


def suits(watcher: Message, kiln: Kiln) -> bool:
    """Whether the watcher that gave this answer to `ping` has our version and index settings."""
    return (watcher.get("version"), watcher.get("fingerprint")) == (__version__, fingerprint(kiln))


def stop(kiln: Kiln | str) -> bool:
    """End the watcher of a kiln, or of a root, and wait until it has let go. False if there was none."""
    root = kiln if isinstance(kiln, str) else str(kiln.root)
    locks = [Path(locations.kiln_cache_folder(root), name) for name in (wire.LAUNCH_LOCK, wire.WATCH_LOCK)]
    deadline, asked = time.monotonic() + 30, False
    while time.monotonic() < deadline:
        asked |= wire.ask(root, {"op": "stop"}, _FIRST_LINE_SECONDS) is not None
        if all(map(_is_free, locks)):
            return asked
    raise suspended()


def suspended() -> errors.BusyError:
    return errors.BusyError(
        "This kiln's watcher does not answer.", remedy="If it is suspended in a terminal, resume it there."
    )


def _is_free(lock: Path) -> bool:
    if not lock.exists():
        return True
    with suppress(errors.BusyError), files.locked(lock, wait=0.2):
        return True
    return False
