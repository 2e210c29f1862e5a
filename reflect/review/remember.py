"""Drafts for what the person asked in so many words to have remembered. These are always staged."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from reflect.review.digest import own_lines
from reflect.review.draft import Draft
from reflect.sentences import split_sentences
from reflect.staging.rule import overlaps
from reflect.text import clip
from reflect.transcripts.session import Session

ASKED = 1.0  # as a confidence, which no floor is above
_TITLE_CHARS = 120
_RULE_CHARS = 1000
_LATER = r"""(?:for\ (?:the\ )?(?:future(?:\ \w+)?|next\ time|later)
    |from\ now\ on|going\ forward|in\ (?:the\ )?future|always|permanently
    |(?:for|in|across)\ (?:\w+\ ){1,3}(?:projects?|repos?|repository|sessions?))"""
_LEAD_IN = r"""(?:(?:and|also|ok|okay|oh|no|yes|so|but|please|pls|btw|always|just|(?:can|could|will)\ you
    |i(?:\ want|\ need|['’]d\ like|\ would\ like)\ you\ to|you\ (?:must|should|need\ to))[,\ ]+)*"""
# "Remember to add the header" is about the task in hand, and "remember when" is a question. Neither is here.
_REQUEST = re.compile(
    rf"""(?:remember|memori[sz]e)\ (?:this|that|the\ following)
           (?:\ (?:rule|one|fact|preference))?(?:\ {_LATER})?
       |remember\ (?:it\ )?{_LATER}
       |remember(?=,?\ (?:we|i|our|always|never|don['’]?t)\b)
       |(?:remember|note\ {_LATER}|{_LATER},?\ remember)(?=\s*:)
       |{_LATER},?\ remember(?:\ to)?
       |(?:add|save|commit|put)\ (?:this|that|it)\ (?:to|in)\ (?:your\ )?memory
       |(?:make|take)\ a\ note\ of\ (?:this|that)
       |请?记住(?:这一点|这个)?|覚えて(?:おいて)?(?:ください)?
       |merke?\ dir(?:\ das)?|recuerda\ esto|retiens\ (?:ceci|ça)""",
    re.IGNORECASE | re.VERBOSE,
)
_OPENING = re.compile(rf"{_LEAD_IN}(?P<request>{_REQUEST.pattern})(?P<rest>.*)", re.IGNORECASE | re.VERBOSE)
_CLOSING = re.compile(
    rf"(?P<rule>.+?)\s*[,;—–-]\s*{_LEAD_IN}(?:{_REQUEST.pattern})(?:,?\ please)?\W*",
    re.IGNORECASE | re.VERBOSE,
)
_BREAK = re.compile(r"\s*(?:,?\s*please)?(?:[:：,，.。!！?—–]|-\s|$)[\s:.!-]*")
_BOLD = re.compile(r"\*\*(?=\S)([^*\n]{1,200})\*\*")
_ITEM = re.compile(r"\s*(?:[-*•]|\d{1,2}[.)]) +(.+)")
_ONE_LINE_BLOCK = re.compile(r"(?<=[:：])\s*```\w*\n([^\n`]{1,200})\n```\s*")
_EVERYWHERE = re.compile(r"(?i)\b(?:all|every|any)\b")


def asked_to_remember(session: Session, start: int = 0) -> list[Draft]:
    turns = [message.text for message in session.messages[start:] if message.role == "human"]
    return [draft for turn in turns if _REQUEST.search(turn) for draft in _requests(turn)]


def honoured(drafts: Sequence[Draft], asked: Sequence[Draft]) -> list[Draft]:
    """Where the reviewer drafted a request too, its wording is used. Either way the draft is sure."""

    def answers(draft: Draft, request: Draft) -> bool:
        return not draft.habit and any(overlaps(quote, request.quotes[0]) for quote in draft.quotes)

    # The built-in reviewer may only repeat the sentence, with the request still in it.
    echoes = [draft for draft in drafts if _OPENING.fullmatch(draft.title) or _CLOSING.fullmatch(draft.title)]
    drafts = [draft for draft in drafts if draft not in echoes or not any(answers(draft, r) for r in asked)]
    sure = [
        replace(draft, confidence=ASKED, rated=True)
        if any(answers(draft, request) for request in asked)
        else draft
        for draft in drafts
    ]
    return sure + [request for request in asked if not any(answers(draft, request) for draft in drafts)]


def _requests(turn: str) -> Iterator[Draft]:
    block = _ONE_LINE_BLOCK.search(turn)
    lines = own_lines(_BOLD.sub(r"\1", _ONE_LINE_BLOCK.sub(r" `\1` ", turn, count=1)))
    sentences = [sentence for line in lines for sentence in split_sentences(line)]
    for place, sentence in enumerate(sentences):
        if len(sentence) > _RULE_CHARS:
            continue
        if closing := _CLOSING.fullmatch(sentence):
            request, said = sentence[closing.end("rule") :], [(closing["rule"], sentence)]
        elif opening := _OPENING.fullmatch(sentence):
            is_polite = "you" in sentence[: opening.start("request")].lower()  # and so no real question
            request, rule = opening["request"], _rule_after(opening, is_polite=is_polite)
            said = [(rule, sentence)] if rule else []
            if rule == "":
                said = [(text, text) for text in _pointed_at(sentences, place, lines)]
        else:
            continue
        for rule, quote in said:
            if not rule.endswith(("?", "？")) and (len(rule.split()) > 1 or not rule.isascii()):
                typed = quote.replace(f"`{block[1]}`", block[0]) if block else quote
                yield replace(_draft(rule, typed), everywhere=bool(_EVERYWHERE.search(request)))


def _pointed_at(sentences: list[str], place: int, lines: list[str]) -> list[str]:
    """What a request that stands alone is about: the list or the sentence after it, or the one before."""
    request = sentences[place]
    before, after = sentences[max(place - 1, 0) : place], sentences[place + 1 : place + 2]
    below = next((lines[at + 1 :] for at, line in enumerate(lines) if line.rstrip().endswith(request)), [])
    items = [item[1] for item in takewhile(bool, map(_ITEM.fullmatch, below)) if item]
    # "This" usually announces what follows, and "that" refers to what went before.
    announces = request.endswith((":", "：")) or (bool(after) and "this" in request.lower())
    return (items or after) if announces or not before else before


def _rule_after(opening: re.Match[str], *, is_polite: bool) -> str | None:
    """None where the words go on as one phrase, as in "remember this bug from last week"."""
    request, rest = opening["request"].lower(), opening["rest"].rstrip("?" if is_polite else "")
    if gap := _BREAK.match(rest):
        return rest[gap.end() :]
    is_clause = request.endswith((" that", " to", "remember")) or not request.isascii()
    return rest.strip() if is_clause and (rest.startswith(" ") or not request.isascii()) else None


def _draft(rule: str, quote: str) -> Draft:
    first = rule.split()[0]
    lesson = rule[0].upper() + rule[1:] if first.isalpha() and first.islower() else rule
    lesson += "." if lesson[-1].isalnum() and lesson.isascii() else ""
    return Draft(clip(lesson.rstrip(".!。"), _TITLE_CHARS), lesson, [quote], confidence=ASKED)
