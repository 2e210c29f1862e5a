"""The prompt histories are read as sessions."""

from reflect.transcripts import read_sessions
from reflect.transcripts.discovery import find_transcripts, latest_for
from tests.support.transcripts import CWD, SESSION, write_claude_code, write_codex, write_lines

START, HOUR = 1772442000, 3600


def line(text, seconds=0, project=CWD, **more):
    return {"display": text, "timestamp": (START + seconds) * 1000, "project": str(project), **more}


def read(path, *records):
    return list(read_sessions(write_lines(path, records)))


def words(session):
    return [turn.text for turn in session.human_turns]


def test_interleaved_sessions_are_parted_newest_first(tmp_path):
    records = [line("one", 0, sessionId="a"), line("two", 1, sessionId="b"), line("three", 2, sessionId="a")]
    first, second = read(tmp_path / "history.jsonl", *records)
    assert (first.id, words(first), second.id, words(second)) == ("a", ["one", "three"], "b", ["two"])
    assert (first.format, first.cwd, first.prompts_only) == ("claude-code-history", CWD, True)
    assert first.messages[0].time == "2026-03-02T09:00:00Z"


def test_only_typed_words_are_kept(tmp_path):
    pasted = line("fix [Pasted text #1 +2 lines][Pasted text #2]", pastedContents={"1": {"content": "this"}})
    records = [*map(line, ["/clear", "/model opus", "!ls", "/review the tests"]), pasted]
    [session] = read(tmp_path / "history.jsonl", *records)
    assert words(session) == ["the tests", "fix this"]


def test_lines_without_an_id_are_parted_by_project_and_pause_and_keep_their_ids(tmp_path):
    records = [line("one"), line("other", 1, "/srv"), line("two", 60), line("later", 5 * HOUR)]
    before = read(tmp_path / "history.jsonl", *records[:3])
    after = read(tmp_path / "history.jsonl", *records)
    assert [words(session) for session in after] == [["later"], ["one", "two"], ["other"]]
    assert [session.id for session in after[1:]] == [session.id for session in before]


def test_a_session_knows_whether_its_transcript_is_still_kept(tmp_path):
    write_claude_code(tmp_path / f"projects/-shop/{SESSION}.jsonl", ["one"])
    sessions = read(
        tmp_path / "history.jsonl", line("one", 1, sessionId=SESSION), line("two", sessionId="gone")
    )
    assert [session.has_transcript for session in sessions] == [True, False]


def test_codexs_history_takes_its_folder_from_the_rollout(tmp_path):
    write_codex(tmp_path / f"sessions/2026/03/02/rollout-2026-03-02T09-00-00-{SESSION}.jsonl", ["one"])
    [session] = read(tmp_path / "history.jsonl", {"session_id": SESSION, "ts": START, "text": "one"})
    assert (session.format, session.id, session.cwd, words(session)) == (
        "codex-history",
        SESSION,
        CWD,
        ["one"],
    )


def test_a_history_is_found_with_its_agent_but_is_no_projects_latest_session(home, tmp_path):
    path = write_lines(home / ".claude/history.jsonl", [line("one", project=tmp_path)])
    assert [found.path for found in find_transcripts(agents=["claude-code"])] == [str(path)]
    assert latest_for(tmp_path) is None
