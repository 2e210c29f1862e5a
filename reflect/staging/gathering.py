"""Finding the rule that a new draft states again. This reads no files, so that it can be measured alone."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from reflect.kiln.submission import Submission
from reflect.retrieval.similarity import is_repeat, seems_opposed
from reflect.staging.likeness import COVERED, DOUBTFUL, SAME, SAME_REQUEST, Embed, Likeness
from reflect.staging.rule import BUILTIN, Bars, Rule, is_same_turn, overlaps

MOST_DRAFTS = 50  # in one proposal, whose file is rewritten whenever it gains one
_STATEMENTS_COMPARED = 60
_RULES_COMPARED = 8
_ONE_REVIEW = 0.9  # a model that gave two drafts meant two rules, unless they are this alike
_VERBATIM = 3.0  # above any score


@dataclass(frozen=True)
class Gathered:
    """A new draft together with the rules that it joins."""

    drafts: list[Submission]
    rules: list[Rule]  # at most one is a proposal, and it comes first
    is_news: bool  # false if they already hold this very saying


class Rules:
    """The proposals and hints that one project's drafts may join."""

    def __init__(self, likeness: Likeness) -> None:
        self.likeness = likeness
        self.by_id: dict[str, Rule] = {}
        self._by_statement: defaultdict[str, set[str]] = defaultdict(set)
        self._by_session: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, rules: Sequence[Rule], embed: Embed) -> None:
        self.likeness.add((statement for rule in rules for statement in rule.sayings), embed)
        for rule in rules:
            self.remove(rule.id)
            self.by_id[rule.id] = rule
            for holders in self._entries(rule):
                holders.add(rule.id)

    def remove(self, rule_id: str) -> None:
        if rule := self.by_id.pop(rule_id, None):
            for holders in self._entries(rule):
                holders.discard(rule_id)

    def near(self, statements: Iterable[str], bar: float, limit: int = _RULES_COMPARED) -> list[Rule]:
        """The rules that have a wording like one of these, best first."""
        scores: dict[str, float] = {}
        for statement in statements:
            for other in self.likeness.near(statement, bar, _STATEMENTS_COMPARED):
                for rule_id in self._by_statement.get(other, ()):
                    scores[rule_id] = max(scores.get(rule_id, 0), self.likeness.score(statement, other))
        ranked = sorted(scores, key=lambda rule_id: (-scores[rule_id], rule_id))
        return [self.by_id[rule_id] for rule_id in ranked[:limit]]

    def holding(self, statement: str) -> list[Rule]:
        return [self.by_id[rule_id] for rule_id in sorted(self._by_statement.get(statement, ()))]

    def of_session(self, session: str | None) -> list[Rule]:
        return [self.by_id[rule_id] for rule_id in sorted(self._by_session.get(session or "", ()))]

    def gather(
        self,
        draft: Submission,
        bars: Bars,
        earlier: Collection[Submission] = (),
        may_join: Callable[[Rule], bool] = lambda rule: True,
    ) -> Gathered:
        """`earlier` holds the drafts of the same review that came before this one."""
        is_plain_sentence = draft.review.reviewer == BUILTIN and not bars.is_sure(draft)
        bar = SAME_REQUEST if is_plain_sentence else SAME
        candidates = {*self.near([draft.statement], bar), *self.of_session(draft.session)}
        fits = {rule: self._fit(draft, rule, earlier) for rule in candidates if may_join(rule)}
        ranked = sorted((rule for rule in fits if fits[rule] >= bar), key=lambda rule: (-fits[rule], rule.id))
        joined = [rule for rule in ranked if rule.proposal][:1] or ranked[:1]
        drafts = [known for rule in joined for known in rule.drafts]
        draft = _attributed(draft, drafts)
        if any(_is_same_saying(draft, known) for known in drafts):
            return Gathered(drafts, joined, is_news=False)
        drafts = [*(known for known in drafts if not _supersedes(draft, known)), draft]
        # A wording between two others can show that hints which were kept apart are one rule.
        for rule in ranked:
            has_room = len(drafts) + len(rule.drafts) <= MOST_DRAFTS
            if (
                not rule.proposal
                and rule not in joined
                and has_room
                and self._are_one(rule.drafts, drafts, bar)
            ):
                joined.append(rule)
                drafts += rule.drafts
        return Gathered(drafts, joined, is_news=True)

    def proposals_like(self, drafts: Sequence[Submission]) -> list[Rule]:
        """Those that a hint as a whole seems to state, although none of its drafts did alone."""
        near = self.near(dict.fromkeys(draft.statement for draft in drafts), DOUBTFUL)
        return [rule for rule in near if rule.proposal and self._are_one(rule.drafts, drafts, COVERED)]

    def _are_one(self, ours: Sequence[Submission], theirs: Sequence[Submission], bar: float) -> bool:
        return all(map(can_vary, [*ours, *theirs])) and self._closeness(ours, theirs) >= bar

    def _fit(self, draft: Submission, rule: Rule, earlier: Collection[Submission]) -> float:
        if any(is_verbatim(draft, known) for known in rule.drafts):
            return _VERBATIM
        if len(rule.drafts) >= MOST_DRAFTS or not all(map(can_vary, [draft, *rule.drafts])):
            return 0
        closeness = self._closeness([draft], rule.drafts)
        if any(known.evidence == other.evidence for known in rule.drafts for other in earlier):
            return closeness if draft.review.reviewer == BUILTIN or closeness >= _ONE_REVIEW else 0
        if any(_quotes_the_same(draft, known) for known in rule.drafts):
            return SAME_REQUEST + max(closeness, 0)  # another review of the same words
        return closeness

    def _closeness(self, ours: Sequence[Submission], theirs: Sequence[Submission]) -> float:
        """Between the best pair and the average one, so that a rule cannot drift away from its subject."""
        if len({draft.review.habit for draft in (*ours, *theirs)} - {""}) > 1:
            return 0
        scored = [(self.likeness.score(a.statement, b.statement), a, b) for a in ours for b in theirs]
        best, a, b = max(scored, key=lambda pair: pair[0])
        if best < DOUBTFUL or seems_opposed(a.lesson, b.lesson) or seems_opposed(a.title, b.title):
            return 0
        return (best + sum(score for score, _, _ in scored) / len(scored)) / 2

    def _entries(self, rule: Rule) -> list[set[str]]:
        sessions = {draft.session for draft in rule.drafts if draft.session}
        by_statement = [self._by_statement[statement] for statement in rule.sayings]
        return by_statement + [self._by_session[session] for session in sessions]


def is_verbatim(draft: Submission, known: Submission) -> bool:
    same_place = draft.kind == known.kind and draft.target in (None, known.target)
    text = (draft.lesson, known.lesson) if draft.kind == "create" else (draft.body, known.body)
    return same_place and is_repeat(*text)


def can_vary(draft: Submission) -> bool:
    """Updates, skills, traces and the like are whole texts, of which a second one is no mere wording."""
    return draft.kind == "create" and draft.type not in ("reasoning", "critique") and not draft.written_by


def _quotes_the_same(draft: Submission, known: Submission) -> bool:
    return any(
        (ours.session == theirs.session or is_same_turn(ours, theirs)) and overlaps(ours.quote, theirs.quote)
        for ours in draft.evidence
        for theirs in known.evidence
    )


def _supersedes(draft: Submission, known: Submission) -> bool:
    """A model has read the same words again, and the built-in draft would only quote them twice."""
    if draft.review.reviewer == BUILTIN or known.review.reviewer != BUILTIN or not known.evidence:
        return False
    return all(_quotes_the_same(draft, replace(known, evidence=[item])) for item in known.evidence)


def _attributed(draft: Submission, known: Sequence[Submission]) -> Submission:
    """A turn that another session's file holds too counts for that session, and so only once."""
    for item in (item for other in known for item in other.evidence):
        if item.session != draft.session and any(is_same_turn(item, ours) for ours in draft.evidence):
            evidence = [replace(ours, session=item.session) for ours in draft.evidence]
            return replace(draft, session=item.session, evidence=evidence)
    return draft


def _is_same_saying(draft: Submission, known: Submission) -> bool:
    same_review = draft.session == known.session and draft.review.reviewer == known.review.reviewer
    quoted = all(
        any(overlaps(ours.quote, theirs.quote) for theirs in known.evidence) for ours in draft.evidence
    )
    return same_review and quoted and is_verbatim(draft, known)
