"""What this machine remembers of each repository: its names, past and present, and where it has been.

It is how a rename is told from a copy of a template, and it saves starting git for every prompt.
"""

import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from reflect import files, locations
from reflect.errors import WriteError
from reflect.projects.marks import normalise_remote, short_name
from reflect.projects.repository import git, git_folder

_WORKTREES_KEPT = 200


@dataclass(frozen=True)
class Checkout:
    """One clone, with its worktrees."""

    name: str | None = None  # the normalised remote, else the root commit
    root_commit: str | None = None  # None with no commit, or with a shallow history
    other_names: list[str] = field(default_factory=list)  # its upstream and mirrors
    former_names: list[str] = field(default_factory=list)
    worktrees: list[str] = field(default_factory=list)  # oldest first; they may be gone
    is_young: bool = True  # it lacks a remote or a commit, so any commit may give it another name
    stamp: str = ""  # of the files that its names were read from

    @property
    def own_names(self) -> list[str]:
        return [*filter(None, [self.name]), *self.former_names]


def checkout_at(root: Path) -> Checkout:
    """The repository whose worktree is `root`, as it is now."""
    shared = git_folder(root)
    path = _folder() / f"{_key(shared)}.json"
    known = _load(path)
    is_fresh = known is not None and known.stamp == _stamp(sources(shared, known))
    current = known if known and is_fresh else _ask_git(root, shared, known)
    worktree = os.path.realpath(root)
    if worktree not in current.worktrees:
        current = replace(current, worktrees=[*current.worktrees, worktree][-_WORKTREES_KEPT:])
    if current != known and current.name:
        with suppress(WriteError):
            _save(path, current)
    return current


def known_checkouts() -> list[Checkout]:
    """Every repository that was seen, as it was then."""
    return [checkout for path in sorted(_folder().glob("*.json")) if (checkout := _load(path))]


def seen_without_remote(root_commit: str) -> list[Checkout]:
    """The repositories that have gone by this root commit."""
    if not (_folder() / root_commit).exists():
        return []
    return [checkout for checkout in known_checkouts() if root_commit in checkout.own_names]


def forget_names(root: Path, names: list[str]) -> bool:
    """Stop answering to these former names. Returns whether it had any of them."""
    checkout = checkout_at(root)
    kept = [name for name in checkout.former_names if name not in names]
    if kept != checkout.former_names:
        _save(_folder() / f"{_key(git_folder(root))}.json", replace(checkout, former_names=kept))
    return kept != checkout.former_names


def sources(shared: Path, checkout: Checkout) -> list[Path]:
    """The files whose change may rename a repository."""
    paths = [shared / "config", shared / "shallow"]
    return [*paths, shared / "logs" / "HEAD", shared / "refs" / "heads"] if checkout.is_young else paths


def _ask_git(root: Path, shared: Path, known: Checkout | None) -> Checkout:
    listed = git(root, "config", "--local", "--includes", "--list")
    if listed is None:  # git is missing, too slow or refuses this folder, which is no rename
        return known or Checkout()
    urls = dict(re.findall(r"(?m)^(remote\.[^=\n]*\.url)=(.+)", listed))
    ordered = [urls.get("remote.origin.url", ""), *(urls[key] for key in sorted(urls))]
    remote = next(filter(None, map(normalise_remote, ordered)), None)
    # Finding it walks the whole history, which takes seconds in a large repository.
    first_commit = known.root_commit if known and remote else None
    first_commit = first_commit or git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD") or None
    name = remote or first_commit
    former = known.own_names if known else []
    found = Checkout(
        name=name,
        root_commit=None if (shared / "shallow").exists() else first_commit,
        other_names=_other_names(root, remote) if remote else [],
        former_names=[old for old in former if old != name],
        worktrees=known.worktrees if known else [],
        is_young=not (remote and (first_commit or git(root, "rev-parse", "--verify", "-q", "HEAD"))),
    )
    return replace(found, stamp=_stamp(sources(shared, found)))


def _other_names(root: Path, name: str) -> list[str]:
    """Not every remote: one may be a template or a vendored library. Git expands `insteadOf` here."""
    names = set()
    for line in (git(root, "remote", "-v") or "").splitlines():
        remote, _, rest = line.partition("\t")
        other = normalise_remote(rest.rpartition(" (")[0])
        if other and (remote in ("origin", "upstream") or short_name(other) == short_name(name)):
            names.add(other)
    return sorted(names - {name})


def _key(shared: Path) -> str:
    """The same after a move. An inode is soon reused, so the time of a file that git writes once is added."""
    try:
        return f"{shared.stat().st_ino}-{(shared / 'description').stat().st_mtime_ns}"
    except OSError:
        return locations.path_key(str(shared))


def _stamp(paths: list[Path]) -> str:
    stamps = []
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            stamps.append(f"{path.name} {status.st_ino} {status.st_ctime_ns} {status.st_size}")
    return " ".join(stamps)


def _folder() -> Path:
    return Path(locations.data_folder(), "projects")


def _load(path: Path) -> Checkout | None:
    try:
        return Checkout(**json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None


def _save(path: Path, checkout: Checkout) -> None:
    files.private_folder(path.parent)
    files.write_atomically(path, json.dumps(asdict(checkout)).encode(), mode=0o600)
    if checkout.root_commit and checkout.name == checkout.root_commit:
        # Most repositories have no such file, which spares `seen_without_remote` reading every record.
        files.create_atomically(path.with_name(checkout.root_commit), b"", mode=0o600)
