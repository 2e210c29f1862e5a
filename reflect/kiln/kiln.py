"""An open kiln: its folder, settings and ledger."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from reflect import config, locations, projects, routing, trust
from reflect.errors import KilnError
from reflect.kiln.notes import require_mounted
from reflect.ledger import Ledger


@dataclass(frozen=True)
class Kiln:
    root: Path
    settings: config.Settings
    ledger: Ledger
    trusted: bool  # the user has run `init` on it
    notices: list[str] = field(default_factory=list)  # what the person should be told about its settings
    flags: Mapping[str, object] = field(default_factory=dict)

    @property
    def proposals_folder(self) -> Path:
        return self.root / locations.KILN_FOLDER / "proposals"

    @property
    def data_folder(self) -> Path:
        return Path(locations.kiln_data_folder(str(self.root)))

    @property
    def cache_folder(self) -> Path:
        return Path(locations.kiln_cache_folder(str(self.root)))

    def project_at(self, folder: str | Path) -> projects.Project:
        """The project in which `folder` lies, with those that this kiln links to it."""
        return projects.project_at(folder, self.root)

    def project_named(self, name: str | None) -> projects.Project:
        """The project that a lesson names, with its other names and those that this kiln links to it."""
        return projects.project_named(name, self.root)

    def for_folder(self, folder: str | None) -> "Kiln":
        """This kiln, with the settings read afresh and those of the route that `folder` is on."""
        settings, _ = config.load_settings(self.root, trusted=self.trusted, flags=self.flags, folder=folder)
        return replace(self, settings=settings)


def open_kiln(path: str | os.PathLike[str] | None = None, **settings: object) -> Kiln:
    """Open the kiln at `path`, or else the one that serves the current folder. Keywords override settings."""
    here = current_folder()
    found = locations.absolute(os.fspath(path)) if path else routing.find_kiln(here)
    if found is None:
        raise KilnError(
            "No kiln found.", remedy="Make one with `reflect init FOLDER`, or name one with --kiln."
        )
    root = Path(found)
    require_mounted(root)
    trusted = trust.is_trusted(root)
    loaded, notices = config.load_settings(root, trusted=trusted, flags=settings, folder=here)
    if not trusted:
        notices.append(
            f"You have not run `reflect init` on {root}, so its settings and prompt are ignored "
            "and no hook uses it."
        )
    ledger = Ledger(Path(locations.kiln_data_folder(found), "ledger.sqlite"))
    return Kiln(root, loaded, ledger, trusted, notices, settings)


def current_folder() -> str:
    """The working folder, or the root if that was deleted."""
    try:
        return os.getcwd()
    except FileNotFoundError:  # a hook can outlive its worktree
        return os.sep
