"""Whether two statements repeat, restate or reverse each other."""

import re
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING

from reflect.recall.signals import is_latin, passage_terms
from reflect.recall.stance import Stance, stance

if TYPE_CHECKING:
    from reflect.index.embed import Vectors

_READ_CHARS = 2000
_ALIKE = 0.68  # for the cosine plus a part of the share of words in common
_WORDS_PART = 0.35
_ALIKE_BY_WORDS = 0.6
_MODALS = {"can", "may", "again", "now"}  # as common in a reminder as in a change of mind
_CJK_NEGATION = re.compile("[不別别勿禁않]|ない|지 마")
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
    return _wording(a) == _wording(b)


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
    """True only where the wording shows a disagreement. Mere rewording is not one."""
    if is_repeat(a, b):
        return False
    if not is_latin(a + b):
        return bool(_CJK_NEGATION.search(a)) != bool(_CJK_NEGATION.search(b))
    first, second = stance(a[:_READ_CHARS]), stance(b[:_READ_CHARS])
    return (
        bool(first.amounts - second.amounts and second.amounts - first.amounts)
        or first.lifting - _MODALS != second.lifting - _MODALS
        or _contradicts(first, second)
        or _contradicts(second, first)
        or _chooses_otherwise(first, second)
        or _names_another(_wording(a), _wording(b))
        or _swaps(first, second)
    )


def alike(text: str, vector: "Vectors | None", others: Sequence[str], vectors: "Vectors | None") -> list[int]:
    """The indexes of the `others` that restate or reverse `text`, best first."""
    terms = passage_terms(text[:_READ_CHARS])

    def in_common(other: str) -> float:
        theirs = passage_terms(other[:_READ_CHARS])
        return 2 * len(terms & theirs) / (len(terms) + len(theirs)) if terms else float(text == other)

    if vector is None or vectors is None or not others or not is_latin(text):
        margins = {index: in_common(other) - _ALIKE_BY_WORDS for index, other in enumerate(others)}
    else:
        # Some embedders give high cosines to any two texts, so a word in common is needed as well.
        margins = {
            index: cosine + _WORDS_PART * share - _ALIKE
            for index, cosine in enumerate((vectors @ vector).tolist())
            if cosine + _WORDS_PART >= _ALIKE and (share := in_common(others[index]))
        }
    return sorted((index for index in margins if margins[index] >= 0), key=lambda index: -margins[index])


def _wording(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKC", text).replace("’", "'").replace("**", "").strip()
    plain = _CONTRACTION.sub(lambda found: _CONTRACTIONS[found[0].lower()], _PREAMBLE.sub("", plain, count=1))
    words = [word if word.startswith("-") else word.casefold() for word in _TOKEN.findall(plain)]
    # In "not always" and "option A" the small word carries the meaning.
    kept = [
        word
        for previous, word, following in zip(["", *words], words, [*words[1:], ""], strict=False)
        if word not in _NOISE or (previous, word) == ("not", "always") or (word, following) in _LETTER_A
    ]
    return kept or [text.strip()]


def _contradicts(one: Stance, other: Stance) -> bool:
    """`other` wants what `one` rules out."""
    ruled_out = (one.unwanted - one.wanted) & (other.wanted - other.unwanted)
    # "Don't install with npm" does not rule out installing, if the other is against npm too.
    same_sides = one.unwanted & other.unwanted and one.wanted & other.wanted
    return bool(ruled_out & other.chosen if same_sides and not one.wanted & other.unwanted else ruled_out)


def _chooses_otherwise(one: Stance, other: Stance) -> bool:
    """Another tool or place, or the same sentence with one word changed."""
    ours, theirs = one.terms - other.terms, other.terms - one.terms
    if one.chosen & ours and other.chosen & theirs:
        return True
    own_slots = [
        {side for side, term in found.slots if term not in one.terms & other.terms} for found in (one, other)
    ]
    return len(ours) == len(theirs) == 1 and own_slots[0] == own_slots[1]


def _names_another(one: list[str], other: list[str]) -> bool:
    """All that differs is single letters or signs, as in "C" and "C++", which the stance does not read."""
    differing = set(one) ^ set(other)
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
