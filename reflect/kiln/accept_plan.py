"""What accepting a proposal would write. Nothing here writes."""

import os
from dataclasses import dataclass, replace

from reflect import files, lesson_body
from reflect.errors import InputError, TargetError
from reflect.kiln import merge, skills, targets
from reflect.kiln.document import Document
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note, parse_note
from reflect.kiln.proposal import STAGING_KEYS, Proposal, link_to
from reflect.kiln.sharing import is_private, is_shared
from reflect.ledger.decisions import Change

_RECALL_KEYS = (
    *("reflect_id", "private", "project", "root_commit", "pinned", "confidence", "replaced_by"),
    *("guard", "retired", "imported_from", "written_by", "said_in"),
)


@dataclass(frozen=True)
class Landing:
    changes: list[Change]  # the first is the note itself
    stale: bool = False  # an update whose note was edited after it was staged
    conflict: str = ""  # why that edit and the update cannot both be kept
    remark: str = ""  # a consequence that the person may not expect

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
        raise TargetError(
            f"{proposal.id} lands only in {place}.", remedy="Accept it without naming another place."
        )
    if proposal.kind == "skill":
        return _skill(kiln, proposal)
    if proposal.kind == "update":
        return _update(kiln, proposal, targets.inside(kiln.root, to) if to else proposal.target, force=force)
    if add_to:
        return _addition(kiln, proposal, add_to)
    if replace_note:
        return _replacement(kiln, proposal, to, replace_note)
    return Landing([Change(_new_path(kiln, proposal, to), None, _as_note(proposal).to_bytes())])


def for_another_kiln(proposal: Proposal) -> Proposal:
    """Without its links: they lead nowhere there, and may name notes that the team is not to know of."""
    if proposal.kind == "update":
        raise TargetError(
            f"{proposal.id} updates a note in this kiln.", remedy="Accept it without naming another one."
        )
    return proposal.with_document(proposal.document.with_prose(lesson_body.without_links(proposal.body)))


def _as_note(proposal: Proposal) -> Document:
    """What only the review data knew, and the note still needs, becomes front matter."""
    document = proposal.document
    lasting = {
        "said_in": proposal.seen if proposal.seen > 1 else None,
        "written_by": _writer(proposal),
        "reflect_id": os.urandom(8).hex(),
    }
    added = {key: value for key, value in lasting.items() if value and not document.string(key)}
    return document.with_fields(added).without(STAGING_KEYS)


def _writer(proposal: Proposal) -> str | None:
    return proposal.document.string("written_by") or ("agent" if proposal.review_data.proposed_by else None)


def _amended(document: Document, proposal: Proposal) -> Document:
    """A note with a proposal's text in it says who wrote that, and is more than an imported file states."""
    if (writer := _writer(proposal)) and document.string("written_by") != writer:
        document = document.with_fields({"written_by": writer})
    is_imported = bool(proposal.document.phrases("imported_from"))
    return document if is_imported else document.without(["imported_from"])


def _require_as_private(proposal: Proposal, path: str, document: Document) -> None:
    if is_private(proposal.document) and not is_private(document):
        raise TargetError(
            f"{proposal.id} is private, and {path} is not.",
            remedy="Accept it as a note of its own, or remove its `private` mark first.",
        )


def _new_path(kiln: Kiln, proposal: Proposal, to: str | None) -> str:
    target = targets.inside(kiln.root, to) if to else proposal.target
    if not target:
        return targets.free_path(kiln, proposal.title)
    if to and (to.endswith("/") or os.path.isdir(kiln.root / target)):
        return targets.free_path(kiln, proposal.title, target)
    path = targets.checked_target(kiln.root, target)
    if os.path.lexists(kiln.root / path):
        raise TargetError(
            f"{path} already exists, and is never overwritten.",
            remedy="Choose a path with --to, or use --add-to.",
        )
    return path


def _existing(kiln: Kiln, target: str) -> tuple[str, bytes]:
    path = targets.checked_target(kiln.root, target)
    try:
        return path, files.read_bytes(kiln.root / path)
    except FileNotFoundError:
        raise TargetError(
            f"The note {path} no longer exists.", remedy="If it moved, give its new path with --to."
        ) from None


def _replacement(kiln: Kiln, proposal: Proposal, to: str | None, target: str) -> Landing:
    """The mark lives in the old note, so that a clone with no ledger does not recall it either."""
    old_path, before = _existing(kiln, target)
    old = parse_note(old_path, before)
    takes_its_place = not to and proposal.target == old_path
    path = targets.free_path(kiln, proposal.title) if takes_its_place else _new_path(kiln, proposal, to)
    note = _as_note(proposal).with_fields({"pinned": True} if old.pinned else {})
    retired = Document.parse(before).with_fields({"replaced_by": link_to(path)})
    remark = ""
    if proposal.project and not (old.project and kiln.project_named(proposal.project).covers(old.project)):
        remark = (
            f"{old_path} held for {old.project or 'every project'}, and this only for {proposal.project}."
        )
    changes = [Change(path, None, note.to_bytes()), Change(old_path, before, retired.to_bytes())]
    return Landing(changes, remark=remark)


def _addition(kiln: Kiln, proposal: Proposal, target: str) -> Landing:
    """A lesson's closing line of links stays last."""
    path, before = _existing(kiln, target)
    document, note = Document.parse(before), parse_note(path, before)
    _require_as_private(proposal, path, document)
    end = len(lesson_body.without_links(document.body))
    added = _amended(document.with_paragraph(lesson_body.without_links(proposal.body), at=end), proposal)
    if proposal.guard and not note.guard:
        added = added.with_fields({"guard": proposal.guard})
    return Landing([Change(path, before, added.to_bytes())], remark=_remark_on_adding(kiln, proposal, note))


def _remark_on_adding(kiln: Kiln, proposal: Proposal, note: Note) -> str:
    if note.replaced_by or note.retired:
        return (
            f"{note.path} is {'replaced' if note.replaced_by else 'retired'}, so no agent gets this lesson."
        )
    if not is_shared(note, kiln.settings):
        return f"{note.path} is not shared, so no agent gets this lesson."
    if not kiln.project_named(proposal.project).covers(note.project, note.root_commit):
        return f"{note.path} is recalled only in {note.project}, and so is this lesson now."
    if proposal.guard and note.guard not in (None, proposal.guard):
        return (
            f"{note.path} keeps its own guard, and not this lesson's. Change it with `reflect notes guard`."
        )
    return ""


def _skill(kiln: Kiln, proposal: Proposal) -> Landing:
    from reflect.kiln.outgoing import cleared_text  # compiling the redactor would slow every other accept

    if is_private(proposal.document):
        raise TargetError(
            f"{proposal.id} is private, and agents read every skill.",
            remedy="Remove its `private` mark first.",
        )
    name, description = (proposal.document.string(key) or "" for key in ("name", "description"))
    content = skills.skill_file(name, cleared_text(description), cleared_text(proposal.body))
    return Landing([Change(targets.skill_path(kiln, name), None, content)])


def _update(kiln: Kiln, proposal: Proposal, target: str | None, *, force: bool) -> Landing:
    if not target:
        raise InputError(f"{proposal.id} is an update with no `target`.", remedy="Name the note with --to.")
    path, before = _existing(kiln, target)
    note, proposed = Document.parse(before), Document.parse(proposal.body.encode() + b"\n")
    if not merge.conflicts(proposal.body):  # those count as private, but get an error of their own
        _require_as_private(proposal, path, note)
    if base_hash := proposal.review_data.base_hash:
        stale = files.content_hash(before) != base_hash
        updated = note.with_prose(
            merge.merge(proposal.review_data.base, note.prose, proposal.body, force=force)
        )
    elif (stale := _edited_since(kiln, path, proposal)) and not force:
        updated = note.with_prose(merge.contrast(note.prose, proposed.prose))
    elif proposed.header:  # Crucible's updates hold the whole file
        kept = {key: note.fields[key] for key in _RECALL_KEYS if key in note.fields.keys() - proposed.fields}
        updated = replace(proposed.with_fields(kept), source=note.source)
    else:
        updated = note.with_prose(proposed.prose)
    updated = _amended(updated, proposal)
    return Landing(
        [Change(path, before, updated.to_bytes())], stale, "\n".join(merge.conflicts(updated.prose))
    )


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
    base, base_hash = Document.parse(change.before).prose, files.content_hash(change.before)
    return restated.with_review_data(replace(restated.review_data, base=base, base_hash=base_hash))
