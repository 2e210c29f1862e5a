"""Values given to a telling name: in the environment, JSON, YAML, code, a query string or a flag."""

import re
from collections.abc import Iterator
from functools import lru_cache

from reflect.redact._spans import Span
from reflect.redact._values import is_code, is_opaque, is_ordinary_word, is_stand_in, is_wording

_CUES = ("pass", "pw", "secret", "token", "key", "cred", "auth")
_ASSIGNED = re.compile(
    r"""(?x) (?<![\w.-]) (?P<name>[\w.-]{2,80}+) (?:
        (?:\\{0,3}["'`\]*]){0,2}+ (?::\ ?&?(?:str|string|String)(?=\ ?=))?
        (?P<sign>[ \t]{0,40}+(?::=|=>|\?=|={1,3}|:(?!:))(?:\*\*(?=\ ))?[ \t]{0,40}+)
        | (?P<entry>["']?(?:,\ ?"value":|\n[ \t]{1,40}+value:)\ ?)
        | (?<=[A-Z])(?P<argument>["'],\ ?(?=["']))
        | (?P<space>\ )
    )""",
    re.ASCII,
)
_VALUE = re.compile(
    r"""(?x) [bfr]?(?P<quote>\\{0,3}["'`]) (?P<quoted>(?:(?!(?P=quote))(?:\\.|[^\n])){0,400}+) (?P=quote)
    | (?:\\{0,3}["'`])? (?P<bare>(?:(?!\\[nrt"]|[&;,][\w ]{1,30}=)[!#-&(-_a-~])++)"""
)
_BLOCK = re.compile(r"[|>][+-]?\r?\n[ \t]++(?P<value>\S++)(?=\r?\n|\Z)")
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
    rf"|licen[cs]e|master|app|client|account|admin|subscription|role|shared)_?key){_VARIANT}"
)
_PLAIN_KEY = re.compile(r"(?:^|_)key\Z")
_NOT_SECRET = re.compile(
    r"(?:public|primary|foreign|cache|sort|partition|idempotency|gpg)_key|(?:page|eos|bos|pad)_token"
)
_AMBIGUOUS = re.compile(r"(?:^|_)(?:pass|pwd?|auth|credentials?)\Z")
_LONGEST_NAME = 200


def find(text: str) -> Iterator[Span]:
    lowered = text.lower()
    if not any(cue in lowered for cue in _CUES):
        return
    done = 0
    for label in _ASSIGNED.finditer(text):
        if label.end() < done or (label["space"] and not _takes_argument(label["name"])):
            continue
        kind = _kind(label["name"])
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
    return "token" if _TOKEN.search(words) else "key" if _PLAIN_KEY.search(words) else None


def _extent(text: str, found: re.Match[str]) -> tuple[int, int]:
    if found["quote"]:
        return found.span("quoted")
    if block := _BLOCK.match(text, found.start()):
        return block.span("value")
    return found.start("bare"), found.start("bare") + len(found["bare"].rstrip(",;.:)]}\\"))


def _is_secret(kind: str, label: re.Match[str], value: str, found: re.Match[str]) -> bool:
    name = label["name"]
    if len(value) < 3 or is_stand_in(value) or is_stand_in(found["bare"] or value):
        return False
    if kind == "key":
        return _is_key(name, value)
    if " " in value:
        return kind == "password" and not any(map(is_ordinary_word, value.strip(".:!").split()))
    in_environment = name.isupper() and label["sign"] == "="
    if (
        not found["quote"]
        and is_code(value)
        and not (in_environment and kind == "password" and "(" not in value and "env" not in value)
    ):
        return False
    if _AMBIGUOUS.match(name.lower()) and not in_environment:
        return is_opaque(value, 6) and bool(re.search(r"\d", value)) and not re.search("[/:]|^Test", value)
    if not is_wording(value):
        return len(value) >= (4 if kind == "password" else 10 if value.isdigit() else 6)
    if label["space"] and not name.startswith("--"):
        return False
    if found["quote"] or in_environment:
        if kind == "password":
            return value.lower() != name.lower()
        return (
            len(value) >= 8
            and (in_environment or name.lower() != "token")
            and not (_kind(value) and "_" in value)
        )
    if (
        kind != "password"
        or is_ordinary_word(value)
        or (_kind(value) and not value.isalpha())
        or value == name
        or re.search("[A-Z]", value[1:])
        and _kind(value)
    ):
        return False
    if label["space"]:
        return name.endswith("password") and value not in ("flag", "option", "argument")
    return label["sign"] == "=" or bool(_LINE_END.match(found.string, found.start("bare") + len(value)))


def _is_key(name: str, value: str) -> bool:
    """Most things called a key are not secret, so this one has to look the part."""
    longest = max(map(len, re.findall("[A-Za-z0-9]*", value)))
    shouted = name.isupper() and name != "KEY"
    return (
        is_opaque(value, 12)
        and "/" not in value
        and longest >= (10 if shouted else 16)
        and bool(re.search(r"\d", value))
    )
