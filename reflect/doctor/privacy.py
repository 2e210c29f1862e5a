"""Checks of what is kept from agents: notes that are private by doubt, and patterns that hide nothing."""

import os
from collections.abc import Iterator
from difflib import get_close_matches

from reflect import files, globs
from reflect.doctor.check import Check
from reflect.errors import InputError
from reflect.kiln import sharing
from reflect.kiln.document import Document
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import walk_notes
from reflect.text import counted

_MOST_NAMED = 20
_SETTLE_IT = (
    "To keep it private, write `private: true` in its front matter. To share it, remove what is named here."
)


def notes(kiln: Kiln) -> Iterator[Check]:
    """Names each note that would be shared, but for a doubt."""
    doubts = sorted(_doubts(kiln))
    for path, reason in doubts[:_MOST_NAMED]:
        yield Check("privacy", "warning", f"{path} is kept from agents and models: {reason}.", _SETTLE_IT)
    if more := len(doubts[_MOST_NAMED:]):
        yield Check("privacy", "warning", f"So is each of {counted(more, 'other note')}.")
    if not doubts:
        yield Check("privacy", "ok", "No note's privacy is in doubt.")


def _doubts(kiln: Kiln) -> Iterator[tuple[str, str]]:
    for path, _ in walk_notes(kiln.root):
        try:
            document = Document.parse(files.read_bytes(kiln.root / path))
        except (FileNotFoundError, InputError):
            continue  # what cannot be read cannot be sent
        reason = sharing.why_private(document)
        if reason is None or reason == sharing.PLAINLY_MARKED:
            continue
        if sharing.is_shared_path(path, kiln.settings, lesson="reflect_id" in document.content):
            yield path, reason


def patterns(kiln: Kiln) -> Iterator[Check]:
    """Names each `ignore` or `never_read` pattern that may not hide what it was meant to."""
    faults = [*_idle_ignores(kiln), *_missing_folders(kiln)]
    yield from faults
    if not faults and (count := len(kiln.settings.ignore) + len(kiln.settings.never_read)):
        yield Check("ignore", "ok", f"Nothing is wrong with your {counted(count, 'pattern')}.")


def _idle_ignores(kiln: Kiln) -> Iterator[Check]:
    if not kiln.settings.ignore:
        return
    root = str(kiln.root)
    paths = [path for path, _ in walk_notes(kiln.root)]
    readings = {pattern: globs.meanings(pattern, root) for pattern in kiln.settings.ignore}
    derived = {meaning for meanings in readings.values() for meaning in meanings[1:]}
    for pattern, meanings in readings.items():
        if pattern in derived or any(sharing.is_ignored(path, meanings) for path in paths):
            continue
        names = {name for path in paths for name in (*path.split("/"), path.rpartition("/")[0], path)}
        nearest = get_close_matches(pattern, names, n=1, cutoff=0.7)
        remedy = f"Did you mean `{nearest[0]}`?" if nearest else "If it should, check its spelling."
        yield Check("ignore", "warning", f"The `ignore` pattern `{pattern}` matches no note.", remedy)


def _missing_folders(kiln: Kiln) -> Iterator[Check]:
    for pattern in kiln.settings.never_read:
        folder = os.path.expanduser(pattern)
        is_plain_path = os.path.isabs(folder) and not set(folder) & set("*?[$")
        if is_plain_path and not os.path.exists(folder):
            detail = f"`never_read` names {pattern}, which does not exist."
            yield Check("ignore", "warning", detail, "If it should, check its spelling.")
