"""Reviewing a session with a model, in as many parts as its context needs."""

from contextlib import suppress
from dataclasses import dataclass, field

from reflect import files
from reflect.errors import InputError, SettingError
from reflect.guards.guard import parse_guard
from reflect.kiln.kiln import Kiln
from reflect.ledger import reviews
from reflect.models.base import ContextError
from reflect.models.framing import unquoted
from reflect.models.gateway import Gateway, Preview
from reflect.redact import redact
from reflect.review import digest
from reflect.review.draft import Draft
from reflect.review.prompt import Known, ProposedLesson, RepeatedRule, ReviewReply, system_prompt, user_prompt
from reflect.text import well_formed
from reflect.transcripts.session import Session

_SMALLEST_PART_CHARS = 1000
# On real histories, what a model calls a decision is mostly the design of the feature in hand.
_DECISION_DISCOUNT = 0.75


@dataclass
class Findings:
    drafts: list[Draft] = field(default_factory=list)
    repeats: list[RepeatedRule] = field(default_factory=list)


class ModelReview:
    def __init__(self, kiln: Kiln, model: Gateway, session: Session, start: int, known: Known) -> None:
        self._kiln, self._model, self._session = kiln, model, session
        self._system = system_prompt(kiln)
        self.known = self._fitted(known)
        self._parts = digest.in_parts(digest.exchanges(session, start), self._fits)

    def previews(self) -> list[Preview]:
        return [
            self._model.preview(self._system, user_prompt(self.known, part), ReviewReply)
            for part in self._parts
        ]

    def run(self) -> Findings:
        findings = Findings()
        for reply in (reply for part in self._parts for reply in self._replies(part)):
            findings.drafts += [_as_draft(lesson) for lesson in reply.proposals]
            findings.repeats += reply.repeats
        return findings

    def _fitted(self, known: Known) -> Known:
        """With a small context, what the kiln holds gives way to the session."""
        room = self._model.input_chars(self._system, ReviewReply)
        if room < _SMALLEST_PART_CHARS:
            raise SettingError(
                "The reviewer's prompt leaves no room for the session.",
                remedy="Raise `context_tokens`, or shorten it.",
            )
        while len(user_prompt(known, "")) > room // 3:
            known = known.halved()
        return known

    def _fits(self, part: str) -> bool:
        return self._model.fits(self._system, user_prompt(self.known, part), ReviewReply)

    def _replies(self, part: str) -> list[ReviewReply]:
        ledger = self._kiln.ledger
        key = files.content_hash("\n".join([self._session.id, self._model.name, self._system, part]))
        if kept := reviews.finished_part(ledger, key):
            return [ReviewReply.model_validate_json(kept)]
        try:
            reply = self._model.ask_json(
                self._system, user_prompt(self.known, part), ReviewReply, purpose="review"
            )
        except ContextError:
            if len(part) < _SMALLEST_PART_CHARS:
                raise
            return [reply for half in digest.halves(part) for reply in self._replies(half)]
        reply = ReviewReply.model_validate(_cleaned(reply.model_dump(exclude_unset=True)))
        reviews.keep_part(ledger, key, self._session.id, reply.model_dump_json(exclude_unset=True))
        return [reply]


def _as_draft(lesson: ProposedLesson) -> Draft:
    guard = None
    with suppress(InputError):
        guard = parse_guard(lesson.guard.model_dump(exclude_defaults=True) or None) if lesson.guard else None
    return Draft(
        **lesson.model_dump(exclude={"guard", "confidence"}),
        confidence=lesson.confidence * (_DECISION_DISCOUNT if lesson.type == "decision" else 1),
        guard=guard.as_fields() if guard else None,
        rated="confidence" in lesson.model_fields_set,
    )


def _cleaned(value: object) -> object:
    """Every string in a reply, with our escaping undone and with no secrets."""
    if isinstance(value, dict):
        return {key: _cleaned(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_cleaned(item) for item in value]
    return redact(unquoted(well_formed(value))) if isinstance(value, str) else value
