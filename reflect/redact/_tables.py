"""Secrets in a table: below a heading that names one, or beside such a label."""

import re
from collections.abc import Callable, Iterator, Sequence

from reflect.redact._spans import Span
from reflect.redact._values import could_be_a_password, is_mixed, is_password_like

_SECRET = r"(?:pass(?:word|wd|phrase|code)?s?|pwd?|secret|token|(?:api|access|secret|private)[ _-]?key)"
_CUE = re.compile(rf"{_SECRET}(?:hash|value)?(?![a-z])")
_LINE = re.compile(r"[^\n]*+\n?")
_WHOSE = r"(?:[a-z]{1,20}+[ _.-]){0,2}[a-z]{0,12}?"
_LABEL = re.compile(rf"(?i){_WHOSE}{_SECRET}(?:[ _]?(?:hash|value)| \([\w ]{{1,20}}\))?:?")
_SEPARATORS = [re.compile(pattern) for pattern in ("[|│┃]", "\t", ";", ",", r"(?<=\S) {2,}")]
_ACCOUNT = re.compile(r"(?i)user(?:[ _]?name)?|login|e-?mail|account")
_DECORATION = " \r`*\"'()"
_LONGEST_ROW, _LONGEST_LABEL = 2000, 50
_INSERT = re.compile(r"(?i)insert into \S{1,80}+ ?\((?P<columns>[^()]{1,600}+)\)\s{0,40}+values")
_ROW_OF_VALUES = re.compile(
    r"[\s,]{0,40}+\((?P<values>(?:'[^'\n]{0,400}+'|\([^()]{0,200}+\)|[^()']){1,2000}+)\)"
)
_SQL_VALUE = re.compile(r"(?:'[^']*+'|\([^()]*+\)|[^,])++")

_Cell = tuple[int, str]  # where its text starts, and that text


def find(text: str) -> Iterator[Span]:
    if _CUE.search(text.lower()):
        yield from _in_rows(text)
        yield from _in_inserts(text)


def _in_rows(text: str) -> Iterator[Span]:
    separator, columns, is_secret = _SEPARATORS[0], list[int](), _test_for(_SEPARATORS[0])
    for line in _LINE.finditer(text):
        row = line[0].rstrip("\n")
        if columns and (separator.search(row) or re.fullmatch(r"[-+=─┼├┤ :]{3,}", row)):
            cells = _cells(row, line.start(), separator)
            yield from _secrets([cells[column] for column in columns if column < len(cells)], is_secret)
        else:
            columns = []
        if len(row) > _LONGEST_ROW or not _CUE.search(row.lower()):
            continue
        for candidate in (candidate for candidate in _SEPARATORS if candidate.search(row)):
            cells = _cells(row, line.start(), candidate)
            labels = [at for at, (_, cell) in enumerate(cells) if _is_label(cell)]
            if labels:
                yield from _secrets(
                    [cells[at + 1] for at in labels if at + 1 < len(cells)], _test_for(candidate)
                )
                if not columns:
                    separator, columns = candidate, labels
                    is_secret = _test_for(candidate, [cell for _, cell in cells])
                break


def _is_label(cell: str) -> bool:
    return len(cell) <= _LONGEST_LABEL and bool(_LABEL.fullmatch(cell))


def _cells(row: str, offset: int, separator: re.Pattern[str]) -> list[_Cell]:
    cells, start = [], 0
    for end, following in [*(found.span() for found in separator.finditer(row)), (len(row), 0)]:
        cells.append(_bare(row[start:end], offset + start))
        start = following
    return cells


def _bare(cell: str, start: int) -> _Cell:
    return start + len(cell) - len(cell.lstrip(_DECORATION)), cell.strip(_DECORATION)


def _test_for(separator: re.Pattern[str], headings: Sequence[str] = ()) -> Callable[[str], bool]:
    """Commas and spaces also part words that are in no table, so a value has to look the part there."""
    if separator not in _SEPARATORS[:2]:
        return is_password_like
    return _is_one_word if any(map(_ACCOUNT.fullmatch, headings)) else is_mixed


def _is_one_word(cell: str) -> bool:
    return " " not in cell and could_be_a_password(cell)


def _secrets(cells: list[_Cell], is_secret: Callable[[str], bool]) -> Iterator[Span]:
    return (Span(start, start + len(cell), "password") for start, cell in cells if is_secret(cell))


def _in_inserts(text: str) -> Iterator[Span]:
    for statement in _INSERT.finditer(text):
        names = [name.strip().strip(_DECORATION) for name in statement["columns"].split(",")]
        at = statement.end()
        while row := _ROW_OF_VALUES.match(text, at):
            values = [
                _bare(found[0], found.start()) for found in _SQL_VALUE.finditer(text, *row.span("values"))
            ]
            yield from _secrets(
                [cell for name, cell in zip(names, values, strict=False) if _is_label(name)], is_mixed
            )
            at = row.end()
