"""Answering what arrives on the watcher's socket. Each request has a thread of its own."""

import math
import os
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import replace

from reflect import __version__, wire
from reflect.errors import ReflectError
from reflect.index.database import DamagedIndexError
from reflect.index.local import Index
from reflect.index.progress import Progress
from reflect.kiln.kiln import Kiln
from reflect.retrieval import delivery, remote
from reflect.retrieval.in_process import LocalRetrieval
from reflect.retrieval.recall import Place, Recalled, applying
from reflect.retrieval.remote import Message
from reflect.watcher.indexer import Indexer
from reflect.watcher.listener import Caller
from reflect.watcher.live_settings import LiveSettings
from reflect.watcher.other_kilns import OtherKilns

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
        self._others = OtherKilns()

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
            # Work that was cut short by stopping is no failure: the caller does it instead.
            caller.send({"error": str(error)} if self._stopping.is_set() else remote.error_reply(error))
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
        elif operation == "prompt":
            self._answer_prompt(caller, request)
        elif operation in remote.QUERIES + remote.UPDATES:
            caller.send({"progress": [0, 0]})
            caller.send(self._retrieve(request, self._progress_to(caller)))
        else:
            raise _UnsuitedError(f"This watcher knows no operation {operation!r}.")

    def _description(self) -> Message:
        return {
            "pid": os.getpid(),
            "version": __version__,
            "fingerprint": self.settings.fingerprint,
            "background": self._background,
            "ready": self.indexer.is_warm or time.monotonic() > self._started_at + _WARM_UP_SECONDS,
            "warm": self.indexer.is_warm,
            "problems": self.indexer.problems,
        }

    def _retrieve(self, request: Message, progress: Progress) -> Message:
        self.used_at = time.monotonic()
        self.settings.refresh()
        if request["fingerprint"] != self.settings.fingerprint:
            self.settings.refresh(regardless=True)  # a model's folder may have changed
        if request["fingerprint"] != self.settings.fingerprint:
            raise self._outdated("index settings")
        if request["op"] in remote.UPDATES:
            self._index.embeddings.retry()
        kiln = remote.with_askers_settings(self._index.kiln, request)
        return remote.reply_to(request, LocalRetrieval(self._index, kiln, self.indexer.catch_up, progress))

    def _answer_prompt(self, caller: Caller, request: Message) -> None:
        self.used_at = time.monotonic()
        if request.get("variables") != wire.hook_variables():
            raise self._outdated("REFLECT_ variables")
        self.settings.refresh()
        if not self.settings.kiln.trusted:
            raise _UnsuitedError("No hook uses a kiln until `reflect init` has been run on it.")
        if not isinstance(prompt := request.get("prompt"), str):
            raise _UnsuitedError("The request holds no prompt.")
        folder, deadline = request.get("cwd") or os.sep, request.get("deadline") or math.inf
        others = self._others.places(request.get("also") or [], folder)
        agent = request.get("agent") or ""
        places = [replace(place, agent=agent) for place in (self.settings.place(folder), *others)]

        def choose(place: Place) -> list[Recalled]:
            if place is not places[0]:
                return self._others.applying(place, prompt)
            self.indexer.pause_for_fresh_change(min(_PAUSE_SECONDS, (deadline - time.time()) / 2))
            with self._index.corpus(place.kiln.settings, patient=False) as corpus:
                return applying(corpus, place, prompt)

        def hand_over(text: str) -> bool:
            if text and time.time() > deadline:
                raise _UnsuitedError("The deadline has passed.")
            return caller.send({"context": text})

        delivery.deliver(places, prompt, request.get("session") or "", choose, hand_over)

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
