"""Changing several files as one step. The ledger gets the plan first, so a crash can be finished later."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from reflect import files, locations
from reflect.errors import ConflictError, ReflectError
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import require_mounted
from reflect.ledger import decisions
from reflect.ledger.decisions import Change, Decision


@contextmanager
def exclusive(kiln: Kiln) -> Iterator[None]:
    """Hold the kiln's lock, with whatever a killed process left half done settled first."""
    with files.locked(kiln.data_folder / "kiln.lock"):
        require_mounted(kiln.root)
        for decision in decisions.unfinished(kiln.ledger):
            _settle(kiln, decision)
        files.remove_leftovers(kiln.proposals_folder)
        yield


def recover(kiln: Kiln) -> None:
    """Settle what a killed process left half done. With nothing to settle, this takes no lock."""
    if kiln.ledger.path.exists() and decisions.unfinished(kiln.ledger):
        with exclusive(kiln):
            pass


def commit(kiln: Kiln, decision: Decision, changes: Sequence[Change]) -> Decision:
    """Make every change or none, and record the decision. Needs `exclusive`."""
    changes = [change for change in changes if change.before != change.after]
    decision = decisions.add(kiln.ledger, decision, changes)
    try:
        _apply_all(kiln, changes)
    except ReflectError:
        with suppress(ReflectError):
            _settle(kiln, decision)
        raise
    decisions.set_state(kiln.ledger, decision, "done")
    return decision


def revert(kiln: Kiln, newest_first: Sequence[Decision]) -> None:
    """Restore the exact bytes from before, unless any file has changed since. Needs `exclusive`."""
    reversals = [(decision, _reversal(kiln, decision)) for decision in newest_first]
    restored: dict[str, bytes | None] = {}
    for decision, changes in reversals:
        for change in changes:
            found = (
                restored[change.path] if change.path in restored else current_bytes(kiln.root / change.path)
            )
            if found != change.before:
                raise ConflictError(
                    f"Cannot undo {decision.proposal}: {change.path} was changed, moved or deleted since. "
                    "Nothing was touched. Put it back as it was, or undo other decisions by their ids."
                )
            restored[change.path] = change.after
    for decision, changes in reversals:
        _revert_one(kiln, decision, changes)


def _revert_one(kiln: Kiln, decision: Decision, changes: Sequence[Change]) -> None:
    decisions.set_state(kiln.ledger, decision, "undoing")
    try:
        _apply_all(kiln, changes)
    except ReflectError:
        with suppress(ReflectError):
            _settle(kiln, replace(decision, state="undoing"))
        raise
    decisions.drop(kiln.ledger, decision)


def current_bytes(path: Path) -> bytes | None:
    return files.read_bytes(path) if os.path.exists(path) else None


def apply(kiln: Kiln, change: Change) -> None:
    """Make one change, unless the file no longer holds what the change was planned on."""
    path = kiln.root / change.path
    mode = 0o600 if path.parent == kiln.proposals_folder else None
    if change.before is None and change.after is not None:
        if not files.create_atomically(path, change.after, mode=mode):
            raise ConflictError(
                f"{change.path} already exists, and is never overwritten. Choose another path."
            )
    elif current_bytes(path) != change.before:
        raise ConflictError(f"{change.path} changed a moment ago, so it was left alone. Try again.")
    elif change.after is None:
        files.remove(path)
        _remove_empty_skill_folder(path)
    else:
        files.write_atomically(path, change.after)


def _remove_empty_skill_folder(path: Path) -> None:
    if path.name == "SKILL.md":
        with suppress(OSError):
            path.parent.rmdir()


def _apply_all(kiln: Kiln, changes: Sequence[Change]) -> None:
    for done, change in enumerate(changes):
        try:
            apply(kiln, change)
        except ReflectError:
            for applied in reversed(changes[:done]):
                apply(kiln, applied.reversed())
            raise


def _reversal(kiln: Kiln, decision: Decision) -> list[Change]:
    return [change.reversed() for change in reversed(decisions.changes_of(kiln.ledger, decision))]


def _settle(kiln: Kiln, decision: Decision) -> None:
    """Finish a decision or an undo that had begun to change files, and abandon one that had not."""
    undoing = decision.state == "undoing"
    changes = _reversal(kiln, decision) if undoing else decisions.changes_of(kiln.ledger, decision)
    found = [current_bytes(kiln.root / change.path) for change in changes]
    begun = any(content == change.after for content, change in zip(found, changes, strict=True))
    for content, change in zip(found, changes, strict=True):
        files.remove_leftovers(Path(locations.absolute(str(kiln.root / change.path))).parent)
        if begun and content == change.before:
            apply(kiln, change)
    if begun == undoing:
        decisions.drop(kiln.ledger, decision)
    else:
        decisions.set_state(kiln.ledger, decision, "done")
