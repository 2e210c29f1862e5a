"""What a proposal keeps under `reflection`. None of it reaches the note."""

import re
from dataclasses import asdict, dataclass, field, replace
from typing import Any, TypeVar


@dataclass(frozen=True)
class Evidence:
    quote: str
    session: str = ""
    agent: str = ""
    at: str = ""
    before: str = ""  # what the agent had just said or done
    after: str = ""  # how it answered
    turn: str = ""  # a mark of the turn, which is the same in a fork of the session
    refused: str = ""  # the command that the person stopped in order to say it


@dataclass(frozen=True)
class Related:
    path: str
    title: str = ""


@dataclass(frozen=True)
class Wording:
    """One of the drafts that were gathered into a proposal, with all that splitting it off again takes."""

    title: str
    body: str = ""
    session: str = ""
    quotes: list[str] = field(default_factory=list)  # each is in the proposal's evidence
    confidence: float | None = None
    type: str = ""
    tags: list[str] = field(default_factory=list)
    project: str = ""
    reviewer: str = ""
    habit: str = ""
    guard: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class ReviewData:
    evidence: list[Evidence] = field(default_factory=list)
    reviewer: str = ""
    proposed_by: str = ""  # the agent that wrote it, if no session or person did
    base_hash: str = ""  # for an update, of the note as it was then
    base: str = ""  # and that note's text as the reviewer saw it
    related: list[Related] = field(default_factory=list)  # notes, best first
    may_reverse: str = ""  # a note's path
    restates: str = ""  # a note's path
    opposes: str = ""  # the title of a pending proposal that a model found to say the opposite
    group: str = ""  # shared by similar proposals
    like_rejected: str = ""  # the title of a rejected proposal
    stated_in: str = ""  # the name of an instruction file that gives the rule
    no_project_in: str = ""  # the session's folder, if that is why the lesson is global
    place: str = ""  # orders proposals that are otherwise equal, such as the rules of one import
    trial: str = ""  # the summary of its latest trial
    habit: str = ""  # the common request that the built-in reviewer took it for
    wordings: list[Wording] = field(default_factory=list)  # only if it was gathered from several drafts
    worded_by: str = ""  # the model that put those in one sentence
    as_staged: str = ""  # a hash of the rest of the file, which shows whether the person has changed it

    @classmethod
    def read(cls, stored: dict[str, Any]) -> "ReviewData":
        """The person may have edited the file, so a value of the wrong shape counts as missing."""
        return cls(
            evidence=[item for item, _ in _entries(stored.get("evidence"), Evidence)],
            related=[item for item, _ in _entries(stored.get("related"), Related)],
            wordings=[_completed(item, entry) for item, entry in _entries(stored.get("wordings"), Wording)],
            **_texts(stored, cls),
        )

    def stored(self) -> dict[str, Any]:
        """As front matter, with the empty values left out."""
        return asdict(self, dict_factory=lambda pairs: {key: value for key, value in pairs if value})


def words_of(lesson: str) -> str:
    """What is left of a wording without case and punctuation."""
    return " ".join(re.findall(r"[\w+#<>=-]+", lesson.casefold()))


_Entry = TypeVar("_Entry", Evidence, Related, Wording)


def _entries(listed: object, shape: type[_Entry]) -> list[tuple[_Entry, dict[str, Any]]]:
    """The items of a list that fit `shape`, each with its mapping. A bare string is the first field."""
    first = next(iter(shape.__annotations__))
    items = listed if isinstance(listed, list) else []
    entries = [item if isinstance(item, dict) else {first: item} for item in items]
    return [(shape(**_texts(entry, shape)), entry) for entry in entries if isinstance(entry.get(first), str)]


def _texts(stored: dict[str, Any], shape: type) -> dict[str, Any]:
    names = [name for name, kind in shape.__annotations__.items() if kind is str]
    return {name: stored[name] for name in names if isinstance(stored.get(name), str)}


def _completed(wording: Wording, entry: dict[str, Any]) -> Wording:
    """With the fields that are not plain text."""
    guard = entry.get("guard")
    return replace(
        wording,
        quotes=_strings(entry.get("quotes")),
        tags=_strings(entry.get("tags")),
        confidence=_fraction(entry.get("confidence")),
        guard=guard if isinstance(guard, dict) else {},
    )


def _strings(listed: object) -> list[str]:
    return [item for item in listed if isinstance(item, str)] if isinstance(listed, list) else []


def _fraction(written: object) -> float | None:
    try:
        value = float(str(written))
    except ValueError:
        return None
    return value if 0 <= value <= 1 else None
