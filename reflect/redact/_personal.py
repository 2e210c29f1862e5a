"""Personal data, and what a person has marked as private."""

import re
from collections.abc import Iterator

from reflect.redact._spans import Rule, Span, matches

_PRIVATE_TAG = re.compile(r"<(?P<closing>\\?/)?private(?:\s[^<>]{0,200})?>", re.IGNORECASE)
_NOT_A_MAILBOX = re.compile(
    r"(?i)(?:git|hg|no-?reply)@|.*@\dx\."
    r"|.*\.(?:png|jpe?g|svg|webp|js|ts|json|css|service|socket|timer|txt|ya?ml)\Z"
)
_REMOTE_LOGIN = re.compile(
    r"(?:\b(?:ssh|sftp|mosh|ssh-copy-id)(?: -\w+(?: [^\s-]\S*)?)* |://(?:[^\s/@]*:)?)\Z"
)
_ALONE = r"(?<![\w./+#=-])"
_ALONE_AFTER = r"(?![\w/]|[.-]\w)"


def personal_data(text: str) -> Iterator[Span]:
    yield from matches(_ADDRESSES, text)
    if re.search(r"\d\d", text):
        yield from matches(_NUMBERS, text)


def private_spans(text: str) -> Iterator[Span]:
    """Spans nest, and one that is never closed runs to the end."""
    depth = start = 0
    for tag in _PRIVATE_TAG.finditer(text):
        if tag["closing"]:
            if depth == 1:
                yield Span(start, tag.end(), "private")
            depth = max(0, depth - 1)
        elif not _is_mention(tag):
            start = start if depth else tag.start()
            depth += 1
    if depth:
        yield Span(start, len(text), "private")


def _is_mention(tag: re.Match[str]) -> bool:
    return tag.string[tag.start() - 1 : tag.start()] == "`" == tag.string[tag.end() : tag.end() + 1]


def _is_mailbox(match: re.Match[str]) -> bool:
    start = match.start("value")
    before = match.string[max(0, start - 80) : start]
    return not (_NOT_A_MAILBOX.match(match["value"]) or _REMOTE_LOGIN.search(before))


def _digits(match: re.Match[str]) -> list[int]:
    return [int(character) for character in match["value"] if character.isdigit()]


def _is_phone(match: re.Match[str]) -> bool:
    number_or_date = re.fullmatch(r"\+\d{1,10}|\+\d+\.\d+|\+?\d{4}-\d\d-\d\d.*", match["value"])
    return 7 <= len(_digits(match)) <= 15 and not number_or_date


def _passes_luhn(match: re.Match[str]) -> bool:
    digits = _digits(match)[::-1]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _is_iban(match: re.Match[str]) -> bool:
    code = match["value"].replace(" ", "")
    return int("".join(str(int(character, 36)) for character in code[4:] + code[:4])) % 97 == 1


_ADDRESSES = (
    Rule(
        "email",
        "@",
        r"(?<![\w.+%À-ɏ-])(?P<value>[\w.+%À-ɏ-]{1,64}+@(?:[A-Za-z0-9-]{1,63}+\.){1,6}[A-Za-z]{2,24}+)"
        r"(?![\w(-]|:[\w/~]|\.\w)",
        _is_mailbox,
    ),
)
_NUMBERS = (
    Rule(
        "phone",
        "+",
        r"(?<![\w+)\]])(?P<value>\+[1-9]\d{0,2}(?:[ .-]?\(?\d{1,4}\)?){2,6}(?<!\)))(?![\w:]|\.\d)",
        _is_phone,
    ),
    Rule(
        "phone",
        "",
        rf"{_ALONE}(?P<value>(?:1[ -])?(?:\([2-9]\d\d\) ?\d{{3}}[ .-]|[2-9]\d\d([.-])\d{{3}}\2)"
        rf"\d{{4}}){_ALONE_AFTER}",
    ),
    Rule(
        "phone",
        "phone mobile cell tel call text whatsapp fax reach number",
        r"(?i)\b(?:(?:tele)?phone|mobile|cell|tel|whatsapp|fax|my number|(?:call|text|reach) (?:me|us))"
        r"(?:[ _](?:number|is|on|at)){0,2}[\"'.:= ]{1,4}(?P<value>\(?\d{2,5}\)?(?:[ ./-]?\d{2,4}){2,4})\b",
        _is_phone,
    ),
    Rule(
        "card",
        "",
        rf"(?<![\w./-])(?P<value>(?:[45]\d|2[2-7]|6[0245]|35)\d\d([ -]?)\d{{4}}\2\d{{4}}\2\d{{4}}"
        rf"|3[47]\d\d([ -]?)\d{{6}}\3\d{{5}}){_ALONE_AFTER}",
        _passes_luhn,
    ),
    Rule("iban", "", r"\b(?P<value>[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?\d[A-Z0-9]{0,2})?)\b", _is_iban),
    Rule(
        "id",
        "",
        r"(?<![\w./-])(?P<value>(?!000|666)\d{3}-\d\d-\d{4}"  # United States
        r"|[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D](?<![A-F]{2}\d{6}[A-D])"  # United Kingdom
        r"|\d{3}\.\d{3}\.\d{3}-\d\d"  # Brazil
        rf"|[1-8]\d{{5}}(?:19|20)\d\d[01]\d[0-3]\d{{4}}[\dX]){_ALONE_AFTER}",  # China
    ),
    Rule(
        "id",
        "ssn social passport national tax aadhaar licen",
        r"(?i)\b(?:ssn|social (?:security|insurance)|passport|national (?:id|insurance)|tax[ _]id|aadhaar"
        r"|driver'?s licen[cs]e)"
        r"(?:[ _](?:number|no|is)){0,2}[\"'.:=# ]{1,4}(?P<value>[A-Z]{0,2} ?\d(?:[ -]?\d){5,13}[A-Z]?)\b",
    ),
)
