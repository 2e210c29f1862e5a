"""From a path or bytes to sessions."""

import io
import stat
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from reflect import limits
from reflect.errors import LimitError, TranscriptError
from reflect.files import content_hash, read_piped
from reflect.text import well_formed
from reflect.transcripts.detection import EXPECTED, sessions_in
from reflect.transcripts.folders import crucible_transcript
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source, too_large

_PACKED = (b"PK\x03\x04", b"PK\x05\x06", b"\x1f\x8b", b"\x28\xb5\x2f\xfd")
_DATABASE = b"SQLite format 3\0"


def read_sessions(path: Path) -> Iterator[Session]:
    """The sessions in a transcript of any known format, or in a Crucible session's folder.

    Raises `TranscriptError` or `LimitError`, as it is iterated.
    """
    try:
        if path.is_dir():
            path = _transcript_in(path)
        status = path.stat()
        if stat.S_ISFIFO(status.st_mode) and path.is_relative_to("/dev"):  # as in `<(command)`
            with path.open("rb") as pipe:
                yield from read_bytes_as_sessions(read_piped(pipe))
        elif stat.S_ISREG(status.st_mode):
            yield from _read(Source.of_file(path, status.st_size))
        else:
            raise TranscriptError(f"{path} is not a regular file.", remedy="Name a transcript instead.")
    except FileNotFoundError:
        raise TranscriptError(f"{path} does not exist.", remedy="Check the path.") from None
    except OSError as error:
        cause = error.strerror or error
        raise TranscriptError(
            f"Cannot read {path}: {cause}.", remedy="Check its path and permissions."
        ) from error


def read_bytes_as_sessions(data: bytes, source: str = "-") -> Iterator[Session]:
    """Like `read_sessions`, for a transcript that came through a pipe."""
    name = "Standard input" if source == "-" else source
    if len(data) > limits.DOCUMENT_BYTES:
        raise too_large(name, limits.DOCUMENT_BYTES, "Save it as a file and name that.")
    yield from _read(Source(name, partial(io.BytesIO, data), len(data)), source)


def _transcript_in(folder: Path) -> Path:
    found = crucible_transcript(folder)
    if found is None:
        raise TranscriptError(
            f"{folder} is a folder, and not a Crucible session's.", remedy="Name a file in it."
        )
    return found


def _read(source: Source, origin: str = "") -> Iterator[Session]:
    origin = origin or source.name
    uses: Counter[str] = Counter()
    try:
        for session in _unpacked_sessions(source):
            session.source = origin
            id = session.id or _default_id(session)
            uses[id] += 1
            session.id = id if uses[id] == 1 else f"{id}-{uses[id]}"
            yield session
    except MemoryError:
        raise LimitError(
            f"{source.name} is too large for the memory available.", remedy="Split it."
        ) from None


def _unpacked_sessions(source: Source) -> Iterator[Session]:
    if source.start.startswith(_DATABASE):
        from reflect.transcripts.formats.opencode_database import read_database

        yield from read_database(source)
    elif source.size > limits.TRANSCRIPT_BYTES:
        raise too_large(source.name, limits.TRANSCRIPT_BYTES, "Split it.")
    elif source.start.startswith(_PACKED):
        from reflect.transcripts.archives import explaining_damage, unpacked

        with explaining_damage(source.name):
            for member in unpacked(source):
                yield from sessions_in(member)
    elif not source.head:
        raise TranscriptError(f"{source.name} is empty.", remedy=EXPECTED)
    else:
        yield from sessions_in(source)


def _default_id(session: Session) -> str:
    if session.source == "-":
        return f"stdin-{content_hash(session.messages[0].text if session.messages else '')[:12]}"
    return well_formed(Path(session.source.removesuffix(".gz").removesuffix(".zst")).stem)
