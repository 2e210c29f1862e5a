"""A session's folder, from no more than its first records."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from reflect.agents import named
from reflect.errors import InputError
from reflect.transcripts.builder import usable_folder
from reflect.transcripts.detection import sessions_from
from reflect.transcripts.formats import cline
from reflect.transcripts.json_values import Record, embedded, string
from reflect.transcripts.sidecars import crucible_metadata, project_folder
from reflect.transcripts.source import Source

_RECORDS = 40
_WORKSPACE = re.compile(r'"workspaceDirectory":\s*"(?:[^"\\]|\\.)*"')


class Peeked(NamedTuple):
    folder: str
    is_reviewable: bool = True


def peek(path: Path, agent: str, projects: Sequence[str] = ()) -> Peeked:
    """`projects` are candidates for a transcript that is filed under a hash of its folder."""
    hashes = {hashlib.sha256(os.fsencode(project)).hexdigest(): project for project in projects}
    folder = project_folder(path) or hashes.get(path.parent.parent.name, "")
    if named(agent).many_sessions:
        return Peeked(folder)
    with suppress(InputError, OSError):
        source = Source.of_file(path, 0)
        if path.suffix == ".json":
            return Peeked(folder or _named_in_document(source))
        if ".jsonl" in path.suffixes:
            for session in sessions_from(_first_records(source), source):
                return Peeked(session.cwd or folder, not session.excluded)
    return Peeked(folder or usable_folder(string(crucible_metadata(path).get("workspace"))))


def _named_in_document(source: Source) -> str:
    """A document cannot be parsed in part, so its start is searched."""
    found = _WORKSPACE.search(source.head, 0, 5000)  # Continue's
    return usable_folder(
        string(embedded(f"{{{found[0]}}}").get("workspaceDirectory")) if found else cline.folder_of(source)
    )


def _first_records(source: Source) -> Iterator[Record]:
    if source.name.endswith((".zst", ".gz")):
        from reflect.transcripts.archives import explaining_damage, open_compressed

        with explaining_damage(source.name):
            inner = Source(source.name, partial(open_compressed, source), 0)
            yield from islice(inner.line_records(), _RECORDS)
    else:
        yield from islice(source.line_records(), _RECORDS)
