"""A session's folder, from no more than its first records."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from reflect.errors import InputError
from reflect.transcripts import claude_code, codex, crucible, gemini
from reflect.transcripts.beside import project_folder
from reflect.transcripts.shapes import Record
from reflect.transcripts.source import Source

_RECORDS = 40
_READERS = {
    "claude-code": claude_code.read,
    "codex": codex.read,
    "gemini": gemini.read,
    "crucible": crucible.read,
}


class Peeked(NamedTuple):
    folder: str
    is_reviewable: bool = True


def peek(path: Path, agent: str, projects: Sequence[str] = ()) -> Peeked:
    """`projects` are candidates for a transcript that is filed under a hash of its folder."""
    hashes = {hashlib.sha256(os.fsencode(project)).hexdigest(): project for project in projects}
    folder = project_folder(path) or hashes.get(path.parent.parent.name, "")
    if agent in _READERS and path.suffix != ".json":
        with suppress(InputError, OSError):
            source = Source.of_file(path, 0)
            session = _READERS[agent](_first_records(source), source)
            return Peeked(session.cwd or folder, not session.excluded)
    return Peeked(folder)


def _first_records(source: Source) -> Iterator[Record]:
    if source.name.endswith((".zst", ".gz")):
        from reflect.transcripts.archives import explaining_damage, open_compressed

        with explaining_damage(source.name):
            inner = Source(source.name, partial(open_compressed, source), 0)
            yield from islice(inner.line_records(), _RECORDS)
    else:
        yield from islice(source.line_records(), _RECORDS)
