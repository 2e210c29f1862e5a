"""Whether two statements repeat, restate or reverse each other."""

import re
import unicodedata
from functools import lru_cache

from reflect.retrieval.signals import is_latin
from reflect.retrieval.stance import Stance, is_number, stance

_READ_CHARS = 2000
_CLOSE_TERMS = 2  # statements that differ in no more terms than this are variants of one sentence
# These rule something out only in a way, so "test before you push" is no negation of "push".
_CONDITIONAL = frozenset({"before", "prior", "without", "unless", "until", "only", "if", "when", "except"})
_NEGATIONS = ("not", "never")
_CJK_NEGATION = re.compile("不要?|[別别勿禁않]|ない|지 마")
_CONTRACTIONS = {
    "n't": " not",
    "'re": " are",
    "'ll": " will",
    "'ve": " have",
    "dont": "do not",
    "cannot": "ca not",
}
_CONTRACTION = re.compile(r"(?i)n't\b|'re\b|'ll\b|'ve\b|\bdont\b|\bcannot\b")
# Signs stay, since `<` and `>`, `C` and `C++`, or `-f` and `-F` are different rules.
_TOKEN = re.compile(
    r"(?:(?<![\w-])[-.]{1,2})?\w+(?:\.\w+)*"
    r"|[!?](?=[\w=])|(?<= )\.(?!\S)|[^-\w\s.,;:!?'\"`“”()…—–。，、]"
)
_NOISE = frozenset({"please", "pls", "the", "an", "a", "always", "thanks", "kindly"})
_LETTER_A = frozenset({("a", ""), ("a", "not"), ("a", "over"), ("a", "instead")})
_PREAMBLE = re.compile(
    r"(?i)(?:(?:no|nope|again|actually|ok|okay|remember|also|as i said|i told you|from now on)\s*[,:.!]+\s*"
    r"|(?:remember|make sure|be sure) to\s+|(?:you|we) (?:should|must)\s+|please\s+)*"
)


def is_repeat(a: str, b: str) -> bool:
    """The same words in the same order, apart from case, punctuation, articles and politeness."""
    return wording_of(a) == wording_of(b)


def may_reverse(a: str, b: str) -> bool:
    """False only where the wording shows that two statements on one subject agree."""
    if is_repeat(a, b):
        return False
    if max(len(a), len(b)) > _READ_CHARS:
        return True
    first, second = stance(a), stance(b)
    return (
        not is_latin(a + b)
        or first.amounts != second.amounts
        or first.lifting != second.lifting
        or _contradicts(first, second)
        or _contradicts(second, first)
        or _substitutes(first, second)
        or _swaps(first, second)
        or not _agree(first, second)
    )


def reverses(a: str, b: str) -> bool:
    """True only in the certain cases: one rules out just what the other asks for, or gives another number."""
    if is_repeat(a, b) or max(len(a), len(b)) > _READ_CHARS:
        return False
    if not is_latin(a + b):
        same_otherwise = is_repeat(_CJK_NEGATION.sub("", a), _CJK_NEGATION.sub("", b))
        return same_otherwise and len(_CJK_NEGATION.findall(a)) != len(_CJK_NEGATION.findall(b))
    if _gives_another_number(wording_of(a), wording_of(b)) or _adds_negation(wording_of(a), wording_of(b)):
        return True
    first, second = stance(a), stance(b)
    same_conditions = _CONDITIONAL.intersection(wording_of(a)) == _CONDITIONAL.intersection(wording_of(b))
    comparable = same_conditions and _unsigned(first.amounts) == _unsigned(second.amounts)
    return comparable and (_negates(first, second) or _negates(second, first))


def restates(a: str, b: str) -> bool:
    """True only where `a` surely gives the rule `b` again: it takes the same sides, and has nothing new."""
    if is_repeat(a, b):
        return True
    if may_reverse(a, b):
        return False
    ours, theirs = stance(a).terms, stance(b).terms
    shared = ours & theirs
    return len(shared) >= max(2, 0.8 * len(ours), 0.6 * len(theirs))


def seems_opposed(a: str, b: str) -> bool:
    """Whether two variants of a sentence differ where it matters. It keeps them apart, and claims nothing."""
    if is_repeat(a, b):
        return False
    if not is_latin(a + b):
        return bool(_CJK_NEGATION.search(a)) != bool(_CJK_NEGATION.search(b))
    first, second = stance(a[:_READ_CHARS]), stance(b[:_READ_CHARS])
    ours, theirs = first.terms - second.terms, second.terms - first.terms
    if _turns_round(first, second) or reverses(a, b):
        return True
    if max(len(ours), len(theirs)) > _CLOSE_TERMS:
        return False
    return (
        bool(first.amounts - second.amounts and second.amounts - first.amounts)
        or bool(first.chosen & ours and second.chosen & theirs and len(ours) == len(theirs) == 1)
        or _contradicts(first, second)
        or _contradicts(second, first)
        or _names_another(a, b)
        or (not ours and not theirs and _swaps(first, second))
    )


@lru_cache(maxsize=1024)
def wording_of(text: str) -> tuple[str, ...]:
    """The words that `is_repeat` compares."""
    plain = unicodedata.normalize("NFKC", text).replace("’", "'").replace("**", "").strip()
    plain = _CONTRACTION.sub(lambda found: _CONTRACTIONS[found[0].lower()], _PREAMBLE.sub("", plain, count=1))
    words = [word if word.startswith("-") else word.casefold() for word in _TOKEN.findall(plain)]
    # In "not always" and "option A" the small word carries the meaning.
    kept = [
        word
        for previous, word, following in zip(["", *words], words, [*words[1:], ""], strict=False)
        if word not in _NOISE or (previous, word) == ("not", "always") or (word, following) in _LETTER_A
    ]
    return tuple(kept or [text.strip()])


def _contradicts(one: Stance, other: Stance) -> bool:
    """`other` wants what `one` rules out."""
    ruled_out = (one.unwanted - one.wanted) & (other.wanted - other.unwanted)
    # "Don't install with npm" does not rule out installing, if the other is against npm too.
    same_sides = one.unwanted & other.unwanted and one.wanted & other.wanted
    return bool(ruled_out & other.chosen if same_sides and not one.wanted & other.unwanted else ruled_out)


def _negates(one: Stance, other: Stance) -> bool:
    """`other` asks for all that `one` rules out, and for nothing that `one` does not name."""
    return bool(one.unwanted) and one.unwanted <= other.wanted - other.unwanted and other.terms <= one.terms


def _turns_round(one: Stance, other: Stance) -> bool:
    """Each wants something that the other rules out, as in "pnpm, not npm" and "npm, not pnpm"."""
    return all(
        (first.unwanted - first.wanted) & (second.wanted - second.unwanted)
        for first, second in ((one, other), (other, one))
    )


def _unsigned(amounts: set[str]) -> set[str]:
    return {amount.removeprefix("not ") for amount in amounts}


def _gives_another_number(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    differing = [pair for pair in zip(one, other, strict=False) if pair[0] != pair[1]]
    return len(one) == len(other) and len(differing) == 1 and all(map(is_number, differing[0]))


def _adds_negation(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    ours, theirs = ([word for word in words if word not in (*_NEGATIONS, "do")] for words in (one, other))
    negations = sum(word in _NEGATIONS for word in (*one, *other))
    return ours == theirs and negations % 2 == 1


def _names_another(a: str, b: str) -> bool:
    """All that differs is single letters or signs, as in "C" and "C++", which the stance does not read."""
    differing = set(wording_of(a)) ^ set(wording_of(b))
    return bool(differing) and all(len(word) == 1 for word in differing)


def _substitutes(one: Stance, other: Stance) -> bool:
    """Each has a word of its own in the same place: "indent with tabs", "indent with spaces"."""
    ours, theirs = one.terms - other.terms, other.terms - one.terms
    if one.chosen & ours and other.chosen & theirs:
        return True
    if one.unwanted & other.unwanted and (one.chosen & other.wanted or other.chosen & one.wanted):
        return False  # they choose the same thing over the same thing, so the rest is wording
    places = [
        {side for side, term in found.slots if term in own} for found, own in ((one, ours), (other, theirs))
    ]
    same_place = (places[0] & places[1]) - {"_", "the_", "_the"}
    return bool(same_place or len(ours) == len(theirs) == 1)


def _swaps(one: Stance, other: Stance) -> bool:
    """The same things in other roles: "tabs in Go, spaces in C", or "lint, then test"."""
    shared = one.wanted & other.wanted
    ours, theirs = ([term for term in dict.fromkeys(found.order) if term in shared] for found in (one, other))
    moved = [place for place, term in enumerate(ours) if term != theirs[place]]
    if one.is_sequence or other.is_sequence:
        return bool(moved)
    return len(moved) == 2 and (moved[1] - moved[0] > 1 or one.terms == other.terms)


def _agree(one: Stance, other: Stance) -> bool:
    if bool(one.unwanted) != bool(other.unwanted) and not (one.wanted and other.wanted):
        return False
    if one.unwanted & other.unwanted or one.chosen & other.chosen:
        return True
    return len(one.wanted & other.wanted) >= max(len(one.wanted | other.wanted) * 0.6, 2)
