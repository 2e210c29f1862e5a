import hashlib
import json
import os
import subprocess
import sys
from importlib.util import find_spec

import pytest
import zstandard

from reflect.errors import SettingError
from reflect.transcripts import read_sessions, transcript_files
from reflect.transcripts.discovery import expires_at, find_transcripts, latest_for, peek_folder
from tests.support import transcript_calls as calls
from tests.support.transcript_samples import lines
from tests.support.transcripts import codex_records, write_claude_code, write_codex, write_gemini

DAY = 86400


def touch(path, text="x"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def dated(path, seconds):
    os.utime(path, (seconds, seconds))
    return str(path)


def git(folder, *arguments):
    identity = ["-c", "user.name=dev", "-c", "user.email=dev@example.com"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def test_every_agent_is_found_newest_first_without_subagents_or_twins(home, tmp_path):
    wanted = [
        ("claude-code", home / ".claude/projects/-shop/a.jsonl"),
        ("codex", home / ".codex/sessions/2026/03/02/rollout-a.jsonl.zst"),
        ("codex", home / ".codex/archived_sessions/rollout-b.jsonl"),
        ("gemini", home / ".gemini/tmp/shop/chats/session-a.jsonl"),
        ("opencode", home / ".local/share/opencode/opencode.db"),
        ("cursor", home / ".cursor/projects/shop/agent-transcripts/a/a.jsonl"),
        ("crucible", home / ".crucible/sessions/chat-1/session.jsonl"),
        ("crucible", tmp_path / "kiln/.crucible/sessions/chat-0/session.jsonl"),
        ("aider", tmp_path / "shop/.aider.chat.history.md"),
        ("specstory", tmp_path / "shop/.specstory/history/a.md"),
    ]
    for age, (_, path) in enumerate(wanted):
        dated(touch(path), 1000 - age)
    touch(home / ".claude/projects/-shop/agent-1.jsonl")
    touch(home / ".claude/projects/-shop/a/subagents/agent-2.jsonl")
    touch(home / ".gemini/tmp/shop/chats/session-a.json")
    touch(home / ".crucible/sessions/chat-1/session.md")
    found = find_transcripts(folders=[tmp_path / "shop"], kiln=tmp_path / "kiln")
    assert [(one.agent, one.path) for one in found] == [(agent, str(path)) for agent, path in wanted]
    assert [one.agent for one in find_transcripts(agents=["gemini"])] == ["gemini"]


CODE = ".config/Code/User"
TASK = "tasks/17/api_conversation_history.json"
BRAIN = ".gemini/antigravity-cli/brain/17/.system_generated/logs"


@pytest.mark.parametrize(
    ("agent", "path", "write", "beside"),
    [
        ("copilot", ".copilot/session-state/s1/events.jsonl", calls.copilot, {}),
        (
            "copilot-chat",
            f"{CODE}/workspaceStorage/0/chatSessions/s1.jsonl",
            calls.copilot_chat,
            {"../workspace.json": {"folder": f"file://{calls.FOLDER}"}, "s1.json": {}},
        ),
        (
            "cline",
            f"{CODE}/globalStorage/saoudrizwan.claude-dev/{TASK}",
            calls.cline,
            {"ui_messages.json": []},
        ),
        (
            "cline",
            ".cline/data/sessions/17/17.messages.json",
            calls.cline_command_line,
            {"17.json": {"cwd": calls.FOLDER}},
        ),
        (
            "roo",
            f"Library/Application Support/Cursor/User/globalStorage/rooveterinaryinc.roo-cline/{TASK}",
            calls.cline,
            {},
        ),
        ("pi", ".pi/agent/sessions/--shop--/a.jsonl", calls.pi, {}),
        ("qwen", ".qwen/projects/-shop/chats/s1.jsonl", calls.qwen, {}),
        ("droid", ".factory/sessions/-shop/s1.jsonl", calls.droid, {"s1.settings.json": {}}),
        ("continue", ".continue/sessions/s1.json", calls.continue_dev, {"sessions.json": []}),
        ("kiro", ".kiro/sessions/cli/s1.jsonl", calls.kiro, {"s1.json": {"cwd": calls.FOLDER}}),
        ("windsurf", ".windsurf/transcripts/s1.jsonl", calls.windsurf, {}),
        ("antigravity", f"{BRAIN}/transcript_full.jsonl", calls.antigravity, {"transcript.jsonl": {}}),
    ],
)
def test_an_agent_is_found_in_its_usual_place_with_its_folder(home, agent, path, write, beside):
    transcript = touch(home / path, write(calls.ERROR))
    for name, content in beside.items():
        touch(transcript.parent / name, json.dumps(content))
    [found] = find_transcripts()
    [session] = read_sessions(transcript)
    assert (found.agent, found.path, session.format) == (agent, str(transcript), agent)
    assert (peek_folder(found), session.cwd) == (calls.FOLDER, calls.FOLDER)
    assert session.id in ("s1", "17")


@pytest.mark.parametrize(
    ("variable", "path"),
    [
        ("CLAUDE_CONFIG_DIR", "projects/p/a.jsonl"),
        ("CODEX_HOME", "sessions/rollout-a.jsonl"),
        ("GEMINI_CLI_HOME", ".gemini/tmp/p/chats/session-a.json"),
        ("CRUCIBLE_HOME", "sessions/a/session.jsonl"),
    ],
)
def test_a_moved_home_is_honoured(tmp_path, monkeypatch, variable, path):
    monkeypatch.setenv(variable, str(tmp_path / "moved"))
    transcript = touch(tmp_path / "moved" / path)
    assert [found.path for found in find_transcripts()] == [str(transcript)]


def test_crucibles_configured_home_is_honoured(home):
    touch(home / ".config/crucible/config.toml", 'data_home = "~/data"')
    transcript = touch(home / "data/sessions/a/session.jsonl")
    assert [found.path for found in find_transcripts()] == [str(transcript)]


def test_an_unknown_agent_is_refused():
    with pytest.raises(SettingError, match="claude-code, codex"):
        find_transcripts(agents=["clod"])


@pytest.mark.parametrize(
    ("path", "companion"),
    [
        (".local/share/opencode/opencode.db", "opencode.db-wal"),
        (".crucible/sessions/a/session.jsonl", "meta.json"),
    ],
)
def test_the_version_follows_a_companion_file(home, path, companion):
    transcript = touch(home / path)
    [before] = find_transcripts()
    touch(transcript.with_name(companion))
    assert find_transcripts()[0].version != before.version


def test_the_folder_is_peeked_from_plain_compressed_and_damaged_files(home):
    dated(write_claude_code(home / ".claude/projects/p/a.jsonl", ["Go"], cwd="/srv/a"), 3)
    packed = touch(home / ".codex/sessions/rollout-b.jsonl.zst")
    packed.write_bytes(zstandard.compress(lines(*codex_records(["Go"], cwd="/srv/b")).encode()))
    dated(packed, 2)
    dated(touch(home / ".codex/sessions/rollout-c.jsonl.zst", "not compressed"), 1)
    assert [peek_folder(found) for found in find_transcripts()] == ["/srv/a", "/srv/b", ""]


def test_cursors_folder_is_recovered_from_its_dashes(home, tmp_path):
    project = touch(tmp_path / "my-shop.v2" / "file").parent
    name = "-".join("".join(c if c.isalnum() else " " for c in str(project)).split())
    touch(home / ".cursor/projects" / name / "agent-transcripts/a.jsonl")
    assert peek_folder(find_transcripts()[0]) == str(project)


def test_the_latest_session_may_be_in_a_worktree_but_not_in_another_project(home, tmp_path):
    shop = touch(tmp_path / "shop/src/file").parents[1]
    git(shop, "init")
    git(shop, "commit", "--allow-empty", "-m", "Start")
    git(shop, "worktree", "add", tmp_path / "branch")
    sessions = home / ".codex/sessions"
    dated(write_codex(sessions / "rollout-a.jsonl", ["Go"], cwd=shop), 1)
    wanted = dated(write_codex(sessions / "rollout-b.jsonl", ["Go"], cwd=tmp_path / "branch"), 2)
    dated(write_codex(sessions / "rollout-c.jsonl", ["Go"], cwd=shop, source={"subagent": "review"}), 3)
    dated(write_codex(sessions / "rollout-d.jsonl", ["Go"], cwd=tmp_path / "shop-2"), 4)
    assert latest_for(shop / "src").path == wanted
    assert latest_for(home) is None


def test_the_latest_session_may_be_filed_under_a_hash(home, tmp_path):
    hashed = hashlib.sha256(os.fsencode(tmp_path)).hexdigest()
    path = write_gemini(home / ".gemini/tmp" / hashed / "chats/session-a.jsonl", ["Go"])
    assert latest_for(tmp_path).path == str(path)


def test_expiry_follows_each_agents_settings(home):
    dated(touch(home / ".claude/projects/p/a.jsonl"), 3)
    dated(touch(home / ".gemini/tmp/p/chats/session-a.json"), 2)
    dated(touch(home / ".codex/sessions/rollout-a.jsonl"), 1)
    assert [expires_at(found) for found in find_transcripts()] == [3 + 30 * DAY, 2 + 30 * DAY, None]
    touch(home / ".claude/settings.json", '{"cleanupPeriodDays": 90}')
    touch(home / ".gemini/settings.json", json.dumps({"general": {"sessionRetention": {"maxAge": "2w"}}}))
    assert [expires_at(found) for found in find_transcripts()] == [3 + 90 * DAY, 2 + 14 * DAY, None]


def test_a_folder_yields_its_transcripts_and_not_their_companions(tmp_path):
    wanted = [".aider.chat.history.md", ".specstory/history/a.md", "chat/session.jsonl", "session-a.jsonl"]
    others = [
        "chat/meta.json",
        "chat/session.md",
        "chat/recording.jsonl",
        "session-a.json",
        "user.json",
        "a.png",
    ]
    hidden = [".git/a.json", "node_modules/a.json", "a/tool-results/a.txt", ".crucible/proposals/a.md"]
    for name in wanted + others + hidden:
        touch(tmp_path / "shop" / name)
    assert list(transcript_files(tmp_path / "shop")) == [tmp_path / "shop" / name for name in wanted]


def test_looking_for_transcripts_loads_no_reader():
    script = "import sys, reflect.transcripts.discovery as d; d.find_transcripts(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = {"reflect.transcripts.builder", "sqlite3", "zipfile", "zstandard", "charset_normalizer"}
    assert all(map(find_spec, heavy))
    assert heavy.isdisjoint(loaded)
