from dataclasses import dataclass, field


@dataclass(frozen=True)
class Hit:
    """One note that a query found."""

    path: str
    title: str
    score: float  # 0 to 1
    snippet: str  # search: the passage that matched; recall: the start of the note, which is the lesson
    key: str  # see `Note.key`
    why: dict[str, float | str] = field(default_factory=dict)  # the signals behind the score
