"""From a session's turns to its lessons: judge each sentence, join those of one rule, settle reversals."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from reflect.index.embed import local_embedder
from reflect.review.builtin.classifier import Verdict, trained_classifier
from reflect.review.builtin.context import Turn, turns_of
from reflect.review.builtin.cues import cues_in, plain
from reflect.review.builtin.features import Reading, read_turn
from reflect.review.builtin.phrasing import trimmed
from reflect.review.builtin.prose import Sentence, is_question, sentences_of, without_long_quotations
from reflect.text import squeeze
from reflect.transcripts.session import Message

THRESHOLD = 0.3  # log-odds; `python -m training.evaluate` shows the alternatives
_REPLACEMENT_BONUS = 2.0
_QUESTION_PENALTY = 1.5  # even a rhetorical question makes a poor note
_COMPANION_ODDS = -1.0  # enough for a sentence beside a lesson
_MOST_SENTENCES = 4
_SHORT_SESSION = 25  # messages
_MOST_CROWDING = 0.5
_RECENT_LESSONS = 50
# Cosines. A rule and its reversal are as close as a rule and its restatement, so the later one is kept.
_SAME_RULE = 0.68
_SAME_SUBJECT = 0.3

_NEW_POINT = re.compile(
    r"(?:(?:oh|ok|and|but),? )*(?:also|another|one more|second(?:ly)?|third(?:ly)?|separately|unrelated|btw|plus"
    r"|by the way|while (?:im|were|youre) at it|other thing|lastly|finally|außerdem|además|también|aussi)\b|oh,? and\b"
)
_BARE_RETRACTION = re.compile(r"\b(?:scratch|scrap|forget|ignore|disregard|mind|plans?|back|wrong|said)\b")
_NO_PREFERENCE = re.compile(
    r"\b(?:dont (?:care|mind)|whatever|whichever|up to you|doesnt matter|either way)\b"
)
_SECOND_THOUGHT = re.compile(r"\b(?:actually|instead|any ?more|from now on|turns out|wait)\b")


@dataclass(frozen=True, slots=True)
class Statement:
    sentence: Sentence
    reading: Reading
    verdict: Verdict
    odds: float  # that it states a lesson, given the session around it

    @property
    def text(self) -> str:
        return self.sentence.text


@dataclass
class Lesson:
    turn: Turn
    statements: list[Statement]
    lead_in: str  # the sentence before them
    earlier: list[str] = field(default_factory=list)  # the same rule, as it was said before

    @property
    def core(self) -> Statement:
        return max(self.statements, key=lambda statement: statement.odds)

    @property
    def confidence(self) -> float:
        return min(1 / (1 + math.exp(-self.core.odds - len(self.earlier))), 0.95)


def find_lessons(messages: Sequence[Message], start: int, threshold: float = THRESHOLD) -> list[Lesson]:
    crowding = _crowding(len(messages))
    lessons: list[Lesson] = []
    for turn in turns_of(messages):
        statements = _judged(turn, _own_sentences(turn), crowding) if turn.index >= start else []
        withdrawn = _withdrawn(lessons, statements)
        replaced = withdrawn and not _NO_PREFERENCE.search(plain(turn.message.text))
        bar = threshold - (_REPLACEMENT_BONUS if replaced else 0)
        found = list(_lessons_in(turn, statements, bar))
        for old in filter(None, [withdrawn, *(_superseded(lessons, new) for new in found)]):
            lessons = [lesson for lesson in lessons if lesson is not old]
        lessons += found
    return lessons


def _own_sentences(turn: Turn) -> list[Sentence]:
    """Without those that the person copied from what a tool or the assistant had just shown."""
    sentences = sentences_of(turn.message.text)
    if not any(sentence.text.count(" ") >= 6 for sentence in sentences):
        return sentences
    shown = [squeeze(message.text) for message in turn.before if not message.rejected]
    return [s for s in sentences if s.text.count(" ") < 6 or not any(s.text in text for text in shown)]


def _crowding(messages: int) -> float:
    """A long session has many more sentences than a short one, and few more lessons."""
    return min(0.5 * math.log(max(messages / _SHORT_SESSION, 1)), _MOST_CROWDING)


def _judged(turn: Turn, sentences: list[Sentence], crowding: float) -> list[Statement]:
    if not sentences:
        return []
    readings = read_turn([sentence.text for sentence in sentences], turn.context, local_embedder())
    verdicts = trained_classifier().judge(readings)
    return [
        Statement(
            sentence,
            reading,
            verdict,
            verdict.lesson - crowding - _QUESTION_PENALTY * is_question(sentence.text),
        )
        for sentence, reading, verdict in zip(sentences, readings, verdicts, strict=True)
    ]


def _lessons_in(turn: Turn, statements: list[Statement], bar: float) -> Iterator[Lesson]:
    for point in _points(statements):
        best = max(
            range(len(point)), key=lambda place: point[place].odds if _can_stand(point[place]) else -99
        )
        if point[best].odds < bar or not _can_stand(point[best]):
            continue
        kept = [best]
        for place in [*range(best + 1, len(point)), *range(best - 1, -1, -1)]:
            adjoins = place - 1 in kept or place + 1 in kept
            belongs = point[place].odds >= bar or (adjoins and _completes(point[place]))
            if belongs and len(kept) < _MOST_SENTENCES and _can_stand(point[place]):
                kept.append(place)
        first = min(kept)
        yield Lesson(turn, [point[place] for place in sorted(kept)], point[first - 1].text if first else "")


def _completes(statement: Statement) -> bool:
    related = statement.verdict.unrelated < 0 or statement.verdict.lesson > _COMPANION_ODDS
    return related and not is_question(statement.text)


def _can_stand(statement: Statement) -> bool:
    """Not a handed-over secret, an introduction to pasted text, a quotation or a bare retraction."""
    own = without_long_quotations(statement.text)
    if _BARE_RETRACTION.search(plain(own)) and "retracts" in cues_in(own) and "," not in own:
        return False
    long_enough = " " in trimmed(own) or not own.isascii()
    return long_enough and "[redacted" not in own and not own.endswith(":") and not own.startswith('"..."')


def _points(statements: list[Statement]) -> list[list[Statement]]:
    """The turn, cut wherever the person moves on to another matter."""
    points: list[list[Statement]] = []
    for statement in statements:
        sentence = statement.sentence
        new_paragraph = not points or sentence.line > points[-1][-1].sentence.line + 1
        if new_paragraph or sentence.listed or _NEW_POINT.match(plain(sentence.text)):
            points.append([])
        points[-1].append(statement)
    return points


def _withdrawn(lessons: list[Lesson], statements: list[Statement]) -> Lesson | None:
    """The earlier lesson that this turn takes back. An exception for one occasion takes nothing back."""
    said = plain(" ".join(statement.text for statement in statements))
    retracts = any("retracts" in cues_in(statement.text) for statement in statements)
    if not lessons or not (retracts or _SECOND_THOUGHT.search(said)):
        return None
    states_rule = max(statement.odds for statement in statements) > THRESHOLD
    if not states_rule and (not retracts or "once" in cues_in(said)):
        return None
    closest = max(lessons[-_RECENT_LESSONS:], key=lambda lesson: _closeness(lesson.statements, statements))
    needed = _SAME_SUBJECT - 0.1 if retracts and states_rule else _SAME_SUBJECT + (0 if retracts else 0.1)
    return closest if _closeness(closest.statements, statements) >= needed else None


def _superseded(lessons: list[Lesson], new: Lesson) -> Lesson | None:
    """An earlier wording of the same rule, or its opposite. Only a near copy counts as further evidence."""
    for old in reversed(lessons[-_RECENT_LESSONS:]):
        if _closeness([old.core], [new.core]) >= _SAME_RULE:
            if plain(old.core.text) in plain(new.core.text):
                new.earlier = [old.core.text]
            return old
    return None


def _closeness(some: list[Statement], others: list[Statement]) -> float:
    return max(float(one.reading.vector @ other.reading.vector) for one in some for other in others)
