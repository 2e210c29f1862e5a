"""What a new proposal is told about its surroundings: related notes, the project's own rules, a guard."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from reflect import lesson_body
from reflect.errors import BusyError, InputError, StoreError
from reflect.guards.suggest import suggest_guard
from reflect.index.corpus import Filter
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note, read_note
from reflect.kiln.proposal import link_to
from reflect.kiln.review_data import Related
from reflect.kiln.sharing import is_shared
from reflect.kiln.submission import Submission
from reflect.redact import redact
from reflect.retrieval import client
from reflect.retrieval.similarity import restates, reverses
from reflect.staging.instruction_files import instructions_in, stated_in

_STATEMENT_CHARS = 600


class Links:
    """For one session or command. Each lesson's notes are looked up once. `folder` is the project's."""

    def __init__(self, kiln: Kiln, folder: str | None = None) -> None:
        self._kiln, self._folder = kiln, folder
        self._notes: dict[tuple[str | None, str], list[Note]] = {}

    def look_up(self, submissions: Sequence[Submission]) -> None:
        """Ask the index about several lessons at once. A failing index does not cost a lesson."""
        # The index would embed a private lesson at an endpoint, so then it goes without links.
        asked = [item for item in submissions if not (item.is_private and self._kiln.settings.embedder_url)]
        new = [key for key in dict.fromkeys(map(_question, asked)) if key not in self._notes]
        self._notes |= {key: [] for key in new}
        for project in dict.fromkeys(project for project, _ in new):
            texts = [text for asked_for, text in new if asked_for == project]
            with suppress(StoreError, BusyError):
                found = client.related(
                    self._kiln, texts, where=Filter(scoped=project is not None, project=project)
                )
                for text, hits in zip(texts, found, strict=True):
                    self._notes[project, text] = notes_at(self._kiln, [hit.path for hit in hits])

    def related(self, submission: Submission) -> list[Note]:
        """The notes that a lesson restates or reverses, best first."""
        self.look_up([submission])
        return self._notes.get(_question(submission), [])

    def linked(self, submission: Submission) -> Submission:
        """The submission as it goes into the queue."""
        notes = self.related(submission)
        review = replace(
            submission.review, related=[Related(note.path, redact(note.title)) for note in notes]
        )
        if submission.kind != "create":
            return replace(submission, review=review)
        wordings = [submission.lesson, submission.title]
        review = replace(
            review,
            may_reverse=next((note.path for note in notes if is_reversed_by(submission, note)), ""),
            restates=next((note.path for note in notes if is_restated_by(submission, note)), ""),
            stated_in="" if submission.imported_from else stated_in(self._instructions, wordings),
        )
        body = lesson_body.with_links(submission.body, self._links(submission, notes))
        return replace(submission, body=body, review=review, guard=submission.guard or _guard_for(submission))

    @cached_property
    def _instructions(self) -> dict[Path, str]:
        return instructions_in(self._folder)

    def _links(self, submission: Submission, notes: Sequence[Note]) -> list[str]:
        """The body will reach agents, so it names only the notes that may too."""
        project = self._kiln.project_named(submission.project)
        return [
            link_to(note.path)
            for note in notes
            if is_shared(note, self._kiln.settings)
            and project.covers(note.project, note.root_commit)
            and not re.search(r"[\[\]|#^]", note.path)
        ]


def notes_at(kiln: Kiln, paths: Sequence[str]) -> list[Note]:
    """Those that are still there and in force."""
    notes = []
    for path in dict.fromkeys(paths):
        with suppress(FileNotFoundError, InputError):
            notes.append(read_note(kiln.root, path))
    return [note for note in notes if not note.replaced_by and not note.retired]


def rule_of(note: Note) -> str:
    """A note's opening statement, without the heading that many notes start with."""
    text_first = re.sub(r"\A#+ .*\n+", "", lesson_body.lesson_of(note.body)) or note.title
    return text_first.partition("\n\n")[0][:_STATEMENT_CHARS]


def is_reversed_by(submission: Submission, note: Note) -> bool:
    """Only in the certain cases. A model says the rest, when it gathers."""
    ours, theirs = (submission.lesson, submission.title), (rule_of(note), note.title)
    if restates(ours[0], theirs[0]):  # a title such as "Force pushes" names a subject, and takes no side
        return False
    return reverses(ours[0], theirs[0]) or (
        note.kind == "lesson" and any(reverses(our, note.title) for our in ours)
    )


def is_restated_by(submission: Submission, note: Note) -> bool:
    """Only where that is nearly certain."""
    theirs = [rule_of(note), note.title] if note.kind == "lesson" else [rule_of(note)]
    return any(restates(submission.lesson, their) for their in theirs) and not is_reversed_by(
        submission, note
    )


def _question(submission: Submission) -> tuple[str | None, str]:
    return submission.project, f"{submission.title}\n{submission.lesson}"


def _guard_for(submission: Submission) -> dict[str, object] | None:
    if submission.type in ("reasoning", "critique"):
        return None
    refused = [item.refused for item in submission.evidence if item.refused]
    guard = suggest_guard(submission.title, submission.body, refused=refused)
    return guard.as_fields() if guard else None
