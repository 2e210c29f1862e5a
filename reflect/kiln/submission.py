"""A lesson on its way into the queue, and the proposal file that it becomes."""

from dataclasses import asdict, dataclass, field

from reflect import files, limits, locations
from reflect.errors import InputError, LimitError, SettingError
from reflect.kiln.document import Document
from reflect.kiln.proposal import REVIEW_KEY, Evidence, Proposal, lesson_of, unlinked
from reflect.kiln.targets import slug
from reflect.text import timestamp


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
    review: dict[str, object] = field(default_factory=dict)  # further review data, such as the reviewer

    def __post_init__(self) -> None:
        if not self.title.strip() or not self.body.strip():
            raise InputError("A proposal needs a title and a body. Give both.")
        if self.confidence is not None and not 0 <= self.confidence <= 1:
            raise SettingError(f"A confidence of {self.confidence} is out of range. Give one from 0 to 1.")
        if len(self.body.encode(errors="replace")) > limits.NOTE_BYTES // 2:
            raise LimitError(f"The body is larger than {limits.NOTE_BYTES // 2 // limits.MIB} MiB. Split it.")

    @property
    def lesson(self) -> str:
        return lesson_of(self.body)


def as_proposal(submission: Submission) -> Proposal:
    """The id starts with a hash, so that three or four characters of it are enough to type."""
    digest = files.content_hash(
        f"{submission.session}\n{submission.title}\n{submission.body}\n{submission.target}"
    )
    proposal_id = f"{digest[:6]}-{slug(submission.title, 32)}"
    review = {"evidence": [evidence_entry(item) for item in submission.evidence], **submission.review}
    fields = {
        "source": "reflection",
        "status": "proposed",
        "kind": None if submission.kind == "create" else submission.kind,
        "session": f"[[{unlinked(submission.session)}]]" if submission.session else None,
        "created": timestamp(),
        "title": submission.title,
        "target": submission.target,
        "tags": submission.tags or None,
        "type": submission.type,
        "confidence": submission.confidence,
        "project": submission.project,
        **submission.fields,
        REVIEW_KEY: {key: value for key, value in review.items() if value} or None,
    }
    document = Document().with_fields({key: value for key, value in fields.items() if value is not None})
    path = f"{locations.KILN_FOLDER}/proposals/{proposal_id}.md"
    return Proposal(proposal_id, path, document.with_body(submission.body).to_bytes())


def evidence_entry(evidence: Evidence) -> dict[str, str]:
    return {key: value for key, value in asdict(evidence).items() if value}
