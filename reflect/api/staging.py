"""The one gate into the queue: redaction, repeats, groups and links to related notes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from reflect import files, projects, text
from reflect.api import index
from reflect.errors import BusyError, InputError, StoreError
from reflect.index.corpus import Filter
from reflect.kiln import journal, queue
from reflect.kiln.create import ignore_proposals
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note, read_note
from reflect.kiln.proposal import Evidence, Proposal, lesson_of, link_to, unlinked
from reflect.kiln.sharing import is_shared
from reflect.kiln.submission import Submission, as_proposal, evidence_entry
from reflect.ledger import decisions
from reflect.recall.similar import alike, is_repeat, may_reverse, reverses
from reflect.redact import redact

_REJECTIONS_COMPARED = 500
_EVIDENCE_KEPT = 50
_STATEMENT_CHARS = 600


@dataclass(frozen=True)
class _Earlier:
    """A pending proposal or a rejection, to compare a new one with."""

    title: str
    lesson: str
    group: str = ""  # empty for a rejection


def propose(
    kiln: Kiln,
    title: str,
    body: str,
    *,
    suggestion: str = "",
    confidence: float | None = None,
    session: str | None = None,
    tags: Sequence[str] = (),
    target: str | None = None,
    project: str | None = None,
    agent: str | None = None,
) -> Proposal:
    """Stage a lesson that did not come from a review. With no `project` it is global.

    `agent` names who wrote it, if the person did not.
    """
    if suggestion.strip() and body.strip():
        body = f"{body.rstrip()}\n\n**Next time:** {suggestion.strip()}"
    session = unlinked(session) if session else None
    submission = Submission(title, body, list(tags), confidence, project, session=session, target=target)
    return stage(kiln, replace(submission, review={"proposed_by": agent}))


def stage(kiln: Kiln, submission: Submission, *, folder: str | None = None) -> Proposal:
    """Stage a proposal, or add its evidence to the pending one that it repeats. `folder` is the project's."""
    submission = _redacted(submission)
    # Comparing takes the embedder and the index, so it is done before the lock is taken.
    notes = related_notes(kiln, submission)
    linked = _with_likeness(kiln, _with_related(kiln, submission, notes), notes)
    if stated_in := _stated_in(kiln, submission, folder):
        linked = replace(linked, review=linked.review | {"stated_in": stated_in})
    new = as_proposal(linked)
    with journal.exclusive(kiln):
        ignore_proposals(kiln.root)
        for pending in queue.load_queue(kiln).proposals:
            if _repeats(submission, pending) and (new.folded or not pending.folded):
                return queue.save(kiln, pending, _merged(pending, submission))
        return queue.save(kiln, None, _with_free_id(kiln, new))


def related_notes(kiln: Kiln, submission: Submission) -> list[Note]:
    """The notes that a lesson restates or reverses, best first. A failing index does not cost the lesson."""
    where = Filter(scoped=submission.project is not None, project=submission.project)
    notes = []
    with suppress(StoreError, BusyError):
        for hit in index.related(kiln, [f"{submission.title}\n{submission.lesson}"], where=where)[0]:
            with suppress(FileNotFoundError, InputError):
                notes.append(read_note(kiln.root, hit.path))
    return [note for note in notes if not note.replaced_by]


def rule_of(note: Note) -> str:
    """A note's opening statement, without the heading that many notes start with."""
    text_first = re.sub(r"\A#+ .*\n+", "", lesson_of(note.body)) or note.title
    return text_first.partition("\n\n")[0][:_STATEMENT_CHARS]


def _redacted(submission: Submission) -> Submission:
    evidence = [
        replace(item, quote=redact(item.quote), before=redact(item.before), after=redact(item.after))
        for item in submission.evidence
    ]
    return replace(
        submission,
        title=redact(submission.title),
        body=redact(submission.body),
        tags=[redact(tag) for tag in submission.tags],
        evidence=evidence,
    )


def _with_related(kiln: Kiln, submission: Submission, notes: Sequence[Note]) -> Submission:
    review = submission.review | {
        "related": [{"path": note.path, "title": redact(note.title)} for note in notes]
    }
    if submission.kind != "create":
        return replace(submission, review=review)
    if notes and reverses(submission.lesson, rule_of(notes[0])):
        review["may_reverse"] = notes[0].path
    # The body will reach agents, so it names only the notes that may too.
    links = [
        link_to(note.path)
        for note in notes
        if is_shared(note, kiln.settings)
        and note.project in (None, submission.project)
        and not re.search(r"[\[\]|#^]", note.path)
    ]
    body = f"{submission.body.rstrip()}\n\nRelated: {', '.join(links)}" if links else submission.body
    return replace(submission, body=body, review=review)


def _with_likeness(kiln: Kiln, submission: Submission, notes: Sequence[Note]) -> Submission:
    """Join the group of a similar pending proposal, or fold away behind a similar rejection."""
    pending = [
        _Earlier(proposal.title, proposal.lesson, proposal.group)
        for proposal in queue.load_queue(kiln).pending
        if not proposal.document.flag("private")
    ]
    rejected = [
        _Earlier(decision.title, decision.lesson)
        for decision in decisions.rejections(kiln.ledger, _REJECTIONS_COMPARED)
        if decision.title
        and (None in (decision.project, submission.project) or decision.project == submission.project)
    ]
    earlier = [*pending, *rejected]
    statements = [_statement(item.title, item.lesson) for item in earlier]
    similar = [
        earlier[number]
        for number in _alike(kiln, _statement(submission.title, submission.lesson), statements)
    ]
    review = dict(submission.review)
    if group := next((item.group for item in similar if item.group), None):
        review["group"] = group
    rejections = [item for item in similar if not item.group]
    rejection = next((item for item in rejections if not reverses(submission.lesson, item.lesson)), None)
    # Whatever could reverse an accepted note stays in view, unless this very wording was turned down.
    unsettles = any(may_reverse(submission.lesson, rule_of(note)) for note in notes)
    if rejection and (not unsettles or is_repeat(submission.lesson, rejection.lesson)):
        review["like_rejected"] = rejection.title
    return replace(submission, review=review)


def _alike(kiln: Kiln, statement: str, others: Sequence[str]) -> list[int]:
    vectors = None
    with suppress(StoreError, BusyError):
        vectors = index.embed(kiln, [statement, *others]) if others else None
    if vectors is None:
        return alike(statement, None, others, None)
    return alike(statement, vectors[0], others, vectors[1:])


def _statement(title: str, lesson: str) -> str:
    repeated = title.rstrip("….").casefold() in lesson.casefold()
    return (lesson if repeated else f"{title}. {lesson}")[:_STATEMENT_CHARS]


def _stated_in(kiln: Kiln, submission: Submission, folder: str | None) -> str | None:
    """The name of the project's instruction file that already gives this rule."""
    for path in projects.instruction_files(folder) if folder else ():
        try:
            content = redact(text.decode(files.read_bytes(path)))
        except (FileNotFoundError, InputError):
            continue
        lines = [line.strip(" \t-*#>") for line in content.splitlines()]
        sentences = [
            part for line in lines for part in (line, *re.split(r"(?<=[.!?]) ", line)) if " " in part
        ]
        rules = list(dict.fromkeys(sentences))[:1000]
        for number in _alike(kiln, submission.lesson[:_STATEMENT_CHARS], rules):
            if not reverses(submission.lesson, rules[number]):
                return path.name
    return None


def _repeats(submission: Submission, pending: Proposal) -> bool:
    same_place = submission.kind == pending.kind and submission.target in (None, pending.target)
    return same_place and is_repeat(submission.lesson, pending.lesson) and _adds_nothing(submission, pending)


def _adds_nothing(submission: Submission, pending: Proposal) -> bool:
    """A session's repeat lives on as its quote. Anything else would lose the text that differs."""
    if submission.evidence and submission.kind == "create":
        return True
    return is_repeat(submission.body, pending.body.partition("\n\nRelated: [[")[0])


def _merged(pending: Proposal, submission: Submission) -> Proposal:
    evidence = pending.evidence
    known = {(item.session, item.quote) for item in evidence}
    added = submission.evidence
    if not added and submission.session and submission.session not in pending.sessions:
        added = [Evidence(submission.lesson, submission.session)]
    evidence += [item for item in added if (item.session, item.quote) not in known]
    merged = pending.with_review(evidence=[evidence_entry(item) for item in evidence[:_EVIDENCE_KEPT]])
    fields: dict[str, object] = {}
    if new_tags := [tag for tag in submission.tags if tag not in pending.tags]:
        fields["tags"] = pending.tags + new_tags
    if pending.project and submission.project and pending.project != submission.project:
        fields["project"] = None
    return merged.with_document(merged.document.with_fields(fields))


def _with_free_id(kiln: Kiln, proposal: Proposal) -> Proposal:
    taken = queue.file_names(kiln)
    while proposal.id in taken:  # the person edited the earlier one into something else
        renamed = files.content_hash(proposal.id)[:6] + proposal.id[6:]
        proposal = replace(proposal, id=renamed, path=proposal.path.replace(proposal.id, renamed))
    return proposal
