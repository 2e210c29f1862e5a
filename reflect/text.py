"""Decoding files however they were saved, and making any text safe to show."""

import codecs
import re
from datetime import UTC, datetime

# UTF-32's marks come first, since its little-endian one starts like UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SURROGATES = re.compile("[\ud800-\udfff]")
_TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,2048}(?:\x07|\x1b\\))")
# Joiners and variation selectors are ordinary in emoji and in many scripts, but not after ASCII letters.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\u3164\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e01ef]"
    "|\r(?!\n)|(?<=[A-Za-z ])[\u200c\u200d\ufe00-\ufe0f]"
)


def detect_encoding(data: bytes) -> tuple[str, bytes]:
    """The encoding of a file's bytes, or of their start, and the byte order mark that they open with."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding, mark
    start = data[:512]
    even_zeros, odd_zeros = start[0::2].count(0), start[1::2].count(0)
    if max(even_zeros, odd_zeros) > len(start) // 4 and min(even_zeros, odd_zeros) <= len(start) // 32:
        return ("utf-16-be" if even_zeros > odd_zeros else "utf-16-le"), b""
    try:
        codecs.getincrementaldecoder("utf-8")().decode(data, final=data.endswith(b"\n"))
    except UnicodeDecodeError:
        # One damaged byte among valid multi-byte characters does not make the file Latin-1.
        lenient = data.decode("utf-8", "ignore")
        if len(lenient.encode()) - len(lenient) <= len(data) - len(lenient.encode()):
            return "cp1252", b""
    return "utf-8", b""


def decode(data: bytes) -> str:
    """The text of a whole file. Never fails; line endings are left alone."""
    encoding, mark = detect_encoding(data + b"\n" if b"\0" not in data[:512] else data)
    return data[len(mark) :].decode(encoding, "replace")


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON can carry and UTF-8 cannot."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def without_escapes(text: str) -> str:
    return _TERMINAL_ESCAPE.sub("", text) if "\x1b" in text else text


def hidden_characters(text: str) -> list[str]:
    """The code points in `text` that a reader would not see, as `U+200B`."""
    return list(dict.fromkeys(f"U+{ord(found):04X}" for found in _HIDDEN.findall(text)))


def visible(text: str) -> str:
    """Spell out control and hidden characters, so that on a terminal they neither vanish nor act."""
    return _HIDDEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", text).replace("\r\n", "\n")


def squeeze(text: str) -> str:
    return " ".join(text.split())


def clip(text: str, length: int) -> str:
    """At most `length` characters, cut between words where there are any."""
    if len(text) <= length:
        return text
    cut = text[: length - 1]
    if " " in cut[length // 2 :] and not text[length - 1].isspace():
        cut = cut[: cut.rindex(" ")]
    return cut.rstrip() + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def timestamp(seconds: float | None = None) -> str:
    moment = datetime.now(UTC) if seconds is None else datetime.fromtimestamp(seconds, UTC)
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_timestamp(text: str | None) -> float | None:
    """Seconds since the epoch. A time without a zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(text or "")
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None
