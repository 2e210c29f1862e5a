"""Asking git, and finding one's way around a repository."""

import os
import re
import subprocess
from pathlib import Path

from reflect import limits, locations

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")


def git(folder: str | Path, *arguments: str) -> str | None:
    """What git prints, or None if it fails or is not installed."""
    # Inside a git hook these variables point at that hook's repository, whatever the folder.
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name in ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_EXEC_PATH")
    }
    command = ["git", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=10, check=True
        )
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout).rstrip("\n")


def repository_root(folder: str | Path) -> Path | None:
    """The top of the worktree that holds `folder`. It need not exist any more."""
    start = Path(os.path.abspath(folder))
    return next((above for above in (start, *start.parents) if os.path.exists(above / ".git")), None)


def worktrees_of(repository: Path) -> list[str]:
    listed = (git(repository, "worktree", "list", "--porcelain") or "").splitlines()
    worktrees = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
    return list(dict.fromkeys(map(os.path.realpath, [str(repository), *worktrees])))


def git_folder(root: Path) -> Path:
    """The folder that all worktrees of a repository share, found without starting git."""
    own = root / ".git"
    if pointer := locations.read_start(str(own), locations.PATH_BYTES).removeprefix("gitdir:").strip():
        own = root / pointer.replace("\0", "")
    shared = locations.read_start(str(own / "commondir"), locations.PATH_BYTES).strip()
    return Path(os.path.realpath(own / shared.replace("\0", "")))


def superproject(root: Path) -> Path | None:
    """The repository that lists this one as a submodule. One that merely lies around it does not count."""
    outer = repository_root(root.parent) if root != root.parent else None
    if outer is None:
        return None
    listed = locations.read_start(str(outer / ".gitmodules"), limits.MIB)
    paths = re.findall(r'(?m)^[ \t]*path[ \t]*=[ \t]*"?([^"\r\n]+)', listed)
    return outer if root.relative_to(outer).as_posix() in map(str.strip, paths) else None


def instruction_files(folder: str | Path) -> list[Path]:
    """The AGENTS.md and CLAUDE.md files that an agent working in `folder` reads."""
    start = Path(os.path.abspath(folder))
    top = repository_root(start) or start
    folders = [above for above in (start, *start.parents) if above.is_relative_to(top)]
    return [above / name for above in folders for name in INSTRUCTION_FILES if os.path.isfile(above / name)]
