"""Choosing the notes that an agent is given. The hook, the watcher and `recall` all come through here."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from reflect import files
from reflect.errors import InputError
from reflect.index.corpus import Corpus, Filter
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note, parse_note
from reflect.kiln.sharing import is_shared
from reflect.ledger import usage
from reflect.recall.block import render
from reflect.recall.exported import exported_keys
from reflect.recall.hit import Hit
from reflect.recall.relevance import applicable

_MOST = 3
_MOST_CONSIDERED = 12
_BLOCKS_KEPT = 256
_rendered: dict[object, "Offer"] = {}


@dataclass(frozen=True)
class Place:
    """Where an agent is working, and the kiln with the settings that hold there."""

    kiln: Kiln
    folder: str
    project: str | None


@dataclass(frozen=True)
class Offer:
    text: str = ""
    keys: tuple[str, ...] = ()

    def record(self, kiln: Kiln, session: str) -> None:
        if self.keys:
            usage.record(kiln.ledger, self.keys, "recalled", session)


def applying(corpus: Corpus, place: Place, prompt: str) -> list[tuple[Hit, Note]]:
    where = Filter.for_agent(place.project)
    for limit in (_MOST, _MOST_CONSIDERED):
        hits = {hit.path: hit for hit in applicable(corpus, prompt, where, limit)}
        notes = _givable(place, corpus.notes(hits).values())
        if len(notes) == len(hits) or len(hits) < limit:  # none was struck out, or none can take its place
            break
    return [(hits[note.path], note) for note in notes[:_MOST]]


def pinned(corpus: Corpus, place: Place) -> list[Note]:
    notes = corpus.select(replace(Filter.for_agent(place.project), pinned=True))
    # If they do not all fit, the project's own come first.
    notes.sort(key=lambda note: (note.project is None, -(note.confidence or 0)))
    return [note for note in _givable(place, notes) if note.pinned]


def offer(kiln: Kiln, notes: list[Note], session: str) -> Offer:
    """The block of those `notes` that the session has not been given and that fit."""
    if not kiln.settings.enabled:
        return Offer()
    given = usage.in_context(kiln.ledger, session) if notes and session else set()
    if not (new := [note for note in notes if note.key not in given]):
        return Offer()
    return rendered(new, kiln.settings.recall_chars)


def rendered(notes: list[Note], budget: int) -> Offer:
    """Kept, since the same lessons come back and looking for secrets in them takes a millisecond each."""
    key = (budget, *((note.path, note.hash) for note in notes))
    if (known := _rendered.get(key)) is None:
        if len(_rendered) >= _BLOCKS_KEPT:
            _rendered.clear()
        text, included = render(notes, budget)
        known = _rendered[key] = Offer(text, tuple(note.key for note in included))
    return known


def _givable(place: Place, notes: Iterable[Note]) -> list[Note]:
    """The catalog may be a moment behind, so each file has the last word."""
    current = [fresh for note in notes if (fresh := _on_disk(place.kiln.root, note))]
    taken = exported_keys(place.folder) if current else set()
    givable = []
    for note in current:
        in_force = note.replaced_by is None and note.project in (None, place.project)
        if in_force and note.key not in taken and is_shared(note, place.kiln.settings):
            taken.add(note.key)
            givable.append(note)
    return givable


def _on_disk(root: Path, note: Note) -> Note | None:
    path = root / note.path
    try:
        data = files.read_bytes(path)
    except (FileNotFoundError, InputError):
        return None
    if files.content_hash(data) == note.hash:
        return note
    return None if path.is_symlink() else parse_note(note.path, data)
