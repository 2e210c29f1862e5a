"""Input past a limit is refused by a process that has too little memory to hold it."""

import subprocess
import sys
import zipfile

import pytest
import zstandard

from reflect import limits
from reflect.errors import LimitError
from reflect.transcripts import read_bytes_as_sessions

CAPPED_READ = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (400 << 20, 400 << 20))
from pathlib import Path
from reflect.errors import LimitError
from reflect.transcripts import read_sessions
try:
    list(read_sessions(Path(sys.argv[1])))
except LimitError as error:
    print(error)
"""
LINE = b'{"role": "user", "content": "hi"}\n'


def refusal(path):
    if sys.platform != "linux":
        pytest.skip("only Linux enforces a cap on address space")
    return subprocess.check_output([sys.executable, "-c", CAPPED_READ, path], text=True, timeout=120)


@pytest.mark.parametrize(
    ("start", "size", "message"),
    [
        (LINE, limits.TRANSCRIPT_BYTES + 1, "limit of 2,048 MiB"),
        (b"[" + LINE * 99, limits.DOCUMENT_BYTES + 1, "limit of 512 MiB"),
        (LINE * 99, 1024 * limits.MIB, "limit of 64 MiB"),
        (b"[" + LINE * 99, 500 * limits.MIB, "too large for the memory available"),
    ],
    ids=["transcript", "document", "line", "memory"],
)
def test_an_oversized_file_is_refused(tmp_path, start, size, message):
    with open(tmp_path / "large", "wb") as file:
        file.write(start)
        file.truncate(size)
    assert message in refusal(tmp_path / "large")


def test_a_compressed_bomb_is_refused(tmp_path):
    (tmp_path / "bomb.zst").write_bytes(zstandard.compress(LINE * limits.MIB) * 64)
    assert "unpacked, is larger than the limit" in refusal(tmp_path / "bomb.zst")


@pytest.mark.parametrize(("shards", "message"), [(1, "limit of 512 MiB"), (4, "limit of 2,048 MiB")])
def test_a_zip_is_refused_by_its_declared_size(tmp_path, shards, message):
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(shards):
            archive.writestr(f"conversations-{number}.json", b"[" + LINE * 20_000)
            archive.infolist()[-1].file_size = 600 * limits.MIB
    assert message in refusal(tmp_path / "bomb.zip")


@pytest.mark.parametrize("depth", [limits.NESTING + 1, 1_000_000])
def test_deep_nesting_is_refused(tmp_path, depth):
    (tmp_path / "deep").write_bytes(LINE + b'{"a":' * depth + b"1" + b"}" * depth)
    assert "nested deeper than the limit of 200" in refusal(tmp_path / "deep")


def test_nesting_is_read_right_up_to_the_limit():
    def nested(depth):
        return LINE + b'{"a":' * depth + b"1" + b"}" * depth

    assert next(read_bytes_as_sessions(nested(limits.NESTING))).messages[0].text == "hi"
    with pytest.raises(LimitError):
        next(read_bytes_as_sessions(nested(limits.NESTING + 1)))
