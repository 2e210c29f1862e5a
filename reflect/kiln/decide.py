"""Accepting, rejecting and undoing."""

import os
from dataclasses import dataclass

from reflect import files
from reflect.errors import ConflictError, NotFoundError
from reflect.kiln import journal, landing, queue
from reflect.kiln.kiln import Kiln
from reflect.kiln.proposal import Proposal
from reflect.ledger import decisions
from reflect.ledger.decisions import Action, Change, Decision
from reflect.text import clip

_FINAL = {"forget": "reject --forget", "delete": "notes delete"}


@dataclass(frozen=True)
class Decided:
    id: str
    action: Action
    title: str
    path: str | None = None  # the note
    remark: str = ""  # a consequence that the person may not expect


def new_batch() -> str:
    return os.urandom(8).hex()


def accept(
    kiln: Kiln,
    proposal: Proposal,
    *,
    to: str | None = None,
    replace_note: str | None = None,
    add_to: str | None = None,
    force: bool = False,
    batch: str | None = None,
) -> Decided:
    """Write the note and remove the proposal, provided that its file still holds what the caller saw."""
    with journal.exclusive(kiln):
        _require_unchanged(kiln, proposal)
        plan = landing.plan(kiln, proposal, to=to, replace_note=replace_note, add_to=add_to, force=force)
        if plan.conflict:
            raise ConflictError(
                f"{proposal.id} is stale: {plan.path} was edited after it was staged, and the two conflict.\n"
                f"{plan.conflict}\nResolve it with `reflect proposals edit {proposal.id}`, or reject it."
            )
        decision = _decision("accept", proposal, batch, note=plan.path, note_key=plan.note_key)
        journal.commit(kiln, decision, [*plan.changes, Change(proposal.path, proposal.data, None)])
    return Decided(proposal.id, "accept", proposal.title, plan.path, plan.remark)


def reject(
    kiln: Kiln, proposal: Proposal, *, reason: str = "", forget: bool = False, batch: str | None = None
) -> Decided:
    """Delete the proposal. With `forget` none of its text is kept, so it may be proposed again."""
    with journal.exclusive(kiln):
        _require_unchanged(kiln, proposal)
        if forget:
            files.remove(kiln.root / proposal.path)
            decisions.add(kiln.ledger, Decision("forget", "", batch or new_batch(), state="done"), [])
        else:
            decision = _decision("reject", proposal, batch, reason=reason)
            journal.commit(kiln, decision, [Change(proposal.path, proposal.data, None)])
    return Decided(proposal.id, "forget" if forget else "reject", proposal.title)


def drop_duplicate(kiln: Kiln, proposal: Proposal, *, batch: str) -> Decided:
    """Delete another wording of a lesson that was accepted. The lesson itself does not count as rejected."""
    with journal.exclusive(kiln):
        _require_unchanged(kiln, proposal)
        journal.commit(
            kiln, Decision("duplicate", proposal.id, batch), [Change(proposal.path, proposal.data, None)]
        )
    return Decided(proposal.id, "duplicate", proposal.title)


def undo(kiln: Kiln, prefix: str | None = None) -> list[Decided]:
    """Take back the decisions of the last command, or the one on the proposal or note named."""
    with journal.exclusive(kiln):
        chosen = _to_undo(kiln, prefix)
        if command := _FINAL.get(chosen[0].action):
            raise ConflictError(
                f"The last decision was `{command}`, which keeps nothing to restore. "
                "To undo an earlier one, give its proposal's id or its note's path."
            )
        journal.revert(kiln, chosen)
        _unfold(kiln, {decision.title for decision in chosen if decision.action == "reject"})
    return [Decided(made.proposal, made.action, made.title, made.note or None) for made in chosen]


def _to_undo(kiln: Kiln, prefix: str | None) -> list[Decision]:
    history = decisions.undoable(kiln.ledger)
    if not history:
        raise NotFoundError("There is nothing to undo.")
    if prefix is None:
        return [decision for decision in history if decision.batch == history[0].batch]
    exact = [decision for decision in history if prefix and prefix in (decision.proposal, decision.note)]
    matches = exact or [decision for decision in history if prefix and decision.proposal.startswith(prefix)]
    if not matches:
        raise NotFoundError(f"No decision on `{prefix}` is on record. Give a proposal's id or a note's path.")
    if not exact and len({decision.proposal for decision in matches}) > 1:
        raise NotFoundError(f"`{prefix}` matches several decided proposals. Give more of the id.")
    return matches[:1]


def _unfold(kiln: Kiln, titles: set[str]) -> None:
    """Bring back what was folded away for being like a rejection that no longer stands."""
    for proposal in queue.load_queue(kiln, containing=b"like_rejected").proposals:
        if proposal.detail("like_rejected") in titles:
            queue.save(kiln, proposal, proposal.with_review(like_rejected=None))


def _require_unchanged(kiln: Kiln, proposal: Proposal) -> None:
    current = journal.current_bytes(kiln.root / proposal.path)
    if current is None:
        raise NotFoundError(f"The proposal `{proposal.id}` was decided elsewhere a moment ago.")
    if current != proposal.data:
        raise ConflictError(f"{proposal.id} has changed since it was shown. Look at it again.")


def _decision(
    action: Action,
    proposal: Proposal,
    batch: str | None,
    *,
    note: str = "",
    note_key: str = "",
    reason: str = "",
) -> Decision:
    # A rejection's title and reason are told to later reviewers, which a private one's must not be.
    told = action == "accept" or not proposal.document.flag("private")
    return Decision(
        action,
        proposal.id,
        batch or new_batch(),
        title=proposal.title if told else "",
        lesson=clip(proposal.lesson, 2000) if told else "",
        reason=reason,
        note=note,
        note_key=note_key,
        session=proposal.session or "",
        sessions=proposal.sessions,
        quotes=[item.quote for item in proposal.evidence],
        agent=proposal.agent,
        project=proposal.project,
    )
