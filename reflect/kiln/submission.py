"""A lesson on its way into the queue, and the proposal file that it becomes."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from reflect import files, limits, locations, projects
from reflect.errors import InputError, LimitError, SettingError
from reflect.kiln.document import Document
from reflect.kiln.proposal import REVIEW_KEY, Evidence, Proposal, ReviewData, unlinked
from reflect.kiln.targets import slug
from reflect.lesson_body import lesson_of
from reflect.text import parse_timestamp, timestamp

_STATEMENT_CHARS = 600


@dataclass(frozen=True)
class Submission:
    title: str
    body: str  # the lesson first
    tags: list[str] = field(default_factory=list)
    confidence: float | None = None
    project: str | None = None
    type: str | None = None
    session: str | None = None
    evidence: list[Evidence] = field(default_factory=list)
    kind: str = "create"
    target: str | None = None
    fields: dict[str, object] = field(default_factory=dict)  # further front matter
    review: ReviewData = field(default_factory=ReviewData)  # apart from the evidence
    guard: dict[str, Any] | None = None  # as front matter; with none, the gate suggests one
    imported_from: list[str] = field(default_factory=list)  # the files that state the rule
    written_by: str | None = None  # "agent", if the words are not the person's

    def __post_init__(self) -> None:
        if not self.title.strip() or not self.body.strip():
            raise InputError("A proposal needs a title and a body.", remedy="Give both.")
        if self.confidence is not None and not 0 <= self.confidence <= 1:
            raise SettingError(
                f"A confidence of {self.confidence} is out of range.", remedy="Give one from 0 to 1."
            )
        if len(self.body.encode(errors="replace")) > limits.NOTE_BYTES // 2:
            raise LimitError(
                f"The body is larger than {limits.NOTE_BYTES // 2 // limits.MIB} MiB.", remedy="Split it."
            )

    @property
    def lesson(self) -> str:
        return lesson_of(self.body)

    @property
    def is_private(self) -> bool:
        return bool(self.fields.get("private"))

    @cached_property
    def statement(self) -> str:
        return statement_of(self.title, self.lesson)


def statement_of(title: str, lesson: str) -> str:
    """The text by which two lessons are compared."""
    lesson_has_title = title.rstrip("….").casefold() in lesson.casefold()
    return (lesson if lesson_has_title else f"{title.rstrip('.')}. {lesson}")[:_STATEMENT_CHARS]


def session_link(session: str) -> str:
    return f"[[{unlinked(session)}]]"


def first_said(evidence: Sequence[Evidence], latest: float) -> str:
    """A proposal is dated by when it was said, and not by when its session was read."""
    return timestamp(min([latest, *filter(None, (parse_timestamp(item.at) for item in evidence))]))


def as_proposal(submission: Submission) -> Proposal:
    """The id starts with a hash, so that three or four characters of it are enough to type."""
    digest = files.content_hash(
        f"{submission.session}\n{submission.title}\n{submission.body}\n{submission.target}"
    )
    proposal_id = f"{digest[:6]}-{slug(submission.title, 32)}"
    review = replace(submission.review, evidence=submission.evidence)
    fields = {
        "source": "reflection",
        "status": "proposed",
        "kind": None if submission.kind == "create" else submission.kind,
        "session": session_link(submission.session) if submission.session else None,
        "created": first_said(submission.evidence, time.time()),
        "title": submission.title,
        "target": submission.target,
        "tags": submission.tags or None,
        "type": submission.type,
        "confidence": submission.confidence,
        **projects.front_matter(submission.project),
        "guard": submission.guard or None,
        "imported_from": submission.imported_from or None,
        "written_by": submission.written_by,
        **submission.fields,
        REVIEW_KEY: review.stored() or None,
    }
    document = Document().with_fields({key: value for key, value in fields.items() if value is not None})
    path = f"{locations.KILN_FOLDER}/proposals/{proposal_id}.md"
    return Proposal(proposal_id, path, document.with_body(submission.body).to_bytes())
