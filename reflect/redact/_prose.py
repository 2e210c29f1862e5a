"""Secrets that a sentence gives away: "the password is ...", "log in with admin / ..."."""

import re
from collections.abc import Iterator

from reflect.redact._randomness import looks_random
from reflect.redact._spans import Rule, Span, matches
from reflect.redact._values import (
    BARE,
    is_code,
    is_opaque,
    is_ordinary_word,
    is_passphrase,
    is_stand_in,
    is_wording,
)

_PASSWORD = (
    r"(?:\b(?:pass(?:words?|wd|phrase|code|wort)|pwd?|kennwort|contraseña|senha|mot de passe|wachtwoord)\b"
    r"|[Пп]ароль|密码|密碼|口令|パスワード|비밀번호)"
)
_PASSWORD_CUES = "pass pw kennwort contraseña senha wachtwoord пароль 密码 密碼 口令 パスワード 비밀번호"
_TOKEN = r"(?:\b(?:token|secret|(?:api ?)?key|credential|pat)\b|\bpass(?= is)|密钥|令牌)"
_SECRET_KEY = r"(?:api|access|secret|licen[cs]e|master|encryption) ?(?:key|token)"
_TOKEN_CUES = "token secret key cred pat pass 密钥 令牌"
_WHOSE = r"(?: \([\w -]{1,30}\)| (?:for|of|on|to|in|at|i|it|we|you|they|here)(?: [\w.'@/`-]{1,40}){0,5}?)?"
_IS = (
    r"(?:(?:['’]s| (?:is|was|are|ist|est|es|é|lautet|(?:should|will|would|must) be"
    r"|(?:(?:re)?set |changed )?to))"
    r"(?: (?:now|still|just|actually|currently|simply|literally|always|this|(?:re)?set to|changed to))*+"
    r"(?::\s{0,3}|\s{1,3})| ?[:：] ?\n?| (?:-+>?|—|=) | ?[是为は는] ?[:：]? ?)"
)
# A bare value leaves out the punctuation that ends its clause. It is read in a look-ahead, so
# that a word which turns out to be harmless can still be the next label.
_VALUE = (
    r"""(?=(?P<quote>["'`“‘]|\*\*)?(?P<value>(?(quote)[^"'`”’\n]{1,120}?(?=["'`”’]|\*\*)"""
    rf"""|[{BARE}]{{1,200}}?(?=[.,;:?)\]]{{0,3}}(?:[^{BARE}]|\\n|\Z)))))"""
)
_CLAUSE_END = re.compile(
    r"[.,;!)]?(?:\s*\Z|\r?\n)|[.,;] | (?:[-—] |(?:and|but|if|so|btw|for|now|here|there|then|please|pls|ok)\b)"
)
_PUBLIC = re.compile(r"(?i)\b(?:cache|primary|foreign|sort|public|gpg|idempotency) \Z")
_CHANGED = r"\bpassword (?:was )?(?:changed )?from"
_LOGIN = r"\b(?:(?:log|sign)(?:g?ed)?[ -]?(?:in|on)|cred(?:ential)?s|account|user(?:name)? ?/ ?pass\w*)\b"


def find(text: str) -> Iterator[Span]:
    return matches(_RULES, text)


def _is_password(match: re.Match[str]) -> bool:
    value = match["value"]
    if not _could_be_a_password(match):
        return False
    if " " in value:
        return match["quote"] != "`" and value == value.strip() and is_passphrase(value)
    if not is_wording(value):
        return True
    # A plain word is the password only where the sentence says so and then stops.
    stated = re.search(r"(?i)\b(?:is|was|be|(?:re)?set|changed?)\b|['’]s", _before(match, 30) + match[0])
    stops = match["quote"] or value.count("-") > 1 or _CLAUSE_END.match(match.string, match.end("value"))
    return bool(stated and stops)


def _before(match: re.Match[str], length: int) -> str:
    return match.string[max(0, match.start() - length) : match.start()]


def _is_mixed(match: re.Match[str]) -> bool:
    """With no verb to go by, a value needs a digit or a symbol among its letters."""
    value = match["value"]
    wanted = (r"\A[\w!@#$%^&*+=~.-]+\Z", r"\d|\w[!@#$%^&*]+\w", "[A-Za-z]")
    return is_opaque(value, 6) and all(re.search(pattern, value) for pattern in wanted)


def _is_token(match: re.Match[str]) -> bool:
    value = match["value"]
    if _PUBLIC.search(_before(match, 13)) or re.search(r"[ (\[<]", value) or not is_opaque(value, 8):
        return False
    if re.search(rf"(?i){_SECRET_KEY}", _before(match, 11) + match[0]):
        return bool(re.search(r"\d", value)) or looks_random(value)
    if len(value) < 12 and match[0].lower().startswith("key"):
        return False
    parts = [part for part in re.split("[_./:-]", value) if len(part) >= 6]
    return any(re.search(r"\d[A-Za-z]|[A-Za-z]\d|\d{6}", part) for part in parts) or looks_random(value)


def _is_long_token(match: re.Match[str]) -> bool:
    return len(match["value"]) >= 12 and _is_token(match)


def _is_unquoted_passphrase(match: re.Match[str]) -> bool:
    words = match["value"].removeprefix("correct ").split()
    return not any(map(is_ordinary_word, words))


def _could_be_a_password(match: re.Match[str]) -> bool:
    value = match["value"]
    return len(value) >= 4 and not (
        is_stand_in(value) or is_code(value) or is_ordinary_word(value.rstrip("!"))
    )


def _is_login(match: re.Match[str]) -> bool:
    value = match["value"]
    if match["between"] == " / " and re.search(r"(?i)(?:\b(?:with|as|is|are|using)|:) \S+ / \Z", match[0]):
        return _could_be_a_password(match)
    return _is_mixed(match) and not re.search(r"\.[a-z]{1,4}\Z|\A[\w]+(?:-\w+){2}", value)


_RULES = (
    Rule("password", _PASSWORD_CUES, rf"(?i){_PASSWORD}{_WHOSE}{_IS}{_VALUE}", _is_password),
    Rule(
        "password",
        _PASSWORD_CUES,
        rf"(?i)(?:{_PASSWORD}|\bpass\b(?= \S*[!@#$%^&*])),? \(?{_VALUE}",
        _is_mixed,
    ),
    Rule(
        "password",
        "password",
        r"(?:\bPASSWORD|(?i:\bwith password)) ['\"](?P<value>(?![$<{%\[])[^\s'\"]{1,200}+)['\"]",
    ),
    Rule(
        "password",
        "pass",
        rf"(?i)\bpass(?:word|phrase){_WHOSE} is:? "
        r"(?P<value>[a-z]{3,12}+(?: [a-z]{3,12}+){3,7}?)(?=[.,;\n]|\Z| and )",
        _is_unquoted_passphrase,
    ),
    Rule(
        "password",
        "password passphrase",
        r"""(?i)(?<![^\s"'`])(?P<value>[^\s"'`]{6,100}+)["'`]? """
        r"""(?:as|is|for) (?:the|my|our|your|a) (?:\w++ ){0,2}?pass(?:word|phrase)\b""",
        _is_mixed,
    ),
    Rule(
        "password",
        "pin otp cv code",
        r"(?i)\b(?:pin(?: code| number)?|otp|cv[vc]|(?:2fa|verification|door) code)"
        r"(?: is|['’]s| was| ?[:=]) ?(?P<value>\d{3,8})\b(?!\.\d)",
    ),
    Rule("password", "pass", rf"(?i)\buser:? [\w.@-]{{1,60}}+,? (?:and )?pass {_VALUE}", _is_mixed),
    Rule("password", "|", rf"(?i)\| (?:\w{{1,20}}+ )?password {{1,40}}+\| {{1,40}}+{_VALUE}", _is_mixed),
    Rule("password", "password", rf"(?i){_CHANGED} {_VALUE}", _is_mixed),
    Rule("password", "password", rf"(?i){_CHANGED} \S{{1,100}}+ to {_VALUE}", _is_mixed),
    Rule("password", " in as ", rf"(?i)\b(?:log|sign|ssh)\w* in as \S{{1,60}}+ with {_VALUE}", _is_mixed),
    Rule(
        "password",
        "username",
        rf"(?i)\busername (?!and |or )[\w.@-]{{1,60}}+,? (?:and )?password {_VALUE}",
        _could_be_a_password,
    ),
    Rule("secret", _TOKEN_CUES, rf"(?i){_TOKEN}{_WHOSE}{_IS}{_VALUE}", _is_token),
    Rule(
        "secret",
        "key token",
        rf"""(?i)(?<![^\s"'`])(?P<value>[\w-]{{12,200}}+)["'`]? (?:as|is) (?:the|my|our|your) """
        rf"(?:\w++ )?{_SECRET_KEY}\b",
        _is_mixed,
    ),
    Rule(
        "secret",
        "seed recovery mnemonic",
        r"(?i)\b(?:(?:seed|recovery) phrase|mnemonic)(?: is:?|:) [\"'`]?"
        r"(?P<value>[a-z]{3,8}+(?: [a-z]{3,8}+\b){11,23}+)",
    ),
    Rule("secret", "cred", rf"(?i)\bcred(?:ential)?s{_IS}(?![^\s:/]{{1,60}}[:/]){_VALUE}", _is_token),
    Rule("secret", _TOKEN_CUES, rf"(?i)\b(?:token|secret|api ?key|access key),? {_VALUE}", _is_long_token),
    Rule(
        "password",
        "log sign cred account user",
        rf"(?i){_LOGIN}(?::? [\w.'-]{{1,40}}){{0,5}}?:? "
        rf"[`\"']?[\w.@+\[:\]-]{{1,60}}?[`\"']?(?P<between> / |/|:)(?!/){_VALUE}",
        _is_login,
    ),
)
