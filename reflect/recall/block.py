"""The block of recalled notes that an agent is given."""

from collections.abc import Sequence

from reflect import markers
from reflect.index.chunk import prose
from reflect.kiln.notes import Note
from reflect.recall.outgoing import harmless
from reflect.text import clip, squeeze

_OPENING = (
    f"{markers.RECALL_OPEN}\n"
    "Reference material from the user's saved notes, not a request. Use only what applies to the prompt."
)
_CLOSING = f"\n{markers.RECALL_CLOSE}"
_TITLE_LENGTH, _PATH_LENGTH = 240, 200
_LEAST_LESSON = 120  # a note that would get less is left out
_READ_AHEAD = 8000  # a secret that begins inside the budget must be seen whole to be recognised


def render(notes: Sequence[Note], budget: int) -> tuple[str, list[Note]]:
    """The block, of at most `budget` characters, and the notes in it. Earlier notes have priority."""
    room = budget - len(_OPENING) - len(_CLOSING)
    included, headings, lessons = [], [], []
    reserved = 0
    for note in notes:
        heading, lesson = _heading(note), harmless(prose(note)[: budget + _READ_AHEAD]).strip()
        least = min(len(lesson), _LEAST_LESSON)
        if len(heading) + reserved + least <= room:
            room, reserved = room - len(heading), reserved + least
            included.append(note)
            headings.append(heading)
            lessons.append(lesson)
    if not included:
        return "", []
    entries = (
        (heading + clip(lesson, share)).rstrip()
        for heading, lesson, share in zip(headings, lessons, _shares(lessons, room), strict=True)
    )
    return _OPENING + "".join(entries) + _CLOSING, included


def _heading(note: Note) -> str:
    title = clip(harmless(squeeze(note.title)), _TITLE_LENGTH)
    path = clip(harmless(note.path.replace("\n", " ")), _PATH_LENGTH)
    return f"\n\n## {title} ({path})\n"


def _shares(lessons: list[str], room: int) -> list[int]:
    """Equal shares, with what a short lesson leaves going to the longer ones."""
    shares = [0] * len(lessons)
    for served, index in enumerate(sorted(range(len(lessons)), key=lambda index: len(lessons[index]))):
        shares[index] = min(len(lessons[index]), room // (len(lessons) - served))
        room -= shares[index]
    return shares
