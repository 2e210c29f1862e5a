"""The project of a finished session, whose folder may be gone or may lie above the repository."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from reflect import locations
from reflect.projects.checkouts import known_checkouts
from reflect.projects.identity import project_of
from reflect.projects.marks import UNKNOWN, normalise_remote
from reflect.projects.repository import git, git_folder, repository_root

_CLEAR_MAJORITY = 0.75


def project_of_session(
    folder: str, remote: str = "", branch: str = "", visited: Sequence[str] = ()
) -> str | None:
    """The project's name; `UNKNOWN` if it had one that cannot be told; None if there is no sign of any.

    `visited` holds the folders that the agent moved to and the files that it changed.
    """
    folder = locations.absolute(folder) if folder else ""
    if os.path.isdir(folder) and (name := _project_around(folder)):
        return name
    name = normalise_remote(remote) or (folder and _project_at_place(folder)) or _most_visited(visited)
    if name or not folder:
        return name or None
    neighbours = _repositories_in(folder)
    if os.path.isdir(folder):
        return UNKNOWN if neighbours and not repository_root(folder) else project_of(folder)
    if name := _worktree_owner(folder, branch, neighbours):
        return name
    was_a_repository_here = branch and locations.is_within(folder, locations.absolute("~"))
    return UNKNOWN if neighbours or was_a_repository_here else project_of(folder)


def _project_around(place: str) -> str | None:
    """A home folder that is kept in git is no sign of the project that was worked on."""
    root = repository_root(place)
    return project_of(root) if root and str(root) != locations.absolute("~") else None


def _project_at_place(place: str) -> str | None:
    """The project that is at `place` now, or that was seen there before the folder went."""
    if os.path.exists(place):
        return _project_around(place)
    names = {
        worktree: checkout.name
        for checkout in known_checkouts()
        for worktree in checkout.worktrees
        if locations.is_within(place, worktree) and not os.path.exists(worktree)
    }
    return names[max(names, key=len)] if names else _project_around(place)


def _most_visited(visited: Sequence[str]) -> str | None:
    votes: Counter[str] = Counter()
    for place, times in Counter(filter(os.path.isabs, visited)).items():
        if "\0" not in place and (name := _project_at_place(locations.absolute(place))):
            votes[name] += times
    if not votes:
        return None
    name, count = votes.most_common(1)[0]
    return name if count >= _CLEAR_MAJORITY * votes.total() else UNKNOWN


def _repositories_in(folder: str) -> list[Path]:
    """Those directly in `folder`, or if it is gone, in the nearest folder above it."""
    while not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    try:
        return [child for child in sorted(Path(folder).iterdir()) if os.path.exists(child / ".git")]
    except OSError:
        return []


def _worktree_owner(folder: str, branch: str, neighbours: list[Path]) -> str | None:
    """The one project, nearby or seen before, of which `folder` was a worktree."""
    seen = [Path(place) for checkout in known_checkouts() for place in checkout.worktrees]
    repositories = {git_folder(root): root for root in (*seen, *neighbours) if os.path.exists(root / ".git")}
    owners = {
        project_of(root)
        for shared, root in repositories.items()
        if _still_lists(shared, folder) or _fits(root, folder, branch)
    }
    return owners.pop() if len(owners) == 1 else None


def _still_lists(shared: Path, folder: str) -> bool:
    """Git keeps its record of a worktree that was deleted by hand."""
    markers = [
        locations.read_start(str(path), locations.PATH_BYTES) for path in shared.glob("worktrees/*/gitdir")
    ]
    return any(locations.is_within(folder, os.path.dirname(marker.strip())) for marker in markers if marker)


def _fits(root: Path, folder: str, branch: str) -> bool:
    """A name alone proves nothing, nor does a branch such as `develop`. The two together do."""
    if not branch or branch in ("HEAD", "main", "master"):
        return False
    named_after_branch = _words(branch.rpartition("/")[2]) in _words(folder)
    named_after_repository = _words(root.name) in _words(folder)
    if not named_after_branch and not named_after_repository:
        return False
    return bool(git(root, "for-each-ref", f"refs/heads/{branch}", f"refs/remotes/*/{branch}"))


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {name.lower()} ")
