"""Taking proposals apart and putting them together, each as one step that a crash cannot cut in two."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from reflect.errors import InputError
from reflect.kiln import journal, queue
from reflect.kiln.decide import new_batch
from reflect.kiln.kiln import Kiln
from reflect.kiln.own_folder import ignore_proposals
from reflect.kiln.proposal import Proposal
from reflect.kiln.review_data import words_of
from reflect.kiln.submission import Submission
from reflect.ledger import hints
from reflect.ledger.decisions import Change, Decision
from reflect.staging import pool as pools
from reflect.staging import stored
from reflect.staging.links import Links
from reflect.staging.rule import Rule
from reflect.staging.writing import Writer, hint_id
from reflect.text import parse_timestamp


@dataclass(frozen=True)
class Piece:
    """Drafts that belong together."""

    drafts: list[Submission]
    sources: list[Rule]  # the proposals and hints that hold them now
    is_proposal: bool
    worded: Submission | None = None  # a model's sentence for all of them

    @property
    def is_as_it_was(self) -> bool:
        return len(self.sources) == 1 and len(self.drafts) == len(self.sources[0].drafts) and not self.worded


@dataclass(frozen=True)
class Regrouped:
    replaced: set[str] = field(default_factory=set)  # the ids of the proposals that changed or went
    proposals: list[Proposal] = field(default_factory=list)  # those that stand in their place


def split(kiln: Kiln, proposal: Proposal | str, *, batch: str | None = None) -> list[Proposal]:
    """Make a proposal of each wording that was gathered into this one. `undo` puts them together again."""
    proposal = queue.find(kiln, proposal) if isinstance(proposal, str) else proposal
    proposal.check()
    if not proposal.can_split:
        raise InputError(
            f"{proposal.id} has only one wording, so there is nothing to split.",
            remedy=f"To change it, run `reflect proposals edit {proposal.id}`.",
        )
    by_wording: dict[str, list[Submission]] = {}
    for draft in stored.drafts_of(proposal):
        by_wording.setdefault(words_of(draft.lesson), []).append(draft)
    with pools.opened(kiln, proposal.project) as pool:
        pool.expect_drafts([draft for drafts in by_wording.values() for draft in drafts])
        writer = Writer(pool, Links(kiln))
        # The file goes on as the wording that it shows, and keeps whatever the person changed in it.
        kept = by_wording.pop(words_of(proposal.lesson), None) or by_wording.pop(next(iter(by_wording)))
        rest = [_alone(writer.new(drafts, ours=False, may_fold=False)) for drafts in by_wording.values()]
        first = _alone(writer.changed(proposal, kept))
        changes = [
            Change(first.path, proposal.data, first.data),
            *(Change(new.path, None, new.data) for new in rest),
        ]
        with journal.exclusive(kiln):
            journal.commit(
                kiln, Decision("split", proposal.id, batch or new_batch(), proposal.title), changes
            )
    return [first, *rest]


def rewrite(writer: Writer, pieces: Sequence[Piece]) -> Regrouped:
    """Replace the pieces' sources by the pieces. Between them they must hold every draft of those."""
    pieces = [piece for piece in pieces if not piece.is_as_it_was]
    sources = list(dict.fromkeys(rule for piece in pieces for rule in piece.sources))
    old = {rule.id: rule.proposal for rule in sources if rule.proposal}
    new: dict[str, Proposal] = {}
    for piece in sorted(pieces, key=lambda piece: -len(piece.drafts)):
        if piece.is_proposal:
            proposal = _as_proposal(writer, piece, [rule for rule in piece.sources if rule.id not in new])
            new[proposal.id] = proposal
    changes = [
        Change(item.path, old[name].data if name in old else None, item.data) for name, item in new.items()
    ]
    changes += [Change(item.path, item.data, None) for name, item in old.items() if name not in new]
    if pieces:
        _commit(writer.pool, changes, pieces, [rule.id for rule in sources if not rule.proposal])
        writer.pool.refresh()
    return Regrouped(set(old), list(new.values()))


def _as_proposal(writer: Writer, piece: Piece, free: Sequence[Rule]) -> Proposal:
    """It keeps the file and id of a proposal that it came from, above all of one that the person changed."""
    drafts = sorted(piece.drafts, key=_first_said)
    files = sorted((rule.proposal for rule in free if rule.proposal), key=stored.is_untouched)
    return writer.changed(files[0] if files else writer.new(drafts, ours=True), drafts, piece.worded)


def _commit(
    pool: pools.Pool, changes: Sequence[Change], pieces: Sequence[Piece], spent: Sequence[str]
) -> None:
    """Hints are marked first. Whatever happens then, `end_move` keeps those that no file has."""
    kiln = pool.kiln
    demoted = [piece.drafts for piece in pieces if not piece.is_proposal]
    promoted = [draft for piece in pieces if piece.is_proposal for draft in piece.drafts]
    from_hints = {
        id(draft) for piece in pieces for rule in piece.sources if not rule.proposal for draft in rule.drafts
    }
    waiting = [*demoted, *([draft] for draft in promoted if id(draft) in from_hints)]
    with kiln.ledger.transaction():
        hints.remove(kiln.ledger, spent)
        rows = [
            stored.as_row(hint_id(drafts[0]), draft, pool.project.name)
            for drafts in waiting
            for draft in drafts
        ]
        hints.add(kiln.ledger, rows, moving=True)
    with journal.exclusive(kiln):
        ignore_proposals(kiln.root)
        journal.apply_together(kiln, changes)
    pools.end_move(kiln)


def _first_said(draft: Submission) -> float:
    return min((parse_timestamp(item.at) or 0 for item in draft.evidence), default=0)


def _alone(proposal: Proposal) -> Proposal:
    """The person has said that it is a rule of its own, so no model merges it and no group holds it."""
    return proposal.with_review_data(replace(proposal.review_data, as_staged="", group=""))
