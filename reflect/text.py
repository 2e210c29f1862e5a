"""Decoding files however they were saved, and making any text safe to show."""

import codecs
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from reflect.errors import InputError

# UTF-32's marks come first, since its little-endian one starts like UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
# Given every encoding to choose from, charset-normalizer misreads short Western texts.
_NARROW = ["utf-8", "cp1252"]
_WIDE = ["utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]
_NEWLINE = re.compile(r"\r\n|\r|\n")
_LAST_SECOND = 253_402_000_000  # late in the year 9999, in every time zone
_SURROGATES = re.compile("[\ud800-\udfff]")
_TERMINAL_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]{0,2048}(?:\x07|\x1b\\))")
# Joiners and variation selectors are ordinary in emoji and in many scripts, but not after ASCII letters.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u061c\u180e\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f"
    "\u3164\ud800-\udfff\ufeff\ufff9-\ufffb\U000e0000-\U000e01ef]"
    "|\r(?!\n)|(?<=[A-Za-z ])[\u200c\u200d\ufe00-\ufe0f]"
)


class TextFile(NamedTuple):
    """A file's text and how it was saved, so that an edit changes no other byte."""

    text: str = ""  # line endings are as saved, and a damaged byte is a lone surrogate
    encoding: str = "utf-8"
    mark: bytes = b""
    newline: str = "\n"  # the first line's ending, for lines that are added
    is_damaged: bool = False

    @classmethod
    def parse(cls, data: bytes) -> "TextFile":
        """Never fails."""
        encoding, mark = detect_encoding(data)
        content, is_damaged = data[len(mark) :], False
        try:
            text = content.decode(encoding)
        except UnicodeDecodeError:
            text = content.decode(encoding, "replace" if is_wide(encoding) else "surrogateescape")
            is_damaged = True
        ending = _NEWLINE.search(text)
        return cls(text, encoding, mark, ending[0] if ending else "\n", is_damaged)

    def to_bytes(self, text: str) -> bytes:
        """`text`, saved as this file was."""
        try:
            return self.mark + text.encode(self.encoding, "surrogateescape")
        except UnicodeEncodeError:
            # The encoding was only a guess, so converting the file could garble it.
            raise InputError(
                "The file is not in UTF-8, and its encoding cannot hold the new text.",
                remedy="Save it as UTF-8 first.",
            ) from None


def detect_encoding(data: bytes, *, is_whole: bool = True) -> tuple[str, bytes]:
    """The encoding of a file's bytes, or of their start, and the byte order mark that they open with."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return encoding, mark
    # ASCII in UTF-16 is valid UTF-8 too, with a zero beside each letter.
    if data[:4].count(0) in (0, 4):
        with suppress(UnicodeDecodeError):
            codecs.utf_8_decode(data, "strict", is_whole)
            return "utf-8", b""
    from charset_normalizer import from_bytes

    candidates = _NARROW + _WIDE if b"\0" in data else _NARROW
    best = from_bytes(data, cp_isolation=candidates, preemptive_behaviour=False).best()
    return (codecs.lookup(best.encoding).name if best else "utf-8"), b""


def is_wide(encoding: str) -> bool:
    """Whether even an ASCII character takes several bytes."""
    return encoding in _WIDE


def decode(data: bytes) -> str:
    """The text of a whole file. Never fails; line endings are left alone."""
    if 0 not in data[:4]:
        try:
            return data.decode().removeprefix("\ufeff")
        except UnicodeDecodeError:
            pass
    encoding, mark = detect_encoding(data)
    return data[len(mark) :].decode(encoding, "replace")


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON can carry and UTF-8 cannot."""
    return text if text.isascii() else _SURROGATES.sub("\ufffd", text)


def without_escapes(text: str) -> str:
    """Without a terminal's colour and cursor codes."""
    return _TERMINAL_ESCAPE.sub("", text) if "\x1b" in text else text


def hidden_characters(text: str) -> list[str]:
    """The code points in `text` that a reader would not see, as `U+200B`."""
    return list(dict.fromkeys(f"U+{ord(found):04X}" for found in _HIDDEN.findall(text)))


def visible(text: str) -> str:
    """Spell out control and hidden characters, so that on a terminal they neither vanish nor act."""
    return _HIDDEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", text).replace("\r\n", "\n")


def squeeze(text: str) -> str:
    """On one line, with single spaces."""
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
    """Such as "1 note" or "1,200 notes"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def timestamp(seconds: float | None = None) -> str:
    """ISO 8601 in UTC, for `seconds` since the epoch or else now."""
    moment = (
        datetime.now(UTC)
        if seconds is None
        else datetime.fromtimestamp(min(max(seconds, 0), _LAST_SECOND), UTC)
    )
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_timestamp(text: str | None) -> float | None:
    """Seconds since the epoch, if it lies between 1970 and 9999. A time without a zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(text or "")
        seconds = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, OverflowError):
        return None
    return seconds if 0 <= seconds <= _LAST_SECOND else None
