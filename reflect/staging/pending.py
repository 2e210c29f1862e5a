"""Choosing, changing and deciding proposals."""

import time
from contextlib import suppress
from dataclasses import dataclass

from reflect.errors import InputError, ReflectError
from reflect.guards.guard import parse_guard
from reflect.kiln import accept_plan, decide, journal, queue, targets
from reflect.kiln.decide import Decided
from reflect.kiln.kiln import Kiln
from reflect.kiln.lookup import find_note
from reflect.kiln.proposal import Proposal, unlinked
from reflect.projects import goes_by, project_named
from reflect.text import timestamp


@dataclass(frozen=True)
class Selection:
    """Filters on the queue. All that are set must hold."""

    session: str | None = None  # an id, or its start
    project: str | None = None  # an identity, or its last parts such as `shop` or `acme/shop`
    older_than: float | None = None  # seconds since it was last said
    newer_than: float | None = None
    min_confidence: float | None = None
    max_confidence: float | None = None

    def matches(self, proposal: Proposal) -> bool:
        age, confidence = time.time() - proposal.said_at, proposal.confidence
        return (
            (not self.session or any(seen.startswith(unlinked(self.session)) for seen in proposal.sessions))
            and (not self.project or is_of_project(proposal.project, self.project))
            and (self.older_than is None or age >= self.older_than)
            and (self.newer_than is None or age <= self.newer_than)
            and (
                self.min_confidence is None or (confidence is not None and confidence >= self.min_confidence)
            )
            and (
                self.max_confidence is None or (confidence is not None and confidence <= self.max_confidence)
            )
        )


def is_of_project(project: str | None, name: str) -> bool:
    """Whether `name` is this project under any of its marks, or its last parts."""
    return project is not None and (goes_by(project, name) or project_named(name).covers(project))


def list_proposals(kiln: Kiln, *, folded: bool = False) -> list[Proposal]:
    """The queue, most valuable first. `folded` adds those like a rejected one."""
    journal.recover(kiln)
    loaded = queue.load_queue(kiln)
    return loaded.proposals if folded else loaded.pending


def accept(
    kiln: Kiln,
    proposal: Proposal | str,
    *,
    to: str | None = None,
    replace: str | None = None,
    add_to: str | None = None,
    force: bool = False,
    batch: str | None = None,
    into: Kiln | None = None,
) -> Decided:
    """Make a proposal a note. `replace` and `add_to` name a note by its path, file name or title.

    `into` is another kiln to put it in, such as the team's.
    """
    replace_note, add_to = (
        find_note((into or kiln).root, name).path if name else None for name in (replace, add_to)
    )
    proposal = queue.find(kiln, proposal) if isinstance(proposal, str) else proposal
    return decide.accept(
        kiln, proposal, to=to, replace_note=replace_note, add_to=add_to, force=force, batch=batch, into=into
    )


def reject(
    kiln: Kiln, proposal: Proposal | str, *, reason: str = "", forget: bool = False, batch: str | None = None
) -> Decided:
    """Delete a proposal. Later ones like it are folded away, unless `forget` is set."""
    if reason:
        from reflect.redact import redact

        reason = redact(reason)
    proposal = queue.find(kiln, proposal) if isinstance(proposal, str) else proposal
    return decide.reject(kiln, proposal, reason=reason, forget=forget, batch=batch)


def revise(kiln: Kiln, proposal: Proposal, **fields: object) -> Proposal:
    """Set front matter, such as `tags` or `pinned`. None removes a key."""
    if isinstance(target := fields.get("target"), str):
        fields["target"] = targets.checked_target(kiln.root, targets.inside(kiln.root, target))
    return _save(kiln, proposal, proposal.with_document(proposal.document.with_fields(fields)))


def annotate(kiln: Kiln, proposal: Proposal, **details: object) -> Proposal:
    """Set review data, which does not reach the note."""
    return _save(kiln, proposal, proposal.with_review(**details))


def editable(kiln: Kiln, proposal: Proposal) -> bytes:
    """The file for the person to edit. A stale update comes merged with its note, conflicts marked."""
    return accept_plan.rebased(kiln, proposal).data


def save_edit(kiln: Kiln, proposal: Proposal, data: bytes) -> Proposal:
    """Keep the person's edit even if it broke the file: `Proposal.check` then says what to mend."""
    if not data.strip():
        raise InputError(
            f"The edit left {proposal.id} empty, so it was not saved.", remedy="To drop it, reject it."
        )
    return _save(kiln, proposal, Proposal(proposal.id, proposal.path, data, proposal.modified))


def describe(kiln: Kiln, proposal: Proposal) -> dict[str, object]:
    """A proposal as JSON."""
    return {
        "id": proposal.id,
        "title": proposal.title,
        "created": proposal.created,
        "session": proposal.session and f"[[{proposal.session}]]",
        "body": proposal.body,
        "evidence": [item.quote for item in proposal.evidence],
        "related": [vars(note) for note in proposal.related],
        "kind": proposal.kind,
        "type": proposal.type,
        "target": proposal.target,
        "tags": proposal.tags,
        "confidence": proposal.confidence,
        "project": proposal.project,
        "pinned": proposal.pinned,
        "seen": proposal.seen,
        "sessions": proposal.sessions,
        "group": proposal.group,
        "folded": proposal.folded,
        "warnings": warnings(kiln, proposal),
        "trial": proposal.review_data.trial or None,
        "path": proposal.path,
        "said": timestamp(proposal.said_at),
        "imported_from": proposal.document.phrases("imported_from"),
        "written_by": proposal.document.string("written_by"),
        "guard": _guard_fields(proposal),
        "wordings": [
            {"title": wording.title, "body": wording.body, "evidence": wording.quotes}
            for wording in proposal.wordings
        ],
    }


def guard_line(proposal: Proposal) -> str:
    """What its guard would do, or "" if it has no sound one."""
    with suppress(InputError):
        guard = parse_guard(proposal.guard)
        return guard.describe() if guard else ""
    return ""


def _guard_fields(proposal: Proposal) -> dict[str, object] | None:
    with suppress(InputError):
        guard = parse_guard(proposal.guard)
        return guard.as_fields() if guard else None
    return None


def warnings(kiln: Kiln, proposal: Proposal) -> list[str]:
    """The proposal's own warnings, and whatever would get in the way of accepting it."""
    found = list(proposal.warnings)
    try:
        proposal.check()
        parse_guard(proposal.document.fields.get("guard"))
        if proposal.kind == "create" and not proposal.target:
            return found
        plan = accept_plan.plan(kiln, proposal)
    except ReflectError as error:
        return [*found, str(error)]
    if plan.conflict:
        found.append(f"stale: {plan.path} was edited after this was staged, and the two conflict")
    elif plan.stale:
        found.append(f"stale: {plan.path} was edited after this was staged; the two merge cleanly")
    return found


def is_stale(kiln: Kiln, proposal: Proposal) -> bool:
    """Whether it updates a note that was edited after it was staged, or still holds a conflict from that."""
    if proposal.kind != "update":
        return False
    try:
        plan = accept_plan.plan(kiln, proposal)
    except ReflectError:
        return False
    return plan.stale or bool(plan.conflict)


def _save(kiln: Kiln, old: Proposal, new: Proposal) -> Proposal:
    with journal.exclusive(kiln):
        return queue.save(kiln, old, new)
