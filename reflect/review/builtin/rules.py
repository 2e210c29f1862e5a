"""From a session's turns to its lessons: join the sentences of one rule, and settle reversals."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from reflect.review.builtin.own_sentences import is_question
from reflect.review.builtin.statements import Statement
from reflect.review.builtin.surroundings import Turn
from reflect.review.builtin.thresholds import SURE, WORTH_KEEPING
from reflect.review.builtin.words import plain

Said = Sequence[tuple[Turn, list[Statement]]]

_MOST_CONFIDENCE = 0.95
_COMPANION = 0.75 * SURE  # for a sentence beside a lesson
_REPLACEMENT = 0.05  # the least chance of what takes the place of a withdrawn rule
_MOST_SENTENCES = 4
_RECENT_LESSONS = 50
# Cosines. A rule is as close to its reversal as to its restatement, so the later of the two is kept.
_SAME_RULE = 0.68
_REMINDED_RULE = 0.55
_SAME_SUBJECT = 0.4
_RELATED = 0.2

_NEW_POINT = re.compile(
    r"(?:(?:oh|ok|and|but),? )*(?:also|another|one more|second(?:ly)?|third(?:ly)?|separately|unrelated|btw"
    r"|by the way|while (?:im|were|youre) (?:at it|there)|(?:the )?other thing|lastly|finally"
    r"|außerdem|además|también|aussi)\b|oh,? and\b"
)
_NO_PREFERENCE = re.compile(
    r"\b(?:dont (?:care|mind)|whatever|whichever|up to you|doesnt matter|either way)\b"
)


@dataclass(eq=False)
class Lesson:
    turn: Turn
    statements: list[Statement]
    lead_in: Statement | None  # the sentence before them
    repeats: list[str] = field(default_factory=list)  # the same rule, as it was said at other times
    inherited: float = 0  # the confidence of the rule that it replaces

    @property
    def core(self) -> Statement:
        return max(self.statements, key=lambda statement: statement.chance)

    @property
    def confidence(self) -> float:
        doubt = (1 - max(self.core.chance, self.inherited)) * (1 - SURE) ** len(self.repeats)
        return min(1 - doubt, _MOST_CONFIDENCE)


def find_lessons(said: Said) -> tuple[list[Lesson], set[str]]:
    """The sure lessons, and every sentence that is or was part of one."""
    lessons: list[Lesson] = []
    taken: set[str] = set()
    for turn, statements in said:
        found = list(_lessons_in(turn, statements, SURE))
        if withdrawn := _withdrawn(lessons[-_RECENT_LESSONS:], statements, states_rule=bool(found)):
            lessons.remove(withdrawn)
            found = found or _replacement(turn, statements, withdrawn)
            taken.update(statement.text for statement in statements)
        for lesson in found:
            _add(lesson, lessons, reminding=not withdrawn and bool(_cues(statements) & {"rebuke", "again"}))
            taken.update(statement.text for statement in lesson.statements)
    return lessons, taken


def doubtful_lessons(said: Said, taken: set[str]) -> list[Lesson]:
    """The other sentences that may be lessons, each by itself, the likeliest first."""
    lessons = {
        statement.text: Lesson(turn, [statement], None)
        for turn, statements in said
        for statement in statements
        if statement.chance >= WORTH_KEEPING and statement.text not in taken and statement.can_stand
    }
    return sorted(lessons.values(), key=lambda lesson: -lesson.confidence)


def _lessons_in(turn: Turn, statements: list[Statement], threshold: float) -> Iterator[Lesson]:
    for point in _points(statements):
        usable = [place for place, statement in enumerate(point) if statement.can_stand]
        kept = [place for place in usable if point[place].chance >= threshold]
        kept = sorted(kept, key=lambda place: -point[place].chance)[:_MOST_SENTENCES]
        for place in [*usable, *reversed(usable)]:
            adjoins = place not in kept and (place - 1 in kept or place + 1 in kept)
            if adjoins and len(kept) < _MOST_SENTENCES and _completes(point[place]):
                kept.append(place)
        # A reason can outscore the terse choice that it explains.
        if len(kept) == 1 and kept[0] - 1 in usable and point[kept[0]].verdict.reason > 0:
            kept += [] if is_question(point[kept[0] - 1].text) else [kept[0] - 1]
        if kept:
            first = min(kept)
            yield Lesson(turn, [point[place] for place in sorted(kept)], point[first - 1] if first else None)


def _completes(statement: Statement) -> bool:
    related = statement.verdict.unrelated < 0 or statement.chance >= _COMPANION
    return related and not is_question(statement.text)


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


def _withdrawn(lessons: list[Lesson], statements: list[Statement], *, states_rule: bool) -> Lesson | None:
    """The earlier lesson that this turn takes back. An exception for one occasion takes nothing back."""
    cues = _cues(statements)
    if "retracts" in cues and (states_rule or "once" not in cues):
        return _closest(lessons, statements, at_least=_RELATED)
    if "reconsiders" in cues and not cues & {"rebuke", "adds", "again", "once"}:
        offers_rule = states_rule or any(s.can_stand and s.chance >= WORTH_KEEPING for s in statements)
        return _closest(lessons, statements, at_least=_SAME_SUBJECT) if offers_rule else None
    return None


def _replacement(turn: Turn, statements: list[Statement], withdrawn: Lesson) -> list[Lesson]:
    """What replaces a rule is a rule, though it may be as bare as "four spaces, then"."""
    if any(_NO_PREFERENCE.search(plain(statement.text)) for statement in statements):
        return []
    candidates = sorted(_lessons_in(turn, statements, _REPLACEMENT), key=lambda lesson: lesson.core.chance)
    return [replace(lesson, inherited=withdrawn.confidence) for lesson in candidates[-1:]]


def _add(new: Lesson, lessons: list[Lesson], *, reminding: bool) -> None:
    """A reminder adds to the evidence for a rule. Any other return to it replaces it."""
    earlier = [old for old in lessons[-_RECENT_LESSONS:] if old.turn is not new.turn]
    old = _closest(earlier, [new.core], at_least=_REMINDED_RULE if reminding else _SAME_RULE)
    if old and (reminding or plain(old.core.text) in plain(new.core.text)):
        old.repeats = [*old.repeats[-1:], new.core.text]
        return
    if old:
        lessons.remove(old)
    lessons.append(new)


def _cues(statements: list[Statement]) -> set[str]:
    return {cue for statement in statements for cue in statement.reading.cues}


def _closest(lessons: list[Lesson], statements: list[Statement], at_least: float) -> Lesson | None:
    closest = max(lessons, key=lambda lesson: _closeness(lesson.statements, statements), default=None)
    return closest if closest and _closeness(closest.statements, statements) >= at_least else None


def _closeness(some: list[Statement], others: list[Statement]) -> float:
    return max(float(one.reading.vector @ other.reading.vector) for one in some for other in others)
