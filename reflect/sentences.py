"""Splitting text into sentences."""

import re
from itertools import pairwise

# Code in backticks, or words in quotation marks. The bounds keep a stray mark from costing quadratic time.
QUOTATION = re.compile(
    r"""`[^`\n]{1,300}`|"[^"\n]{1,600}"|“[^”\n]{1,600}”|«[^»\n]{1,600}»|「[^」\n]{1,600}」"""
)

_ABBREVIATION = r"\b(?:e\.g|i\.e|etc|vs|cf|approx|incl|z\.b|bzw|fig|(?-i:Dr|Mrs?|Ms))\."
_ITEM_NUMBER = r"^[ \t]{0,12}\d{1,3}\.(?= )"
_FULL_STOP = (
    r"(?<=[^\s.!?]{2})[.!?]{1,6}[)*]{0,2}(?=\s|$)|(?<=\w)[.!?]{1,6}(?=\s|$)|[。！？]| [!?]{1,6}(?=\s|$)"
)
_BLOCK_START = r"\n(?=\r?\n|[-*] |\d{1,3}[.)] )"


def _ends(line_break: str) -> re.Pattern[str]:
    """What ends no sentence is matched first, so that the search steps over it."""
    return re.compile(
        f"{QUOTATION.pattern}|{_ABBREVIATION}|{_ITEM_NUMBER}|(?P<end>{_FULL_STOP}|{line_break})",
        re.IGNORECASE | re.MULTILINE,
    )


_ENDS = _ends(r"\n")
_ENDS_IN_WRAPPED_TEXT = _ends(_BLOCK_START)


def split_sentences(text: str, *, wrapped: bool = False) -> list[str]:
    """The sentences of `text`, verbatim but for the space around them.

    None ends inside a quotation, or at an abbreviation or a list item's number. Every line break ends one,
    unless the text is `wrapped`: then only a blank line or a new list item does.
    """
    pattern = _ENDS_IN_WRAPPED_TEXT if wrapped else _ENDS
    ends = [found.end() for found in pattern.finditer(text) if found["end"]]
    pieces = (text[start:end].strip() for start, end in pairwise([0, *ends, len(text)]))
    return [piece for piece in pieces if piece]
