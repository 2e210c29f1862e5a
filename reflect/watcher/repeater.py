"""A thread that repeats one piece of work: when it is woken, and now and then."""

import threading
import time
from collections.abc import Callable

from reflect import wire
from reflect.errors import ReflectError
from reflect.index.local import Index

_TICK = 0.7
_DEBOUNCE = 0.03  # an editor's save is several events


class SetAsideError(ReflectError):
    """Something more urgent came up between two batches."""


class Repeater(threading.Thread):
    def __init__(self, index: Index, work: Callable[[], None], stopping: threading.Event) -> None:
        super().__init__(daemon=True)
        self.problem: str | None = None  # why the work last failed
        self.tried = threading.Event()
        self._index, self._work, self._stopping = index, work, stopping
        self._woken = threading.Event()

    def wake(self) -> None:
        self._woken.set()

    def run(self) -> None:
        while not self._stopping.is_set():
            # Without the lock's file, the cache is being deleted, and working would bring it back.
            if (self._index.kiln.cache_folder / wire.WATCH_LOCK).exists():
                self._attempt()
            if self._woken.wait(_TICK):
                time.sleep(_DEBOUNCE)
                self._woken.clear()

    def unless_stopping(self, done: int, total: int) -> None:
        if self._stopping.is_set():
            raise SetAsideError("The watcher is stopping.", remedy="Try again.")

    def _attempt(self) -> None:
        try:
            self._index.repairing(self._work)
            self.problem = None
        except SetAsideError:
            return
        except ReflectError as error:
            self.problem = str(error)
        self.tried.set()
