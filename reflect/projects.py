"""A project's identity, which is the same in every clone, worktree and subfolder."""

import os
import re
import subprocess
from pathlib import Path

INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md")
_REMOTE = re.compile(r"(?:[a-z+]+://(?:[^/]*@)?([^/:]+)(?::\d+)?/|(?:[^/@:]+@)?([^/:]+):(?!//))(.+)", re.I)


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


def normalise_remote(url: str) -> str | None:
    """`host/owner/name`, without scheme, credentials or port. None for a remote that is a local path."""
    found = _REMOTE.fullmatch(url.strip())
    if not found:
        return None
    return f"{found[1] or found[2]}/{found[3].strip('/').removesuffix('.git')}".lower()


def goes_by(project: str | None, name: str) -> bool:
    """Whether `name` is this identity, or its last parts such as `shop` or `acme/shop`."""
    return project is not None and f"/{project}".lower().endswith(f"/{name}".lower())


def repository_root(folder: str | Path) -> Path | None:
    """The top of the worktree that holds `folder`. It need not exist any more."""
    start = Path(os.path.abspath(folder))
    return next((above for above in (start, *start.parents) if os.path.exists(above / ".git")), None)


def worktrees_of(repository: Path) -> list[str]:
    listed = (git(repository, "worktree", "list", "--porcelain") or "").splitlines()
    worktrees = [line.removeprefix("worktree ") for line in listed if line.startswith("worktree ")]
    return list(dict.fromkeys(map(os.path.realpath, [str(repository), *worktrees])))


def project_of(folder: str | Path, remote: str = "") -> str | None:
    """The normalised git remote, else the root commit. `remote` stands in for a repository that is gone."""
    root = repository_root(folder) if folder else None
    if root is None:
        return normalise_remote(remote)
    listed = git(root, "config", "--get-regexp", r"^remote\..*\.url$") or ""
    remotes = dict(line.split(" ", 1) for line in listed.splitlines() if " " in line)
    for url in (remotes.get("remote.origin.url", ""), *(remotes[name] for name in sorted(remotes))):
        if project := normalise_remote(url):
            return project
    return git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD") or None


def instruction_files(folder: str | Path) -> list[Path]:
    """The AGENTS.md and CLAUDE.md files that an agent working in `folder` reads."""
    start = Path(os.path.abspath(folder))
    top = repository_root(start) or start
    folders = [above for above in (start, *start.parents) if above.is_relative_to(top)]
    return [above / name for above in folders for name in INSTRUCTION_FILES if os.path.isfile(above / name)]
