"""Files come back byte for byte, and no date is out of range."""

import pytest

from reflect.errors import InputError
from reflect.text import TextFile, parse_timestamp, timestamp
from reflect.transcripts import read_bytes_as_sessions


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_an_edit_keeps_how_the_file_was_saved(encoding):
    file = TextFile.parse("Un café\r\n".encode(encoding))
    assert (file.text, file.newline, file.is_damaged) == ("Un café\r\n", "\r\n", False)
    assert file.to_bytes(file.text + "déjà") == "Un café\r\ndéjà".encode(encoding)


def test_text_that_the_encoding_cannot_hold_is_refused():
    with pytest.raises(InputError, match="Save it as UTF-8"):
        TextFile.parse("café".encode("cp1252")).to_bytes("日本語")


def test_a_damaged_byte_in_a_transcript_affects_only_its_line():
    whole = '{"role": "user", "content": "it’s déjà vu"}\n'.encode()
    [session] = read_bytes_as_sessions(b'{"role": "assistant", "content": "caf\xc3"}\n' + whole)
    assert session.human_turns[0].text == "it’s déjà vu"


@pytest.mark.parametrize("date", ["0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59"])
def test_a_date_that_cannot_be_shown_is_no_date(date):
    assert parse_timestamp(date) is None


def test_any_number_can_be_shown_as_a_date():
    assert (timestamp(-1e30)[:4], timestamp(1e30)[:4]) == ("1970", "9999")
