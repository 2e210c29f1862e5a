"""Show what each threshold gives on the held-out sessions: python -m training.evaluate"""

import re
from dataclasses import dataclass
from pathlib import Path

from reflect.review.builtin.fixes import find_fixes
from reflect.review.builtin.lessons import THRESHOLD, find_lessons
from reflect.review.builtin.wording import draft_of
from reflect.review.draft import Draft
from reflect.transcripts.session import Message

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


def _drafts(case: Case, threshold: float) -> list[Draft]:
    said = [draft_of(lesson) for lesson in find_lessons(case.messages, 0, threshold)]
    return said + find_fixes(case.messages, 0, [draft.body for draft in said])


def measure(cases: list[Case], threshold: float = THRESHOLD) -> dict[str, float]:
    proposed, useful, found, quiet = 0, 0, 0, []
    for case in cases:
        texts = [f"{draft.title} {draft.body}".lower() for draft in _drafts(case, threshold)]
        stated = sum(any(all(key in text for key in keys) for text in texts) for keys in case.lessons)
        proposed, useful, found = proposed + len(texts), useful + min(stated, len(texts)), found + stated
        quiet += [] if case.lessons else [not texts]
    return {
        "precision": useful / max(proposed, 1),
        "recall": found / sum(len(case.lessons) for case in cases),
        "quiet": sum(quiet) / len(quiet),
    }


def main() -> None:
    cases = load_cases()
    for step in range(-4, 5):
        threshold = THRESHOLD + step / 4
        figures = (f"{name}={value:.2f}" for name, value in measure(cases, threshold).items())
        print(f"{threshold:+.2f}", *figures, *([] if step else ["(in use)"]))


if __name__ == "__main__":
    main()
