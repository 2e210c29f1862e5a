"""What the installers for agents, git and schedulers have in common."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from reflect import projects
from reflect.hooks.adapters.base import Adapter
from reflect.kiln.kiln import current_folder


class Target(Protocol):
    """Somewhere that a hook can be installed. Planning writes nothing."""

    @property
    def place(self) -> str: ...

    def commands(self) -> list[str]:
        """The shell lines of ours that are there now."""

    def is_outdated(self) -> bool:
        """Whether ours are there, but are not all that this version would install."""

    def with_ours(self, kiln: Path | None) -> "Edit": ...

    def without_ours(self) -> "Edit": ...

    def apply(self, edit: "Edit") -> None: ...


@dataclass(frozen=True)
class Edit:
    before: str | None  # None where there is no file
    after: str | None
    remark: str = ""  # what the person should know once it is made


def project_root() -> Path:
    """The repository that the current folder is in, or else that folder."""
    here = current_folder()
    return projects.repository_root(here) or Path(here)


def settings_path(adapter: Adapter, project: Path | None) -> Path:
    """The file for an agent's hooks: the project's, or without one the user's own."""
    return project / adapter.project_file if project else Path(adapter.settings_file())


def may_be_tracked(path: Path) -> bool:
    """Whether git could carry this file to another machine."""
    real = Path(os.path.realpath(path))
    root = projects.repository_root(real)
    if root is None or ".git" in real.relative_to(root).parts:
        return False
    return projects.git(root, "check-ignore", "-q", str(real)) is None
