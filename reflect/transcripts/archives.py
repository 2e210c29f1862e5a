"""Transcripts inside gzip, Zstandard and zip files. Nothing is unpacked to disk."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, cast

from reflect import limits
from reflect.errors import TranscriptError
from reflect.transcripts.source import Source, too_large

_CONVERSATIONS = re.compile(r"(?:.*/)?conversations(?:[-_]\d+)?\.json", re.I)


def unpacked(packed: Source) -> Iterator[Source]:
    return _members(packed) if packed.start.startswith(b"PK") else iter([_decompressed(packed)])


@contextmanager
def explaining_damage(name: str) -> Iterator[None]:
    import zstandard

    damage = (zipfile.BadZipFile, gzip.BadGzipFile, zstandard.ZstdError, zlib.error, EOFError)
    try:
        yield
    except (*damage, NotImplementedError, UnicodeDecodeError) as error:
        raise TranscriptError(
            f"{name} is a damaged archive ({error}).", remedy="Download or copy it again."
        ) from None


def _decompressed(packed: Source) -> Source:
    # The size is measured first, so that a bomb is refused before any of it is parsed or kept.
    size = 0
    with open_compressed(packed) as stream:
        while chunk := stream.read(limits.MIB):
            size += len(chunk)
            if size > limits.TRANSCRIPT_BYTES:
                raise too_large(f"{packed.name}, unpacked,", limits.TRANSCRIPT_BYTES, "Split it.")
    return Source(packed.name, partial(open_compressed, packed), size, packed.path)


@contextmanager
def open_compressed(packed: Source) -> Iterator[IO[bytes]]:
    import zstandard

    with packed.open() as raw:
        if packed.start.startswith(b"\x1f\x8b"):
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw))
        else:
            reader = zstandard.ZstdDecompressor().stream_reader(raw, read_across_frames=True)
            yield io.BufferedReader(cast(io.RawIOBase, reader))


def _members(packed: Source) -> Iterator[Source]:
    with packed.open() as raw, zipfile.ZipFile(raw) as archive:
        members = _conversation_files(archive, packed.name)
        # zipfile never returns more than a member's declared size.
        if sum(member.file_size for member in members) > limits.ZIP_BYTES:
            remedy = "Unpack it and name the files one by one."
            raise too_large(f"{packed.name}, unpacked,", limits.ZIP_BYTES, remedy)
        for member in members:
            name = f"{member.filename} in {packed.name}"
            # Other methods are inflated without a bound on memory.
            if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise TranscriptError(
                    f"{name} is encrypted or packed in an unusual way.", remedy="Unpack it first."
                )
            if member.header_offset < 0:
                raise zipfile.BadZipFile("a member lies outside the file")
            yield Source(name, partial(archive.open, member), member.file_size)


def _conversation_files(archive: zipfile.ZipFile, name: str) -> list[zipfile.ZipInfo]:
    files = [
        member
        for member in archive.infolist()
        if not member.filename.endswith("/") and not member.filename.startswith("__MACOSX/")
    ]
    members = [member for member in files if _CONVERSATIONS.fullmatch(member.filename)]
    if not members and len(files) == 1 and not files[0].filename.endswith(("user.json", "users.json")):
        return files
    if not members:
        raise TranscriptError(
            f"{name} holds no conversations.json, as a ChatGPT or Claude.ai export would.",
            remedy="Unpack it and name the folder instead.",
        )
    return sorted(members, key=lambda member: member.filename)
