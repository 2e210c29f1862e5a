"""Telling a secret from the other things that stand where one could: a variable, a path, a word."""

import re

from reflect.redact._randomness import is_jumble, looks_random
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
    | (?i:(?:your|insert|replace)[ _-]\D*+\Z
        | (?:null|none|nil|true|false|undefined|redacted|todo)\Z)
    | [A-Z]++(?:_[A-Z]++\d?)++\Z
    """
)
_PATH = re.compile(
    r"(?:~|\.{1,2})?/[\w.-]|[A-Z]:\\|\.[a-z]{3,}(?:[./]|\Z)|[\w/.-]+\.(?:json|ya?ml|txt|pem|env|key)\Z"
)
_CODE = re.compile(r"[&*@:!]?[A-Za-z_]\w*+(?:(?:\??\.|::|->)[A-Za-z_]\w*+)*+(?P<call>!?[(\[<])?")
_NUMBERED_NAME = re.compile(
    r"(?i)(?:base|sha|utf|oauth|argon|pbkdf|boto|b(?=64|32)|[sv]|password|token|key)\d+"
)
_WORDS = re.compile(r"_*+[A-Z]?[a-z]++(?:[_/'’-]?[A-Z]?[a-z]++|[A-Z]{2,4}(?![a-z]))*+|[A-Z]++")
_STUB = re.compile("[A-Z][a-z](?![a-z])|[A-Z]{2,}")  # names have few of these, and chance has many
_TERM = re.compile(
    r"(?i)(?:(?:base|sha-?|md|utf-?|aes-?|[hre]s|rsa-?|argon|pbkdf|oauth|ed|x\.?|u?int|[iuv])\d+(?:id)?|[12]password"
    r"|2fa|\d++-?(?:chars?|characters?|bits?|bytes?|digits?|[smhd]|ms|min))(?:-[a-z]+)*|\d+(?:\.\d+)+"
)
_ADDRESS_OR_COMMIT = re.compile(r"\.[a-z]{2,5}\Z|@v?\d+\.\d|\A\d{4}-\d\d-\d\d|&\w+=|\A[0-9a-f]{7,12}\Z")
_NUMBERED_WORDS = re.compile(
    r"[A-Za-z]+(?:2|8|16|32|64|256|512)[A-Z][a-z]{2,}[A-Za-z]*|[A-Za-z]+(?:V\d|256|512)"
)
_DIGITS_FOR_LETTERS = re.compile(r"[g-zG-Z][013457][a-z]{1,4}[013457][a-z]")
_WORDS_AND_NUMBER = re.compile(r"(?=.*[A-Z][a-z])(?:[A-Za-z]{3,}[_.-]){1,3}\d{2,}[A-Za-z]{0,2}")
_COMMON = """
a about above absent active after again all almost alphanumeric already also always ambiguous an and another
any anything are argument as ascii at auth auto available bad be because before behind below better between
big blank bool boolean both broken buggy but by bytes can change char cheap clear close common complex
constant correct critical current dead default different distinct do does down dummy during dynamic each
easy either else elsewhere empty enough env environment error essential even every everywhere example expire
explicit external fake false fast field file fine first flag flaky for forgotten found free from generic get
given global gone good handy hard has hash have her here hex hidden his how huge i identical if implicit
important in inactive incorrect input insecure inside instead int integer internal invalid irrelevant is it
its json just keep kept key known large last later left like live local long longer lost lowercase make
mandatory manual match me mine more much my necessary never new next no normal not nothing now null number
numeric obsolete obvious odd of off ok okay old on once one only open optional or other our ours out over
part pass password per personal placeholder plain plaintext present private prompt public quite random
rather read ready real redundant relevant reset right safe safer salt same sample secret secure see send
sent separate set short shorter should shown simple slow small so some something somewhere special stale
standard static still store str strange string strong stronger such temporary test text than that the their
them then there these they this those tiny to today token too tricky true two type unchanged unclear under
unicode unique unknown unreadable unsafe unset until up uppercase use user username usual valid value
varchar very via visible void was we weak weaker weird what whatever when where which whichever who why will
with within without work worse written wrong yaml yes you your yours
"""
_COMMON_WORDS = frozenset(_COMMON.split())
_DESCRIBES = re.compile(r"(?:ed|ing|ly|[ai]ble|ive|less|ful|ous|ory|[st]ion|ment|specific|only)\Z")


def is_stand_in(value: str) -> bool:
    """A variable, a template's slot, a mask or a place where the secret is kept."""
    return bool(_STAND_IN.match(value) or (_PATH.match(value) and not looks_random(value)))


def is_code(value: str) -> bool:
    """A call, an index or an attribute."""
    found = _CODE.match(value)
    if not found or looks_random(found[0]) or re.search(r"\d", _NUMBERED_NAME.sub("", found[0])):
        return False
    return bool(found["call"] or (found.end() == len(value) and re.search(r"\.|::|->|^[&*@:]", value)))


def is_wording(value: str) -> bool:
    """Words, a name made of words, or a technical term."""
    if all(map(_TERM.fullmatch, value.split("_"))) or _is_foreign_word(value):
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


def is_passphrase(value: str) -> bool:
    """Several quoted words that are no sentence, such as the label of a form's field."""
    words = value.strip(".:!").split()
    return "password" not in value.lower() and 2 * sum(map(is_ordinary_word, words)) <= len(words)


def is_opaque(value: str, shortest: int) -> bool:
    return len(value) >= shortest and not (is_stand_in(value) or is_code(value) or is_wording(value))


def is_mixed(value: str) -> bool:
    """With no verb to go by, a value needs a digit or a symbol among its letters, or to be a jumble."""
    if "/" in value and not all(
        re.search(wanted, value) for wanted in ("[A-Z]", r"\d[A-Za-z]", "[+=!#$%&*]")
    ):
        return False
    wanted = (r"\A[\w!@#$%^&*+=~?./-]+\Z", r"\d|\w[!@#$%^&*]+\w", "[A-Za-z]")
    return is_jumble(value) or (is_opaque(value, 6) and all(re.search(pattern, value) for pattern in wanted))


def is_password_like(value: str) -> bool:
    """Stricter than `is_mixed`, for a place where names stand too, such as `gpt-4o` or `Uint8Array`."""
    if not is_mixed(value) or _ADDRESS_OR_COMMIT.search(value):
        return False
    if re.search(r"[!#$%^&*?@]", value):
        return not re.match(r"[#@%^*]|.*%[sd]", value) or looks_random(value)
    if len(re.findall("[A-Z][a-z]{2,}", value)) >= 4 and not looks_random(value):  # a long name in code
        return False
    if is_jumble(value) or _DIGITS_FOR_LETTERS.search(value) or _WORDS_AND_NUMBER.fullmatch(value):
        return True
    pieces = [piece for piece in re.split(r"[_.=-]", value) if len(piece) >= 7 and not is_wording(piece)]
    return any(not piece.isdigit() and not _NUMBERED_WORDS.fullmatch(piece) for piece in pieces)


def could_be_a_password(value: str) -> bool:
    """For a place where little else can stand."""
    return len(value) >= 4 and not (
        is_stand_in(value) or is_code(value) or is_ordinary_word(value.rstrip("!"))
    )


def is_distinctive(value: str) -> bool:
    """If the password is `postgres`, the word must survive in the rest of the session."""
    return len(value) >= (12 if value.isalpha() and is_wording(value) else SHORTEST_REPEAT)
