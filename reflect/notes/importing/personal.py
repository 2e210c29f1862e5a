"""Keeping the rules of one person's own files out of a kiln that a team shares."""

import shlex
from collections.abc import Collection
from pathlib import Path

from reflect import projects, routing
from reflect.kiln.kiln import Kiln
from reflect.kiln.submission import Submission
from reflect.retrieval.instructions import is_personal


def fit_for(
    kiln: Kiln, submissions: list[Submission], named: Collection[str], here: Path
) -> tuple[list[Submission], list[str]]:
    """Those that `kiln` may have, and what to tell the person. A file that they `named` is taken."""
    own = [name for name in dict.fromkeys(each.imported_from[0] for each in submissions) if is_personal(name)]
    if not own or not _may_be_shared(kiln, here):
        return submissions, []
    notices = [
        f"{name} is personal. Whoever shares {kiln.root} will see the rules that you accept from it."
        for name in own
        if name in named
    ]
    if left := [name for name in own if name not in named]:
        notices.append(
            f"Passed over your personal rules in {', '.join(left)}, since a team may share {kiln.root}. "
            f"{_remedy(kiln)} To import one of those files here, name it."
        )
    return [each for each in submissions if each.imported_from[0] not in left], notices


def _may_be_shared(kiln: Kiln, here: Path) -> bool:
    """A kiln in the project's repository is committed with it, even if it is the person's only one."""
    top = projects.repository_root(here)
    is_in_project = top is not None and kiln.root.is_relative_to(top.resolve())
    return is_in_project or routing.default_kiln() != str(kiln.root)


def _remedy(kiln: Kiln) -> str:
    personal = routing.default_kiln()
    if personal and personal != str(kiln.root):
        return f"To keep them for yourself, run the same import with `--kiln {shlex.quote(personal)}`."
    return "To keep them for yourself, run `reflect init FOLDER --default`, then import with `--kiln FOLDER`."
