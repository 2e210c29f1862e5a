"""Writing a project's lessons into its AGENTS.md or CLAUDE.md, for colleagues who do not run reflect."""

import os
from dataclasses import dataclass
from pathlib import Path

from reflect import files, projects
from reflect.errors import InputError, TargetError
from reflect.index.corpus import Filter
from reflect.kiln import journal, outgoing
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.notes import Skipped, walk_notes
from reflect.kiln.sharing import is_ignored
from reflect.retrieval import client
from reflect.retrieval.agents_md import render_export, with_block
from reflect.retrieval.instructions import in_files, is_personal

DEFAULT_CHARS = 6000


@dataclass(frozen=True)
class Exported:
    file: str
    project: str | None
    notes: list[str]  # paths
    left_out: list[str]  # those that did not fit
    changed: bool  # with `check`: it is out of date


def export(
    kiln: Kiln,
    file: str | os.PathLike[str] | None = None,
    *,
    include_global: bool = False,
    include_personal: bool = False,
    max_chars: int = DEFAULT_CHARS,
    check: bool = False,
) -> Exported:
    """Update the marked block in `file`, by default this project's. With `check`, write nothing.

    Rules that were imported from the person's own files and memories need `include_personal`.
    """
    path = Path(os.path.abspath(file)) if file else _default_file()
    project = projects.project_of(path.parent)
    if project is None and not include_global:
        raise InputError(
            f"{path.parent} is not in a git repository with a commit, so it has no lessons of its own.",
            remedy="Run this in a project, or add --global.",
        )
    _require_readable(kiln)
    own_words = in_files(projects.repository_root(path.parent) or path.parent, [path])
    notes = [
        note
        for note in outgoing.all_cleared(
            kiln, client.select(kiln, Filter.for_agent(kiln.project_at(path.parent))), "export"
        )
        if note.kind in ("lesson", "note") and (note.project or (include_global and note.reflect_id))
        if include_personal or not any(map(is_personal, note.imported_from))
        if not own_words.state(note)
    ]
    block, included = render_export(notes, max_chars)
    before = journal.current_bytes(path)
    after = with_block(before or b"", block)
    if after != before and not check:
        files.write_atomically(path, after)
    left_out = [note.path for note in notes if note not in included]
    return Exported(str(path), project, [note.path for note in included], left_out, after != before)


def _require_readable(kiln: Kiln) -> None:
    """Lessons in a folder that cannot be read would drop out of the block as if they had been deleted."""
    skipped = Skipped()
    list(walk_notes(kiln.root, skipped))
    for folder, reason in skipped.unreadable.items():
        if not is_ignored(folder, kiln.settings.ignore):
            raise InputError(
                f"Cannot read the folder {kiln.root / folder} ({reason}), so nothing was exported.",
                remedy="Make it readable, or add it to `ignore`.",
            )


def _default_file() -> Path:
    folder = Path(current_folder())
    top = projects.repository_root(folder) or folder
    candidates = [top / name for name in projects.INSTRUCTION_FILES]
    path = next((path for path in candidates if path.exists()), candidates[0])
    if not path.resolve().is_relative_to(top.resolve()):
        raise TargetError(
            f"{path} is a link that leaves the project.", remedy="To write through it, name it."
        )
    return path
