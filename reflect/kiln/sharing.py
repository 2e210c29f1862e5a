"""Which notes are shared, and which are private. A note is private whenever there is doubt."""

import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import TYPE_CHECKING

from reflect import globs
from reflect.kiln.document import Document
from reflect.redact import has_stray_closing_tag
from reflect.text import clip

if TYPE_CHECKING:
    from reflect.config import Settings
    from reflect.kiln.notes import Note

EVERYTHING = "*"
PLAINLY_MARKED = "it says `private: true`"

_NO = ("false", "no", "off", "0", "n", "public")
_YES = ("true", "yes", "on", "1")
_QUOTES = "\"'“”‘’«»`*"
_KEY = r"(?:is[_ -]?)?(?:p[^\W\d_]{4,7}|confidential)"
_OPENS = rf"^[ \t\ufeff>{{\-{_QUOTES}]*+"
# These three are slow to compile, and most commands read no note.
_MARK = rf"(?im){_OPENS}(?P<key>{_KEY})[{_QUOTES}]*+[ \t]*+(?:::?|[=：])(?P<value>.*)"
_OTHER_MARK = (
    rf"(?im){_OPENS}(?:shared?[{_QUOTES}]?[ \t]*+[:=][ \t{_QUOTES}]*+(?:false|no)"
    rf"|(?:(?:privacy|visibility|access|status)[{_QUOTES}]?[ \t]*+[:=][ \t{_QUOTES}]*+)?private"
    rf"|private[ \t]+true|privacy[ \t]*+[:=][ \t]*+(?:true|yes))[ \t{_QUOTES}]*+$"
)
_TAG_LINE = r"(?im)^(?:#[\w/-]++[ \t,]++)*?#private(?:/[\w/-]*+)?(?:[ \t,]++#[\w/-]++)*+[ \t]*+$"
_WORTH_A_LOOK = re.compile("priv|pirv|prvi|confidential")
_FENCE = re.compile(r" {0,3}(`{3,}(?!.*`)|~{3,})")
_CONFLICT = re.compile(r"(?m)^(?:<{7}|>{7})(?: [^<>\n].*)?$")


def is_shared(note: "Note", settings: "Settings") -> bool:
    """Whether the note's marks and the settings let it leave. `outgoing` has the last word."""
    return not note.private and is_shared_path(note.path, settings, lesson=note.reflect_id is not None)


def is_shared_path(path: str, settings: "Settings", *, lesson: bool) -> bool:
    """Whether the settings share the note at `path`. An accepted `lesson` is shared in any folder."""
    return not is_ignored(path, settings.ignore) and (lesson or _is_under(path, settings.share))


def is_ignored(path: str, patterns: Iterable[str]) -> bool:
    """A pattern may match the path, a folder above it, or any one name in it, with or without `.md`."""
    spellings = (path, path.rpartition(".")[0])
    return any(globs.hides(pattern, spelling) for pattern in patterns for spelling in spellings)


def is_private(document: Document) -> bool:
    """Whether a note or a proposal is marked private, or may have been meant to be."""
    return why_private(document) is not None


def why_private(document: Document) -> str | None:
    """`PLAINLY_MARKED`, or the doubt that keeps the note here, or None if it is not private."""
    if document.flag("private"):
        return PLAINLY_MARKED
    return next(_doubts(document), None)


def _doubts(document: Document) -> Iterator[str]:
    header = _lines(document.header)
    for mark in _marks(header):
        if _value(mark) not in _NO:
            yield f"`{_shown(mark)}` may mean `private: true`"
    for key, value in document.fields.items():  # as in `{title: Pay, private: ture}`
        if key.lower() == "private" and str(value).strip(_QUOTES).lower() not in _NO:
            yield "its `private` is neither true nor false"
    if any(tag.lstrip("#").lower().partition("/")[0] == "private" for tag in document.strings("tags")):
        yield "it is tagged `private`"
    if other := re.search(_OTHER_MARK, header):
        yield f"`{_shown(other)}` may mean `private: true`"
    body = _lines(document.body)
    if _WORTH_A_LOOK.search(body.lower()):
        yield from _doubts_in_body(body, has_header=bool(header))
    has_markers = "<<<<<<<" in body and len(_CONFLICT.findall(_outside_code(body))) > 1
    if has_markers or _CONFLICT.search(header):
        yield "it has an unresolved git conflict"


def _doubts_in_body(body: str, *, has_header: bool) -> Iterator[str]:
    # Front matter that was pasted with the fence around it is still meant as front matter.
    is_fenced_header = not has_header and re.match(r"\s*```\w*\n---\n", body)
    prose = body if is_fenced_header else _outside_code(body)
    for mark in _marks(prose):
        value = _value(mark)
        is_list = not value and re.match(r"\n[ \t]*- ", prose[mark.end() : mark.end() + 20])
        if value in _YES or (mark["key"].islower() and value not in _NO and (value.isalpha() or is_list)):
            yield f"`{_shown(mark)}` stands outside its front matter"
    if re.search(_TAG_LINE, prose):
        yield "it is tagged `#private`"
    if has_stray_closing_tag(body):
        yield "a `</private>` closes a span that was never opened"


def _marks(content: str) -> Iterator[re.Match[str]]:
    return (mark for mark in re.finditer(_MARK, content) if _means_private(mark["key"].lower()))


@lru_cache(maxsize=256)
def _means_private(key: str) -> bool:
    """The word itself, or a slip of the fingers away from it."""
    word = key.removeprefix("is").lstrip("_ -")
    return (
        word in ("confidential", "privé", "privado") or SequenceMatcher(None, word, "private").ratio() > 0.8
    )


def _value(mark: re.Match[str]) -> str:
    return mark["value"].partition(" #")[0].strip(f" \t\xa0[]}}{_QUOTES}").lower()


def _shown(mark: re.Match[str]) -> str:
    return clip(mark[0].strip().replace("`", ""), 40)


def _lines(content: str) -> str:
    return content.replace("\r\n", "\n").replace("\r", "\n")


def _outside_code(body: str) -> str:
    """A lesson may well show `private: true` from a package's settings, or what a conflict looks like."""
    if "```" not in body and "~~~" not in body:
        return body
    kept: list[str] = []
    fenced: list[str] = []
    fence = ""
    for line in body.split("\n"):
        mark = _FENCE.match(line)
        if fence and mark and mark[1].startswith(fence):
            fence, fenced = "", []
        elif fence:
            fenced.append(line)
        elif mark:
            fence = mark[1]
        else:
            kept.append(line)
    return "\n".join(kept + fenced)  # a fence that is never closed hides nothing


def _is_under(path: str, folders: Iterable[str]) -> bool:
    tidied = (folder.removeprefix("./").strip("/") for folder in folders)
    return any(folder in (EVERYTHING, ".") or f"{path}/".startswith(f"{folder}/") for folder in tidied)
