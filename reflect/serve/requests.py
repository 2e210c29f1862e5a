"""Answering what arrives on the watcher's socket. Each request has a thread of its own."""

import math
import os
import threading
import time
import traceback
from collections.abc import Callable

from reflect import __version__, wire
from reflect.api import offers, operations
from reflect.api.operations import Message
from reflect.errors import ReflectError
from reflect.index.database import DamagedIndexError
from reflect.index.local import Index, store_notice
from reflect.index.progress import Progress
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.ledger import usage
from reflect.serve.indexer import Indexer
from reflect.serve.listener import Caller
from reflect.serve.settings import LiveSettings

_WARM_UP_SECONDS = 8  # after this, a watcher that is still on its first pass counts as ready
_PAUSE_SECONDS = 0.2


class _UnsuitedError(Exception):
    """The caller should work without this watcher."""


class Service:
    def __init__(
        self, index: Index, stopping: threading.Event, report: Callable[[str], None], *, background: bool
    ) -> None:
        self.settings = LiveSettings(index.kiln, self._reconfigure)
        self.indexer = Indexer(index, self.settings, stopping, report)
        self.used_at = self._started_at = time.monotonic()
        self.dismissed = False  # it was told to stop, or to make way
        self._index, self._stopping, self._report, self._background = index, stopping, report, background
        self._giving = threading.Lock()

    def serve(self, caller: Caller) -> None:
        try:
            if request := caller.request():
                self._answer(caller, request)
        except _UnsuitedError as error:
            caller.send({"error": str(error)})
        except DamagedIndexError as error:
            caller.send({"error": str(error)})
            self._index.discard(error)
            self.indexer.disturb()
        except ReflectError as error:
            named = {} if self._stopping.is_set() else {"type": type(error).__name__}
            caller.send({"error": str(error)} | named)
        except Exception as error:  # one bad request must not end the watcher
            self._report(traceback.format_exc().rstrip())
            caller.send({"error": f"The watcher could not answer: {error!r}"})
        finally:
            caller.close()

    def _answer(self, caller: Caller, request: Message) -> None:
        operation = request.get("op")
        if request.get("root") != str(self._index.kiln.root):
            raise _UnsuitedError("This watcher serves another kiln.")
        if operation == "ping":
            caller.send(self._description())
        elif operation == "stop":
            self._dismiss()
            caller.send({})
        elif request.get("version") != __version__:
            raise self._outdated("version")
        elif operation in ("prompt", "start"):
            self._answer_hook(caller, request)
        elif operation in operations.QUERIES or operation in operations.CHORES:
            caller.send({"progress": [0, 0]})
            caller.send(self._operate(request, self._progress_to(caller)))
        else:
            raise _UnsuitedError(f"This watcher knows no operation {operation!r}.")

    def _description(self) -> Message:
        return {
            "pid": os.getpid(),
            "version": __version__,
            "fingerprint": self.settings.fingerprint,
            "background": self._background,
            "ready": self.indexer.is_warm or time.monotonic() > self._started_at + _WARM_UP_SECONDS,
            "problems": self.indexer.problems,
        }

    def _operate(self, request: Message, progress: Progress) -> Message:
        self.used_at = time.monotonic()
        self.settings.refresh()
        if request["fingerprint"] != self.settings.fingerprint:
            self.settings.refresh(regardless=True)  # a model's folder may have changed
        if request["fingerprint"] != self.settings.fingerprint:
            raise self._outdated("index settings")
        if chore := operations.CHORES.get(request["op"]):
            self._index.embeddings.retry()
            return self._index.repairing(lambda: chore(self._index, request, progress))
        return self._index.repairing(lambda: self._query(request))

    def _query(self, request: Message) -> Message:
        self.indexer.catch_up()
        answer = operations.query(self._index, request)
        if problem := self.indexer.store_problem:
            answer["notices"].append(store_notice(problem))
        return answer

    def _answer_hook(self, caller: Caller, request: Message) -> None:
        self.used_at = time.monotonic()
        if request.get("variables") != wire.hook_variables():
            raise self._outdated("REFLECT_ variables")
        self.settings.refresh()
        if not self.settings.kiln.trusted:
            raise _UnsuitedError("No hook uses a kiln until `reflect init` has been run on it.")
        starting, session = request["op"] == "start", request.get("session") or ""
        if not starting and not isinstance(request.get("prompt"), str):
            raise _UnsuitedError("The request holds no prompt.")
        deadline = request.get("deadline") or math.inf
        place = self.settings.place(request.get("cwd") or os.sep, afresh=starting)
        if starting and request.get("compacted") and session:
            usage.record_compaction(place.kiln.ledger, session)
        self.indexer.pause_for_fresh_change(min(_PAUSE_SECONDS, (deadline - time.time()) / 2))
        with self._index.corpus(place.kiln.settings, patient=False) as corpus:
            if starting:
                notes = offers.pinned(corpus, place)
            else:
                notes = [note for _, note in offers.applying(corpus, place, request["prompt"])]
        self._give(caller, place.kiln, notes, session, deadline)

    def _give(self, caller: Caller, kiln: Kiln, notes: list[Note], session: str, deadline: float) -> None:
        if not notes:
            caller.send({"context": ""})
            return
        with self._giving:  # the ledger is written after the reply, and the next prompt must see it
            offer = offers.offer(kiln, notes, session)
            if time.time() > deadline:
                raise _UnsuitedError("The deadline has passed.")
            if caller.send({"context": offer.text}):
                offer.record(kiln, session)

    def _progress_to(self, caller: Caller) -> Progress:
        def report(done: int, total: int) -> None:
            if self._stopping.is_set() or not caller.send({"progress": [done, total]}):
                raise _UnsuitedError("The watcher is stopping, or the caller has gone.")

        return report

    def _outdated(self, what: str) -> _UnsuitedError:
        if self._background:
            self._dismiss()
        return _UnsuitedError(f"This watcher does not have the caller's {what}.")

    def _dismiss(self) -> None:
        self.dismissed = True
        self._stopping.set()

    def _reconfigure(self, kiln: Kiln) -> None:
        self._index.configure(kiln)
        self.indexer.disturb()
