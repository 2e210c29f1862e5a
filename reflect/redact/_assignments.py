"""Values given to a telling name: in the environment, JSON, YAML, code, a query string or a flag."""

import re
from collections.abc import Iterator
from functools import lru_cache

from reflect.redact._spans import Span
from reflect.redact._values import (
    BARE,
    is_code,
    is_mixed,
    is_opaque,
    is_ordinary_word,
    is_passphrase,
    is_password_like,
    is_stand_in,
    is_wording,
)

_CUES = ("pass", "pw", "secret", "token", "key", "cred", "auth", "psk", "salt", "pepper", "hmac")
# A name, then a sign, or the `value` of a name-and-value pair, or a call's next argument, or a space.
_ASSIGNED = re.compile(
    r"""(?x) (?<![\w.-]) (?P<name>[\w.-]{2,80}+) (?:
        (?:\\{0,3}["'`\]*]){0,2}+ (?::\ ?&?(?:str|string|String)(?=\ ?=))?
        (?P<sign>[ \t]{0,40}+(?::{1,3}=|=>|(?:[?+.]|\?\?|\|\|)=|={1,3}|:(?!:))(?:\*\*(?=\ ))?[ \t]{0,40}+)
        | (?:["']?(?:,\ ?"value":|\n[ \t]{1,40}+value:)\ ?)
        | (?<=[A-Z])(?:["'],\ ?(?=["']))
        | (?P<space>[ \t]{1,40}+)
    )""",
    re.ASCII,
)
_VALUE = re.compile(
    r"""(?x) [bfr]?(?P<quote>\\{0,3}["'`]) (?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){0,400}+) (?P=quote)"""
    r"""| (?:\\{0,3}["'`] | [|>][+-]?\r?\n[ \t]++)?"""
    rf"""(?P<bare>(?:(?!\\[nrt"]|[&;,][\w ]{{1,30}}=)[{BARE}]|(?<=\w)'(?=\w))++)"""
)
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n#]|\\n|\Z)")
_NAME_WORD = re.compile("[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_VARIANT = (
    r"(?:_(?:prod|production|dev|staging|test|live|old|new|base|value|hash|hex|confirm|confirmation))*\Z"
)
_PASSWORD = re.compile(
    rf"(?:pass_?(?:word|wd|phrase|code)|(?:^|_)(?:db)?(?:pass|pwd?)|rediscli_auth){_VARIANT}"
)
_TOKEN = re.compile(
    r"(?:secret|token|credentials?|(?:^|_)(?:auth|creds)|(?:api|access|secret|private|auth|signing|encryption"
    rf"|licen[cs]e|validation|decryption|preshared|session|hmac|jwt|master|app|client|account|admin|subscription|role|shared)_?key){_VARIANT}"
)
_PLAIN_KEY = re.compile(r"(?:^|_)key\Z")
# Names that hold a secret often enough, if the value looks like one.
_PERHAPS = re.compile(
    r"(?<!by)(?<!com)pass\Z|pwd?\Z|(?:^|_)(?:psk|salt|pepper|hmac|key_data)\Z|(?:^|_)(?:password|secret|token|api_key)_"
)
_ABOUT_A_SECRET = re.compile(
    r"_(?:ids?|names?|file|path|dir|url|uri|type|field|env|ref|arn|count|length|at|ttl|version|address"
    r"|algorithms?|method|encoder|hashers?|policy|pattern|regex|prefix|header|label|title|class|model)\Z"
)
_NOT_SECRET = re.compile(
    r"(?:public|primary|foreign|cache|sort|partition|idempotency|gpg)_key|user_signingkey|(?:page|eos|bos|pad)_token"
)
_AMBIGUOUS = re.compile(r"(?:^|_)(?:pass|pwd?|auth|credentials?)\Z")
_GIT_HASH = re.compile(r"\b[0-9a-f]{40}\b")
_LONGEST_NAME = 200


def find(text: str) -> Iterator[Span]:
    lowered = text.lower()
    if not any(cue in lowered for cue in _CUES):
        return
    done = 0
    for label in _ASSIGNED.finditer(text):
        kind = _kind(label["name"]) if label.end() >= done else None
        if kind and label["space"] and not _takes_argument(label["name"]):
            # `storepass x` may be a directive or a flag, while `pass x` and `key x` are English.
            kind = None if kind == "key" or _AMBIGUOUS.match(label["name"].lower()) else "perhaps"
        if not kind or not (found := _VALUE.match(text, label.end())):
            continue
        start, end = _extent(text, found)
        if _is_secret(kind, label, text[start:end], found):
            yield Span(start, end, "password" if kind == "password" else "secret")
            done = end
        elif end - start > _LONGEST_NAME:
            done = end  # reading it again for each name inside would take quadratic time


def _takes_argument(name: str) -> bool:
    return name.startswith("--") or ("_" in name and name[0].isalpha())


@lru_cache(maxsize=4096)
def _kind(name: str) -> str | None:
    words = "_".join(_NAME_WORD.findall(name)).lower()
    if _NOT_SECRET.search(words) or words.startswith(("no_", "ask_")):
        return None
    if _PASSWORD.search(words):
        return "password"
    if _TOKEN.search(words):
        return "token"
    if _PLAIN_KEY.search(words):
        return "key"
    return "perhaps" if _PERHAPS.search(words) and not _ABOUT_A_SECRET.search(words) else None


def _extent(text: str, found: re.Match[str]) -> tuple[int, int]:
    if found["quote"]:
        return found.span("quoted")
    return found.start("bare"), found.start("bare") + len(found["bare"].rstrip(",;.:)]}\\"))


def _is_secret(kind: str, label: re.Match[str], value: str, found: re.Match[str]) -> bool:
    name = label["name"]
    if len(value) < 3 or is_stand_in(value) or is_stand_in(found["bare"] or value):
        return False
    if kind == "perhaps" or label.string.endswith("${", 0, label.start()):
        return is_password_like(value)
    if kind == "key":
        return _is_key(name, value)
    if " " in value:
        return kind == "password" and not _AMBIGUOUS.match(name) and is_passphrase(value)
    in_environment = name.isupper() and label["sign"] == "="
    # In an environment file, `correct.horse` is a password and not an attribute.
    dotted_password = in_environment and kind == "password" and not re.search(r"[(\[]|env", value)
    if not (found["quote"] or dotted_password) and is_code(value):
        return False
    if _AMBIGUOUS.match(name.lower()) and not in_environment:
        has_digit = is_opaque(value, 6) and bool(re.search(r"\d", value)) and not re.search("[/:]", value)
        return (has_digit or is_password_like(value)) and not value.startswith("Test")
    if label["space"] and len(label["space"]) > 1:  # the next column of a listing
        return is_mixed(value)
    if not is_wording(value):
        return len(value) >= (4 if kind == "password" else 10 if value.isdigit() else 6)
    if found["quote"] or in_environment:
        return _is_literal_word(kind, name, value)
    return kind == "password" and _is_bare_word(label, value)


def _is_literal_word(kind: str, name: str, value: str) -> bool:
    if kind == "password":
        return value.lower() != name.lower()
    # To a parser, a token is any word.
    return len(value) >= 8 and name != "token" and not _names_a_secret(value)


def _is_bare_word(label: re.Match[str], value: str) -> bool:
    """Whether an unquoted word is the password itself, and not a variable or the start of a sentence."""
    if is_ordinary_word(value) or value == label["name"] or _names_a_secret(value):
        return False
    if label["space"]:
        return label["name"].startswith("--")
    return label["sign"] == "=" or bool(_LINE_END.match(label.string, label.end() + len(value)))


def _names_a_secret(value: str) -> bool:
    return bool(_kind(value)) and (len(_NAME_WORD.findall(value)) > 1 or len(value) <= len("passwd"))


def _is_key(name: str, value: str) -> bool:
    """Most things called a key are not secret, so this one has to look the part."""
    is_constant = name.isupper() and name != "KEY"
    runs = re.findall("[A-Za-z0-9]{10,}" if is_constant else "[A-Za-z0-9]{16,}", value)
    if "/" in value or (not is_constant and _GIT_HASH.search(value)):
        return False
    return is_opaque(value, 12) and not all(run.isalpha() for run in runs)
