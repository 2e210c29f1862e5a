"""From judged sentences to lessons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from reflect.index.embed import local_embedder
from reflect.review.builtin.classifier import Verdict, trained_classifier
from reflect.review.builtin.context import Turn, turns_of
from reflect.review.builtin.features import read_turn
from reflect.review.builtin.prose import sentences_of
from reflect.transcripts.session import Message


@dataclass
class Lesson:
    turn: Turn
    text: str
    verdict: Verdict

    @property
    def confidence(self) -> float:
        return 1 / (1 + math.exp(-self.verdict.lesson))


def find_lessons(messages: Sequence[Message], start: int) -> list[Lesson]:
    lessons = []
    for turn in turns_of(messages):
        texts = [sentence.text for sentence in sentences_of(turn.message.text)]
        if turn.index >= start and texts:
            verdicts = trained_classifier().judge(read_turn(texts, turn.context, local_embedder()))
            text, verdict = max(zip(texts, verdicts, strict=True), key=lambda pair: pair[1].lesson)
            if verdict.lesson > 0:
                lessons.append(Lesson(turn, text, verdict))
    return lessons
