"""Values that no label or prefix gives away, but that nobody would choose as a name."""

import re
from collections.abc import Iterator
from itertools import pairwise
from math import log2

from reflect.redact._spans import Span

# Entropy cannot tell `getElementsByTagName` from twenty random characters. So a value is weighed under two
# models, names and uniform chance, by what follows what. These letters commonly follow each letter in names.
_FOLLOWERS = {
    "a": "bcdfgiklmnprstuvwxy", "b": "aeijlorsuy", "c": "acehiklorstuy", "d": "abdeilorsuy",
    "e": "abcdefgilmnpqrstvwxy", "f": "aefilorstuy", "g": "aeghilnorstu", "h": "aeimortu",
    "i": "abcdefglmnoprstvxz", "j": "aeosu", "k": "aeinsu", "l": "adefilostuy", "m": "abeilmopsuy",
    "n": "acdefgiklnopstuvy", "o": "abcdfgiklmnoprstuvwx", "p": "aehiloprstuy", "q": "lu",
    "r": "acdefgiklmnorstuvy", "s": "acehiklopqstuy", "t": "acefhilmoprstuy", "u": "abcdefgilmnprst",
    "v": "aeio", "w": "aehinors", "x": "aceimpt", "y": "eilmnopst", "z": "aeio",
}  # fmt: skip
_NEXT_CLASS = {
    "aa": 0.85, "aA": 0.12, "a0": 0.03,
    "Aa": 0.66, "AA": 0.30, "A0": 0.04,
    "0a": 0.15, "0A": 0.25, "00": 0.60,
}  # fmt: skip
_COMMON_SHARE = 0.95
# One long piece needs little evidence, since few names come close. Short pieces are often abbreviations.
_LONG_PIECE_BITS, _WITH_SYMBOLS_BITS, _SHORT_PIECES_BITS = 1, 8, 16
_LONGEST_WEIGHED = 256

_RUN = re.compile(r"(?:\\[nrt])?+(?P<value>[\w+/-]{16,}+(?:={1,2}(?![\w=]))?)", re.ASCII)
_WITH_SYMBOLS = re.compile(r"(?:\\[nrt])?+(?P<value>[\w!@#$%^&*?+~-]{12,}+)", re.ASCII)
_CONTINUES = re.compile(r"[/(\[=]|\.\w")
_PIECE = re.compile("[A-Za-z0-9]+")
_HEX = re.compile("(?:0?x|g)?[0-9a-f]+|(?:0x)?[0-9A-F]+")
# The ids of models' messages and of Stripe's objects, checksums, mangled names and public keys.
_PUBLIC_ID = re.compile(
    r"(?:toolu|srvtoolu|msg|req|call|resp|ses|prt|chatcmpl|asst|thread|run|file|sha\d+)[_-]|_ZN|AAAA[BCE][23]"
    r"|(?:price|prod|plan|cus|sub|si|acct|evt|ch|pi|pm|in|txn|seti|promo|user|org|prj|dpl|pk_live|pk_test)_"
    r"(?![\w-]{0,80}secret)"
)
_FOLDER = re.compile(r"(?:^|/)[A-Z]?[a-z_-]{3,}/")
_EXTENSION = re.compile(r"\.[a-z][a-z0-9]{0,5}\b")
_PATH_BEFORE = re.compile(r"(?:[.~]/|\w\\{1,2}[^\\nrt])\Z")
_URL_BEFORE = re.compile(r"://[^\s\"'<>]*\Z")


def find(text: str) -> Iterator[Span]:
    for run in _RUN.finditer(text):
        start, end = run.span("value")
        if _PUBLIC_ID.match(text, start):
            continue
        if "/" in run["value"] and _URL_BEFORE.search(text, max(0, start - 200), start + 2):
            for segment in re.finditer("[^/]{20,}", run["value"]):
                if looks_random(segment[0]):
                    yield Span(start + segment.start(), start + segment.end(), "secret")
        elif not _is_path(text, start, end) and looks_random(run["value"]):
            yield Span(start, end, "secret")
    for word in _WITH_SYMBOLS.finditer(text):
        if not _CONTINUES.match(text, word.end()) and _is_generated_password(word["value"]):
            yield Span(*word.span("value"), "password")


def looks_random(value: str) -> bool:
    """Hexadecimal never does: without a label it is a hash or an id."""
    pieces = [piece for piece in _PIECE.findall(value[:_LONGEST_WEIGHED]) if not _HEX.fullmatch(piece)]
    if any(len(piece) >= 16 and _chance_bits([piece]) > _LONG_PIECE_BITS for piece in pieces):
        return True
    joined = "".join(pieces)
    mixed = not joined.islower() and not joined.isupper()
    return mixed and len(joined) >= 20 and _chance_bits(pieces) > _SHORT_PIECES_BITS


def is_jumble(word: str) -> bool:
    """Letters in both cases that spell nothing. They may be so few that only a label makes them a secret."""
    is_candidate = word.isascii() and word.isalpha() and not (word.islower() or word.isupper())
    return is_candidate and 10 <= len(word) <= 64 and _chance_bits([word]) > _WITH_SYMBOLS_BITS


def _is_generated_password(word: str) -> bool:
    classes = ("[!@#$%^&*]", "[a-z]", "[A-Z]", "[0-9]")
    if not all(re.search(wanted, word) for wanted in classes) or re.search("%[0-9A-F]{2}", word):
        return False
    return len(word) <= 64 and _chance_bits(_PIECE.findall(word)) > _WITH_SYMBOLS_BITS


def _is_path(text: str, start: int, end: int) -> bool:
    return bool(
        _EXTENSION.match(text, end)
        or _FOLDER.search(text[start : min(end, start + 80)])
        or _PATH_BEFORE.search(text, max(0, start - 5), start + 1)
    )


def _chance_bits(pieces: list[str]) -> float:
    """How much likelier the pieces are as chance than as names, in bits."""
    joined = "".join(pieces)
    one_case = joined.islower() or joined.isupper()
    uniform = 1 / 36 if one_case else 1 / 62
    pairs = (pair for piece in pieces for pair in pairwise(piece.lower() if one_case else piece))
    return sum(log2(uniform / _chance_in_a_name(*pair)) for pair in pairs)


def _chance_in_a_name(first: str, second: str) -> float:
    classes = _class(first) + _class(second)
    if classes not in ("aa", "Aa", "AA"):
        return _NEXT_CLASS[classes] / (10 if second.isdigit() else 26)
    common = _FOLLOWERS[first.lower()]
    if second.lower() in common:
        return _NEXT_CLASS[classes] * _COMMON_SHARE / len(common)
    # Abbreviations are less choosy than words.
    return _NEXT_CLASS[classes] * (0.3 if classes == "AA" else 1 - _COMMON_SHARE) / (26 - len(common))


def _class(character: str) -> str:
    return "0" if character.isdigit() else "A" if character.isupper() else "a"
