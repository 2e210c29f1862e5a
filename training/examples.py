"""The labelled turns in data/ and the requests in habits.txt, whose formats README.md describes."""

import random
import re
from dataclasses import dataclass, replace
from pathlib import Path

DATA = Path(__file__).parent / "data"
REQUESTS = Path(__file__).parent / "habits.txt"
LESSONS = {"c": "correction", "p": "preference", "f": "fact", "d": "decision", "x": "fix"}
LABELS = LESSONS | {"w": "reason", "s": "support"}
CONTEXTS = {
    "o": "opening",
    "i": "interrupted",
    "r": "refused",
    "q": "asked",
    "k": "promised",
    "s": "conceded",
    "a": "repeated",
}
FOLDS = 5
# Neighbouring lines are often a minimal pair, which must fall in one fold.
_LINES_A_BLOCK = 4
_FLAGS = re.compile(rf"(?:\[([{''.join(CONTEXTS)}]+)\] )?")
_SENTENCE = re.compile(rf"(?:([{''.join(LABELS)}]): )?(.+)")


@dataclass(frozen=True)
class Example:
    sentences: tuple[str, ...]
    labels: tuple[str, ...]  # "" for a sentence that is no part of a lesson
    context: frozenset[str]
    fold: int
    joined: bool = False


def parse_example(line: str, fold: int = 0) -> Example:
    flags = _FLAGS.match(line)
    parts = [_SENTENCE.fullmatch(part) for part in line[flags.end() :].split(" | ")]
    return Example(
        sentences=tuple(part[2] for part in parts),
        labels=tuple(LABELS.get(part[1], "") for part in parts),
        context=frozenset(CONTEXTS[flag] for flag in flags[1] or ""),
        fold=fold,
    )


def load_examples() -> list[Example]:
    lines = [line for path in sorted(DATA.glob("*.txt")) for line in path.read_text("utf-8").splitlines()]
    turns = [line for line in lines if line and not line.startswith("#")]
    return [parse_example(line, at // _LINES_A_BLOCK % FOLDS) for at, line in enumerate(turns)]


def load_requests() -> list[tuple[str, str]]:
    """Each example with its habit."""
    requests, habit = [], ""
    for line in REQUESTS.read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            habit = line.strip("[]")
        elif line and not line.startswith("#"):
            requests.append((line, habit))
    return requests


def run_ons(examples: list[Example]) -> list[Example]:
    """Turns typed as one long sentence. Without them, length alone would pass for a sign of a lesson."""
    chance = random.Random(0)
    chatter = [e for e in examples if e.labels == ("",) and e.sentences[0].isascii()]
    joined = [_joined(example, example.sentences) for example in examples if len(example.sentences) > 1]
    for fold in range(FOLDS):
        pool = [example for example in chatter if example.fold == fold]
        for first in chance.sample(pool, len(pool) // 2):
            joined.append(_joined(first, first.sentences + chance.choice(pool).sentences))
    return joined


def _joined(example: Example, sentences: tuple[str, ...]) -> Example:
    text = ", ".join(sentence.rstrip(".?!") for sentence in sentences)
    label = next((label for label in example.labels if label in LESSONS.values()), "")
    return replace(example, sentences=(text,), labels=(label,), joined=True)
