"""What accepting a proposal would write. Nothing here writes."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from reflect import files
from reflect.errors import InputError, TargetError
from reflect.kiln import merge, skills, targets
from reflect.kiln.document import Document
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import parse_note
from reflect.kiln.proposal import STAGING_KEYS, Proposal
from reflect.ledger.decisions import Change

_LINKS_LINE = re.compile(r"\n+Related: \[\[[^\n]*\]\]\Z")


@dataclass(frozen=True)
class Landing:
    changes: list[Change]  # the first is the note itself
    stale: bool = False  # an update whose note was edited after it was staged
    conflict: str = ""  # why that edit and the update cannot both be kept

    @property
    def path(self) -> str:
        return self.changes[0].path

    @property
    def note_key(self) -> str:
        return parse_note(self.path, self.changes[0].after or b"").key


def plan(
    kiln: Kiln,
    proposal: Proposal,
    *,
    to: str | None = None,
    replace_note: str | None = None,
    add_to: str | None = None,
    force: bool = False,
) -> Landing:
    """Raises `TargetError` or `InputError` where accepting would be refused."""
    proposal.check()
    if proposal.kind != "create" and (replace_note or add_to or (to and proposal.kind == "skill")):
        place = "the skills folder" if proposal.kind == "skill" else "the note that it updates"
        raise TargetError(f"{proposal.id} lands only in {place}. Accept it without naming another place.")
    if proposal.kind == "skill":
        return _skill(kiln, proposal)
    if proposal.kind == "update":
        return _update(kiln, proposal, targets.inside(kiln.root, to) if to else proposal.target, force=force)
    if add_to:
        return _addition(kiln, proposal, add_to)
    path = _new_path(kiln, proposal, to)
    created = Change(path, None, _as_note(proposal).to_bytes())
    return Landing([created, _retirement(kiln, replace_note, path)] if replace_note else [created])


def _as_note(proposal: Proposal) -> Document:
    document = proposal.document
    if not document.string("reflect_id"):
        document = document.with_fields({"reflect_id": os.urandom(8).hex()})
    return document.without(STAGING_KEYS)


def _new_path(kiln: Kiln, proposal: Proposal, to: str | None) -> str:
    target = targets.inside(kiln.root, to) if to else proposal.target
    if not target:
        return targets.free_path(kiln, proposal.title)
    if to and (to.endswith("/") or os.path.isdir(kiln.root / target)):
        return targets.free_path(kiln, proposal.title, target)
    path = targets.checked_target(kiln.root, target)
    if os.path.lexists(kiln.root / path):
        raise TargetError(
            f"{path} already exists, and is never overwritten. Choose a path with --to, or use --add-to."
        )
    return path


def _existing(kiln: Kiln, target: str) -> tuple[str, bytes]:
    path = targets.checked_target(kiln.root, target)
    try:
        return path, files.read_bytes(kiln.root / path)
    except FileNotFoundError:
        raise TargetError(
            f"The note {path} no longer exists. If it moved, give its new path with --to."
        ) from None


def _retirement(kiln: Kiln, old: str, successor: str) -> Change:
    """The mark lives in the note, so that a clone with no ledger does not recall it either."""
    path, before = _existing(kiln, old)
    link = f"[[{PurePosixPath(successor).with_suffix('')}]]"
    return Change(path, before, Document.parse(before).with_fields({"replaced_by": link}).to_bytes())


def _addition(kiln: Kiln, proposal: Proposal, target: str) -> Landing:
    path, before = _existing(kiln, target)
    note = Document.parse(before)
    added = _LINKS_LINE.sub("", proposal.body)
    return Landing([Change(path, before, note.with_prose(_joined(note.prose, added)).to_bytes())])


def _joined(prose: str, added: str) -> str:
    """A lesson's closing line of links stays last."""
    links = _LINKS_LINE.search(prose)
    if links:
        return f"{prose[: links.start()]}\n\n{added}{links[0]}"
    return f"{prose}\n\n{added}".lstrip("\n")


def _skill(kiln: Kiln, proposal: Proposal) -> Landing:
    name, description = (proposal.document.string(key) or "" for key in ("name", "description"))
    content = skills.skill_file(name, description, proposal.body)
    return Landing([Change(targets.skill_path(kiln, name), None, content)])


def _update(kiln: Kiln, proposal: Proposal, target: str | None, *, force: bool) -> Landing:
    if not target:
        raise InputError(f"{proposal.id} is an update with no `target`. Name the note with --to.")
    path, before = _existing(kiln, target)
    note, proposed = Document.parse(before), Document.parse(proposal.body.encode() + b"\n")
    base_hash = proposal.detail("base_hash")
    stale = files.content_hash(before) != base_hash if base_hash else _edited_since(kiln, path, proposal)
    prose, conflict = proposed.prose, ""
    if base_hash and not force:
        prose = merge.merge(proposal.detail("base"), note.prose, prose)
    elif stale and not force:
        conflict = "The proposal does not record the text that it was based on, so they cannot be merged."
    conflict = conflict or "\n".join(merge.conflicts(prose))
    updated = note.with_prose(prose)
    if proposed.header and not base_hash:  # Crucible's updates hold the whole file
        kept: dict[str, object] = {
            key: note.fields[key] for key in ("reflect_id", "private") if key in note.fields
        }
        updated = replace(proposed.with_fields(kept), encoding=note.encoding, mark=note.mark)
    return Landing([Change(path, before, updated.to_bytes())], stale, conflict)


def _edited_since(kiln: Kiln, path: str, proposal: Proposal) -> bool:
    return (kiln.root / path).stat().st_mtime > proposal.modified


def rebased(kiln: Kiln, proposal: Proposal) -> Proposal:
    """A stale update, restated against its note as it is now, with any conflicts marked for the person."""
    try:
        landing = plan(kiln, proposal)
    except (InputError, TargetError):
        return proposal
    change = landing.changes[0]
    if not landing.stale or change.before is None or change.after is None:
        return proposal
    restated = proposal.with_document(proposal.document.with_prose(Document.parse(change.after).prose))
    return restated.with_review(
        base=Document.parse(change.before).prose, base_hash=files.content_hash(change.before)
    )
