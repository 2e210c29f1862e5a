"""Finding and reading the notes in a kiln."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from reflect import files, locations, text
from reflect.errors import KilnError
from reflect.kiln.document import Document

MARKDOWN = (".md", ".markdown")
EXCLUDED_FOLDERS = frozenset({locations.KILN_FOLDER, ".git", ".obsidian", ".trash", "node_modules"})
_FIRST_HEADING = re.compile(r"\s*# +(.+)")


@dataclass(frozen=True)
class Note:
    path: str  # relative to the kiln, with forward slashes
    title: str
    body: str
    hash: str  # of the file's bytes
    tags: list[str] = field(default_factory=list)
    reflect_id: str | None = None  # marks an accepted lesson
    project: str | None = None  # None: it holds everywhere
    type: str | None = None
    confidence: float | None = None
    pinned: bool = False
    private: bool = False
    replaced_by: str | None = None
    trace: dict[str, str] = field(default_factory=dict)  # task_type, domain, complexity and quality
    problem: str | None = None  # why its front matter is not valid

    @property
    def key(self) -> str:
        """What the ledger knows it by."""
        return self.reflect_id or self.path

    @property
    def kind(self) -> str:
        """`reasoning`, `critique`, `lesson` for any other accepted proposal, or `note`."""
        if self.type in ("reasoning", "critique"):
            return self.type
        return "lesson" if self.reflect_id else "note"


def title_of(document: Document, fallback: str) -> str:
    heading = _FIRST_HEADING.match(document.prose[:1000])
    return document.string("title") or (heading[1].strip() if heading else text.well_formed(fallback))


def parse_note(path: str, data: bytes) -> Note:
    document = Document.parse(data)
    trace = document.fields.get("trace")
    return Note(
        path=path,
        title=title_of(document, PurePosixPath(path).stem),
        body=document.prose,
        hash=files.content_hash(data),
        tags=[tag.lstrip("#") for tag in document.strings("tags")],
        reflect_id=document.string("reflect_id"),
        project=document.string("project"),
        type=document.string("type"),
        confidence=document.fraction("confidence"),
        pinned=document.flag("pinned"),
        private=_is_private(document),
        replaced_by=document.string("replaced_by"),
        trace={key: str(value) for key, value in trace.items() if not isinstance(value, dict | list)}
        if isinstance(trace, dict)
        else {},
        problem=document.problem,
    )


def _is_private(document: Document) -> bool:
    """Errs towards private: the mark counts in broken or unclosed front matter too."""
    unclosed = (
        document.body[:4000] if not document.header and document.body.lstrip()[:3] in ("---", "+++") else ""
    )
    marked = r"""(?im)(?:^|\r)[ \t]*["']?private["']?[ \t]*[:=][ \t]*["']?(?:true|yes|on|1)\b"""
    return document.flag("private") or bool(re.search(marked, document.header or unclosed))


def read_note(root: Path, path: str) -> Note:
    return parse_note(path, files.read_bytes(root / path))


def is_note_path(path: str) -> bool:
    """Whether a path relative to the kiln names a note. Hidden files and folders never do."""
    parts = path.split("/")
    return path.lower().endswith(MARKDOWN) and not any(is_excluded(part) for part in parts)


def is_excluded(name: str) -> bool:
    return name.startswith(".") or name.lower() in EXCLUDED_FOLDERS


def require_mounted(root: Path) -> None:
    """An empty mount point must not be taken for a kiln whose notes were all deleted."""
    if not (root / locations.KILN_FOLDER).is_dir():
        raise KilnError(
            f"{root} has no {locations.KILN_FOLDER} folder. If it is on a drive, mount it; "
            f"to make it a kiln, run `reflect init {root}`."
        )


def walk_notes(root: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Each note's path and status. Symlinks are not followed, and unreadable folders are passed over."""
    folders = [""]
    while folders:
        folder = folders.pop()
        try:
            with os.scandir(root / folder) as listing:
                entries = [entry for entry in listing if not is_excluded(entry.name)]
        except (FileNotFoundError, NotADirectoryError, PermissionError):
            continue
        for entry in entries:
            try:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{folder}{entry.name}/")
                elif entry.name.lower().endswith(MARKDOWN) and entry.is_file(follow_symlinks=False):
                    yield folder + entry.name, entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
