"""The watcher's view of the settings, read again as soon as a file that holds them changes."""

import os
import threading
from collections.abc import Callable

from reflect import config, locations, projects
from reflect.api.offers import Place
from reflect.index.fingerprint import fingerprint
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.notes import require_mounted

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
        self._places: dict[str, tuple[object, Place]] = {}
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
            self._stamps, self._places = stamps, {}
            if (old.settings, known) != (self.kiln.settings, self.fingerprint):
                self._changed(self.kiln)
        old.ledger.close()

    def place(self, folder: str, *, afresh: bool = False) -> Place:
        """Asking git takes longer than the rest of a prompt, so the answer is kept for each folder."""
        places = self._places
        repository = projects.repository_root(folder)
        stamp = repository and (repository, _stamp(str(repository / ".git" / "config")))
        if not afresh and folder in places and places[folder][0] == stamp:
            return places[folder][1]
        place = Place(self.kiln.for_folder(folder), folder, projects.project_of(folder))
        if len(places) >= _PLACES_KEPT:
            places = self._places = {}
        if place.project or not repository:  # a repository's first commit would give it a name
            places[folder] = stamp, place
        return place


def _stamp(path: str) -> object:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size
