"""From a redacted session to staged proposals."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from reflect import projects
from reflect.api import index, repeats
from reflect.api.staging import stage
from reflect.errors import BusyError, InputError, StoreError
from reflect.index.corpus import Filter
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note, read_note
from reflect.kiln.queue import load_queue
from reflect.kiln.sharing import is_shared
from reflect.kiln.submission import Submission
from reflect.ledger import decisions
from reflect.models.gateway import Preview, open_critic, open_model
from reflect.recall.similar import is_repeat
from reflect.redact import PLACEHOLDER_START, redact
from reflect.review import critic
from reflect.review.checks import Checked, Checker
from reflect.review.digest import without_pasted
from reflect.review.model import Findings, ModelReview
from reflect.review.prompt import WHOLE_NOTE_CHARS, Known
from reflect.transcripts.session import Session

_NOTES_TOLD = 6
_TITLES_TOLD = 30
_REJECTIONS_TOLD = 20
_TURNS_SEARCHED = 40


@dataclass
class Lessons:
    staged: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)


def preview_requests(kiln: Kiln, session: Session, start: int) -> list[Preview]:
    """Exactly what the reviewer would be sent. The built-in one is sent nothing."""
    review = _model_review(kiln, session, start, projects.project_of(session.cwd, session.git_remote))
    return review.previews() if review else []


def propose_lessons(kiln: Kiln, session: Session, start: int) -> Lessons:
    project = projects.project_of(session.cwd, session.git_remote)
    review = _model_review(kiln, session, start, project)
    findings = review.run() if review else _review_locally(session, start)
    shown = {note.path: note for note in review.known.notes} if review else {}
    checker, lessons = Checker(session, start), Lessons()
    for repeat in findings.repeats:
        if repeat.note in shown and checker.said_by_person(repeat.quote):
            repeats.record(kiln, shown[repeat.note], session, repeat.quote)

    kept: list[Submission] = []
    for draft in sorted(findings.drafts, key=lambda draft: -draft.confidence):
        checked = checker.check(draft, shown[draft.target].body if draft.target in shown else "")
        result = checked if isinstance(checked, str) else _submission(kiln, checked, session, project, shown)
        if isinstance(result, str):
            lessons.dropped[result] += 1
        elif reason := _reason_to_drop(kiln, result, session, kept):
            lessons.dropped[reason] += 1
        elif isinstance(checked, Checked) and not _passes_critic(kiln, checked):
            lessons.dropped["the critic scored it below `eval_threshold`"] += 1
        else:
            kept.append(result)
    lessons.staged = [stage(kiln, submission, folder=session.cwd or None).id for submission in kept]
    if kiln.settings.traces and len(kept) < kiln.settings.max_proposals:
        _propose_trace(kiln, session, lessons)
    return lessons


def _propose_trace(kiln: Kiln, session: Session, lessons: Lessons) -> None:
    from reflect.api.traces import propose_from_session

    if proposal := propose_from_session(kiln, session):
        lessons.staged.append(proposal.id)


def _review_locally(session: Session, start: int) -> Findings:
    from reflect.review import builtin

    return Findings(builtin.review(session, start=start))


def _model_review(kiln: Kiln, session: Session, start: int, project: str | None) -> ModelReview | None:
    model = open_model(kiln.settings, kiln.ledger)
    if model is None:
        return None
    pending = [
        proposal.title
        for proposal in load_queue(kiln).pending
        if proposal.project in (None, project) and not proposal.document.flag("private")
    ]
    rejected = [
        (decision.title, decision.reason)
        for decision in decisions.rejections(kiln.ledger, 10 * _REJECTIONS_TOLD)
        if decision.title and decision.project in (None, project)
    ]
    notes = _nearest_notes(kiln, session, start, project)
    return ModelReview(
        kiln, model, session, start, Known(notes, pending[:_TITLES_TOLD], rejected[:_REJECTIONS_TOLD])
    )


def _nearest_notes(kiln: Kiln, session: Session, start: int, project: str | None) -> list[Note]:
    """Those that a turn restates or reverses come first, then the nearest to the session as a whole."""
    said = [" ".join(without_pasted(m.text))[:600] for m in session.messages[start:] if m.role == "human"]
    turns = sorted(said, key=len, reverse=True)[:_TURNS_SEARCHED]
    where = Filter.for_agent(project)
    notes = []
    with suppress(StoreError, BusyError):
        hits = sorted(
            (hit for hits in index.related(kiln, turns, where=where) for hit in hits),
            key=lambda hit: -hit.score,
        )
        hits += index.search(kiln, " ".join(said)[:2000], limit=3, where=where).hits
        for path in list(dict.fromkeys(hit.path for hit in hits))[:_NOTES_TOLD]:
            with suppress(FileNotFoundError, InputError):
                notes.append(read_note(kiln.root, path))
    return [note for note in notes if is_shared(note, kiln.settings)]


def _submission(
    kiln: Kiln, checked: Checked, session: Session, project: str | None, shown: dict[str, Note]
) -> Submission | str:
    """The submission for a draft, or the reason for dropping it."""
    draft = checked.draft
    fields: dict[str, object] = {"model": session.model or None}
    review: dict[str, object] = {"reviewer": kiln.settings.reviewer_name}
    if draft.kind == "skill":
        fields |= {"name": draft.target, "description": draft.why or draft.title}
    if draft.kind == "update":
        note = shown.get(draft.target)
        if note is None or len(note.body) > WHOLE_NOTE_CHARS:
            return "it updates a note that the reviewer was not shown whole"
        if note.kind == "reasoning":
            return "it would rewrite an accepted trace"
        base = redact(note.body)
        if draft.lesson == base.strip():
            return "its update changes nothing"
        if _changes_a_redacted_line(draft.lesson, base):
            as_new_note = replace(draft, kind="create", lesson=draft.title)
            return _submission(kiln, replace(checked, draft=as_new_note), session, project, shown)
        # The model saw the redacted text. Merging from that base keeps what was redacted in the note.
        review |= {"base_hash": note.hash, "base": base}
    return Submission(
        title=draft.title,
        body=draft.body if draft.kind == "create" else draft.lesson,
        tags=draft.tags,
        confidence=draft.confidence,
        project=None if draft.everywhere else project,
        type=draft.type,
        session=session.id,
        evidence=checked.evidence,
        kind=draft.kind,
        target=draft.target if draft.kind == "update" else None,
        fields=fields,
        review=review,
    )


def _changes_a_redacted_line(updated: str, base: str) -> bool:
    """Such an update would write a placeholder over what the note really says."""
    return any(PLACEHOLDER_START in line for line in set(updated.split("\n")) - set(base.split("\n")))


def _reason_to_drop(kiln: Kiln, submission: Submission, session: Session, kept: list[Submission]) -> str:
    if any(is_repeat(submission.lesson, other.lesson) for other in kept):
        return "it repeats another from this session"
    if note := repeats.note_repeated(kiln, submission, session):
        return f"already a note: {note.path}"
    return "over `max_proposals`" if len(kept) >= kiln.settings.max_proposals else ""


def _passes_critic(kiln: Kiln, checked: Checked) -> bool:
    judge = open_critic(kiln.settings, kiln.ledger)
    return judge is None or critic.score(judge, checked) >= kiln.settings.eval_threshold
