"""The reviewer that needs no key: small classifiers over the person's own sentences."""

from reflect.review.builtin.thresholds import REPEATED, SURE
from reflect.review.draft import Draft
from reflect.transcripts.session import Session

__all__ = ["REPEATED", "SURE", "review"]


def review(session: Session, *, start: int = 0) -> list[Draft]:
    """A redacted session's drafts, doubtful ones too, best first. Messages before `start` are context."""
    from reflect.index.local_embedder import local_embedder
    from reflect.review.builtin.classifier import trained_classifier
    from reflect.review.builtin.reviewer import find_drafts

    return find_drafts(session.messages, start, trained_classifier(), local_embedder())
