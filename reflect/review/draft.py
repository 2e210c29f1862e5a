"""What a reviewer returns, before any check."""

from dataclasses import dataclass, field
from typing import Any, Literal

from reflect import lesson_body

LessonType = Literal["correction", "preference", "fact", "decision", "fix"]
Kind = Literal["create", "update", "skill"]


@dataclass
class Draft:
    title: str  # states the rule
    lesson: str  # for an update the whole new note, for a skill its instructions
    quotes: list[str]  # verbatim: the person's words or, for a fix, the failing and the working command
    type: LessonType = "preference"
    why: str = ""
    instead: str = ""  # what to do differently
    tags: list[str] = field(default_factory=list)
    confidence: float = 0.5
    everywhere: bool = False  # holds beyond this project
    kind: Kind = "create"
    target: str = ""  # update: the note's path; skill: its name
    guard: dict[str, Any] | None = None  # the action that it is about, as front matter
    habit: str = ""  # the kind of common request that it is, such as asking for tests
    rated: bool = True  # if the reviewer gave no confidence, no floor can hold the draft back

    @property
    def body(self) -> str:
        return lesson_body.compose(self.lesson.strip(), why=self.why, next_time=self.instead)


@dataclass(frozen=True)
class Dropped:
    """What a step gives in place of a draft that does not pass it."""

    reason: str
