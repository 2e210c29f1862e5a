"""A three-way merge by line, for an update whose note was edited after it was staged."""

import re
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

_OURS, _DIVIDER, _THEIRS = "<<<<<<< the note now", "=======", ">>>>>>> the proposal"


@dataclass(frozen=True)
class _Edit:
    start: int
    end: int
    lines: list[str]
    ours: bool


def merge(base: str, ours: str, theirs: str, *, force: bool = False) -> str:
    """Both sides' changes to `base`. A conflict is marked, or with `force` goes to `theirs`."""
    original = base.split("\n")
    edits = _edits(original, ours, ours=True) + _edits(original, theirs, ours=False)
    merged: list[str] = []
    position = 0
    for cluster in _clusters(edits):
        start, end = cluster[0].start, max(edit.end for edit in cluster)
        mine = _applied(original, start, end, [edit for edit in cluster if edit.ours])
        other = _applied(original, start, end, [edit for edit in cluster if not edit.ours])
        merged += original[position:start]
        if other in (mine, original[start:end]):
            merged += mine
        elif force or mine == original[start:end]:
            merged += other
        else:
            merged += [_OURS, *mine, _DIVIDER, *other, _THEIRS]
        position = end
    return "\n".join(merged + original[position:])


def contrast(ours: str, theirs: str) -> str:
    """With no base there is no telling who changed what, so every difference is marked as a conflict."""
    lines = ours.split("\n")
    marked = [
        replace(edit, lines=[_OURS, *lines[edit.start : edit.end], _DIVIDER, *edit.lines, _THEIRS])
        for edit in _edits(lines, theirs, ours=False)
    ]
    return "\n".join(_applied(lines, 0, len(lines), marked))


def conflicts(merged: str) -> list[str]:
    """Each marked conflict in a text."""
    return re.findall(rf"(?ms)^{_OURS}$.*?(?:^{_THEIRS}$|\Z)", merged)


def _edits(original: list[str], changed: str, *, ours: bool) -> list[_Edit]:
    lines = changed.split("\n")
    return [
        _Edit(start, end, lines[first:last], ours)
        for tag, start, end, first, last in SequenceMatcher(None, original, lines).get_opcodes()
        if tag != "equal"
    ]


def _clusters(edits: list[_Edit]) -> list[list[_Edit]]:
    """Edits that share a line, or insert at the same place."""
    clusters: list[list[_Edit]] = []
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        last = clusters[-1] if clusters else []
        if any(edit.start < other.end or other.start == edit.end for other in last):
            last.append(edit)
        else:
            clusters.append([edit])
    return clusters


def _applied(original: list[str], start: int, end: int, edits: list[_Edit]) -> list[str]:
    lines: list[str] = []
    for edit in edits:
        lines += original[start : edit.start] + edit.lines
        start = edit.end
    return lines + original[start:end]
