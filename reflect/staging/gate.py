"""The one gate into the queue. A draft becomes a proposal, joins one, or is kept as a hint."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from reflect import lesson_body
from reflect.errors import ConflictError
from reflect.kiln import sharing
from reflect.kiln.kiln import Kiln
from reflect.kiln.proposal import Proposal, unlinked
from reflect.kiln.review_data import Evidence, ReviewData
from reflect.kiln.submission import Submission
from reflect.ledger import hints
from reflect.redact import redact
from reflect.retrieval.similarity import is_repeat
from reflect.staging import pool as pools
from reflect.staging import stored
from reflect.staging.gathering import MOST_DRAFTS, Gathered
from reflect.staging.links import Links
from reflect.staging.rule import Bars, Rule
from reflect.staging.writing import Writer

_Result = TypeVar("_Result")


@dataclass
class Admitted:
    """What became of one session's drafts."""

    proposals: list[str] = field(default_factory=list)  # ids, including those joined
    hints: int = 0
    over_limit: int = 0  # they would have been staged but for `max_proposals`, and are hints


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
        body = lesson_body.compose(body, next_time=suggestion)
    session = unlinked(session) if session else None
    submission = Submission(title, body, list(tags), confidence, project, session=session, target=target)
    if agent:
        return stage(kiln, replace(submission, review=ReviewData(proposed_by=agent), written_by="agent"))
    return stage_all(kiln, [submission])[0]


def stage(kiln: Kiln, submission: Submission, *, folder: str | None = None) -> Proposal:
    """Stage a proposal, or add its evidence to the pending one that says the same in the same words.

    If it is like a rejected one, it is folded away. `folder` is the project's.
    """
    return _stage_each(kiln, [submission], folder, may_fold=True)[0]


def stage_all(kiln: Kiln, submissions: Sequence[Submission], *, folder: str | None = None) -> list[Proposal]:
    """Stage what the person asked for, as `stage` does, but fold nothing away. One result for each."""
    return _stage_each(kiln, submissions, folder, may_fold=False)


def admit(
    kiln: Kiln, drafts: Sequence[Submission], project: str | None, links: Links, bars: Bars
) -> Admitted:
    """Take one review's checked and redacted drafts, best first. `project` is the session's."""
    admitted = Admitted()
    if not drafts:
        return admitted
    with pools.opened(kiln, project) as pool:
        pool.expect_drafts(drafts)
        writer = Writer(pool, links)
        for number, draft in enumerate(drafts):
            _persisting(writer, partial(_admit_one, writer, draft, drafts[:number], bars, admitted))
        hints.trim(kiln.ledger, project)
    return admitted


def _admit_one(
    writer: Writer, draft: Submission, earlier: Sequence[Submission], bars: Bars, admitted: Admitted
) -> None:
    gathered = _gathered(writer, draft, earlier, bars)
    proposal = next((rule.proposal for rule in gathered.rules if rule.proposal), None)
    joined_hints = [rule.id for rule in gathered.rules if not rule.proposal]
    is_due = bool(proposal) or bars.is_sure(draft) or bars.is_repeated(gathered.drafts)
    # Adding to a proposal does not lengthen the queue, so only a new one is held to the limit.
    if is_due and not proposal and len(admitted.proposals) >= writer.pool.kiln.settings.max_proposals:
        is_due = False
        admitted.over_limit += 1
    if not is_due:
        if gathered.is_news:
            writer.keep_hint(gathered.drafts, joined_hints)
        admitted.hints += 1
        return
    if proposal is None:
        proposal = writer.save(None, writer.new(gathered.drafts, ours=True), joined_hints)
    elif gathered.is_news:
        writer.save(proposal, writer.changed(proposal, gathered.drafts), joined_hints)
    if proposal.id not in admitted.proposals:
        admitted.proposals.append(proposal.id)


def _gathered(writer: Writer, draft: Submission, earlier: Sequence[Submission], bars: Bars) -> Gathered:
    rules = writer.pool.rules

    def may_join(rule: Rule) -> bool:
        """A draft is hidden only for being like the rejection itself, and not the folded proposal."""
        return not rule.proposal or not rule.proposal.folded or bool(writer.like_rejected(draft))

    gathered = rules.gather(draft, bars, earlier, may_join)
    if any(rule.proposal for rule in gathered.rules):
        return gathered
    if not bars.is_sure(draft) and not bars.is_repeated(gathered.drafts):
        return gathered
    # It is about to be a new proposal, so look further for one that has the rule.
    twins = [
        Rule(twin.id, stored.drafts_of(twin), twin) for twin in writer.pool.twins(draft) if _is_open(twin)
    ]
    alike = rules.proposals_like(gathered.drafts) if not bars.is_sure(draft) else []
    for rule in filter(may_join, [*twins, *alike]):
        if len(rule.drafts) + len(gathered.drafts) <= MOST_DRAFTS:
            writer.pool.expect_drafts(rule.drafts)
            return Gathered([*rule.drafts, *gathered.drafts], [rule, *gathered.rules], is_news=True)
    return gathered


def _stage_each(
    kiln: Kiln, submissions: Sequence[Submission], folder: str | None, *, may_fold: bool
) -> list[Proposal]:
    cleaned = [_redacted(submission) for submission in submissions]
    links = Links(kiln, folder)
    links.look_up(cleaned)
    staged: dict[int, Proposal] = {}
    for project in dict.fromkeys(submission.project for submission in cleaned):
        with pools.opened(kiln, project) as pool:
            own = {number: item for number, item in enumerate(cleaned) if item.project == project}
            pool.expect_drafts(list(own.values()))
            writer = Writer(pool, links)
            for number, submission in own.items():
                staged[number] = _persisting(writer, partial(_stage_one, writer, submission, may_fold))
    latest = {proposal.id: proposal for proposal in staged.values()}
    return [latest[staged[number].id] for number in range(len(cleaned))]


def _stage_one(writer: Writer, submission: Submission, may_fold: bool) -> Proposal:
    new = writer.new([submission], ours=False, may_fold=may_fold)
    for twin in writer.pool.twins(submission):
        may_merge = (new.folded or not twin.folded) and _is_open(twin) != submission.is_private
        if may_merge and _adds_nothing(submission, twin):
            return writer.save(twin, _merged(writer, twin, submission))
    return writer.save(None, new)


def _persisting(writer: Writer, step: Callable[[], _Result]) -> _Result:
    """The person may decide or edit a proposal while we add to it. Then the step starts afresh."""
    for _ in range(3):
        try:
            return step()
        except ConflictError:
            pools.end_move(writer.pool.kiln)
            writer.pool.refresh()
    return step()


def _is_open(proposal: Proposal) -> bool:
    return not sharing.is_private(proposal.document)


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


def _adds_nothing(submission: Submission, pending: Proposal) -> bool:
    """A session's repeat lives on as its quote. Anything else would lose the text that differs."""
    if submission.evidence and submission.session and submission.kind == "create":
        return True
    return is_repeat(submission.body, lesson_body.without_links(pending.body))


def _merged(writer: Writer, pending: Proposal, submission: Submission) -> Proposal:
    drafts = stored.drafts_of(pending)
    known = {(item.session, item.quote) for item in pending.evidence}
    added = [item for item in submission.evidence if (item.session, item.quote) not in known]
    if not submission.evidence and submission.session and submission.session not in pending.sessions:
        added = [Evidence(submission.lesson, submission.session)]
    fields: dict[str, object] = {}
    if new_tags := [tag for tag in submission.tags if tag not in pending.tags]:
        fields["tags"] = pending.tags + new_tags
    if submission.imported_from:
        sources = [*pending.document.phrases("imported_from"), *submission.imported_from]
        fields["imported_from"] = list(dict.fromkeys(sources))
    pending = pending.with_document(pending.document.with_fields(fields))
    if added or submission.project not in (None, pending.project):
        writer.pool.expect_drafts(drafts)
        return writer.changed(pending, [*drafts, replace(submission, evidence=added)])
    return pending
