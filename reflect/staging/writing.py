"""Turning a rule's drafts into a proposal's file or a hint's rows, so that a crash loses none of them."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from reflect import files, projects
from reflect.kiln import journal, queue, travelling
from reflect.kiln.kiln import Kiln
from reflect.kiln.own_folder import ignore_proposals
from reflect.kiln.proposal import Proposal
from reflect.kiln.submission import Submission, as_proposal
from reflect.ledger import hints
from reflect.retrieval.similarity import is_repeat, may_reverse, seems_opposed
from reflect.staging import stored
from reflect.staging.gathering import MOST_DRAFTS
from reflect.staging.likeness import SAME
from reflect.staging.links import Links, rule_of
from reflect.staging.pool import Pool
from reflect.staging.rule import Rule, lead_of

_REJECTED_ELSEWHERE = "a proposal on another machine"


class Writer:
    """Needs the pool to be `opened`."""

    def __init__(self, pool: Pool, links: Links) -> None:
        self.pool, self.links, self._kiln = pool, links, pool.kiln

    def new(self, drafts: Sequence[Submission], *, ours: bool, may_fold: bool = True) -> Proposal:
        """A proposal, not yet saved, in the best of these wordings. See `stored.with_drafts` for `ours`."""
        lead = lead_of(drafts, self.pool.likeness)
        lead = self.links.linked(replace(lead, project=_scope(self._kiln, drafts, lead.project)))
        folded_behind = self.like_rejected(lead) if may_fold else ""
        review = replace(lead.review, group=self._group_for(lead), like_rejected=folded_behind)
        proposal = self._with_free_id(as_proposal(replace(lead, review=review)))
        return stored.with_drafts(proposal, drafts, ours=ours) if ours or len(drafts) > 1 else proposal

    def changed(
        self, proposal: Proposal, drafts: Sequence[Submission], worded: Submission | None = None
    ) -> Proposal:
        """The proposal with other drafts behind it, not yet saved. `worded` puts them in one sentence.

        It takes the best wording as its text, unless the person has had a hand in it.
        """
        ours = stored.is_untouched(proposal)
        unlisted = proposal.seen - max(len(proposal.sessions), 1)
        if len(drafts) > MOST_DRAFTS:  # only a verbatim repeat joins a full proposal
            unlisted += drafts[-1].session not in proposal.sessions
            drafts = drafts[:-1]
        has_lost_some = len(drafts) < len(proposal.review_data.wordings)
        if ours and (worded or has_lost_some or not proposal.review_data.worded_by):
            proposal = self._reworded(proposal, worded or lead_of(drafts, self.pool.likeness), drafts)
        if proposal.project:
            proposal = stored.with_project(
                proposal, _scope(self._kiln, drafts, proposal.project, stays=not ours)
            )
        return stored.with_drafts(proposal, drafts, ours=ours, unlisted=unlisted)

    def save(self, old: Proposal | None, new: Proposal, spent: Collection[str] = ()) -> Proposal:
        """Write a proposal, and then delete the `spent` hints that went into it."""
        if spent:
            hints.mark_moving(self._kiln.ledger, spent)
        with journal.exclusive(self._kiln):
            ignore_proposals(self._kiln.root)
            saved = queue.save(self._kiln, old, new)
        if spent:
            hints.remove(self._kiln.ledger, spent)
        for name in spent:
            self.pool.rules.remove(name)
        self.pool.keep(Rule(saved.id, stored.drafts_of(saved), saved))
        return saved

    def keep_hint(self, drafts: Sequence[Submission], replaced: Sequence[str] = ()) -> None:
        """Store drafts as one hint, under the id of the first of those that it replaces."""
        name = replaced[0] if replaced else hint_id(drafts[0])
        with self._kiln.ledger.transaction():
            hints.remove(self._kiln.ledger, replaced)
            hints.add(
                self._kiln.ledger, [stored.as_row(name, draft, self.pool.project.name) for draft in drafts]
            )
        for old in replaced:
            self.pool.rules.remove(old)
        self.pool.keep(Rule(name, list(drafts)))

    def like_rejected(self, draft: Submission) -> str:
        """The title of the rejection behind which this would be folded away, or ""."""
        rejections = self.pool.rejections_like(draft)
        rejection = next((made for made in rejections if not seems_opposed(draft.lesson, made.lesson)), None)
        if rejection is None:
            said = [draft.lesson, *(item.quote for item in draft.evidence)]
            project = self._kiln.project_named(draft.project)
            return _REJECTED_ELSEWHERE if travelling.was_rejected(self._kiln, said, project) else ""
        # Whatever could reverse an accepted note stays in view, unless this very wording was turned down.
        unsettles = any(may_reverse(draft.lesson, rule_of(note)) for note in self.links.related(draft))
        return "" if unsettles and not is_repeat(draft.lesson, rejection.lesson) else rejection.title

    def _reworded(self, proposal: Proposal, lead: Submission, drafts: Sequence[Submission]) -> Proposal:
        was = proposal.review_data
        if (lead.title, lead.lesson, lead.review.worded_by) == (
            proposal.title,
            proposal.lesson,
            was.worded_by,
        ):
            return proposal
        project = lead.project and _scope(self._kiln, drafts, lead.project)
        lead = self.links.linked(replace(lead, project=project))
        review = replace(lead.review, group=was.group, like_rejected=was.like_rejected)
        if len(drafts) >= len(was.wordings):  # what was found about the rule still holds
            found = ("may_reverse", "restates", "opposes", "stated_in")
            review = replace(review, **{key: getattr(review, key) or getattr(was, key) for key in found})
        return replace(proposal, data=as_proposal(replace(lead, review=review)).data)

    def _group_for(self, lead: Submission) -> str:
        """Proposals that are alike, and yet were not gathered, are shown together."""
        near = [rule.proposal for rule in self.pool.rules.near([lead.statement], SAME)]
        return next((proposal.group for proposal in near if proposal and not proposal.folded), "")

    def _with_free_id(self, proposal: Proposal) -> Proposal:
        while (
            self._kiln.root / proposal.path
        ).exists():  # the person edited the earlier one into something else
            renamed = files.content_hash(proposal.id)[:6] + proposal.id[6:]
            proposal = replace(proposal, id=renamed, path=proposal.path.replace(proposal.id, renamed))
        return proposal


def hint_id(first: Submission) -> str:
    quotes = [item.quote for item in first.evidence]
    return "h" + files.content_hash(f"{first.session}\n{first.title}\n{first.body}\n{quotes}")[:9]


def _scope(
    kiln: Kiln, drafts: Sequence[Submission], project: str | None, *, stays: bool = False
) -> str | None:
    """A rule that was given in two projects holds everywhere. One that `stays` is not moved to another."""
    known = [
        name for name in dict.fromkeys(draft.project for draft in drafts) if name and name != projects.UNKNOWN
    ]
    if not known:
        return project
    first = kiln.project_named(known[0])
    if not all(first.covers(name) or kiln.project_named(name).covers(known[0]) for name in known[1:]):
        return None
    return project if project in known or (stays and project != projects.UNKNOWN) else known[0]
