"""The watcher's view of the settings, read again as soon as a file that holds them changes."""

import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from reflect import config, locations, projects
from reflect.index.fingerprint import fingerprint
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.notes import require_mounted
from reflect.retrieval.recall import Place

_PLACES_KEPT = 256


class LiveSettings:
    def __init__(self, kiln: Kiln, changed: Callable[[Kiln], None]) -> None:
        self.kiln = kiln
        self.fingerprint = fingerprint(kiln)
        self._changed = changed
        self._files = (
            locations.user_config_file(),
            str(kiln.root / config.KILN_CONFIG),
            str(kiln.data_folder / "kiln.json"),  # whether it is trusted
        )
        self._stamps: list[object] = []
        self._forget_places()
        self._guard = threading.Lock()

    def refresh(self, *, regardless: bool = False) -> None:
        """Raises while a file is not valid, since the old settings might share what the new ones hide."""
        require_mounted(self.kiln.root)
        with self._guard:
            stamps = [_stamp(file) for file in self._files]
            if stamps == self._stamps and not regardless:
                return
            old, self.kiln = self.kiln, open_kiln(self.kiln.root, **self.kiln.flags)
            known, self.fingerprint = self.fingerprint, fingerprint(self.kiln)
            self._stamps = stamps
            self._forget_places()
            if (old.settings, known) != (self.kiln.settings, self.fingerprint):
                self._changed(self.kiln)
        old.ledger.close()

    def place(self, folder: str) -> Place:
        """Kept for each folder, since finding its project and its route takes longer than a prompt."""
        known = self._known_place(folder)
        if known.is_current():
            return known.place
        self._forget_places()
        return self._known_place(folder).place

    def _forget_places(self) -> None:
        self._known_place = lru_cache(_PLACES_KEPT)(self._find_place)

    def _find_place(self, folder: str) -> "_KnownPlace":
        stamps = {path: _stamp(path) for path in projects.depends_on(folder, self.kiln.root)}
        repository = projects.repository_root(folder)
        return _KnownPlace(Place.at(self.kiln.for_folder(folder), folder), repository, stamps)


@dataclass(frozen=True)
class _KnownPlace:
    place: Place
    repository: Path | None
    stamps: dict[str, object]

    def is_current(self) -> bool:
        is_unchanged = all(_stamp(path) == stamp for path, stamp in self.stamps.items())
        return is_unchanged and projects.repository_root(self.place.folder) == self.repository


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size
