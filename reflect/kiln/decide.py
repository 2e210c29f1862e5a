"""Accepting, rejecting and undoing."""

import os
from contextlib import closing
from dataclasses import dataclass, replace

from reflect.errors import ConflictError, InputError, KilnError, NotFoundError, TargetError
from reflect.kiln import accept_plan, copies, journal, queue, targets
from reflect.kiln.forks import record_fork
from reflect.kiln.kiln import Kiln, open_kiln
from reflect.kiln.notes import read_note
from reflect.kiln.own_folder import ignore_proposals, require_no_link
from reflect.kiln.proposal import Proposal
from reflect.kiln.sharing import is_ignored, is_private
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
    kiln: str | None = None  # the root of the kiln that `path` is in, if that is another one


def new_batch() -> str:
    """An id for the decisions of one command, which `undo` takes back together."""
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
    into: Kiln | None = None,
) -> Decided:
    """Write the note and remove the proposal, provided that its file still holds what the caller saw.

    With `into`, the note goes to that kiln, which the other arguments then refer to.
    """
    target = into if into and into.root != kiln.root else kiln
    if target is not kiln and not target.trusted:
        raise KilnError(f"You have not run `reflect init` on {target.root}.", remedy="Do that first.")
    with journal.exclusive(kiln) if target is kiln else journal.both_exclusive(kiln, target):
        _require_unchanged(kiln, proposal)
        landing = proposal if target is kiln else accept_plan.for_another_kiln(proposal)
        plan = accept_plan.plan(target, landing, to=to, replace_note=replace_note, add_to=add_to, force=force)
        if plan.conflict:
            raise ConflictError(
                f"{proposal.id} is stale: {plan.path} was edited after it was staged, and the two conflict.\n"
                f"{plan.conflict}",
                remedy=f"Resolve it with `reflect proposals edit {proposal.id}`, or reject it.",
            )
        decision = _decision(kiln, "accept", proposal, batch, note=plan.path, note_key=plan.note_key)
        if target is kiln:
            journal.commit(kiln, decision, [*plan.changes, Change(proposal.path, proposal.data, None)])
        else:
            _commit_elsewhere(kiln, target, proposal, decision, plan.changes)
        record_fork(target, proposal.project)
    other_root = None if target is kiln else str(target.root)
    return Decided(proposal.id, "accept", proposal.title, plan.path, plan.remark, other_root)


def _commit_elsewhere(
    kiln: Kiln, target: Kiln, proposal: Proposal, decision: Decision, changes: list[Change]
) -> None:
    """The kiln that gets the note records the decision. This one only notes where `undo` has to look."""
    pointer = Decision("moved", proposal.id, decision.batch, note=decision.note, note_key=str(target.root))
    pointer = decisions.add(kiln.ledger, pointer, [])
    path = kiln.root / proposal.path
    copies.drop(kiln, path.name)
    journal.commit(target, decision, [*changes, Change(str(path), proposal.data, None)])
    decisions.set_state(kiln.ledger, pointer, "done")


def reject(
    kiln: Kiln, proposal: Proposal, *, reason: str = "", forget: bool = False, batch: str | None = None
) -> Decided:
    """Delete the proposal. With `forget` none of its text is kept, so it may be proposed again."""
    with journal.exclusive(kiln):
        _require_unchanged(kiln, proposal)
        if forget:
            journal.apply(kiln, Change(proposal.path, proposal.data, None))
            decisions.add(kiln.ledger, Decision("forget", "", batch or new_batch(), state="done"), [])
            kiln.ledger.wipe_log()
        else:
            decision = _decision(kiln, "reject", proposal, batch, reason=reason)
            journal.commit(kiln, decision, [Change(proposal.path, proposal.data, None)])
    return Decided(proposal.id, "forget" if forget else "reject", proposal.title)


def drop_duplicate(kiln: Kiln, proposal: Proposal, *, batch: str) -> Decided:
    """Delete another wording of a lesson that was accepted. The lesson itself does not count as rejected."""
    with journal.exclusive(kiln):
        _require_unchanged(kiln, proposal)
        decision = replace(_decision(kiln, "duplicate", proposal, batch), title="", lesson="")
        journal.commit(kiln, decision, [Change(proposal.path, proposal.data, None)])
    return Decided(proposal.id, "duplicate", proposal.title)


def undo(kiln: Kiln, prefix: str | None = None) -> list[Decided]:
    """Take back the decisions of the last command, or the one on the proposal or note named."""
    with journal.exclusive(kiln):
        chosen = _to_undo(kiln, prefix)
        if command := _FINAL.get(chosen[0].action):
            raise ConflictError(
                f"The last decision was `{command}`, which keeps nothing to restore.",
                remedy="To undo an earlier one, give its proposal's id or its note's path.",
            )
        own = [decision for decision in chosen if decision.action != "moved"]
        journal.revert(kiln, own)
        _unfold(kiln, {decision.title for decision in own if decision.action == "reject"})
    undone = [Decided(made.proposal, made.action, made.title, made.note or None) for made in own]
    for pointer in chosen:
        undone += _undo_elsewhere(kiln, pointer) if pointer.action == "moved" else []
    return undone or undo(kiln, prefix)  # those had been undone in the other kiln already


def _undo_elsewhere(kiln: Kiln, pointer: Decision) -> list[Decided]:
    other = open_kiln(pointer.note_key)
    with closing(other.ledger), journal.both_exclusive(kiln, other):
        chosen = [
            decision
            for decision in decisions.undoable(other.ledger)
            if (decision.batch, decision.proposal) == (pointer.batch, pointer.proposal)
        ]
        decisions.set_state(kiln.ledger, pointer, "undoing")
        journal.revert(other, chosen)
        decisions.drop(kiln.ledger, pointer)
        copies.adopt(kiln)
    return [
        Decided(made.proposal, made.action, made.title, made.note, kiln=str(other.root)) for made in chosen
    ]


def restore(kiln: Kiln, *, forget: bool = False) -> list[str]:
    """Bring back the proposals that vanished undecided, or with `forget` let them go. Returns their ids."""
    with journal.exclusive(kiln):
        ignore_proposals(kiln.root)
        require_no_link(kiln.root, kiln.proposals_folder)
        missing = copies.missing(kiln)
        for name, data in missing.items():
            if forget:
                copies.drop(kiln, name)
            else:
                path = (kiln.proposals_folder / name).relative_to(kiln.root)
                journal.apply(kiln, Change(path.as_posix(), None, data))
        kiln.ledger.wipe_log()
    return [os.path.splitext(name)[0] for name in missing]


def _to_undo(kiln: Kiln, prefix: str | None) -> list[Decision]:
    history = decisions.undoable(kiln.ledger)
    if not history:
        raise NotFoundError("There is nothing to undo.")
    if prefix is None:
        return [decision for decision in history if decision.batch == history[0].batch]
    exact = [decision for decision in history if prefix and prefix in (decision.proposal, decision.note)]
    matches = exact or [decision for decision in history if prefix and decision.proposal.startswith(prefix)]
    if not matches:
        raise NotFoundError(
            f"No decision on `{prefix}` is on record.", remedy="Give a proposal's id or a note's path."
        )
    if not exact and len({decision.proposal for decision in matches}) > 1:
        raise NotFoundError(f"`{prefix}` matches several decided proposals.", remedy="Give more of the id.")
    return matches[:1]


def _unfold(kiln: Kiln, titles: set[str]) -> None:
    """Bring back what was folded away for being like a rejection that no longer stands."""
    for proposal in queue.load_queue(kiln, containing=b"like_rejected").proposals:
        if proposal.review_data.like_rejected in titles:
            unfolded = proposal.with_review_data(replace(proposal.review_data, like_rejected=""))
            queue.save(kiln, proposal, unfolded)


def _require_unchanged(kiln: Kiln, proposal: Proposal) -> None:
    current = journal.current_bytes(kiln.root / proposal.path)
    if current is None:
        raise NotFoundError(f"The proposal `{proposal.id}` was decided elsewhere a moment ago.")
    if current != proposal.data:
        raise ConflictError(f"{proposal.id} has changed since it was shown.", remedy="Look at it again.")


def _is_confidential(kiln: Kiln, proposal: Proposal) -> bool:
    """Whether it is private, is bound for an ignored folder, or would update a private note."""
    if is_private(proposal.document) or is_ignored(proposal.target or "", kiln.settings.ignore):
        return True
    if proposal.kind != "update" or not proposal.target:
        return False
    try:
        return read_note(kiln.root, targets.checked_target(kiln.root, proposal.target)).private
    except (FileNotFoundError, InputError, TargetError):
        return False


def _decision(
    kiln: Kiln,
    action: Action,
    proposal: Proposal,
    batch: str | None,
    *,
    note: str = "",
    note_key: str = "",
    reason: str = "",
) -> Decision:
    # A rejection's title and reason are told to later reviewers, which a private one's must not be.
    told = action == "accept" or not _is_confidential(kiln, proposal)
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
