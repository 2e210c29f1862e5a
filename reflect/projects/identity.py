"""The project at a folder, or by a name, with every mark that it answers to."""

import os
from pathlib import Path

from reflect.projects import checkouts, links
from reflect.projects.checkouts import Checkout
from reflect.projects.marks import Project, marks_answered, marks_of, normalise_remote
from reflect.projects.repository import git_folder, repository_root, superproject


def project_of(folder: str | Path, remote: str = "") -> str | None:
    """The normalised git remote, else the root commit. `remote` stands in for a repository that is gone."""
    root = repository_root(folder) if folder else None
    return checkouts.checkout_at(root).name if root else normalise_remote(remote)


def project_at(folder: str | Path, kiln_root: str | Path | None = None) -> Project:
    """The project in which `folder` lies, with the links of that kiln. A submodule is also its parent."""
    nested = [checkouts.checkout_at(root) for root in _repositories_around(folder)]
    marks = frozenset().union(*map(_marks, nested))
    return _linked(nested[0].name if nested else None, marks, kiln_root)


def project_named(name: str | None, kiln_root: str | Path | None = None) -> Project:
    """The project that a lesson or a decision names, with what this machine knows of its other names."""
    if name is None:
        return Project()
    known = [_marks(checkout) for checkout in _checkouts_named(name)]
    return _linked(name, marks_answered([name]).union(*known), kiln_root)


def front_matter(name: str | None) -> dict[str, object]:
    """The keys that tie a note to a project, for `Document.with_fields`. With no name they are removed."""
    commits = [checkout.root_commit for checkout in _checkouts_named(name)] if name else []
    root_commit = next((commit for commit in commits if commit not in (None, name)), None)
    return {"project": name, "root_commit": root_commit}


def depends_on(folder: str | Path, kiln_root: str | Path | None = None) -> list[str]:
    """The paths, present or not, whose change makes a kept answer of `project_at` stale."""
    paths = [Path(kiln_root, links.FOLDER), Path(kiln_root, links.FORKS)] if kiln_root else []
    for root in _repositories_around(folder):
        paths += checkouts.sources(git_folder(root), checkouts.checkout_at(root))
    return [str(path) for path in paths]


def folders_of(name: str) -> list[str]:
    """Where this machine has the project checked out, of the places at which it was seen."""
    places = [place for checkout in _checkouts_named(name) for place in checkout.worktrees]
    present = [place for place in places if os.path.exists(f"{place}/.git")]
    return [place for place in present if name in checkouts.checkout_at(Path(place)).own_names]


def _checkouts_named(name: str) -> list[Checkout]:
    """The repositories on this machine that go, or went, by `name`."""
    return [checkout for checkout in checkouts.known_checkouts() if name in checkout.own_names]


def _linked(name: str | None, marks: frozenset[str], kiln_root: str | Path | None) -> Project:
    if not (kiln_root and marks):
        return Project(name, marks)
    linked = list(links.links_in(kiln_root).values())
    forks = list(links.links_in(kiln_root, links.FORKS).values())
    # An `upstream` may be a template, whose other copies must not get the lessons of this one.
    if forks and (holder := project_of(kiln_root)) and not marks.isdisjoint(marks_of(holder)):
        linked += forks
    return Project(name, links.with_linked(marks, linked))


def _repositories_around(folder: str | Path) -> list[Path]:
    roots = []
    root = repository_root(folder) if folder else None
    while root:
        roots.append(root)
        root = superproject(root)
    return roots


def _marks(checkout: Checkout) -> frozenset[str]:
    names = [*checkout.own_names, *checkout.other_names]
    if checkout.root_commit and _has_root_commit_as_name(checkout, checkout.root_commit):
        names.append(checkout.root_commit)
    return marks_answered(names, checkout.root_commit)


def _has_root_commit_as_name(checkout: Checkout, root_commit: str) -> bool:
    """Lessons from before the first push name the root commit, which a copy of the same template has too.

    So they hold here, unless this machine has seen that they come from another repository.
    """
    if root_commit in checkout.own_names:
        return True
    places = [place for seen in checkouts.seen_without_remote(root_commit) for place in seen.worktrees]
    present = [checkouts.checkout_at(Path(place)) for place in places if os.path.exists(f"{place}/.git")]
    owners = [other for other in present if root_commit in other.own_names]
    names = {*checkout.own_names, *checkout.other_names}
    return not owners or any(names.intersection(owner.own_names) for owner in owners)
