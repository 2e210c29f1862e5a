"""The one model call for a project: which pairs it is asked about, and what follows from its answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

from reflect import lesson_body
from reflect.kiln import outgoing
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.kiln.submission import Submission, statement_of
from reflect.models.gateway import Gateway
from reflect.retrieval.similarity import is_repeat, reverses
from reflect.staging import judge, missed, regroup, stored
from reflect.staging import pool as pools
from reflect.staging.gathering import MOST_DRAFTS, can_vary
from reflect.staging.judge import Pair, Relation, Rewording
from reflect.staging.likeness import DOUBTFUL
from reflect.staging.links import Links, notes_at, rule_of
from reflect.staging.regroup import Piece, Regrouped
from reflect.staging.rule import Bars, Rule, lead_of
from reflect.staging.writing import Writer
from reflect.text import parse_timestamp

_NEIGHBOURS = 4
_NOTES_ASKED = 2
_TITLE_CHARS = 120
_LESSON_CHARS = 1000


@dataclass(frozen=True, eq=False)
class _Question:
    """Whether a rule's best statement is the same as a draft of its own, another rule or a note."""

    pair: Pair
    rule: Rule
    other: Rule | Note
    urgency: float


def settle(kiln: Kiln, model: Gateway, project: str | None, bars: Bars) -> Regrouped:
    """Ask about a project's doubtful pairs, and regroup by the answers. A failed call changes nothing."""
    with pools.opened(kiln, project) as pool:
        pairs = [question.pair for question in _questions(pool, bars)]
    known = judge.known_relations(kiln, pairs)
    rewordings = judge.ask(kiln, model, [pair for pair in pairs if pair not in known]).rewordings
    # The queue may have changed during the call, so the answers are applied to what is there now.
    with pools.opened(kiln, project) as pool:
        writer = Writer(pool, Links(kiln))
        _flag(writer, _answered(pool, bars))
        answered = _answered(pool, bars)
        pieces = [_worded(pool, piece, rewordings) for piece in _pieces(pool, answered, bars)]
        regrouped = regroup.rewrite(writer, pieces)
        if regrouped.proposals:
            _flag(writer, _answered(pool, bars))
    return regrouped


def _questions(pool: pools.Pool, bars: Bars) -> list[_Question]:
    """Those that bear on what the person sees come first, and among them the likeliest pairs."""
    rules = [rule for _, rule in sorted(pool.rules.by_id.items()) if _is_in_play(rule)]
    leads = {rule: lead_of(rule.drafts, pool.likeness) for rule in rules}
    questions: dict[frozenset[str], _Question] = {}

    def add(rule: Rule, statement: str, other: Rule | Note, urgency: float) -> None:
        pair = (leads[rule].statement, statement)
        if not is_repeat(*pair):
            questions.setdefault(frozenset(pair), _Question(pair, rule, other, urgency))

    for rule in rules:
        for other in pool.rules.near(rule.statements, DOUBTFUL, _NEIGHBOURS + 1):
            if other in leads and other is not rule and _could_matter(rule, other, bars):
                score = pool.likeness.score(leads[rule].statement, leads[other].statement)
                add(rule, leads[other].statement, other, score + 0.1 * bool(rule.proposal and other.proposal))
        if rule.proposal is None:
            continue
        for statement in rule.statements if stored.is_untouched(rule.proposal) else ():
            add(rule, statement, rule, 1)
        related = notes_at(pool.kiln, [note.path for note in rule.proposal.related[:_NOTES_ASKED]])
        for note in outgoing.all_cleared(pool.kiln, related, "model"):
            add(rule, statement_of(note.title, rule_of(note)), note, 1)
    return sorted(questions.values(), key=lambda question: -question.urgency)


def _is_in_play(rule: Rule) -> bool:
    return all(map(can_vary, rule.drafts)) and not (rule.proposal and rule.proposal.folded)


def _could_matter(rule: Rule, other: Rule, bars: Bars) -> bool:
    drafts = [*rule.drafts, *other.drafts]
    if len({(draft.session, draft.review.reviewer) for draft in drafts}) == 1:
        return False  # one review saw them side by side, or else the person wrote both
    return bool(rule.proposal or other.proposal) or bars.is_repeated(drafts)


def _answered(pool: pools.Pool, bars: Bars) -> dict[_Question, Relation]:
    questions = _questions(pool, bars)
    relations = judge.known_relations(pool.kiln, [question.pair for question in questions])
    return {question: relations[question.pair] for question in questions if question.pair in relations}


def _flag(writer: Writer, answered: Mapping[_Question, Relation]) -> None:
    """Tell each proposal what it was found to reverse or restate."""
    flags: dict[Rule, dict[str, object]] = {}
    for question, relation in answered.items():
        rule, other = question.rule, question.other
        if isinstance(other, Note) and relation != "different":
            flags.setdefault(rule, {}).setdefault(
                "restates" if relation == "same" else "may_reverse", other.path
            )
            for item in rule.evidence if relation == "same" else ():
                if said := parse_timestamp(item.at):
                    missed.record(writer.pool.kiln, other, item.session, item.quote, said)
        elif isinstance(other, Rule) and relation == "opposite" and rule is not other:
            for one, its_opposite in ((rule, other), (other, rule)):
                if its_opposite.proposal:
                    flags.setdefault(one, {}).setdefault("opposes", its_opposite.proposal.title)
    for rule, details in flags.items():
        if rule.proposal and any(rule.proposal.review.get(key) != value for key, value in details.items()):
            writer.save(rule.proposal, rule.proposal.with_review(**details))


def _pieces(pool: pools.Pool, answered: Mapping[_Question, Relation], bars: Bars) -> list[Piece]:
    """Every rule that an answer touches, taken apart into its statements and put together again."""
    between_rules = [(question, question.other) for question in answered if isinstance(question.other, Rule)]
    rules = list(dict.fromkeys(rule for question, other in between_rules for rule in (question.rule, other)))
    apart = {frozenset(question.pair) for question, _ in between_rules if answered[question] != "same"}
    groups = {(rule, statement): [(rule, statement)] for rule in rules for statement in rule.statements}

    def join(one: tuple[Rule, str], other: tuple[Rule, str]) -> None:
        both = [*groups[one], *groups[other]]
        if groups[one] is groups[other] or len({rule for rule, _ in both if _is_the_persons(rule)}) > 1:
            return
        clashes = any(frozenset((a, b)) in apart for _, a in groups[one] for _, b in groups[other])
        if not clashes and len(_drafts(both)) <= MOST_DRAFTS:
            groups.update(dict.fromkeys(both, both))

    for question, other in between_rules:
        if other is question.rule and answered[question] == "same":
            join((other, question.pair[0]), (other, question.pair[1]))
    for rule in rules:  # what was not asked about stays together
        for a, b in combinations(rule.statements, 2):
            join((rule, a), (rule, b))
    for question, other in between_rules:
        if answered[question] == "same" and not reverses(*question.pair):
            join((question.rule, question.pair[0]), (other, question.pair[1]))
    return [
        _piece(members, bars) for members in {id(members): members for members in groups.values()}.values()
    ]


def _is_the_persons(rule: Rule) -> bool:
    return rule.proposal is not None and not stored.is_untouched(rule.proposal)


def _drafts(members: Sequence[tuple[Rule, str]]) -> list[Submission]:
    return [draft for rule, statement in members for draft in rule.drafts if draft.statement == statement]


def _piece(members: Sequence[tuple[Rule, str]], bars: Bars) -> Piece:
    drafts, sources = _drafts(members), list(dict.fromkeys(rule for rule, _ in members))
    has_a_whole_proposal = any(
        rule.proposal and all((rule, statement) in members for statement in rule.statements)
        for rule in sources
    )
    is_due = has_a_whole_proposal or any(map(bars.is_sure, drafts)) or bars.is_repeated(drafts)
    was_only_a_hint = len(sources) == 1 and not sources[0].proposal
    return Piece(drafts, sources, is_proposal=is_due and not was_only_a_hint)


def _worded(pool: pools.Pool, piece: Piece, rewordings: Sequence[Rewording]) -> Piece:
    """With the model's sentence for these drafts, if it gave one that is true to them."""
    statements = {draft.statement for draft in piece.drafts}
    for rewording in rewordings if piece.is_proposal else ():
        covers = len(rewording.statements) > 1 and rewording.statements <= statements
        fits = 0 < len(rewording.title) <= _TITLE_CHARS and 0 < len(rewording.lesson) <= _LESSON_CHARS
        if not covers or not fits:
            continue
        lead = lead_of(piece.drafts, pool.likeness)
        rest = lead.body.removeprefix(lesson_body.lesson_of(lead.body))
        review = replace(lead.review, worded_by=pool.kiln.settings.reviewer_name)
        worded = replace(lead, title=rewording.title, body=rewording.lesson + rest, review=review)
        pool.expect([worded.statement])
        is_near = any(pool.likeness.score(worded.statement, said) >= DOUBTFUL for said in statements)
        if is_near and not any(reverses(worded.lesson, draft.lesson) for draft in piece.drafts):
            return replace(piece, worded=worded)
    return piece
