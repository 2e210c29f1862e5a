"""A session's drafts: its rules, its doubtful remarks, the habits that it asks for, and its fixes."""

from collections.abc import Sequence
from itertools import islice

from reflect.index.local_embedder import Embedder
from reflect.review.builtin.classifier import Classifier
from reflect.review.builtin.drafting import draft_of
from reflect.review.builtin.fixes import find_fixes
from reflect.review.builtin.habits import find_habits
from reflect.review.builtin.rules import doubtful_lessons, find_lessons
from reflect.review.builtin.statements import Judge
from reflect.review.builtin.surroundings import brevity_of, turns_of
from reflect.review.draft import Draft
from reflect.transcripts.session import Message

_MOST_DOUBTFUL = 8


def find_drafts(
    messages: Sequence[Message], start: int, classifier: Classifier, embedder: Embedder
) -> list[Draft]:
    """Best first. No sentence is quoted both for a rule and for a hint."""
    judge = Judge(classifier, embedder, brevity_of(messages))
    said = [(turn, judge.statements_in(turn)) for turn in turns_of(messages) if turn.index >= start]
    lessons, taken = find_lessons(said)
    rules = [draft for lesson in lessons if (draft := draft_of(lesson, judge))]
    rest = [statement for _, statements in said for statement in statements if statement.text not in taken]
    habits = find_habits(rest, classifier, embedder)
    taken |= {quote for draft in habits for quote in draft.quotes}
    doubtful = (draft for lesson in doubtful_lessons(said, taken) if (draft := draft_of(lesson, judge)))
    fixes = find_fixes(messages, start, already_said=[draft.body for draft in rules])
    drafts = [*rules, *habits, *islice(doubtful, _MOST_DOUBTFUL), *fixes]
    return sorted(drafts, key=lambda draft: -draft.confidence)
