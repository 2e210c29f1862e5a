"""The reviewer that needs no key: a small classifier over the person's own sentences."""

from reflect.review.builtin.fixes import find_fixes
from reflect.review.builtin.lessons import find_lessons
from reflect.review.builtin.wording import draft_of
from reflect.review.draft import Draft
from reflect.transcripts.session import Session

__all__ = ["review"]


def review(session: Session, *, start: int = 0) -> list[Draft]:
    """The lessons of a redacted session, best first. Messages before `start` are context only."""
    said = [draft_of(lesson) for lesson in find_lessons(session.messages, start)]
    fixes = find_fixes(session.messages, start, already_said=[draft.body for draft in said])
    return sorted(said + fixes, key=lambda draft: -draft.confidence)
