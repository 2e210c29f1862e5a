"""Setting a lesson out as a draft, in the person's own words."""

import re
from pathlib import PurePath

from reflect.index.embed import local_embedder
from reflect.review.builtin.classifier import trained_classifier
from reflect.review.builtin.commands import outline
from reflect.review.builtin.cues import cues_in, plain
from reflect.review.builtin.features import OBJECTING, read_turn
from reflect.review.builtin.lessons import Lesson
from reflect.review.builtin.phrasing import (
    TITLE_LENGTH,
    as_sentence,
    clause_runs,
    rule_and_reason,
    tidied,
    trimmed,
)
from reflect.review.builtin.topics import topics_of
from reflect.review.draft import Draft, LessonType
from reflect.text import clip

_OPENING_CREDIT = 1.0  # a rule usually comes before its elaboration
_TERSE = 10  # words

_POINTS_BACK = re.compile(
    r"(?:\S+ ){0,4}?(?:(?:that|this|those|these)(?= (?:is|are|was|goes|go|should|in|to|for|again|here"
    r"|kind|way)\b|,|$)"
    r"|(?:thats|them|they|theyre|it|its)\b)"
)
_DEPENDS = re.compile(
    r"(?:not|never \S+$|or|nor|which|because|since|otherwise|then|like|even|no matter|unless)\b|\("
)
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


def draft_of(lesson: Lesson) -> Draft:
    rules, reasons, directions = _parts(lesson)
    quotes = [statement.text for statement in lesson.statements]
    title = _title(rules, directions)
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
        confidence=round(lesson.confidence, 2),
        everywhere=bool(_EVERYWHERE.search(plain(" ".join([lead_in, *quotes])))),
    )


def _type(lesson: Lesson) -> LessonType:
    """The words of a correction and of a preference are alike, so the occasion settles it where it can."""
    kind = lesson.core.verdict.type
    if kind in ("correction", "preference") and lesson.turn.context & OBJECTING:
        return "correction"
    return "preference" if kind == "correction" and lesson.turn.opening else kind


def _lead_in(lesson: Lesson) -> str:
    """The sentence before the rule, if it says enough to explain it."""
    before = lesson.lead_in
    return before.text if before and before.can_stand and before.text.count(" ") >= 2 else ""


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


def _title(rules: list[str], directions: list[str]) -> str:
    """The stretch of clauses that reads most like a rule by itself."""
    if directions and (both := _joined_title(rules[-1], directions[0])):
        return both
    worths = {
        text: _worth_as_title(text) + _OPENING_CREDIT * rule.startswith(run)
        for rule in rules
        for run in clause_runs(rule, TITLE_LENGTH)
        if (text := trimmed(run)) and _is_whole(text, rule)
    }
    return clip(tidied(max(worths, key=worths.__getitem__, default=rules[0])), TITLE_LENGTH)


def _joined_title(first: str, second: str) -> str:
    """Both as one title, if they fit."""
    both = tidied(f"{first}; {second[0].lower()}{second[1:]}")
    return both if len(both) <= TITLE_LENGTH else ""


def _is_whole(run: str, rule: str) -> bool:
    """Not a scrap, a dependent clause, the tail of a list or half a bracket."""
    if run == rule:
        return True
    opens_list_tail = not rule.startswith(run) and re.match(r"\S+ (?:and|or) |\w+ing ", run)
    long_enough = run.count(" ") >= 3 or not run.isascii()
    balanced = run.count("(") == run.count(")")
    return long_enough and balanced and not opens_list_tail and not _DEPENDS.match(plain(run))


def _worth_as_title(text: str) -> float:
    verdict = trained_classifier().judge(read_turn([text], set(), local_embedder())[0])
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
        return (
            f"Said after the agent {'tried to run' if action.rejected else 'ran'} `{outline(action.call)}`."
        )
    target = f" on `{PurePath(action.call).name}`" if _PATH.fullmatch(action.call) else ""
    return f"Said after the agent {'tried to use' if action.rejected else 'used'} {action.tool}{target}."
