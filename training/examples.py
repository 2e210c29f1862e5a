"""The labelled turns in data/, whose format README.md describes."""

import re
from dataclasses import dataclass
from pathlib import Path

DATA = Path(__file__).parent / "data"
LABELS = {
    "c": "correction",
    "p": "preference",
    "f": "fact",
    "d": "decision",
    "x": "fix",
    "w": "reason",
    "s": "support",
}
CONTEXTS = {
    "o": "opening",
    "i": "interrupted",
    "r": "refused",
    "q": "asked",
    "k": "promised",
    "s": "conceded",
    "a": "repeated",
}


@dataclass(frozen=True)
class Example:
    sentences: tuple[str, ...]
    labels: tuple[str, ...]  # "" for a sentence that is no part of a lesson
    context: frozenset[str]
    source: str


def parse_example(line: str, source: str = "") -> Example:
    flags = re.match(rf"\[([{''.join(CONTEXTS)}]+)\] ", line)
    parts = [
        re.fullmatch(rf"(?:([{''.join(LABELS)}]): )?(.+)", part)
        for part in line[flags.end() if flags else 0 :].split(" | ")
    ]
    return Example(
        sentences=tuple(part[2] for part in parts),
        labels=tuple(LABELS.get(part[1], "") for part in parts),
        context=frozenset(CONTEXTS[flag] for flag in (flags[1] if flags else "")),
        source=source,
    )


def load_examples() -> list[Example]:
    return [
        parse_example(line, path.stem)
        for path in sorted(DATA.glob("*.txt"))
        for line in path.read_text(encoding="utf-8").splitlines()
        if line and not line.startswith("#")
    ]
