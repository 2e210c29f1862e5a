"""Retiring, merging, scoping and guarding notes. `undo` takes each back byte for byte."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from reflect import projects
from reflect.errors import ConflictError, InputError
from reflect.guards.guard import Guard, parse_guard
from reflect.kiln import journal
from reflect.kiln.decide import Decided, new_batch
from reflect.kiln.document import Document
from reflect.kiln.forks import record_fork
from reflect.kiln.kiln import Kiln
from reflect.kiln.lookup import find_note
from reflect.kiln.notes import Note, parse_note
from reflect.kiln.proposal import link_to
from reflect.kiln.sharing import is_shared
from reflect.ledger.decisions import Action, Change, Decision
from reflect.lesson_body import without_links
from reflect.notes.manage import note_bytes
from reflect.retrieval.similarity import is_repeat

UNCHANGED = "It was so already, and nothing changed."


def retire_note(kiln: Kiln, name: str, *, batch: str | None = None) -> Decided:
    """Keep a note from every agent and export. It stays in the kiln, and `search` still finds it."""
    made = _set_fields(kiln, name, "retire", {"retired": True}, batch)
    if sources := find_note(kiln.root, made.id).imported_from:
        return replace(made, remark=f"Agents still read it in {', '.join(sources)}. Remove it there too.")
    return made


def scope_note(kiln: Kiln, name: str, project: str | None, *, batch: str | None = None) -> Decided:
    """Make a note apply in one project, or with None in all of them."""
    made = _set_fields(kiln, name, "scope", projects.front_matter(project), batch)
    record_fork(kiln, project)
    return made


def guard_note(kiln: Kiln, name: str, guard: Guard | Mapping[str, object] | None) -> Decided:
    """Give a note a guard, or with None take its guard away."""
    parsed = guard if isinstance(guard, Guard) else parse_guard(guard and dict(guard))
    if parsed and (line := next(filter(_joins_commands, parsed.command), None)):
        raise InputError(
            f"`{line}` is several commands, so it would never match.", remedy="Give each by itself."
        )
    return _set_fields(kiln, name, "guard", {"guard": parsed.as_fields() if parsed else None}, None)


def _joins_commands(pattern: str) -> bool:
    return not {"&&", "||", "|", ";"}.isdisjoint(pattern.split())


def merge_notes(kiln: Kiln, keep: str, *others: str) -> Decided:
    """Add the text, tags and guards of `others` to the note `keep`. They stay, marked as replaced by it."""
    kept, before = note_bytes(kiln, keep)
    merged = {note.path: (note, data) for note, data in (note_bytes(kiln, name) for name in others)}
    if not merged or kept.path in merged:
        raise InputError("A note cannot be merged into itself.", remedy="Name two different notes.")
    document, changes = Document.parse(before), []
    for other, data in merged.values():
        _require_same_readers(kiln, kept, other)
        document = _with_note(document, parse_note(kept.path, document.to_bytes()), other)
        marked = Document.parse(data).with_fields({"replaced_by": link_to(kept.path)})
        changes.append(Change(other.path, data, marked.to_bytes()))
    return _commit(kiln, "merge", kept, [Change(kept.path, before, document.to_bytes()), *changes], None)


def _require_same_readers(kiln: Kiln, kept: Note, other: Note) -> None:
    """A merge must neither leak a private note's text nor take a lesson from an agent that has it."""
    for note in (kept, other):
        if note.retired or note.replaced_by:
            raise ConflictError(
                f"{note.path} is {'retired' if note.retired else 'replaced'}.",
                remedy="Bring it back first, with `reflect notes restore`.",
            )
    if is_shared(kept, kiln.settings) != is_shared(other, kiln.settings) or other.private > kept.private:
        raise ConflictError(
            f"Only one of {kept.path} and {other.path} may reach an agent.",
            remedy="Share both or neither, or retire one.",
        )
    if kept.project and not (
        other.project and kiln.project_named(other.project).covers(kept.project, kept.root_commit)
    ):
        raise ConflictError(
            f"{kept.path} holds only in {kept.project}, "
            f"and {other.path} in {other.project or 'every project'}.",
            remedy="Keep a global one, or make this one global with `reflect notes scope --global`.",
        )


def _with_note(document: Document, kept: Note, other: Note) -> Document:
    added = without_links(other.body)
    if added and added not in kept.body and not is_repeat(without_links(kept.body), added):
        document = document.with_paragraph(added, at=len(without_links(document.body)))
    titles = [] if other.title == kept.title else [other.title]
    lists = {
        "tags": (kept.tags, other.tags),
        "aliases": (kept.aliases, [*titles, *other.aliases]),
        "imported_from": (kept.imported_from, other.imported_from),
    }
    fields: dict[str, object] = {
        key: _union(ours, theirs) for key, (ours, theirs) in lists.items() if not set(theirs) <= set(ours)
    }
    if other.pinned and not kept.pinned:
        fields["pinned"] = True
    if other.written_by and not kept.written_by:
        fields["written_by"] = other.written_by
    if (other.said_in or 0) > (kept.said_in or 0):
        fields["said_in"] = other.said_in
    if guard := _joined_guard(kept, other):
        fields["guard"] = guard.as_fields()
    return document.with_fields(fields)


def _joined_guard(kept: Note, other: Note) -> Guard | None:
    """None if the kept note's guard needs no change."""
    ours, theirs = parse_guard(kept.guard), parse_guard(other.guard)
    if theirs in (None, ours):
        return None
    if ours is None or theirs is None:
        return theirs
    if ours.action != theirs.action:
        raise ConflictError(
            f"The guards of {kept.path} and {other.path} act differently, and a note has only one.",
            remedy="Give both the same action with `reflect notes guard --action`, or remove one.",
        )
    return replace(
        ours,
        command=tuple(_union(ours.command, theirs.command)),
        file=tuple(_union(ours.file, theirs.file)),
        finish=ours.finish or theirs.finish,
    )


def _union(first: Sequence[str], second: Sequence[str]) -> list[str]:
    return list(dict.fromkeys([*first, *second]))


def _set_fields(
    kiln: Kiln, name: str, action: Action, fields: Mapping[str, object], batch: str | None
) -> Decided:
    note, before = note_bytes(kiln, name)
    document = Document.parse(before)
    changed = {key: value for key, value in fields.items() if value is not None or key in document.fields}
    return _commit(
        kiln, action, note, [Change(note.path, before, document.with_fields(changed).to_bytes())], batch
    )


def _commit(kiln: Kiln, action: Action, note: Note, changes: Sequence[Change], batch: str | None) -> Decided:
    if all(change.before == change.after for change in changes):
        return Decided(note.path, action, note.title, note.path, UNCHANGED)
    decision = Decision(action, note.path, batch or new_batch(), note=note.path, note_key=note.key)
    with journal.exclusive(kiln):
        journal.commit(kiln, replace(decision, title=note.title), changes)
    return Decided(note.path, action, note.title, note.path)
