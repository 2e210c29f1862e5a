"""Accepted notes: where they came from, how they were used, and changing them."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

from reflect import files
from reflect.errors import InputError, NotFoundError, SettingError
from reflect.index.corpus import Filter
from reflect.kiln import journal
from reflect.kiln.decide import new_batch
from reflect.kiln.document import Document
from reflect.kiln.kiln import Kiln
from reflect.kiln.lookup import find_note
from reflect.kiln.notes import Note, parse_note
from reflect.kiln.outgoing import cleared
from reflect.kiln.proposal import unlinked
from reflect.kiln.sharing import is_shared
from reflect.ledger import decisions, usage
from reflect.ledger.decisions import Change, Decision
from reflect.projects import goes_by
from reflect.retrieval import client
from reflect.text import timestamp

Order = Literal["path", "use", "confidence", "date"]


@dataclass(frozen=True)
class Provenance:
    session: str | None
    sessions: list[str]  # every one in which it came up
    agent: str | None
    quotes: list[str]
    date: str  # when it was accepted
    proposal: str


@dataclass(frozen=True)
class NoteReport:
    path: str
    title: str
    kind: str
    tags: list[str]
    project: str | None
    confidence: float | None
    pinned: bool
    shared: bool
    replaced_by: str | None
    session: str | None  # the one that it first came from
    accepted: str | None
    recalled_count: int
    applied_count: int
    missed_count: int  # the person repeated it in a session that had not recalled it
    ignored_count: int  # the person repeated it although the session had
    provenance: list[Provenance]
    body: str
    retired: bool = False
    guard: object = None  # as the front matter has it
    imported_from: list[str] = field(default_factory=list)
    written_by: str | None = None
    briefed_count: int = 0
    guarded_count: int = 0
    key: str = ""  # its `reflect_id`, or else its path


def list_notes(
    kiln: Kiln, *, session: str | None = None, where: Filter | None = None, order: Order = "path"
) -> list[NoteReport]:
    """The notes that pass `where`, or that came from `session`, each with its origin and its use."""
    where = where or Filter()
    notes = client.select(kiln, where if where.scoped else replace(where, project=None))
    if where.project and not where.scoped:
        named = kiln.project_named(where.project)
        notes = [
            note
            for note in notes
            if goes_by(note.project, where.project)
            or (note.project and named.covers(note.project, note.root_commit))
        ]
    reports = _reports(kiln, notes)
    if session is not None:
        wanted = unlinked(session)
        reports = [
            report
            for report in reports
            if any(seen.startswith(wanted) for origin in report.provenance for seen in origin.sessions)
        ]
    if order == "use":
        reports.sort(key=lambda report: (report.applied_count, report.recalled_count), reverse=True)
    elif order == "confidence":
        reports.sort(key=lambda report: report.confidence or 0, reverse=True)
    elif order == "date":
        reports.sort(key=lambda report: report.accepted or "", reverse=True)
    return reports


def show_note(kiln: Kiln, name: str) -> NoteReport:
    """`name` is a note's path, file name, title or `reflect_id`, here and in the functions below."""
    return _reports(kiln, [_tracked(kiln, name)])[0]


def read_shared(kiln: Kiln, name: str, project: str | None) -> Note:
    """A note for an agent in `project`. One that it may not have looks like one that does not exist."""
    try:
        note = cleared(kiln, find_note(kiln.root, name), "agent")
    except NotFoundError:
        note = None
    if note is None or not kiln.project_named(project).covers(note.project, note.root_commit):
        raise NotFoundError(f"No shared note goes by `{name}`.", remedy="Give a path that search returned.")
    return note


def mark_applied(kiln: Kiln, name: str, *, session: str = "") -> NoteReport:
    """Record that the note was put to use."""
    note = _tracked(kiln, name)
    usage.record(kiln.ledger, [note.key], "applied", session)
    return _reports(kiln, [note])[0]


def edit_note(
    kiln: Kiln,
    name: str,
    *,
    body: str | None = None,
    title: str | None = None,
    confidence: float | None = None,
) -> NoteReport:
    """Change only what is given, and embed the note again."""
    if confidence is not None and not 0 <= confidence <= 1:
        raise SettingError(f"A confidence of {confidence} is out of range.", remedy="Give one from 0 to 1.")
    if any(given is not None and not given.strip() for given in (body, title)):
        raise InputError("A note's title and text cannot be empty.", remedy="To remove the note, delete it.")
    note, before = note_bytes(kiln, name)
    fields = {
        key: value for key, value in (("title", title), ("confidence", confidence)) if value is not None
    }
    document = Document.parse(before).with_fields(fields)
    if body is not None:
        document = document.with_prose(body.strip("\n"))
    return rewrite_note(kiln, note, before, document.to_bytes())


def pin_note(kiln: Kiln, name: str, *, pinned: bool = True) -> NoteReport:
    """Have the note given to the agent at the start of every session, or no longer."""
    return _set_fields(kiln, name, pinned=pinned or None)


def restore_note(kiln: Kiln, name: str) -> NoteReport:
    """Let a note that was retired or replaced be recalled again."""
    note = find_note(kiln.root, name)
    if not (note.replaced_by or note.retired):
        raise InputError(
            f"{name} was not replaced or retired.",
            remedy="To take back an update, use `reflect proposals undo PATH`.",
        )
    return _set_fields(kiln, name, replaced_by=None, retired=None)


def delete_note(kiln: Kiln, name: str) -> str:
    """Remove a note from the kiln, the index and the ledger, for good. Returns its path."""
    note, before = note_bytes(kiln, name)
    with journal.exclusive(kiln):
        journal.apply(kiln, Change(note.path, before, None))
        # So that `undo` stops here, and does not take back some older decision instead.
        decisions.add(kiln.ledger, Decision("delete", "", new_batch(), state="done"), [])
    # A copy of the note carries the same id, and keeps the history.
    if all(other.key != note.key for other in client.select(kiln)):
        usage.forget(kiln.ledger, note.key)
        decisions.erase_note(kiln.ledger, note.key, note.path)
    client.purge(kiln)
    return note.path


def replaced_by(kiln: Kiln, path: str) -> list[str]:
    """The paths of the notes that are switched off in favour of this one."""
    bare = path.rpartition(".")[0]
    names = (path, bare, bare.rpartition("/")[2])  # Obsidian shortens a link to the file's name
    return sorted(
        note.path
        for note in client.select(kiln)
        if note.replaced_by and note.path != path and unlinked(note.replaced_by) in names
    )


def note_bytes(kiln: Kiln, name: str) -> tuple[Note, bytes]:
    note = _tracked(kiln, name)
    return note, files.read_bytes(kiln.root / note.path)


def rewrite_note(kiln: Kiln, note: Note, before: bytes, after: bytes) -> NoteReport:
    """Replace a note's bytes, unless they are no longer `before`."""
    if not after.strip():
        raise InputError(
            f"The edit left {note.path} empty, so it was not saved.", remedy="To remove it, delete it."
        )
    if after != before:
        with journal.exclusive(kiln):
            journal.apply(kiln, Change(note.path, before, after))
        client.sync(kiln)
    return _reports(kiln, [parse_note(note.path, after)])[0]


def _set_fields(kiln: Kiln, name: str, **fields: object) -> NoteReport:
    note, before = note_bytes(kiln, name)
    after = Document.parse(before).with_fields(fields).to_bytes()
    with journal.exclusive(kiln):
        journal.apply(kiln, Change(note.path, before, after))
    return _reports(kiln, [parse_note(note.path, after)])[0]


def _tracked(kiln: Kiln, name: str) -> Note:
    note = find_note(kiln.root, name)
    if note.reflect_id is None:
        # Its history goes by its path, and it is the index that notices a rename.
        client.select(kiln, Filter(pinned=True))
    return note


def _reports(kiln: Kiln, notes: list[Note]) -> list[NoteReport]:
    counts, accepted = usage.counts(kiln.ledger), decisions.provenance(kiln.ledger)
    return [_report(kiln, note, counts[note.key], accepted.get(note.key, [])) for note in notes]


def _report(kiln: Kiln, note: Note, counts: Counter[str], accepted: list[Decision]) -> NoteReport:
    provenance = [
        Provenance(
            made.session or None,
            made.sessions,
            made.agent or None,
            made.quotes,
            timestamp(made.at),
            made.proposal,
        )
        for made in accepted
    ]
    return NoteReport(
        path=note.path,
        title=note.title,
        kind=note.kind,
        tags=note.tags,
        project=note.project,
        confidence=note.confidence,
        pinned=note.pinned,
        shared=is_shared(note, kiln.settings),
        replaced_by=note.replaced_by,
        session=provenance[0].session if provenance else None,
        accepted=provenance[0].date if provenance else None,
        recalled_count=counts["recalled"],
        applied_count=counts["applied"],
        missed_count=counts["missed"],
        ignored_count=counts["ignored"],
        provenance=provenance,
        body=note.body,
        retired=note.retired,
        guard=note.guard,
        imported_from=note.imported_from,
        written_by=note.written_by,
        briefed_count=counts["briefed"],
        key=note.key,
        guarded_count=counts["guarded"],
    )
