"""The same conversation reads the same in every format, however the file was saved."""

import gzip
import io
import zipfile

import pytest
import zstandard

from reflect.errors import TranscriptError
from reflect.transcripts import read_bytes_as_sessions, read_sessions
from tests.support.transcript_samples import (
    ASK,
    CORRECTION,
    MESSAGES,
    REPLY,
    SAMPLES,
    chatgpt_conversation,
    document,
    lines,
    write_opencode_database,
)

CONVERSATION = [("human", ASK), ("assistant", REPLY), ("human", CORRECTION)]
SAVED_AS = {
    "utf-8": str.encode,
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "latin-1": lambda text: text.encode("latin-1"),
    "blank lines first": lambda text: f"\n\n{text}".encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zstandard": lambda text: zstandard.compress(text.encode()),
}


def said(session):
    return [(message.role, message.text) for message in session.messages]


def read(tmp_path, data, name="chat"):
    (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
    return list(read_sessions(tmp_path / name))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


@pytest.mark.parametrize("name", SAMPLES)
def test_a_format_is_known_by_content_however_it_was_saved(tmp_path, name):
    format, text = SAMPLES[name]
    for way, save in SAVED_AS.items():
        [session] = read(tmp_path, save(text))
        assert (session.format, said(session), session.warnings) == (format, CONVERSATION, []), way


@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith(".jsonl")])
def test_a_damaged_line_costs_only_that_line(tmp_path, name):
    first, rest = SAMPLES[name][1].split("\n", 1)
    for text in (
        f'{first}\n{{"type": "us\n{rest}',
        f"{first[9:40]}\n{first}\n{rest}",
        f'{first}\n{rest}{{"a',
    ):
        [session] = read(tmp_path, text)
        assert said(session) == CONVERSATION
        assert "1 damaged line" in session.warnings[0]


@pytest.mark.parametrize("name", ["codex.jsonl", "gemini.jsonl"])
def test_a_log_is_read_without_its_header(tmp_path, name):
    [session] = read(tmp_path, SAMPLES[name][1][20:])
    assert said(session) == CONVERSATION


def test_records_that_lost_their_newline_are_both_read(tmp_path):
    [session] = read(tmp_path, lines(MESSAGES[0]) + lines(MESSAGES[1]).strip() + lines(MESSAGES[2]))
    assert said(session) == CONVERSATION


def test_a_line_separator_stays_inside_its_record(tmp_path):
    [session] = read(tmp_path, lines({"role": "user", "content": "one\u2028two"}, MESSAGES[1]))
    assert session.messages[0].text == "one\u2028two"


@pytest.mark.parametrize(
    "content", [b"", b" \n", b"[]", b"{}", b'{"name": "shop"}', b"# Notes\n\nBuy milk.\n", b"\x89PNG\r\n\0\0"]
)
def test_an_unknown_file_is_told_what_was_expected(tmp_path, content):
    with pytest.raises(TranscriptError, match="Expected a transcript from Claude Code"):
        read(tmp_path, content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(TranscriptError, match=r"gone\.jsonl does not exist"):
        list(read_sessions(tmp_path / "gone.jsonl"))


def test_a_document_that_was_cut_off_says_where(tmp_path):
    with pytest.raises(TranscriptError, match=r"not valid JSON .*line \d+"):
        read(tmp_path, document(MESSAGES)[:-30])


def test_a_damaged_archive_is_explained(tmp_path):
    with pytest.raises(TranscriptError, match="damaged archive"):
        read(tmp_path, gzip.compress(lines(*MESSAGES).encode())[:-20])


def test_a_sharded_export_is_read_in_order_and_the_account_is_not(tmp_path):
    shards = {f"export/conversations-00{n}.json": document([chatgpt_conversation(f"c{n}")]) for n in (1, 0)}
    sessions = read(tmp_path, zipped({"user.json": "{not even JSON", **shards}))
    assert [(session.id, session.source) for session in sessions] == [
        ("c0", str(tmp_path / "chat")),
        ("c1", str(tmp_path / "chat")),
    ]


def test_a_zip_of_other_things_is_explained(tmp_path):
    with pytest.raises(TranscriptError, match=r"no conversations\.json"):
        read(tmp_path, zipped({"a.png": "", "b.png": ""}))


@pytest.mark.parametrize("line", [{"messages": MESSAGES}, MESSAGES])
def test_ids_hold_when_a_file_of_conversations_grows(tmp_path, line):
    assert [session.id for session in read(tmp_path, lines(line), "tune.jsonl")] == ["tune"]
    assert [session.id for session in read(tmp_path, lines(line, line), "tune.jsonl")] == ["tune", "tune-2"]


def test_different_conversations_on_standard_input_get_different_ids():
    [first], [second] = (read_bytes_as_sessions(document(part).encode()) for part in (MESSAGES, MESSAGES[2:]))
    assert first.source == "-"
    assert first.id != second.id


def test_a_session_without_human_turns_raises_no_alarm(tmp_path):
    [session] = read(tmp_path, document(MESSAGES[1:2]))
    assert (session.human_turns, session.warnings) == ([], [])


def test_lone_surrogates_are_replaced(tmp_path):
    [session] = read(tmp_path, '{"id": "\\udc00", "messages": [{"role": "user", "content": "a \\ud83d"}]}')
    assert (session.id, session.messages[0].text) == ("\ufffd", "a \ufffd")


def test_opencodes_database_is_read_and_left_unchanged(tmp_path):
    path = write_opencode_database(tmp_path / "what? #1" / "opencode.db")
    before = path.read_bytes()
    main, child = read_sessions(path)
    assert (said(main), main.cwd, main.updated) == (CONVERSATION, "/home/dev/shop", "2026-03-02T09:00:09Z")
    assert child.excluded == "a subagent's session"
    assert path.read_bytes() == before


def test_another_programs_database_is_explained(tmp_path):
    with pytest.raises(TranscriptError, match="OpenCode's database"):
        read(tmp_path, b"SQLite format 3\0" + bytes(4096))


@pytest.mark.parametrize("name", ["colons.txt", "cursor.md"])
def test_text_copied_from_a_terminal_or_a_web_page_reads_the_same(tmp_path, name):
    coloured = "".join(f"\x1b[1m{line}\x1b[0m\n" for line in SAMPLES[name][1].splitlines())
    [session] = read(tmp_path, coloured.replace(" ", "\xa0"))
    assert (session.format, said(session)) == (SAMPLES[name][0], CONVERSATION)
