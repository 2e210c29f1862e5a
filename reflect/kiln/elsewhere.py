"""Pending proposals that a decision on another machine has overtaken.

Nothing is written in them, so a decision that is undone over there stops counting here too.
"""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

from reflect import files
from reflect.errors import InputError
from reflect.kiln import travelling
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note, parse_note, walk_notes
from reflect.kiln.proposal import Proposal
from reflect.kiln.review_data import words_of
from reflect.lesson_body import lesson_of


def with_rejections(kiln: Kiln, proposals: Sequence[Proposal]) -> list[Proposal]:
    """The proposals, with `rejected_elsewhere` up to date. One that needs no change stays the same object."""
    if not proposals:
        return []
    rejections, project_named = travelling.Rejections(kiln), cache(kiln.project_named)

    def is_rejected(proposal: Proposal) -> bool:
        said = [proposal.lesson, *(item.quote for item in proposal.evidence)]
        if not rejections.mention(said):  # saves looking up its project
            return False
        at = rejections.latest(said, project_named(proposal.project))
        return at is not None and not _was_asked_for_since(proposal, at)

    verdicts = [bool(rejections) and is_rejected(proposal) for proposal in proposals]
    return [
        proposal if proposal.rejected_elsewhere == verdict else replace(proposal, rejected_elsewhere=verdict)
        for proposal, verdict in zip(proposals, verdicts, strict=True)
    ]


class ArrivedLessons:
    """The notes that were accepted on another machine, by their words. It reads the whole kiln."""

    def __init__(self, kiln: Kiln) -> None:
        self._kiln = kiln
        self._by_words: defaultdict[str, list[Note]] = defaultdict(list)
        lessons = _lessons(kiln) if travelling.has_acceptances(kiln) else []
        arrived = travelling.accepted_elsewhere(kiln, [note.key for note in lessons])
        for note in lessons:
            if note.key in arrived and (words := words_of(lesson_of(note.body))):
                self._by_words[words].append(note)

    def twin_of(self, proposal: Proposal) -> Note | None:
        """The note that accepting the proposal would only repeat."""
        if proposal.kind != "create":
            return None
        for note in self._by_words.get(words_of(proposal.lesson), []):
            if not self._kiln.project_named(proposal.project).covers(note.project, note.root_commit):
                continue
            is_given = not (note.retired or note.replaced_by or note.private)
            if is_given or not _was_asked_for_since(proposal, 0):
                return note
        return None


def _was_asked_for_since(proposal: Proposal, at: float) -> bool:
    """Whether the person may have added, promoted or split it off by hand after that time."""
    review = proposal.review_data
    if review.as_staged or review.proposed_by or proposal.document.phrases("imported_from"):
        return False
    return max(proposal.staged_at, proposal.modified) >= at


def _lessons(kiln: Kiln) -> list[Note]:
    notes = []
    for path, _ in walk_notes(kiln.root):
        with suppress(FileNotFoundError, InputError):
            if b"reflect_id" in (data := files.read_bytes(kiln.root / path)):
                notes.append(parse_note(path, data))
    return notes
