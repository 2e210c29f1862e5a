import pytest

from reflect import files, limits, text
from reflect.errors import BusyError, InputError, LimitError, WriteError
from tests.support.builders import write


def test_creating_never_overwrites_and_never_follows_a_dangling_link(tmp_path):
    taken, link = write(tmp_path / "taken.md", "mine"), tmp_path / "link.md"
    link.symlink_to(tmp_path / "outside.md")
    assert not files.create_atomically(taken, b"theirs")
    assert not files.create_atomically(link, b"theirs")
    assert taken.read_text() == "mine"
    assert {path.name for path in tmp_path.iterdir()} == {"home", "link.md", "taken.md"}


def test_replacing_keeps_the_mode_and_the_link(tmp_path):
    real, link = write(tmp_path / "real", "old"), tmp_path / "link"
    real.chmod(0o640)
    link.symlink_to(real)
    files.write_atomically(link, b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o640)


def test_a_failed_write_names_the_path(tmp_path):
    with pytest.raises(WriteError, match="file/note"):
        files.write_atomically(write(tmp_path / "file", "") / "note", b"")


def test_reading_refuses_what_is_too_large_or_not_a_file(tmp_path):
    with (tmp_path / "huge.md").open("wb") as file:
        file.truncate(limits.NOTE_BYTES + 1)
    with pytest.raises(LimitError, match="8 MiB"):
        files.read_bytes(tmp_path / "huge.md")
    with pytest.raises(InputError, match="not a regular file"):
        files.read_bytes(tmp_path)


def test_the_lock_admits_one_holder(tmp_path):
    with files.locked(tmp_path / "lock"), pytest.raises(BusyError), files.locked(tmp_path / "lock", wait=0):
        pass


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "latin-1"])
def test_text_decodes_however_it_was_saved(encoding):
    assert text.decode("Un café, déjà payé".encode(encoding)) == "Un café, déjà payé"


def test_one_damaged_byte_does_not_turn_utf8_into_latin1():
    assert text.decode("日本語".encode() + b"\xff ok") == "日本語\ufffd ok"


def test_hidden_characters_are_spelled_out_and_emoji_left_alone():
    assert text.visible("a\x1b[2Jb\u202ec\rd\r\n") == "a<U+001B>[2Jb<U+202E>c<U+000D>d\n"
    assert text.visible("👩\u200d💻 ❤\ufe0f") == "👩\u200d💻 ❤\ufe0f"
