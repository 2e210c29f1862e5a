"""Finding and reading the notes in a kiln."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from reflect import files, locations, text
from reflect.errors import KilnError
from reflect.kiln.document import Document
from reflect.kiln.sharing import is_private
from reflect.projects import marks_of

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
    guard: object = None  # as written; `guards.guard.parse_guard` checks it
    aliases: list[str] = field(default_factory=list)
    retired: bool = False  # found by a search, and never given to an agent
    imported_from: list[str] = field(default_factory=list)  # the files that state this rule
    written_by: str | None = None  # `agent`, if one wrote it
    said_in: int = 0  # in how many sessions, if that is recorded
    root_commit: str | None = None  # of its project, by which a fork or a respelled remote is known

    @property
    def marks(self) -> frozenset[str]:
        """It applies in a project that has any of these. A global note has none."""
        return marks_of(self.project, self.root_commit)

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
    is_drawing = "excalidraw-plugin" in document.fields  # its first heading is the plugin's own
    heading = None if is_drawing else _FIRST_HEADING.match(document.prose[:1000])
    return document.string("title") or (heading[1].strip() if heading else text.well_formed(fallback))


def parse_note(path: str, data: bytes) -> Note:
    """Any bytes make a note: front matter that cannot be read is reported in `problem`."""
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
        private=is_private(document),
        replaced_by=document.string("replaced_by"),
        trace={key: str(value) for key, value in trace.items() if not isinstance(value, dict | list)}
        if isinstance(trace, dict)
        else {},
        problem=document.problem,
        guard=document.fields.get("guard") or None,
        aliases=document.phrases("aliases") or document.phrases("alias"),
        retired=document.flag("retired"),
        imported_from=document.phrases("imported_from"),
        written_by=document.string("written_by"),
        said_in=document.count("said_in"),
        root_commit=document.string("root_commit"),
    )


def read_note(root: Path, path: str) -> Note:
    return parse_note(path, files.read_bytes(root / path))


def is_excluded(name: str) -> bool:
    return name.startswith(".") or name.lower() in EXCLUDED_FOLDERS


def require_mounted(root: Path) -> None:
    """An empty mount point must not be taken for a kiln whose notes were all deleted."""
    if not (root / locations.KILN_FOLDER).is_dir():
        raise KilnError(
            f"{root} has no {locations.KILN_FOLDER} folder.",
            remedy=f"If it is on a drive, mount it; to make it a kiln, run `reflect init {root}`.",
        )


@dataclass
class Skipped:
    """What a walk of the kiln passed over. A folder's path ends in a slash, and the root's is empty."""

    unreadable: dict[str, str] = field(default_factory=dict)  # a path, and what the system said
    linked: list[str] = field(default_factory=list)  # links to notes or folders outside the kiln

    def hides(self, path: str) -> bool:
        """Whether the note at `path` may still be there, although the walk did not find it."""
        return any(
            path.startswith(place) if place[-1:] in ("", "/") else path == place for place in self.unreadable
        )

    @property
    def messages(self) -> list[str]:
        """A sentence for each, with its remedy."""
        unreadable = [
            f"Cannot read {place or 'the kiln'}: {cause}. Its notes are left out. Check its permissions."
            for place, cause in sorted(self.unreadable.items())
        ]
        linked = [
            f"{place} is a link out of the kiln, so it is not indexed. To include it, move it into the kiln."
            for place in sorted(self.linked)
        ]
        return unreadable + linked


def walk_notes(root: Path, skipped: Skipped | None = None) -> Iterator[tuple[str, os.stat_result]]:
    """Each note's path and status. Links are not followed. What is passed over is added to `skipped`."""
    skipped = skipped or Skipped()
    folders = [""]
    while folders:
        folder = folders.pop()
        for entry in _entries(root, folder, skipped):
            path = folder + entry.name
            try:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{path}/")
                elif entry.is_symlink():
                    skipped.linked += _linked_out(root, path)
                elif entry.name.lower().endswith(MARKDOWN) and entry.is_file(follow_symlinks=False):
                    yield path, entry.stat(follow_symlinks=False)
            except FileNotFoundError:
                continue
            except OSError as error:  # the folder can be listed, but not entered
                skipped.unreadable[folder] = error.strerror or str(error)


def _entries(root: Path, folder: str, skipped: Skipped) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(root / folder) as listing:
            return [entry for entry in listing if not is_excluded(entry.name)]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        if folder != "lost+found/":  # at the top of every ext4 drive, for root alone
            skipped.unreadable[folder] = error.strerror or str(error)
        return []


def _linked_out(root: Path, path: str) -> list[str]:
    target = os.path.realpath(root / path)
    if locations.is_within(target, str(root)):  # the walk finds those notes where they are
        return []
    if os.path.isdir(target):
        return [f"{path}/"]
    return [path] if path.lower().endswith(MARKDOWN) else []
