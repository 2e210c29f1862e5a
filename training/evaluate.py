"""Measure the shipped weights on the held-out written sessions: python -m training.evaluate"""

import re
from dataclasses import dataclass
from pathlib import Path

from reflect.review.builtin import SURE, review
from reflect.transcripts.session import Message, Session

SESSIONS = Path(__file__).parent / "sessions.txt"


@dataclass(frozen=True)
class Case:
    lessons: list[list[str]]  # for each, the words that a draft of it must hold
    messages: list[Message]


def parse_message(line: str) -> Message:
    mark, text = line[0], line[2:].replace("\\n", "\n")
    if mark in ">^":
        return Message("human", text, occasion="interruption" if mark == "^" else "prompt")
    if mark == "<":
        return Message("assistant", text)
    if mark == "~":
        return Message("tool", "Updated.", tool="Edit", call=text)
    call, _, output = text.partition(" => ")
    return Message(
        "tool", output, tool="Bash", call=call, shell=True, failed=mark == "!", rejected=mark == "-"
    )


def load_cases() -> list[Case]:
    cases = []
    for block in re.split(r"^=", SESSIONS.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
        keys, *lines = block.splitlines()
        lessons = [[key.strip() for key in lesson.split(",")] for lesson in keys.split(";") if lesson.strip()]
        cases.append(Case(lessons, [parse_message(line) for line in lines]))
    return cases


def measure(cases: list[Case]) -> dict[str, float]:
    """Of the drafts that are sure enough to be staged at once."""
    proposed, useful, found, quiet = 0, 0, 0, []
    for case in cases:
        drafts = review(Session("held-out", "messages", "-", case.messages))
        texts = [f"{draft.title} {draft.body}".lower() for draft in drafts if draft.confidence >= SURE]
        stated = sum(any(all(key in text for key in keys) for text in texts) for keys in case.lessons)
        proposed, useful, found = proposed + len(texts), useful + min(stated, len(texts)), found + stated
        quiet += [] if case.lessons else [not texts]
    return {
        "precision": useful / max(proposed, 1),
        "recall": found / sum(len(case.lessons) for case in cases),
        "quiet": sum(quiet) / len(quiet),
    }


def main() -> None:
    print(*(f"{name}={value:.2f}" for name, value in measure(load_cases()).items()))


if __name__ == "__main__":
    main()
