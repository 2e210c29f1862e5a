"""What a reviewer returns, before any check."""

from dataclasses import dataclass, field
from typing import Literal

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

    @property
    def body(self) -> str:
        parts = [
            self.lesson.strip(),
            f"**Why:** {self.why.strip()}" if self.why.strip() else "",
            f"**Next time:** {self.instead.strip()}" if self.instead.strip() else "",
        ]
        return "\n\n".join(part for part in parts if part)
