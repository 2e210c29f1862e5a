"""Drafts as they are stored: several in a proposal's file, or each in a row of the ledger."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, replace

from reflect import files, lesson_body, projects
from reflect.kiln import sharing
from reflect.kiln.proposal import REVIEW_KEY, Proposal
from reflect.kiln.review_data import Evidence, ReviewData, Wording
from reflect.kiln.submission import Submission, first_said, session_link
from reflect.ledger import hints
from reflect.staging.rule import joint_confidence

_BODY_CHARS = 20_000
_MOST_TAGS = 8


def drafts_of(proposal: Proposal) -> list[Submission]:
    """The drafts that were gathered into a proposal, or the one that it is."""
    whole = as_draft(proposal)
    wordings = [wording for wording in proposal.review_data.wordings if wording.title.strip()]
    if not wordings:
        return [whole]
    keeps_own_scope = is_untouched(proposal)
    drafts = [
        replace(
            whole,
            title=wording.title,
            body=wording.body[:_BODY_CHARS].strip() or wording.title,
            tags=wording.tags,
            confidence=wording.confidence,
            project=wording.project or None if keeps_own_scope else proposal.project,
            type=wording.type or None,
            session=wording.session or None,
            evidence=[item for item in whole.evidence if _is_quoted_by(wording, item)],
            review=ReviewData(reviewer=wording.reviewer, habit=wording.habit),
            guard=wording.guard or None,
        )
        for wording in wordings
    ]
    loose = [item for item in whole.evidence if not any(_is_quoted_by(one, item) for one in wordings)]
    return [replace(drafts[0], evidence=drafts[0].evidence + loose), *drafts[1:]]


def as_draft(proposal: Proposal) -> Submission:
    """A proposal as it reads now."""
    document, review = proposal.document, proposal.review_data
    title = proposal.title.strip() or proposal.id
    return Submission(
        title,
        lesson_body.without_links(proposal.body)[:_BODY_CHARS] or title,
        proposal.tags,
        proposal.confidence,
        proposal.project,
        proposal.type,
        proposal.session,
        proposal.evidence,
        proposal.kind,
        proposal.target,
        fields={"model": document.string("model"), "private": sharing.is_private(document) or None},
        review=ReviewData(reviewer=review.reviewer, habit=review.habit),
        guard=proposal.guard,
        written_by=document.string("written_by") or ("agent" if review.proposed_by else None),
    )


def with_drafts(
    proposal: Proposal, drafts: Sequence[Submission], *, ours: bool, unlisted: int = 0
) -> Proposal:
    """The proposal with these drafts behind it. Its title and body stay.

    If it is `ours`, the person has no stake in the file yet, and it may later be reworded or merged.
    `unlisted` counts the further sessions in which it was said, for which there was no room.
    """
    evidence = list({(item.session, item.quote): item for d in drafts for item in d.evidence}.values())
    sessions = list(dict.fromkeys(draft.session for draft in drafts if draft.session))
    said_in = len(sessions) + unlisted
    tags = list(dict.fromkeys([*proposal.tags, *(tag for draft in drafts for tag in draft.tags)]))
    fields: dict[str, object] = {"said_in": said_in if said_in > 1 else None}
    if sessions and proposal.session != sessions[0]:
        fields["session"] = session_link(sessions[0])
    if tags != proposal.tags:
        fields["tags"] = tags[: max(_MOST_TAGS, len(proposal.tags))]
    if ours:
        is_dated = evidence and all(item.at for item in evidence)  # the earliest may have been parted off
        fields |= {
            "confidence": joint_confidence(drafts),
            "created": first_said(evidence, time.time() if is_dated else proposal.staged_at),
        }
    # Each splice parses the front matter again, so the long part is taken out first and put back last.
    document = proposal.document.without([REVIEW_KEY]).with_fields(fields)
    bare = proposal.with_document(document)
    data = replace(
        proposal.review_data,
        evidence=evidence,
        wordings=[_wording(draft) for draft in drafts] if len(drafts) > 1 else [],
        as_staged=_hash_of_the_rest(bare) if ours else "",
    )
    foreign = {key: value for key, value in proposal.review.items() if key not in ReviewData.__annotations__}
    return bare.with_review(**data.stored() | foreign)


def with_project(proposal: Proposal, project: str | None) -> Proposal:
    if project == proposal.project:
        return proposal
    return proposal.with_document(proposal.document.with_fields(projects.front_matter(project)))


def is_untouched(proposal: Proposal) -> bool:
    """Whether a review staged it, and the person has neither changed it nor put it on trial."""
    review = proposal.review_data
    return bool(review.as_staged) and not review.trial and review.as_staged == _hash_of_the_rest(proposal)


def as_row(rule: str, draft: Submission, project: str | None) -> hints.Row:
    """`project` is where it was said, even if the draft is for everywhere."""
    stored = asdict(draft) | {"review": draft.review.stored()}
    return hints.Row(rule, project, draft.confidence or 0, json.dumps(stored))


def from_row(row: str) -> Submission:
    stored = json.loads(row)
    evidence = [Evidence(**item) for item in stored["evidence"]]
    return Submission(**stored | {"evidence": evidence, "review": ReviewData.read(stored["review"])})


def _wording(draft: Submission) -> Wording:
    return Wording(
        draft.title,
        draft.body,
        draft.session or "",
        [item.quote for item in draft.evidence],
        draft.confidence,
        draft.type or "",
        draft.tags,
        draft.project or "",
        draft.review.reviewer,
        draft.review.habit,
        draft.guard or {},
    )


def _is_quoted_by(wording: Wording, item: Evidence) -> bool:
    return item.session == wording.session and item.quote in wording.quotes


def _hash_of_the_rest(proposal: Proposal) -> str:
    fields = {key: value for key, value in proposal.document.fields.items() if key != REVIEW_KEY}
    return files.content_hash(f"{fields}\n{proposal.body}")[:12]
