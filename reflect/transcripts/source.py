"""A transcript's bytes as lines, text or JSON records, within the limits."""

import gc
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, AnyStr

from reflect import limits
from reflect.errors import LimitError, TranscriptError
from reflect.text import counted, decode, detect_encoding, is_wide, without_escapes
from reflect.transcripts.json_values import Record

_HEAD_BYTES = 256 * 1024
_LINES_NAMED = 5
_DECODER = json.JSONDecoder(strict=False)  # lets raw terminal escapes through
_BETWEEN_ITEMS = re.compile(r"[\s,]*")
_BLANK = re.compile(r"[\s\x00\x1a\ufeff]*")
_PADDING = " \t\r\n\x00\x1a\ufeff"  # a crash leaves zeros, DOS an end mark, and `cat` a byte order mark


def too_large(what: str, limit: int, remedy: str) -> LimitError:
    return LimitError(f"{what} is larger than the limit of {limit // limits.MIB:,} MiB.", remedy=remedy)


@dataclass
class Source:
    name: str  # for messages
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    size: int
    path: Path | None = None  # set where the files beside it may be consulted
    _damaged: list[int] = field(default_factory=list, init=False)
    _damaged_count: int = field(default=0, init=False)

    @classmethod
    def of_file(cls, path: Path, size: int) -> "Source":
        return cls(str(path), lambda: path.open("rb", _HEAD_BYTES), size, path)

    @cached_property
    def start(self) -> bytes:
        with self.open() as stream:
            return stream.read(_HEAD_BYTES)

    @cached_property
    def _encoding(self) -> str:
        return detect_encoding(self.start, is_whole=len(self.start) < _HEAD_BYTES)[0]

    @cached_property
    def head(self) -> str:
        return _plain(self.start.decode(self._encoding, "replace")).lstrip(_PADDING)

    def text(self) -> str:
        return _plain(self._whole())

    def _whole(self) -> str:
        if self.size > limits.DOCUMENT_BYTES:
            raise too_large(self.name, limits.DOCUMENT_BYTES, "Split it, or export fewer conversations.")
        with self.open() as stream:
            return decode(stream.read(self.size))

    def lines(self) -> Iterator[str]:
        """A byte that is damaged affects no line but its own."""
        only_returns = b"\n" not in self.start and b"\r" in self.start
        with self.open() as stream:
            if is_wide(self._encoding) or only_returns:
                yield from self._limited(io.TextIOWrapper(stream, self._encoding, "replace"))
            else:
                yield from map(decode, self._limited(stream))

    def _limited(self, stream: IO[AnyStr]) -> Iterator[AnyStr]:
        while line := stream.readline(limits.LINE_BYTES + 1):
            if len(line) > limits.LINE_BYTES:
                raise self._long_line()
            yield line

    def line_records(self) -> Iterator[Record]:
        """One record a line. Damaged lines are passed over and show in `take_warnings`."""
        for number, line in enumerate(self.lines(), 1):
            if line[:1] != "{" and not (line := line.strip(_PADDING)):
                continue
            try:
                value, end = self._parse(line, 0)
                yield _record(value)
                while end < len(line) - 1 and (end := _skip(_BLANK, line, end)) < len(line):
                    value, end = self._parse(line, end)  # a lost newline joined two records
                    yield _record(value)
            except ValueError:
                self._damaged_count += 1
                if len(self._damaged) < _LINES_NAMED:
                    self._damaged.append(number)

    def document_records(self) -> Iterator[Record]:
        """The objects in a JSON document. A list is parsed item by item, to spare memory."""
        text = self._whole()
        position = _skip(_BLANK, text, 0)
        try:
            while position < len(text):
                if text[position] == "[":
                    position = _skip(_BETWEEN_ITEMS, text, position + 1)
                    while not text.startswith("]", position):
                        value, position = self._parse(text, position)
                        if isinstance(value, dict | list):
                            yield _record(value)
                        position = _skip(_BETWEEN_ITEMS, text, position)
                    position += 1
                else:
                    value, position = self._parse(text, position)
                    yield _record(value)
                position = _skip(_BLANK, text, position)
        except ValueError as error:
            raise TranscriptError(
                f"{self.name} is not valid JSON ({error}).",
                remedy="If it was cut off, export or copy it again.",
            ) from None

    def take_warnings(self) -> list[str]:
        """What was passed over since the last call."""
        count, numbers = self._damaged_count, ", ".join(map(str, self._damaged))
        self._damaged_count, self._damaged = 0, []
        more = ", …" if count > _LINES_NAMED else ""
        return [f"skipped {counted(count, 'damaged line')} (line {numbers}{more})"] if count else []

    def _parse(self, text: str, start: int) -> tuple[object, int]:
        try:
            value, end = _DECODER.raw_decode(text, start)
        except RecursionError:
            raise self._too_deep() from None
        if end - start > 2 * limits.NESTING and _nests_too_deep(value):
            raise self._too_deep()
        return value, end

    def _long_line(self) -> LimitError:
        return too_large(f"A line of {self.name}", limits.LINE_BYTES, "Remove that line.")

    def _too_deep(self) -> LimitError:
        return LimitError(
            f"{self.name} has JSON nested deeper than the limit of {limits.NESTING} levels.",
            remedy="Remove that part.",
        )


def _plain(text: str) -> str:
    """Undo what terminals and web pages do to copied text, so that speakers' labels still match."""
    text = without_escapes(text).replace("\xa0", " ")
    return text.replace("\r\n", "\n") if "\n" in text else text.replace("\r", "\n")


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def _record(value: object) -> Record:
    if isinstance(value, dict):
        return value
    if isinstance(value, list):
        return {"messages": value}
    raise ValueError("expected an object or a list")


def _nests_too_deep(value: object) -> bool:
    # The collector lists a container's members in C, which spares a walk in Python over every value.
    level = [value]
    for _ in range(limits.NESTING + 1):
        level = gc.get_referents(*level)
        if not level:
            return False
    return True
