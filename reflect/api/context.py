"""The text that a hook adds to an agent's context."""

import os
from collections.abc import Callable
from contextlib import suppress

from reflect import projects
from reflect.api import offers
from reflect.errors import BusyError, InputError, WriteError
from reflect.index.corpus import Corpus
from reflect.index.local import Index
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.notes import Note, read_note
from reflect.ledger import usage

_Folder = str | os.PathLike[str] | None
_CATCH_UP_SECONDS = 0.3  # enough for a small kiln's first catalog; the next prompt carries on


def for_prompt(kiln: Kiln, prompt: str, *, folder: _Folder, session: str, keywords_only: bool = False) -> str:
    """The block of notes that apply and that the session has not had, or "". They count as recalled.

    With `keywords_only` it waits for nothing: no lock, no embedder and no vector store.
    """
    if not keywords_only:
        return _give(kiln, _recalled(kiln, prompt, folder), session)
    place = _place(kiln, folder)
    notes = _from_catalog(kiln, lambda corpus: [note for _, note in offers.applying(corpus, place, prompt)])
    return _give(kiln, notes, session)


def for_start(kiln: Kiln, *, folder: _Folder, session: str, compacted: bool) -> str:
    """The block of pinned notes, or "". After a compaction, every note may be given again."""
    if compacted and session:
        usage.record_compaction(kiln.ledger, session)
    place = _place(kiln, folder)
    return _give(kiln, _from_catalog(kiln, lambda corpus: offers.pinned(corpus, place)), session)


def _place(kiln: Kiln, folder: _Folder) -> offers.Place:
    path = os.path.abspath(folder) if folder else current_folder()
    return offers.Place(kiln, path, projects.project_of(path))


def _recalled(kiln: Kiln, prompt: str, folder: _Folder) -> list[Note]:
    from reflect.api.index import recall

    notes = []
    for hit in recall(kiln, prompt, folder=folder).hits:
        with suppress(FileNotFoundError, InputError):
            notes.append(read_note(kiln.root, hit.path))
    return notes


def _from_catalog(kiln: Kiln, choose: Callable[[Corpus], list[Note]]) -> list[Note]:
    def chosen() -> list[Note]:
        with suppress(BusyError, WriteError):  # then what is there has to do
            index.scan(seconds=_CATCH_UP_SECONDS)
        with index.corpus(patient=False) as corpus:
            return choose(corpus)

    with Index(kiln, wait=0.1) as index:
        return index.repairing(chosen)


def _give(kiln: Kiln, notes: list[Note], session: str) -> str:
    offer = offers.offer(kiln, notes, session)
    offer.record(kiln, session)
    return offer.text
