"""Trimming and tidying a sentence without changing what it says."""

import re

from reflect.review.builtin.own_sentences import is_question, with_quotations_blanked
from reflect.review.builtin.words import LISTS, either, plain
from reflect.text import squeeze

TITLE_LENGTH = 84
LONGEST_TITLE = 120  # for a clause that cannot be cut

_OPENER = re.compile(
    rf"(?:(?:{either('openers', 'filler')})(?:[,:;.!…]+ *| +(?:[-–—]+ )?)"
    rf"|(?:{either('openers', 'set_off')})(?:[,:;.!…]+ +| [-–—]+ )"
    r"|no (?=(?:we|i|you|don'?t|never|always|use|it'?s|that'?s|the)\b))",
    re.IGNORECASE,
)
# "Can we not ..." may mean either thing, so it stays a question.
_POLITE_ORDER = re.compile(
    r"(?:(?:can|could) (?:we(?! not)|you|u)|let['’]?s) (?:please |just |also |maybe )*"
    r"(not )?([^?]+ [^?]+)\??",
    re.IGNORECASE,
)
_ASKS = re.compile(
    r"(?:why|how|what|whats|who|which) |(?:where|when) (?:is|are|do|does|did|should|can|will) "
    r"|(?:is|are|was|were|does|did|has|can|could|should|shall|would|will|isnt|arent|didnt|doesnt|shouldnt) "
    r"(?:i|we|you|u|it|this|that|there|they|the) |(?:do|have) (?:i|we|you|they) "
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
_PHRASE_END = re.compile(r" (?=(?:and|so that) )")
_APOSTROPHES = {word.replace("'", "").lower(): word for word in LISTS["grammar"]["contractions"]}
_BARE_WORD = re.compile(r"(?<![^ ])[a-z]+(?=[ ,]|$)|(?<![^ ])i(?=['’])")
_I_WOULD = re.compile(r"(?<![^ ])[iI]d(?= (?:like|rather|prefer) )")
_ENGLISH = re.compile(
    r"\b(?:the|and|we|you|is|are|not|for|of|my|want|like|prefer|always|never|use|it)\b|^dont ", re.I
)


def trimmed(sentence: str) -> str:
    """Without the "no," and "btw" of conversation, and without its final stop."""
    text = squeeze(sentence).rstrip(".!。！…,;:\\ ")
    while (opener := _OPENER.match(text)) and text[opener.end() :].strip():
        text = text[opener.end() :]
    if polite := _POLITE_ORDER.fullmatch(text):
        text = f"don't {polite[2]}" if polite[1] else polite[2]
    return _CLOSER.sub("", text)


def asks(text: str) -> bool:
    """Whether it is a question, with or without its mark."""
    return is_question(text) or "?" in with_quotations_blanked(text) or bool(_ASKS.match(plain(text)))


def is_filler(sentence: str) -> bool:
    """Whether it is nothing but an opener, such as "ok, thanks"."""
    return trimmed(f"{trimmed(sentence)}, rest") == "rest"


def tidied(text: str) -> str:
    """With a capital and its apostrophes. A name such as `useEffect` or `main.py` keeps its spelling."""
    if _ENGLISH.search(text):
        text = _I_WOULD.sub("I'd", text)
        for word in reversed(list(_BARE_WORD.finditer(with_quotations_blanked(text)))):
            text = text[: word.start()] + _APOSTROPHES.get(word[0], word[0]) + text[word.end() :]
    first = re.match(r"[^ ,:;]*", text)
    is_word = first and first[0].islower() and re.sub("['’]", "", first[0]).isalpha()
    return text[0].upper() + text[1:] if is_word else text


def as_sentence(text: str) -> str:
    """Tidied, and with its final stop."""
    return tidied(text) + (
        "" if text.endswith(("?", "？")) else "。" if "\u3040" <= text[-1] <= "\u9fff" else "."
    )


def rule_and_reason(text: str) -> tuple[str, str]:
    """Split at "because", where both halves can stand alone."""
    found = _REASON.search(with_quotations_blanked(text))
    if found and text[: found.start()].count(" ") >= 2 and text[found.end() :].count(" ") >= 2:
        return text[: found.start()], text[found.end() :]
    return text, ""


def clause_runs(text: str) -> list[str]:
    """Each stretch of clauses that fits a title. Of a longer clause, what comes before an "and"."""
    blanked = with_quotations_blanked(text)
    breaks = list(_CLAUSE_END.finditer(blanked))[:8]
    starts = [0, *(found.end() for found in breaks)]
    ends = [*(found.start() for found in breaks), len(text)]
    runs = []
    for start in starts:
        fitting = [end for end in ends if start < end <= start + LONGEST_TITLE]
        phrases = _PHRASE_END.finditer(blanked, start + TITLE_LENGTH // 2, start + LONGEST_TITLE)
        runs += [text[start:end] for end in fitting or [found.start() for found in phrases][-1:]]
    return runs
