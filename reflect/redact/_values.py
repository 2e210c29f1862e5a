"""Telling a secret from the other things that stand where one could: a variable, a path, a word."""

import re

from reflect.redact._randomness import looks_random
from reflect.redact._spans import SHORTEST_REPEAT

# What an unquoted value is made of: no quotes, and no CJK, which follows a value without a space.
BARE = "!#-&(-_a-~À-ӿ§£€"

_STAND_IN = re.compile(
    r"""(?x)
    \[redacted | \\?\$[{(] | \{\{ | \#\{ | %[({] | <%
    | (?:<|&lt;)[A-Za-z][A-Za-z _.-]*+(?:>|\Z) | \{[\w.]*+[}\[(]
    | \\?\$(?:env:)?(?:[A-Z_][A-Z0-9_]*+|[a-z_]++(?:[A-Z][a-z]++)*+|\d)(?:\Z|[\[\\/.:-]) | %\w++%\Z | %s\Z
    | [a-z][a-z0-9+]{1,15}:// | arn: | ENC\[ | !(?:secret|vault|Ref|Sub)\b | --?[a-z][a-z-]*+(?:=|\Z)
    | (?:[\w-]{0,16}?(?:\.\.\.|…|\*{3,}+|[xX]{4,}+)|[\W_]*+)\Z
    | (?i:(?:your|insert|replace)[ _-] | (?:null|none|nil|true|false|undefined|redacted|todo)\Z)
    | [A-Z]++(?:_[A-Z]++\d?)++\Z
    """
)
_PATH = re.compile(
    r"(?:~|\.{1,2})?/[\w.-]|[A-Z]:\\|\.[a-z]{3,}(?:[./]|\Z)|[\w/.-]+\.(?:json|ya?ml|txt|pem|env|key)\Z"
)
_CODE = re.compile(r"[&*@:!]?[A-Za-z_]++\d{0,2}(?:(?:\??\.|::|->)[A-Za-z_]++\d{0,2})*+(?P<call>!?[(\[<])?")
_WORDS = re.compile(r"_*+[A-Z]?[a-z]++(?:[_/'’-]?[A-Z]?[a-z]++|[A-Z]{2,4}(?![a-z]))*+|[A-Z]++")
_STUB = re.compile("[A-Z][a-z](?![a-z])|[A-Z]{2,}")  # names have few of these, and chance has many
_TERM = re.compile(
    r"(?i)(?:(?:base|sha-?|md|utf-?|aes-?|[hre]s|rsa-?|argon|pbkdf|oauth|ed|x\.?|u?int|[iuv])\d+(?:id)?|[12]password"
    r"|2fa|\d++-?(?:chars?|characters?|bits?|bytes?|digits?|[smhd]|ms|min))(?:-[a-z]+)*|\d+(?:\.\d+)+"
)
_COMMON = """
a about above absent after again all also always an and another any anything are argument as at auth
available bad be because before below blank bool boolean both broken but by bytes can char correct default
different do does down each either else elsewhere empty enough env environment error every everywhere fake
false field file fine first flag for forgotten found from given gone good handy has have here hidden how i
identical if in incorrect input insecure inside instead int integer invalid irrelevant is it its just keep
kept key known last later left long lost mandatory me mine more my necessary never new next no not nothing
now null number obsolete obvious of off ok okay old on once one only optional or other ours out over pass
password plain plaintext present private prompt public random read ready real reset right safe same secret
secure see sent set short should shown simple so some something somewhere stale static still str string
strong temporary text that the their them then there these they this to today token too true two type unique
unknown unsafe unset until up use user username valid value varchar very via visible void was we weak what
when where which why will with without written wrong yes you your yours
"""
_COMMON_WORDS = frozenset(_COMMON.split())
_DESCRIBES = re.compile(r"(?:ed|ing|ly|[ai]ble|ive|less|ful|ous|ory|[st]ion|ment|specific|only)\Z")


def is_stand_in(value: str) -> bool:
    """A variable, a template's slot, a mask or a place where the secret is kept."""
    return bool(_STAND_IN.match(value) or (_PATH.match(value) and not looks_random(value)))


def is_code(value: str) -> bool:
    """A call, an index or an attribute."""
    found = _CODE.match(value)
    if not found or looks_random(found[0]):
        return False
    return bool(found["call"] or (found.end() == len(value) and re.search(r"\.|::|->|^[&*@:]", value)))


def is_wording(value: str) -> bool:
    """Words, a name made of words, or a technical term."""
    if _TERM.fullmatch(value) or _is_foreign_word(value):
        return True
    if not _WORDS.fullmatch(value) or looks_random(value):
        return False
    return len(_STUB.findall(value)) < 3


def is_ordinary_word(word: str) -> bool:
    """One that a sentence about a password would use."""
    if word.lower() in _COMMON_WORDS or _TERM.fullmatch(word) or _is_foreign_word(word):
        return True
    return word.count("-") < 2 and is_wording(word) and bool(_DESCRIBES.search(word.lower()))


def _is_foreign_word(value: str) -> bool:
    return value.isalpha() and not value.isascii()


def is_opaque(value: str, shortest: int) -> bool:
    return len(value) >= shortest and not (is_stand_in(value) or is_code(value) or is_wording(value))


def is_distinctive(value: str) -> bool:
    """If the password is `postgres`, the word must survive in the rest of the session."""
    return len(value) >= (12 if value.isalpha() and is_wording(value) else SHORTEST_REPEAT)
