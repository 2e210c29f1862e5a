from dataclasses import dataclass, field

from reflect.index.chunk import prose
from reflect.kiln.notes import Note
from reflect.text import clip, squeeze

SNIPPET_CHARS = 300


@dataclass(frozen=True)
class Hit:
    """One note that a query found."""

    path: str
    title: str
    score: float  # 0 to 1
    snippet: str  # search: the passage that matched; recall: the start of the note, which is the lesson
    key: str  # see `Note.key`
    why: dict[str, float | str] = field(default_factory=dict)  # the signals behind the score


def lesson_hit(note: Note, score: float, why: dict[str, float | str]) -> Hit:
    lesson = clip(squeeze(prose(note)[: SNIPPET_CHARS * 8]), SNIPPET_CHARS)
    return Hit(note.path, note.title, score, lesson, note.key, why)
