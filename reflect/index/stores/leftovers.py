"""Erasing the process's memory from embedded Chroma's files.

Chroma writes a new index's unused slots without clearing them (chroma-core/chroma#7688). They hold whatever
we freed before, which can be a transcript as it was before redaction.
"""

import struct
from pathlib import Path

_HEADER = struct.Struct("<i16xQQ")  # the format's version, the slots in use, and a slot's bytes
_LENGTH_BYTES = 4


def erase_unused_slots(store: Path) -> None:
    for header in store.glob("*/header.bin"):
        data = header.read_bytes()
        version, used, slot_bytes = _HEADER.unpack_from(data) if len(data) >= _HEADER.size else (0, 0, 0)
        if version == 1:
            _zero_from(header.with_name("data_level0.bin"), used * slot_bytes)
            _zero_from(header.with_name("length.bin"), used * _LENGTH_BYTES)


def _zero_from(path: Path, start: int) -> None:
    with path.open("r+b") as file:
        file.seek(start)
        if (rest := file.read()).strip(b"\0"):
            file.seek(start)
            file.write(bytes(len(rest)))
