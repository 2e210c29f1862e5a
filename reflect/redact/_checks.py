"""The second opinions that a rule may name as its `check`. Each is given the rule's match."""

import re

from reflect.redact import _values
from reflect.redact._randomness import looks_random

Match = re.Match[str]

_SECRET_KEY = r"(?:api|access|secret|licen[cs]e|master|encryption) ?(?:key|token)"
_CLAUSE_END = re.compile(
    r"[.,;!)]?(?:\s*\Z|\r?\n)|[.,;] | (?:[-—] |(?:and|but|if|so|btw|for|now|here|there|then|please|pls|ok)\b)"
)
_PUBLIC = re.compile(r"(?i)\b(?:cache|primary|foreign|sort|public|gpg|idempotency) \Z")
_NOT_A_MAILBOX = re.compile(
    r"(?i)(?:git|hg|no-?reply)@|.*@\dx\."
    r"|.*\.(?:png|jpe?g|svg|webp|js|ts|json|css|service|socket|timer|txt|ya?ml)\Z"
)
_REMOTE_LOGIN = re.compile(
    r"(?:\b(?:ssh|sftp|mosh|ssh-copy-id)(?: -\w+(?: [^\s-]\S*)?)* |://(?:[^\s/@]*:)?)\Z"
)
_STRIPE_TEST_CARDS = ("42424242", "400000", "40000566")
_ABOUT_TESTS = re.compile(r"(?i)\b(?:test|sandbox|dummy|fake)")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def has_random_tail(match: Match) -> bool:
    tail = match["tail"]
    return looks_random(tail) or any(re.search(r"\d", run) for run in re.findall("[A-Za-z0-9]{16,}", tail))


def is_literal(match: Match) -> bool:
    return not _values.is_stand_in(match["value"])


def is_opaque(match: Match) -> bool:
    return _values.is_opaque(match["value"], 8)


def has_opaque_cookie(match: Match) -> bool:
    return any(_values.is_opaque(cookie.partition("=")[2], 8) for cookie in match["value"].split(";"))


def is_url_password(match: Match) -> bool:
    is_port = re.match(r"\d{1,5}[/?#]", match["value"])
    return is_literal(match) and not is_port


def is_stated_password(match: Match) -> bool:
    value = match["value"]
    if not could_be_a_password(match):
        return False
    if " " in value:
        return match["quote"] != "`" and value == value.strip() and _values.is_passphrase(value)
    if not _values.is_wording(value):
        return True
    # A plain word is the password only where the sentence says so and then stops.
    stated = re.search(r"(?i)\b(?:is|was|be|(?:re)?set|changed?)\b|['’]s", _before(match, 30) + match[0])
    stops = match["quote"] or value.count("-") > 1 or _CLAUSE_END.match(match.string, match.end("value"))
    return bool(stated and stops)


def _before(match: Match, length: int) -> str:
    return match.string[max(0, match.start() - length) : match.start()]


def is_mixed(match: Match) -> bool:
    return _values.is_mixed(match["value"])


def is_password_like(match: Match) -> bool:
    return _values.is_password_like(match["value"])


def has_digit(match: Match) -> bool:
    return bool(re.search(r"\d", match["value"]))


def is_cookie(match: Match) -> bool:
    """Most other things that are called a session have a UUID or a name."""
    value = match["value"]
    return not _UUID.fullmatch(value) and any(map(_values.is_mixed, re.findall(r"[A-Za-z0-9]{16,}", value)))


def is_element_text(match: Match) -> bool:
    """A component such as `<ForgotPassword to="/reset">` holds words for the reader."""
    is_component = " " in match[0].partition(">")[0]
    return is_mixed(match) if is_component else is_literal(match)


def is_token(match: Match) -> bool:
    value = match["value"]
    if _PUBLIC.search(_before(match, 13)) or re.search(r"[ (\[<]", value) or not _values.is_opaque(value, 8):
        return False
    if re.search(rf"(?i){_SECRET_KEY}", _before(match, 11) + match[0]):
        return bool(re.search(r"\d", value)) or looks_random(value)
    if len(value) < 12 and match[0].lower().startswith("key"):
        return False
    parts = [part for part in re.split("[_./:-]", value) if len(part) >= 6]
    return any(re.search(r"\d[A-Za-z]|[A-Za-z]\d|\d{6}", part) for part in parts) or looks_random(value)


def is_long_token(match: Match) -> bool:
    return len(match["value"]) >= 12 and is_token(match)


def is_unquoted_passphrase(match: Match) -> bool:
    words = match["value"].removeprefix("correct ").split()
    return not any(map(_values.is_ordinary_word, words))


def could_be_a_password(match: Match) -> bool:
    return _values.could_be_a_password(match["value"])


def is_login(match: Match) -> bool:
    value = match["value"]
    if match["between"] == " / " and re.search(r"(?i)(?:\b(?:with|as|is|are|using)|:) \S+ / \Z", match[0]):
        return could_be_a_password(match)
    return is_mixed(match) and not re.search(r"\.[a-z]{1,4}\Z|\A[\w]+(?:-\w+){2}", value)


def is_mailbox(match: Match) -> bool:
    start = match.start("value")
    before = match.string[max(0, start - 80) : start]
    return not (_NOT_A_MAILBOX.match(match["value"]) or _REMOTE_LOGIN.search(before))


def _digits(match: Match) -> list[int]:
    return [int(character) for character in match["value"] if character.isdigit()]


def is_phone(match: Match) -> bool:
    number_or_date = re.fullmatch(r"\+\d{1,10}|\+\d+\.\d+|\+?\d{4}-\d\d-\d\d.*", match["value"])
    return 7 <= len(_digits(match)) <= 15 and not number_or_date


def is_card(match: Match) -> bool:
    """Its check digit is right, and it is not one of the numbers that are published for testing."""
    digits = _digits(match)
    if "".join(map(str, digits)).startswith(_STRIPE_TEST_CARDS):
        return False
    is_patterned = len(set(digits)) <= 4
    if is_patterned and _ABOUT_TESTS.search(
        _before(match, 60) + match.string[match.end() : match.end() + 60]
    ):
        return False
    doubled = sum(sum(divmod(2 * digit, 10)) for digit in digits[-2::-2])
    return (sum(digits[::-2]) + doubled) % 10 == 0


def is_iban(match: Match) -> bool:
    code = match["value"].replace(" ", "")
    return int("".join(str(int(character, 36)) for character in code[4:] + code[:4])) % 97 == 1
