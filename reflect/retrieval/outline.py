"""The items of an instruction file, each with the headings and lead-ins that it stands under.

Import reads files with a markdown parser. This runs at every prompt, and so does without one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_COMMENT = re.compile(r"(?ms)^[ \t]*<!--.*?(?:-->|\Z)")
_STRUCK = re.compile(
    r"(?is)(`[^`\n]*`)|(?<!~)~~(?=[^\s~])(?:(?!\n\s*\n).){1,1000}?~~|<(del|s|strike)>.{0,1000}?</\2>"
)
_HEADING = re.compile(r" {0,3}(#{1,6})\s+(.*)")
_UNDERLINE = re.compile(r" {0,3}(?:={3,}|-{3,})\s*")
_LIST_MARK = re.compile(r"(\s*)(?:[-*+]|\d+[.)])(?:\s+|$)")
_FENCE = re.compile(r"\s*(?:```[^`]*|~~~.*)")
_ONLY_BOLD = re.compile(r"\*\*[^*]+\*\*:?")
_CROSS = re.compile(r"\W{0,4}[❌✗✘🚫⛔]")
_BOTH_WAYS = re.compile(r"(?i)\bdo(?:'?s)? ?(?:and|&|/|vs\.?) ?do(?:n'?t| not)")
_NEGATING = """no not never don't don'ts dont donts avoid forbidden prohibited banned disallowed anti
antipatterns bad wrong mistakes"""
_OUTDATING = "deprecated obsolete outdated legacy old former formerly previously superseded retired rejected"
_LIMITING = "only except unless if when whenever while until before after during"
_QUALIFYING = frozenset(f"{_NEGATING} {_OUTDATING} {_LIMITING}".split())
# How far in a block stands: headings take 1 to 6, and a list item adds its indent.
_BOLD_LINE, _PARAGRAPH, _LIST_ITEM = 7, 8, 9


@dataclass(frozen=True)
class Item:
    text: str
    above: tuple[str, ...]  # outermost first
    is_heading: bool


def items_in(markdown: str) -> Iterator[Item]:
    """Each heading, paragraph and list item that is in force: not commented out, and not struck out."""
    open_: list[tuple[int, str]] = []
    for depth, text in _blocks(without_struck(_COMMENT.sub("", markdown))):
        open_ = [entry for entry in open_ if entry[0] < depth]
        above = tuple(label for _, label in open_)
        yield Item(text, (*above, "Do not") if is_crossed_out(text) else above, depth < _BOLD_LINE)
        if depth != _PARAGRAPH or text.rstrip("*_ ").endswith((":", "：")):
            open_.append((depth, text))


def qualifies(label: str) -> bool:
    """Whether a heading or lead-in says outright that what follows is banned, past or limited."""
    label = label.replace("’", "'").casefold()
    return is_crossed_out(label) or not (
        _QUALIFYING.isdisjoint(_WORD.findall(label)) or _BOTH_WAYS.search(label)
    )


def is_ban(text: str) -> bool:
    """Whether it opens with a word such as "Never" or "Do not"."""
    said = _WORD.findall(text.replace("’", "'").casefold())
    return said[:2] == ["do", "not"] or not set(said[:1]).isdisjoint(_NEGATING.split())


def is_crossed_out(markdown: str) -> bool:
    """Whether a line opens with a cross, as the wrong way to do something does."""
    return bool(_CROSS.match(markdown))


def without_struck(markdown: str) -> str:
    return _STRUCK.sub(lambda found: found[1] or "", markdown)


def _blocks(markdown: str) -> list[tuple[int, str]]:
    blocks: list[tuple[int, str]] = []
    runs_on = in_code = False
    for line in markdown.splitlines():
        is_fence = bool(_FENCE.fullmatch(line))
        in_code ^= is_fence
        indent = len(line) - len(line.lstrip())
        if is_fence or not line.strip():
            runs_on = False
        elif not in_code and (heading := _HEADING.match(line)):
            blocks.append((len(heading[1]), heading[2]))
            runs_on = False
        elif not in_code and runs_on and blocks[-1][0] == _PARAGRAPH and _UNDERLINE.fullmatch(line):
            blocks[-1] = (1 if "=" in line else 2, blocks[-1][1])
            runs_on = False
        elif mark := _LIST_MARK.match(line):
            blocks.append((_LIST_ITEM + indent, line[mark.end() :]))
            runs_on = True
        elif runs_on:
            blocks[-1] = (blocks[-1][0], f"{blocks[-1][1]}\n{line}")
        elif _ONLY_BOLD.fullmatch(line.rstrip()):
            blocks.append((_BOLD_LINE, line))
        else:
            blocks.append((_LIST_ITEM + indent if indent or in_code else _PARAGRAPH, line))
            runs_on = True
    return blocks
