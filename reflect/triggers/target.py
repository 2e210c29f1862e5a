"""What the installers for agents, git and cron have in common."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from reflect import projects


class Target(Protocol):
    """Somewhere that a hook can be installed. Planning writes nothing."""

    @property
    def place(self) -> str: ...

    def commands(self) -> list[str]:
        """The shell lines of ours that are there now."""

    def with_ours(self, kiln: Path | None) -> "Edit": ...

    def without_ours(self) -> "Edit": ...

    def apply(self, edit: "Edit") -> None: ...


@dataclass(frozen=True)
class Edit:
    before: str | None  # None where there is no file
    after: str | None
    remark: str = ""  # what the person should know once it is made


def may_be_tracked(path: Path) -> bool:
    """Whether git could carry this file to another machine."""
    real = Path(os.path.realpath(path))
    root = projects.repository_root(real)
    if root is None or ".git" in real.relative_to(root).parts:
        return False
    return projects.git(root, "check-ignore", "-q", str(real)) is None
