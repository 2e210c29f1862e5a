"""Setting a lesson out as a draft, in the person's own words."""

import re
from pathlib import PurePath

from reflect import lesson_body
from reflect.review.builtin.commands import outline
from reflect.review.builtin.features import OBJECTING
from reflect.review.builtin.phrasing import (
    TITLE_LENGTH,
    as_sentence,
    asks,
    clause_runs,
    rule_and_reason,
    tidied,
    trimmed,
)
from reflect.review.builtin.rules import Lesson
from reflect.review.builtin.statements import Judge
from reflect.review.builtin.thresholds import DOUBTFUL
from reflect.review.builtin.words import cues_in, plain, topics_of
from reflect.review.draft import Draft, LessonType

_OPENING_CREDIT = 2.0  # a rule usually comes before its elaboration
_TERSE = 10  # words
_MEANT_TO_LAST = frozenset({"henceforth", "remember", "here"})

_POINTS_BACK = re.compile(
    r"(?:\S+ ){0,4}?(?:(?:that|this|those|these)(?= (?:is|are|was|goes|go|should|in|to|for|again|here"
    r"|kind|way)\b|,|$)"
    r"|(?:thats|them|they|theyre|it|its)\b)"
)
_DEPENDS = re.compile(r"(?:not|or|nor|which|because|since|otherwise|like|that (?:i|we|you)|as well)\b|[(>]")
_CONTINUES = re.compile(r"(?:never \S+$|then|even|no matter|unless|\S+ (?:and|or)|\w+ing)\b")
_ONLY_A_CONDITION = re.compile(r"(?:if|when|whenever|before|after|once|while|for|in|on|to)\b[^,:;]*$")
_COMPLAINS = re.compile(r"(?:you|u) (?:did|didnt|havent|just|were)\b")
_DANGLES = re.compile(r"\b(?:the|an?|and|or|but|of|that|so|is|are|be|my|our)$")
_PROHIBITION = re.compile(r"(?:we |you |i )?(?:dont|do not|never|no|stop|quit|avoid|shouldnt|cant)\b")
_DIRECTION = re.compile(
    r"(?:just |always |only )?(?:use|put|write|run|call|ask|change|make|keep|go|add|stage|open|fix) "
)
_ABOUT_THE_AGENT = re.compile(r"\b(?:you|youve|youre|u|whyd)\b|\?$")
_PATH = re.compile(r"[\w~./-]{1,300}")
_EVERYWHERE = re.compile(
    r"\b(?:(?:all|any|every|each|whatever|whichever|across|no matter (?:the|which|what)"
    r"|regardless of(?: the)?)"
    r"(?: (?:of )?(?:my|our|the|other))? (?:projects?|repos?|repositor(?:y|ies)|codebases?"
    r"|conversations?|chats?)"
    r"(?! (?:has|have|gets?|page|settings?|list|names?)\b)|not (?:just|only) (?:in "
    r"|for )?this (?:project|repo)|(?:goes for|applies to) everything i do"
    r"|(?:anything|everything) (?:we|i|you) (?:ever )?work on|allen (?:meinen )?projekten|todos (?:mis"
    r"|los|os|meus) pro[yj]ec?tos"
    r"|tous (?:mes|les) projets|во всех проектах)\b|所有项目|すべてのプロジェクト"
)


def draft_of(lesson: Lesson, judge: Judge) -> Draft | None:
    """None if no part of it would do as a title."""
    rules, reasons, directions = _parts(lesson)
    quotes = [statement.text for statement in lesson.statements]
    core = rule_and_reason(trimmed(lesson.core.text))[0]
    title = _title(rules, directions, core, judge)
    if not title:
        return None
    lead_in = _lead_in(lesson)
    if lead_in and _POINTS_BACK.match(plain(rules[0])):
        rules.insert(0, trimmed(lead_in))
        quotes.insert(0, lead_in)
        title = (_POINTS_BACK.match(plain(title)) and _joined_title(rules[0], rules[1])) or title
    elif _ABOUT_THE_AGENT.search(plain(lead_in)):
        quotes.append(lead_in)
    text = " ".join(map(as_sentence, rules))
    kind = _type(lesson)
    return Draft(
        title=title,
        lesson="\n\n".join(filter(None, [text, _occasion(lesson, text)])),
        quotes=list(dict.fromkeys([*quotes, *lesson.repeats])),
        type=kind,
        why=" ".join(map(as_sentence, reasons)),
        instead=" ".join(map(as_sentence, directions)),
        tags=[kind, *topics_of(" ".join([title, *rules, *directions]))],
        confidence=round(_confidence(lesson, title, judge), 2),
        everywhere=bool(_EVERYWHERE.search(plain(" ".join([lead_in, *quotes])))),
    )


def _confidence(lesson: Lesson, title: str, judge: Judge) -> float:
    """In a long session, what is not worded as a rule is usually about the work in hand."""
    is_explicit = cues_in(title) & {"prescribes", "always"} or lesson.core.reading.cues & _MEANT_TO_LAST
    return lesson.confidence if is_explicit or not judge.is_long else min(lesson.confidence, DOUBTFUL)


def _type(lesson: Lesson) -> LessonType:
    """The words of a correction and of a preference are alike, so the occasion settles it where it can."""
    kind = lesson.core.verdict.type
    if kind in ("correction", "preference") and lesson.turn.context & OBJECTING:
        return "correction"
    return "preference" if kind == "correction" and lesson.turn.opening else kind


def _lead_in(lesson: Lesson) -> str:
    """The sentence before the rule, if it says enough to explain it."""
    before = lesson.lead_in
    return before.text if before and before.is_remark and before.text.count(" ") >= 2 else ""


def _parts(lesson: Lesson) -> tuple[list[str], list[str], list[str]]:
    """What the rule is, why it holds, and what to do in place of what it forbids."""
    rules: list[str] = []
    reasons: list[str] = []
    directions: list[str] = []
    for statement in lesson.statements:
        text = trimmed(statement.text)
        if rules and statement.verdict.reason > 0:
            reasons.append(text)
            continue
        rule, reason = rule_and_reason(text)
        reasons += filter(None, [reason])
        follows_prohibition = rules and _PROHIBITION.match(plain(rules[-1]))
        (directions if follows_prohibition and _DIRECTION.match(plain(rule)) else rules).append(rule)
    return rules, reasons, directions


def _title(rules: list[str], directions: list[str], core: str, judge: Judge) -> str:
    """The stretch of clauses that reads most like a rule by itself, or "" if none stands alone."""
    if directions and (both := _joined_title(rules[-1], directions[0])):
        return both
    worths = {
        text: _worth_as_title(text, judge) + _OPENING_CREDIT * rule.startswith(run) + (rule == core)
        for rule in rules
        for run in clause_runs(rule)
        if (text := trimmed(run)) and _is_whole(text, rule)
    }
    return tidied(max(worths, key=worths.__getitem__)) if worths else ""


def _joined_title(first: str, second: str) -> str:
    """Both as one title, if they fit."""
    both = tidied(f"{first}; {second[0].lower()}{second[1:]}")
    return both if len(both) <= TITLE_LENGTH else ""


def _is_whole(run: str, rule: str) -> bool:
    """Not a question, a scrap, a dependent clause, the tail of a list or half a bracket or quotation."""
    lowered, is_cut_out = plain(run), run != rule
    if asks(run) or _DEPENDS.match(lowered) or run.count("(") != run.count(")") or run.count('"') % 2:
        return False
    if _COMPLAINS.match(lowered) or "observes" in cues_in(run):
        return False
    if run.isascii() and run.count(" ") < (3 if is_cut_out else 1):
        return False
    if not rule.startswith(run) and _CONTINUES.match(lowered):
        return False
    return rule.endswith(run) or not (_ONLY_A_CONDITION.match(lowered) or _DANGLES.search(lowered))


def _worth_as_title(text: str, judge: Judge) -> float:
    verdict = judge.alone(text)
    vague = bool(_POINTS_BACK.match(plain(text)))
    faults = 1.5 * vague + 2 * (len(text) > TITLE_LENGTH) + max(verdict.reason, 0)
    return min(verdict.lesson, 2.5) + 0.3 * min(text.count(" "), 12) - faults


def _occasion(lesson: Lesson, text: str) -> str:
    """What the agent had just done, for a correction that is too terse to make sense without it."""
    action = lesson.turn.last_action
    terse = text.count(" ") < _TERSE or _POINTS_BACK.match(plain(text)) or "rebuke" in cues_in(text)
    if not action or not terse or lesson.core.verdict.type in ("fact", "decision"):
        return ""
    if action.shell:
        return lesson_body.occasion(
            f"{'tried to run' if action.rejected else 'ran'} `{outline(action.call)}`"
        )
    target = f" on `{PurePath(action.call).name}`" if _PATH.fullmatch(action.call) else ""
    return lesson_body.occasion(f"{'tried to use' if action.rejected else 'used'} {action.tool}{target}")
