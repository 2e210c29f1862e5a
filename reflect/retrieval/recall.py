"""Choosing the notes that apply to a prompt in one kiln. The hook, the watcher and `recall` all come here."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from reflect import files, projects
from reflect.errors import InputError
from reflect.index.corpus import Corpus, Filter
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.notes import Note, parse_note
from reflect.kiln.outgoing import may_leave
from reflect.retrieval import feedback
from reflect.retrieval.hit import Hit
from reflect.retrieval.instructions import already_said
from reflect.retrieval.interface import LeftOut, Question
from reflect.retrieval.relevance import applicable
from reflect.transcripts.prompts import human_words

MOST_NOTES = 3
_MOST_CONSIDERED = 12


@dataclass(frozen=True)
class Place:
    """Where an agent is working, and the kiln with the settings that hold there."""

    kiln: Kiln
    folder: str
    project: projects.Project
    agent: str = ""

    @classmethod
    def at(cls, kiln: Kiln, folder: str | os.PathLike[str] | None, agent: str = "") -> "Place":
        """In `folder`, or else here."""
        path = os.path.abspath(folder) if folder else current_folder()
        return cls(kiln, path, kiln.project_at(path), agent)

    @classmethod
    def for_showing(cls, kiln: Kiln, question: Question) -> "Place":
        """A person may see what an agent would be given before trusting the kiln."""
        return cls.at(replace(kiln, trusted=True), question.folder, question.agent)


@dataclass(frozen=True)
class Recalled:
    """A note that applies, as its file is now."""

    kiln: Kiln
    note: Note
    hit: Hit


def applying(corpus: Corpus, place: Place, prompt: str) -> list[Recalled]:
    """Best first. Only what a person typed counts, so a machine-written prompt gets nothing."""
    return [each for each, objection in _judged(corpus, place, prompt) if not objection][:MOST_NOTES]


def left_out(corpus: Corpus, place: Place, prompt: str) -> list[LeftOut]:
    """The shared notes that fit the prompt and are not given here, each with the reason."""
    reasons = [(each.note, objection) for each, objection in _judged(corpus, place, prompt)]
    anywhere = corpus.notes(_fitting(corpus, Filter(shared_only=True), prompt)).values()
    elsewhere = [note for note in anywhere if not place.project.covers(note.project, note.root_commit)]
    reasons += [(note, _other_project(place, note)) for note in elsewhere[:MOST_NOTES]]
    return [LeftOut(note.path, note.title, reason) for note, reason in reasons if reason]


def still_in_force(place: Place, notes: Iterable[Note]) -> list[Note]:
    """Those of `notes` that an agent may be given here, once each and as their files are now.

    The catalog may be a moment behind, so each file has the last word.
    """
    kept: dict[str, Note] = {}
    for note in filter(None, (_on_disk(place.kiln.root, note) for note in notes)):
        applies_here = not note.retired and place.project.covers(note.project, note.root_commit)
        if applies_here and may_leave(place.kiln, note, "agent"):
            kept.setdefault(note.key, note)
    return list(kept.values())


def _fitting(corpus: Corpus, where: Filter, prompt: str) -> dict[str, Hit]:
    return {hit.path: hit for hit in applicable(corpus, human_words(prompt), where, _MOST_CONSIDERED)}


def _judged(corpus: Corpus, place: Place, prompt: str) -> Iterator[tuple[Recalled, str | None]]:
    """Each note that fits and is in force here, with what speaks against giving it, if anything does."""
    if not (hits := _fitting(corpus, Filter.for_agent(place.project), prompt)):
        return
    instructions = already_said(place.agent, place.folder)
    for note in still_in_force(place, corpus.notes(hits).values()):
        objection = None
        if feedback.is_ruled_out(place.kiln, hits[note.path], prompt):
            objection = f"You marked it as wrong. `reflect recall --unmark {note.path}` takes that back."
        elif instructions.covers(note):
            objection = "The instruction files already state it."
        yield Recalled(place.kiln, note, hits[note.path]), objection


def _other_project(place: Place, note: Note) -> str:
    if note.project == projects.UNKNOWN:
        return "Its project is unknown. Choose one with `reflect notes scope`."
    if place.project.name is None:
        return f"It belongs to the project {note.project}, and this folder is in none."
    return (
        f"It belongs to the project {note.project}, and this is {place.project.name}. "
        f"If they are one project, run `reflect projects link {note.project}`."
    )


def _on_disk(root: Path, note: Note) -> Note | None:
    path = root / note.path
    try:
        data = files.read_bytes(path)
    except (FileNotFoundError, InputError):
        return None
    if files.content_hash(data) == note.hash:
        return note
    return None if path.is_symlink() else parse_note(note.path, data)
