"""Noticing that a hint was said again, where the model passed over it or was never asked.

A request looks like a one-off each time, so a reviewer that drafted it once may well not do so twice.
"""

from collections.abc import Sequence
from dataclasses import replace

from reflect.kiln.kiln import Kiln
from reflect.kiln.submission import Submission
from reflect.retrieval.similarity import seems_opposed
from reflect.review.checks import Checker
from reflect.review.digest import own_lines
from reflect.sentences import split_sentences
from reflect.staging import pool as pools
from reflect.staging.gathering import can_vary
from reflect.staging.likeness import SAME_REQUEST
from reflect.staging.rule import BUILTIN, overlaps
from reflect.transcripts.session import Session

_MOST_SENTENCES = 100
_SENTENCE_CHARS = 300
_TURN_CHARS = 3000


def sentences_said(session: Session, start: int) -> list[str]:
    """The person's own sentences. Corrections are short, so those of the shortest turns come first."""
    turns = sorted((message.text for message in session.messages[start:] if message.role == "human"), key=len)
    lines = [line for turn in turns for line in own_lines(turn[:_TURN_CHARS])]
    sentences = [sentence for line in lines for sentence in split_sentences(line)]
    return [said for said in dict.fromkeys(sentences) if len(said) <= _SENTENCE_CHARS][:_MOST_SENTENCES]


def echoes(
    kiln: Kiln, project: str | None, sentences: Sequence[str], checker: Checker, drafted: Sequence[Submission]
) -> list[Submission]:
    """Each hint of a model's that one of the sentences repeats, with that sentence as its evidence."""
    quoted = [item.quote for draft in drafted for item in draft.evidence]
    with pools.opened(kiln, project) as pool:
        heard = pool.heard_in(sentences)
    found = []
    for rule, match in heard.items():
        drafts = [draft for draft in rule.drafts if draft.review.reviewer != BUILTIN and can_vary(draft)]
        if rule.proposal or not drafts or match.score < SAME_REQUEST:
            continue
        if seems_opposed(match.sentence, match.statement) or any(overlaps(match.sentence, q) for q in quoted):
            continue
        evidence = checker.said_by_person(match.sentence)
        if evidence and all(draft.session != evidence.session for draft in rule.drafts):
            found.append(replace(drafts[0], session=evidence.session, evidence=[evidence]))
    return found
