"""From a redacted session to proposals and hints."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from reflect.kiln import team
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.kiln.review_data import ReviewData
from reflect.kiln.submission import Submission
from reflect.models.gateway import Preview, open_critic, open_model
from reflect.redact import PLACEHOLDER_START
from reflect.retrieval.similarity import is_repeat
from reflect.review import builtin, remember, second_opinion
from reflect.review.by_model import ModelReview
from reflect.review.checks import Checked, Checker
from reflect.review.draft import Draft, Dropped
from reflect.review.echoes import echoes, sentences_said
from reflect.review.floor import bars_of
from reflect.review.known import known_to
from reflect.review.prompt import WHOLE_NOTE_CHARS
from reflect.staging import gate, missed
from reflect.staging.decided import history_of
from reflect.staging.links import Links
from reflect.staging.rule import BUILTIN, Bars
from reflect.transcripts.session import Session


@dataclass
class Lessons:
    staged: list[str] = field(default_factory=list)
    hints: int = 0
    dropped: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Review:
    """The part of a session that is up for review."""

    kiln: Kiln
    session: Session  # redacted
    start: int  # the first new message
    project: str | None
    marks: dict[int, str]  # each turn's fingerprint, by its place


def preview_requests(review: Review) -> list[Preview]:
    """Exactly what the reviewer would be sent. The built-in one is sent nothing."""
    by_model = _model_review(review)
    return by_model.previews() if by_model else []


def propose_lessons(review: Review) -> Lessons:
    """Have the kiln's reviewer draft lessons, check each, and pass them to the gate."""
    kiln, session = review.kiln, review.session
    if by_model := _model_review(review):
        findings, shown = by_model.run(), {note.path: note for note in by_model.known.notes}
        checker = Checker(session, review.start)
        for repeat in findings.repeats:
            if repeat.note in shown and checker.said_by_person(repeat.quote):
                missed.record_in(kiln, shown[repeat.note], session, repeat.quote)
        drafts = findings.drafts
    else:
        drafts, shown = _builtin_drafts(review), {}
    lessons = _Sieve(review, kiln.settings.reviewer_name, bars_of(kiln), shown, may_call=True).admit(drafts)
    if kiln.settings.traces and len(lessons.staged) < kiln.settings.max_proposals:
        _propose_trace(kiln, session, lessons)
    return lessons


def gather_hints(review: Review) -> Lessons:
    """For a session that is worth no model call. Only a repeat, or a request to remember, is staged."""
    bars = replace(bars_of(review.kiln), floor=remember.ASKED)
    return _Sieve(review, BUILTIN, bars, {}, may_call=False).admit(_builtin_drafts(review))


@dataclass(frozen=True)
class _Sieve:
    """The steps between a reviewer and the gate."""

    review: Review
    reviewer: str
    bars: Bars
    shown: dict[str, Note]  # what the reviewer saw, by path
    may_call: bool  # whether the critic may be asked

    def admit(self, drafts: Sequence[Draft]) -> Lessons:
        kiln, lessons = self.review.kiln, Lessons()
        candidates = [(checked, self._submission(checked)) for checked in self._checked(drafts, lessons)]
        links = Links(kiln, self.review.session.cwd or None)
        links.look_up([item for _, item in candidates if isinstance(item, Submission)])
        kept: list[Submission] = []
        for checked, item in candidates:
            result = item if isinstance(item, Dropped) else self._sifted(checked, item, kept, links)
            if isinstance(result, Dropped):
                lessons.dropped[result.reason] += 1
            else:
                kept.append(result)
        kept += self._echoes(kept)
        admitted = gate.admit(kiln, kept, self.review.project, links, self.bars)
        lessons.dropped += Counter({"over `max_proposals`": admitted.over_limit})
        return replace(lessons, staged=admitted.proposals, hints=admitted.hints)

    def _checked(self, drafts: Sequence[Draft], lessons: Lessons) -> list[Checked]:
        """Best first, with what the person asked to have remembered."""
        session, start = self.review.session, self.review.start
        checker = Checker(session, start, self.review.marks)

        def check(draft: Draft) -> Checked | Dropped:
            return checker.check(draft, self.shown[draft.target].body if draft.target in self.shown else "")

        results = [check(draft) for draft in drafts]
        lessons.dropped.update(result.reason for result in results if isinstance(result, Dropped))
        sound = [result for result in results if isinstance(result, Checked)]
        if asked := remember.asked_to_remember(session, start):
            results = [check(draft) for draft in remember.honoured([item.draft for item in sound], asked)]
            sound = [result for result in results if isinstance(result, Checked)]
        return sorted(sound, key=lambda item: -item.draft.confidence)

    def _echoes(self, kept: Sequence[Submission]) -> list[Submission]:
        """A model's hints that were said again here, although no draft shows it."""
        review = self.review
        if review.kiln.settings.reviewer == BUILTIN:
            return []
        checker = Checker(review.session, review.start, review.marks)
        drafted = [draft for draft in kept if draft.review.reviewer != BUILTIN]
        found = echoes(
            review.kiln, review.project, sentences_said(review.session, review.start), checker, drafted
        )
        return [echo for echo in found if not history_of(review.kiln).has_decided(echo)]

    def _sifted(
        self, checked: Checked, submission: Submission, kept: Sequence[Submission], links: Links
    ) -> Submission | Dropped:
        kiln, is_habit = self.review.kiln, bool(submission.review.habit)
        if not is_habit and any(is_repeat(submission.lesson, other.lesson) for other in kept):
            return Dropped("it repeats another from this session")
        if history_of(kiln).has_decided(submission):
            return Dropped("you have decided on it already")
        if note := missed.note_repeated(kiln, submission, links.related(submission), self.review.session):
            return Dropped(f"already a note: {note.path}")
        for other in team.accepted_into(kiln):
            if history_of(other).has_decided(submission):
                return Dropped("you have decided on it already")
            if note := missed.note_repeated(other, submission, [], self.review.session):
                return Dropped(f"already a note: {other.root / note.path}")
        if self._is_for_the_critic(submission) and not _passes_critic(kiln, checked):
            return Dropped("the critic scored it below `eval_threshold`")
        return submission

    def _is_for_the_critic(self, submission: Submission) -> bool:
        """The built-in reviewer's hints are many, and what the person asked for needs no second opinion."""
        is_worth_a_call = self.reviewer != BUILTIN or self.bars.is_sure(submission)
        return self.may_call and is_worth_a_call and submission.confidence != remember.ASKED

    def _submission(self, checked: Checked) -> Submission | Dropped:
        draft, session, project = checked.draft, self.review.session, self.review.project
        fields: dict[str, object] = {"model": session.model or None}
        review = ReviewData(reviewer=self.reviewer, habit=draft.habit)
        if session.cwd and project is None and not draft.everywhere:
            review = replace(review, no_project_in=session.cwd)
        if draft.kind == "skill":
            fields |= {"name": draft.target, "description": draft.why or draft.title}
        if draft.kind == "update":
            note = self.shown.get(draft.target)
            if note is None or len(note.body) > WHOLE_NOTE_CHARS:
                return Dropped("it updates a note that the reviewer was not shown whole")
            if note.kind == "reasoning":
                return Dropped("it would rewrite an accepted trace")
            if draft.lesson == note.body.strip():
                return Dropped("its update changes nothing")
            if _changes_a_redacted_line(draft.lesson, note.body):
                return self._submission(
                    replace(checked, draft=replace(draft, kind="create", lesson=draft.title))
                )
            # The model saw the redacted text. Merging from that base keeps what was redacted in the note.
            review = replace(review, base_hash=note.hash, base=note.body)
        return Submission(
            title=draft.title,
            body=draft.body if draft.kind == "create" else draft.lesson,
            tags=draft.tags,
            confidence=draft.confidence if draft.rated else None,
            project=None if draft.everywhere else project,
            type=draft.type,
            session=session.id,
            evidence=checked.evidence,
            kind=draft.kind,
            target=draft.target if draft.kind == "update" else None,
            fields=fields,
            review=review,
            guard=draft.guard if draft.kind == "create" else None,
        )


def _builtin_drafts(review: Review) -> list[Draft]:
    """None is as sure as the person's own request to remember."""
    drafts = builtin.review(review.session, start=review.start)
    return [replace(draft, confidence=min(draft.confidence, 0.99)) for draft in drafts]


def _model_review(review: Review) -> ModelReview | None:
    kiln, session = review.kiln, review.session
    model = open_model(kiln.settings, kiln.ledger)
    if model is None:
        return None
    return ModelReview(
        kiln, model, session, review.start, known_to(kiln, session, review.start, review.project)
    )


def _propose_trace(kiln: Kiln, session: Session, lessons: Lessons) -> None:
    from reflect.traces.propose import propose_from_session

    if proposal := propose_from_session(kiln, session):
        lessons.staged.append(proposal.id)


def _changes_a_redacted_line(updated: str, base: str) -> bool:
    """Such an update would write a placeholder over what the note really says."""
    return any(PLACEHOLDER_START in line for line in set(updated.split("\n")) - set(base.split("\n")))


def _passes_critic(kiln: Kiln, checked: Checked) -> bool:
    judge = open_critic(kiln.settings, kiln.ledger)
    return judge is None or second_opinion.score(judge, checked) >= kiln.settings.eval_threshold
