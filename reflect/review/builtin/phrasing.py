"""Trimming and tidying a sentence without changing what it says."""

import re

from reflect.review.builtin.cues import unwrapped
from reflect.review.builtin.prose import with_quotations_blanked
from reflect.text import squeeze

TITLE_LENGTH = 84

_FILLER = """ugh+|argh+|hm+|um+|uh|oh+|ah+|eh|oof|yikes|whoa|lol|ok|okay|alright|yeah|yep|yup|yes|nope|nah
    |btw|fyi|by the way|actually|also|and|but|so|anyway|please|pls|plz|hey|honestly|seriously
    |just so you know|so you know|for the record|for future reference|for (?:reference|context
    |background)(?=[,:]| (?:the|this|we|our|i|my) )|while (?:you'?re|we'?re|i'?m) (?:there|in there|at it)
    |heads up|(?:remember|note|keep in mind|bear in mind|be aware) that|you should know that
    |i (?:already |just )?(?:told you|said)(?: that)?(?! to| not)|on second thoughts?|turns out"""
# These are words of the rule unless punctuation sets them off: "no, use tabs" against "no tabs".
_SET_OFF = """no+(?: no+)*|wait|stop(?: stop)*|sorry|right|well|good|great|nice|fine|perfect|thanks|cool
    |close|almost|look|again|remember|note|important|context|reminder|careful|hold on|hang on|not quite
    |not like that|wrong|(?:one|another|small|quick|general) (?:\\w+ )?(?:thing|note|request|rule
    |preference)|(?:new|house|ground) rules?|(?:some|as|a bit of|quick) (?:context|background)(?: (?:since
    |as|on|first|before)(?: [^ ,:]+){0,5})?|(?:a |the |one )?(?:general|other|more) thing(?: [^ ,:]+){0,5}
    |(?:i )?just (?:heard|checked|talked|spoke) (?:from|with|to)(?: [^ ,:]+){1,3}|that settles it|correction
    |that said|keep in mind|worth knowing|decision(?: made)?|decided|settled(?: then)?|final answer|solved
    |found it|that (?:did it|worked|fixed it|was it)|figured it out|(?:looks|thats|that's) (?:good|fine
    |great)|scratch that|for the (?:\\w+) time|like i said|as i said|nein|non|não|nee|нет|ojo|zur info
    |pour info"""
_OPENER = re.compile(
    unwrapped(rf"(?:(?:{_FILLER})(?:[,:;.!…]+ *| +(?:[-–—]+ )?)|(?:{_SET_OFF})(?:[,:;.!…]+ +| [-–—]+ )")
    + r"|no (?=(?:we|i|you|don'?t|never|always|use|it'?s|that'?s|the)\b))",
    re.IGNORECASE,
)
_POLITE_ORDER = re.compile(
    r"(?:can|could) (?:we|you|u) (?:please |just )*((?:use|stick|keep|stop|avoid|always|never) [^?]+)\??",
    re.I,
)
_CLOSER = re.compile(
    r"(?:,? (?:please|pls|plz|thanks|thx|lol|btw|fyi|ok\?|tho)|, (?:ok|okay|remember that))$", re.I
)
_REASON = re.compile(
    r",? (?:because(?! of)|cause(?= (?:we|i|it|they|the) )|cuz|bc|weil|porque|parce que) |, since "
    r"| since (?=(?:we|it|they|our|i) )|,? (?=otherwise )"
)
_CLAUSE_END = re.compile(
    r"(?: so)?[,;:] |[，、；]| [-–—]+ |—| (?=\()"
    r"| (?=(?:but|so(?!,)|because|since(?! \d)|otherwise|which|and (?:we|i|it|they|the|that)) )"
)
_PHRASE_END = re.compile(r" (?=(?:and|or|with|for|so that) )")
_APOSTROPHES = {
    word.replace("'", "").lower(): word
    for word in re.findall(
        r"\S+",
        """don't doesn't didn't isn't aren't wasn't can't won't wouldn't shouldn't couldn't hasn't
        haven't mustn't that's there's what's you're they're you've we've you'll I'm I've I""",
    )
}
_BARE_WORD = re.compile(r"(?<![^ ])[a-z]+(?=[ ,]|$)|(?<![^ ])i(?=['’])")
_ENGLISH = re.compile(
    r"\b(?:the|and|we|you|is|are|not|for|of|my|want|like|prefer|always|never|use|it)\b|^dont ", re.I
)


def trimmed(sentence: str) -> str:
    """Without the "no," and "btw" of conversation, and without its final stop."""
    text = squeeze(sentence).rstrip(".!。！…,;: ")
    while (opener := _OPENER.match(text)) and text[opener.end() :].strip():
        text = text[opener.end() :]
    if polite := _POLITE_ORDER.fullmatch(text):
        text = polite[1]
    return _CLOSER.sub("", text)


def is_filler(sentence: str) -> bool:
    return trimmed(f"{trimmed(sentence)}, rest") == "rest"


def tidied(text: str) -> str:
    """With a capital and its apostrophes. A name such as `useEffect` or `main.py` keeps its spelling."""
    if _ENGLISH.search(text):
        for word in reversed(list(_BARE_WORD.finditer(with_quotations_blanked(text)))):
            text = text[: word.start()] + _APOSTROPHES.get(word[0], word[0]) + text[word.end() :]
    first = re.match(r"[^ ,:;]*", text)
    is_word = first and first[0].islower() and re.sub("['’]", "", first[0]).isalpha()
    return text[0].upper() + text[1:] if is_word else text


def as_sentence(text: str) -> str:
    return tidied(text) + (
        "" if text.endswith(("?", "？")) else "。" if "\u3040" <= text[-1] <= "\u9fff" else "."
    )


def rule_and_reason(text: str) -> tuple[str, str]:
    """Split at "because", where both halves can stand alone."""
    found = _REASON.search(with_quotations_blanked(text))
    if found and text[: found.start()].count(" ") >= 2 and text[found.end() :].count(" ") >= 2:
        return text[: found.start()], text[found.end() :]
    return text, ""


def clause_runs(text: str, length: int) -> list[str]:
    """Each stretch of clauses that fits. Of a longer clause, its first phrases or else all of it."""
    blanked = with_quotations_blanked(text)
    breaks = list(_CLAUSE_END.finditer(blanked))[:8]
    starts = [0, *(found.end() for found in breaks)]
    ends = [*(found.start() for found in breaks), len(text)]
    runs = []
    for start in starts:
        fitting = [end for end in ends if start < end <= start + length]
        phrases = [
            found.start() for found in _PHRASE_END.finditer(blanked, start + length // 2, start + length + 9)
        ]
        cuts = fitting or [end for end in phrases if end <= start + length][-1:]
        cuts = cuts or [end for end in ends if end > start][:1]
        runs += [text[start:end] for end in cuts]
    return runs
