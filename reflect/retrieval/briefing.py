"""The briefing at the start of a session: the pinned notes in full, then the lessons, a line each."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from reflect import markers
from reflect.errors import BusyError, ReflectError, WriteError
from reflect.index.corpus import Filter
from reflect.index.local import Index
from reflect.kiln import outgoing
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.ledger import usage
from reflect.lesson_body import lesson_of
from reflect.retrieval import block
from reflect.retrieval.instructions import already_said
from reflect.retrieval.recall import Place, still_in_force
from reflect.text import clip, squeeze

_OPENING = (
    f"{markers.RECALL_OPEN}\n"
    "Notes and lessons that the user saved from earlier sessions. "
    "Follow those that apply, unless the user now asks otherwise."
)
_CLOSING = f"\n{markers.RECALL_CLOSE}"
_PROJECT_HEADING, _GLOBAL_HEADING = "\n\nIn this project:", "\n\nEverywhere:"
_PINNED_CHARS = 9000  # Claude Code takes 10,000 characters from a hook
_LINE_CHARS = 300
_CATCH_UP_SECONDS = 1.5  # for each kiln; the next session carries on
_SIGNS_OF_NEED = ("missed", "ignored", "applied", "said")


@dataclass(frozen=True)
class Briefing:
    text: str = ""
    pinned: list[Note] = field(default_factory=list)
    lessons: list[Note] = field(default_factory=list)
    left_out: list[Note] = field(default_factory=list)  # did not fit, so they stay with prompt recall
    applying: dict[Path, list[Note]] = field(default_factory=dict)  # by kiln, whether told or not


@dataclass(frozen=True)
class _Candidate:
    kiln: Kiln
    note: Note
    need: int  # how often it was said, missed or applied


@dataclass
class _Line:
    kiln: Kiln
    note: Note  # cleared
    text: str
    is_whole: bool  # the note has nothing more to say


def brief(
    kilns: Sequence[Kiln],
    *,
    folder: str | os.PathLike[str],
    agent: str = "",
    session: str = "",
    emptied: bool = False,
) -> Briefing:
    """What `agent` is told on starting work in `folder`. The first kiln's settings give the budget.

    With a `session`, what it has been told is left out and the rest is recorded. `emptied` says that its
    context was compacted or cleared, so that everything is due again.
    """
    kilns = [kiln for kiln in kilns if kiln.settings.enabled]
    if not kilns:
        return Briefing()
    if session and emptied:
        for kiln in kilns:
            usage.record_compaction(kiln.ledger, session)
    folder = os.path.abspath(folder)
    applying = {kiln.root: _in_force(kiln, folder) for kiln in kilns}
    candidates = _candidates(kilns, applying)
    instructions = already_said(agent, folder)
    pinned = _pinned([each for each in candidates if each.note.pinned and not instructions.covers(each.note)])
    lessons = [
        each for each in candidates if not each.note.pinned and not instructions.cover_title(each.note)
    ]
    taken = len(_text(pinned, [])) or len(_OPENING + _CLOSING)
    lines = _lines(
        lessons, kilns[0].settings.briefing_chars - taken - len(_PROJECT_HEADING + _GLOBAL_HEADING)
    )
    fitted = {each.note.key for each in (*pinned, *lines)}
    left_out = [each.note for each in lessons if each.note.key not in fitted]
    if session:
        told = set().union(*(_told(kiln, session) for kiln in kilns))
        pinned = [each for each in pinned if each.note.key not in told]
        lines = [each for each in lines if each.note.key not in told]
        _record(kilns, session, pinned, lines)
    return Briefing(
        _text(pinned, lines),
        [each.note for each in pinned],
        [each.note for each in lines],
        left_out,
        applying,
    )


def _candidates(kilns: list[Kiln], applying: dict[Path, list[Note]]) -> list[_Candidate]:
    """The most needed first. Among equals the project's own come first, then the surest."""
    found: dict[str, _Candidate] = {}
    for kiln in kilns:
        counts = usage.counts(kiln.ledger)
        for note in applying[kiln.root]:
            found.setdefault(
                note.reflect_id or str(kiln.root / note.path), _weighed(kiln, note, counts[note.key])
            )
    return sorted(found.values(), key=lambda each: (-each.need, not each.note.project, -_sureness(each.note)))


def _weighed(kiln: Kiln, note: Note, uses: Counter[str]) -> _Candidate:
    repeats = max(note.said_in - 1, 0)
    return _Candidate(kiln, note, repeats + sum(uses[event] for event in _SIGNS_OF_NEED))


def _sureness(note: Note) -> float:
    """A lesson with no confidence was written by a person."""
    return 1.0 if note.confidence is None else note.confidence


def _in_force(kiln: Kiln, folder: str) -> list[Note]:
    """The pinned notes and the lessons that apply. The catalog has them, so no embedder is needed."""
    place = Place.at(kiln, folder)
    where = Filter.for_agent(place.project)

    def select() -> list[Note]:
        with suppress(BusyError, WriteError):  # then what is there has to do
            index.scan(seconds=_CATCH_UP_SECONDS)
        with index.corpus(patient=False) as corpus:
            return corpus.select(replace(where, pinned=True)) + corpus.select(
                replace(where, kinds=("lesson",))
            )

    with Index(kiln, wait=0.1) as index:
        notes = still_in_force(place, index.repairing(select))
    return [note for note in notes if note.pinned or note.kind == "lesson"]


def _pinned(candidates: list[_Candidate]) -> list[_Line]:
    """If they do not all fit, the project's own come first, and long ones are shortened."""
    kiln_of: dict[int, Kiln] = {}
    notes = []
    for each in sorted(candidates, key=lambda each: not each.note.project):
        if note := outgoing.cleared(each.kiln, each.note, "agent"):
            notes.append(note)
            kiln_of[id(note)] = each.kiln
    return [_Line(kiln_of[id(note)], note, text, True) for note, text in block.entries(notes, _PINNED_CHARS)]


def _lines(candidates: list[_Candidate], room: int) -> list[_Line]:
    """As many titles as fit. Any room that is left then goes to what the first lessons add to theirs."""
    lines = []
    for each in candidates:
        if len(each.note.title[:_LINE_CHARS]) < room and (
            note := outgoing.cleared(each.kiln, each.note, "agent")
        ):
            text = f"\n- {clip(squeeze(note.title), _LINE_CHARS)}"
            if len(text) <= room:
                room -= len(text)
                lines.append(_Line(each.kiln, note, text, not block.beyond_title(note)))
    for line in lines:
        rest = block.beyond_title(line.note)
        statement = squeeze(lesson_of(f"\n\n{rest}"))
        separator = " " if line.text.endswith((".", "!", "?", "。")) else ": "
        addition = separator + statement
        if statement and len(addition) <= min(room, _LINE_CHARS - len(line.text)):
            room -= len(addition)
            line.text += addition
            line.is_whole = statement == squeeze(rest)
    return lines


def _text(pinned: list[_Line], lines: list[_Line]) -> str:
    parts = [each.text for each in pinned]
    if own := [line.text for line in lines if line.note.project]:
        parts += [_PROJECT_HEADING, *own]
    if everywhere := [line.text for line in lines if not line.note.project]:
        parts += [_GLOBAL_HEADING, *everywhere]
    return _OPENING + "".join(parts) + _CLOSING if parts else ""


def _told(kiln: Kiln, session: str) -> set[str]:
    return usage.in_context(kiln.ledger, session) | usage.in_context(kiln.ledger, session, "briefed")


def _record(kilns: list[Kiln], session: str, pinned: list[_Line], lines: list[_Line]) -> None:
    for kiln in kilns:
        own = [line for line in lines if line.kiln is kiln]
        with suppress(ReflectError), kiln.ledger.transaction():  # a count is worth less than the briefing
            usage.record(
                kiln.ledger, [each.note.key for each in pinned if each.kiln is kiln], "recalled", session
            )
            usage.record(kiln.ledger, [line.note.key for line in own], "briefed", session)
            usage.record(kiln.ledger, [line.note.key for line in own if line.is_whole], "told", session)
