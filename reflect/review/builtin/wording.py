"""Setting a lesson out as a draft, in the person's own words."""

from reflect.review.builtin.lessons import Lesson
from reflect.review.draft import Draft
from reflect.text import clip


def draft_of(lesson: Lesson) -> Draft:
    text = lesson.text[0].upper() + lesson.text[1:]
    kind = lesson.verdict.type
    return Draft(
        clip(text.rstrip("."), 80), text, [lesson.text], kind, confidence=round(lesson.confidence, 2)
    )
