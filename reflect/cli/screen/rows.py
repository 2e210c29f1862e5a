"""Paragraphs for the screen. Markdown is styled but never removed: what is shown is what is in the file."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from reflect.projects import UNKNOWN
from reflect.text import squeeze, visible

_MARKDOWN_STYLES = {
    r"^#{1,6} .*": "bold",
    r"\*\*[^*]+\*\*": "bold",
    r"`[^`]+`": "cyan",
    r"\[\[[^\[\]]+\]\]": "magenta",
    r"<U\+[0-9A-F]{4,5}>": "reverse",
}


@dataclass(frozen=True)
class Row:
    """A paragraph. Its continuation lines are indented to clear its label."""

    content: Text
    label: str = ""


def row(content: str = "", style: str = "", label: str = "") -> Row:
    return Row(Text(squeeze(visible(content)), style=style), label)


def markdown_rows(body: str, label: str = "") -> Iterator[Row]:
    for line in visible(body).split("\n"):
        styled = Text(line)
        for pattern, style in _MARKDOWN_STYLES.items():
            styled.highlight_regex(pattern, style)
        yield Row(styled, label)


def spaced(sections: Iterable[Iterable[Row]]) -> list[Row]:
    """The sections that are not empty, each after a blank line."""
    return [paragraph for section in map(list, sections) if section for paragraph in (row(), *section)]


def wrapped(rows: Iterable[Row], console: Console, width: int) -> list[Text]:
    lines = []
    for paragraph in rows:
        indent = cell_len(paragraph.label)
        pieces = paragraph.content.wrap(console, max(width - indent, 10), overflow="fold", tab_size=4)
        for number, piece in enumerate(pieces):
            lines.append(Text.assemble((" " * indent if number else paragraph.label, "dim"), piece))
    return lines


def project_label(project: str | None) -> str:
    """A remote goes without its host, so that a heading fits on one line."""
    if project is None or project == UNKNOWN:
        return "unknown project" if project else "global"
    if re.fullmatch("[0-9a-f]{40,}", project):
        return f"repository {project[:8]}"
    return project.partition("/")[2] if project.count("/") > 1 else project
