"""Real projects' labelled histories, in the format that README.md describes."""

import gzip
import json
import re
from dataclasses import dataclass
from pathlib import Path

from reflect.index.local_embedder import Embedder
from reflect.review.builtin.features import Reading, read_turn
from reflect.review.builtin.statements import own_sentences
from reflect.review.builtin.surroundings import turns_of
from reflect.review.builtin.words import plain
from reflect.transcripts.session import Message

_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]|[^\W_]+")


@dataclass(frozen=True)
class Label:
    turn: int
    rule: str
    grade: str  # sure, maybe or habit
    gist: str
    quote: str


@dataclass(frozen=True)
class RealSession:
    id: str
    project: str
    messages: list[Message]
    labels: list[Label]

    @property
    def owner(self) -> str:
        return self.project.partition("/")[0]


def load_sessions(path: Path) -> list[RealSession]:
    with gzip.open(path, "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    return [
        RealSession(
            row["id"],
            row["project"],
            [_message(message) for message in row["messages"]],
            [Label(*(label[name] for name in Label.__annotations__)) for label in row["lessons"]],
        )
        for row in rows
    ]


def _message(row: dict[str, str]) -> Message:
    outcome, tool = row.get("outcome", "ok"), row.get("tool", "")
    return Message(
        row["role"],
        row["text"],
        occasion=row.get("occasion", "prompt"),
        tool=tool,
        call=row.get("call", ""),
        shell=tool == "Bash",
        failed=outcome not in ("ok", "rejected"),
        rejected=outcome == "rejected",
    )


def is_quoted(sentence: str, label: Label) -> bool:
    """Whether the label's quote and the sentence are mostly the same words, or one holds the other."""
    size = min(3, *(len(_words(text)) for text in (sentence, label.quote)))
    ours, theirs = _runs(sentence, size), _runs(label.quote, size)
    return size > 0 and 2 * len(ours & theirs) >= min(len(ours), len(theirs))


def _words(text: str) -> list[str]:
    return _WORD.findall(plain(text))


def _runs(text: str, size: int) -> set[tuple[str, ...]]:
    words = _words(text)
    return {tuple(words[start : start + size]) for start in range(len(words) - size + 1)}


@dataclass(frozen=True)
class RealSentence:
    session: RealSession
    text: str
    reading: Reading
    labels: list[Label]  # those that quote it


def read_sentences(sessions: list[RealSession], embedder: Embedder) -> list[RealSentence]:
    sentences = []
    for session in sessions:
        for number, turn in enumerate(turns_of(session.messages)):
            texts = [sentence.text for sentence in own_sentences(turn)]
            labels = [label for label in session.labels if label.turn == number]
            for text, reading in zip(texts, read_turn(texts, turn.context, embedder), strict=True):
                quoting = [label for label in labels if is_quoted(text, label)]
                sentences.append(RealSentence(session, text, reading, quoting))
    return sentences
