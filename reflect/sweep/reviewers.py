"""The kilns and reviewers that one sweep works with, and which of them have had to stop."""

from collections.abc import Iterable

from reflect.errors import KilnError, ReflectError
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.queue import scan
from reflect.ledger import spending
from reflect.locations import absolute
from reflect.sweep.backlog import Scope
from reflect.sweep.pause import is_paused
from reflect.text import counted

_AT_ONCE = 3
_FAILURES_IN_A_ROW = 5  # then it is the reviewer that is at fault, and not the sessions


class Reviewers:
    """A stop binds one kiln, or one reviewer in one kiln. The others carry on."""

    def __init__(self, scope: Scope, *, unattended: bool) -> None:
        self.kilns: dict[str, Kiln] = {}
        self.stops: dict[str, str] = {}  # the reasons, by what they bind
        self._scope, self._unattended = scope, unattended
        self._routes = [absolute(route.path) for route in scope.kiln.settings.routes]
        self._by_folder: dict[str, Kiln] = {}
        self._failures: dict[str, int] = {}  # in a row, for each reviewer that has been tried

    def kiln_for(self, folder: str) -> Kiln | None:
        """The kiln with the settings for `folder`, or None if it cannot take a session now."""
        root = self._scope.destination(folder)
        if root not in self.stops and folder not in self._by_folder:
            try:
                self.kilns[root] = self.kilns.get(root) or self._open(root)
                self._by_folder[folder] = self.kilns[root].for_folder(folder or None)
            except ReflectError as error:
                self.stops[root] = str(error)
        kiln = None if root in self.stops else self._by_folder[folder]
        if kiln and not kiln.settings.enabled:
            self.stops["enabled"] = "Reflection is switched off: `enabled` is false."
            return None
        return None if kiln and _reviewer(kiln) in self.stops else kiln

    def include_a_model(self, folders: Iterable[str]) -> bool:
        """A route or a project's own kiln may name one. A file with no folder may be on any route."""
        places = set(folders)
        kilns = map(self.kiln_for, [*places, *(self._routes if "" in places else ())])
        return any(kiln and kiln.settings.reviewer != "builtin" for kiln in kilns)

    def room(self, kiln: Kiln) -> int:
        """How many reviews may run at once."""
        settings = kiln.settings
        if settings.reviewer == "builtin" or self._failures.get(_reviewer(kiln)) != 0:
            return 1  # threads would gain nothing, or a bad key would fail three times at once
        # Near a cap the order must be kept, so that what is left goes to the newest sessions.
        spent = spending.summary(kiln.ledger)
        room = min(_AT_ONCE, settings.daily_calls - spent.calls_today)
        if spent.cost_today:
            return min(room, int((settings.daily_spend / spent.cost_today - 1) * spent.calls_today))
        return room

    def check_queue(self, kiln: Kiln) -> None:
        """With nobody watching, stop once too many proposals wait."""
        if self._unattended and is_paused(kiln, pending := scan(kiln).pending):
            self.stops[str(kiln.root)] = (
                f"Paused with {counted(len(pending), 'proposal')} waiting in {kiln.root} (`max_pending`). "
                "Decide with `reflect proposals review`."
            )

    def succeeded(self, kiln: Kiln) -> None:
        self._failures[_reviewer(kiln)] = 0

    def failed(self, kiln: Kiln) -> None:
        failures = self._failures[_reviewer(kiln)] = self._failures.get(_reviewer(kiln), 0) + 1
        if failures >= _FAILURES_IN_A_ROW:
            self.stop(kiln, f"Stopped after {_FAILURES_IN_A_ROW} failures in a row. See `reflect doctor`.")

    def stop(self, kiln: Kiln, reason: str) -> None:
        self.stops[_reviewer(kiln)] = reason

    def _open(self, root: str) -> Kiln:
        own = self._scope.kiln
        kiln = own if root == str(own.root) else open_kiln(root, **own.flags)
        if not kiln.trusted and (self._unattended or kiln is not own):
            raise KilnError(f"Sessions wait for the kiln {root}.", remedy="Run `reflect init` on it.")
        return kiln


def _reviewer(kiln: Kiln) -> str:
    settings = kiln.settings
    return repr((kiln.root, settings.reviewer, settings.model, settings.base_url, settings.command))
