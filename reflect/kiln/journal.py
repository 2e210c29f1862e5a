"""Changing several files as one step. The ledger gets the plan first, so a crash can be finished later."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from reflect import files, locations
from reflect.errors import ConflictError, KilnError, ReflectError, WriteError
from reflect.kiln import copies, travelling
from reflect.kiln.kiln import Kiln, open_kiln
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
        copies.adopt(kiln)
        travelling.publish_if_possible(kiln)  # before an undo can drop a decision whose file is half recorded
        yield
        travelling.publish_if_possible(kiln)


@contextmanager
def both_exclusive(first: Kiln, second: Kiln) -> Iterator[None]:
    """Locks are taken in one order, so that two commands never wait for each other."""
    first, second = sorted((first, second), key=lambda kiln: kiln.root)
    with exclusive(first), exclusive(second):
        yield


def recover(kiln: Kiln) -> None:
    """Settle what a killed process left half done. With nothing to settle, this takes no lock."""
    unfinished = decisions.unfinished(kiln.ledger) if kiln.ledger.path.exists() else []
    for root in {decision.note_key for decision in unfinished if decision.action == "moved"}:
        with suppress(KilnError), exclusive(open_kiln(root)):  # that kiln holds the plan
            pass
    if unfinished:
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
    _finish(kiln, decision)
    return decision


def _finish(kiln: Kiln, decision: Decision) -> None:
    if decision.action == "gather":
        decisions.drop(kiln.ledger, decision)
    else:
        decisions.set_state(kiln.ledger, decision, "done")


def apply_together(kiln: Kiln, changes: Sequence[Change]) -> None:
    """Make every change or none, as a step that is no decision and cannot be undone. Needs `exclusive`."""
    commit(kiln, Decision("gather", "", ""), changes)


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
                    f"Cannot undo {decision.proposal}: {change.path} was changed, moved or deleted since.",
                    remedy="Nothing was touched. Put it back, or undo other decisions by their ids.",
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
    """What the file holds, or None if there is none."""
    return files.read_bytes(path) if os.path.exists(path) else None


def apply(kiln: Kiln, change: Change) -> None:
    """Make one change, unless the file no longer holds what the change was planned on."""
    path = kiln.root / change.path
    is_own_proposal = path.parent == kiln.proposals_folder
    mode = 0o600 if path.parent.parts[-2:] == kiln.proposals_folder.parts[-2:] else None
    if change.before is None and change.after is not None:
        if not files.create_atomically(path, change.after, mode=mode):
            raise ConflictError(
                f"{change.path} already exists, and is never overwritten.", remedy="Choose another path."
            )
    elif current_bytes(path) != change.before:
        raise ConflictError(f"{change.path} changed a moment ago, so it was left alone.", remedy="Try again.")
    elif change.after is None:
        if is_own_proposal:
            copies.drop(kiln, path.name)
        files.remove(path)
        _remove_empty_skill_folder(path)
    else:
        files.write_atomically(path, change.after)
    if is_own_proposal and change.after is not None:
        with suppress(WriteError):  # the file is what counts, and a later command copies it
            copies.keep(kiln, path.name, change.after)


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
    if decision.action == "moved":  # it only points to another kiln, and `undo` passes over a stale one
        _finish(kiln, decision)
        return
    undoing = decision.state == "undoing"
    changes = _reversal(kiln, decision) if undoing else decisions.changes_of(kiln.ledger, decision)
    found = [current_bytes(kiln.root / change.path) for change in changes]
    begun = any(content == change.after for content, change in zip(found, changes, strict=True))
    for content, change in zip(found, changes, strict=True):
        files.remove_leftovers(Path(locations.absolute(str(kiln.root / change.path))).parent)
        if begun and content == change.before:
            apply(kiln, change)
    # A finished decision stands, and so does one whose undo was abandoned.
    decision_stands = not begun if undoing else begun
    if decision_stands:
        _finish(kiln, decision)
    else:
        decisions.drop(kiln.ledger, decision)
