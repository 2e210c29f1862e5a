import json
import os
import shlex
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reflect import agents
from reflect.errors import HookError
from reflect.hooks import install, json_splice, launcher
from reflect.hooks.adapters import adapter_for
from reflect.hooks.settings_reader import our_hooks, setting
from reflect.kiln.create import init_kiln
from tests.support.builders import make_repository, write, write_note
from tests.support.command import eventually
from tests.support.hooks import event

FILES = {
    "claude-code": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
}
THEIRS = {"hooks": [{"type": "command", "command": "say 'bye // ünï'"}]}
SETTINGS = {"model": "opus", "hooks": {"SessionEnd": [THEIRS], "Stop": [THEIRS]}, "env": {"A": "1"}}
ORIGINALS = {
    "indented": json.dumps(SETTINGS, indent=2, ensure_ascii=False).encode() + b"\n",
    "one line": json.dumps(SETTINGS).encode(),
    "tabs, CRLF, BOM": json.dumps(SETTINGS, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": json.dumps(SETTINGS, indent=4).encode("utf-16"),
    "comments": b'// mine\n{\n  /* "hooks": 1, */\n  "url": "http://x", // why\n  "a": 1 // last\n}\n',
    "only a comment inside": b"{\n  // nothing yet\n}\n",
    "empty object": b"{ }",
    "empty file": b"",
    "empty hooks": b'{"hooks": {}}',
    "empty event": b'{"hooks": {"SessionEnd": [\n]}}',
}


def commands_in(path):
    hooks = json.loads(path.read_text())["hooks"]
    return {name: groups[-1]["hooks"][0] for name, groups in hooks.items()}


def run(command, name="SessionStart", session="s1", **options):
    options |= {"input": event(name, session_id=session), "capture_output": True, "text": True, "check": True}
    return subprocess.run(["/bin/sh", "-c", command], **options)


@pytest.mark.parametrize("original", ORIGINALS.values(), ids=ORIGINALS)
def test_installing_twice_and_uninstalling_leaves_every_byte(kiln, home, original):
    """JuliusBrussee/cavemem#12"""
    path = write(home / FILES["gemini"], original)
    path.chmod(0o640)
    assert install.install("gemini", kiln).changed
    installed = path.read_bytes()
    assert not install.install("gemini", kiln).changed
    assert path.read_bytes() == installed != original
    assert install.uninstall("gemini").changed
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (original, 0o640)
    assert not install.uninstall("gemini").changed


@pytest.mark.parametrize(
    ("agent", "prompt_event", "most"),
    [
        ("claude-code", "UserPromptSubmit", 3),
        ("codex", "UserPromptSubmit", 3),
        ("gemini", "BeforeAgent", 3000),
    ],
)
def test_each_agent_gets_its_own_events_and_units(kiln, home, agent, prompt_event, most):
    install.install(agent, kiln)
    hooks = commands_in(home / FILES[agent])
    assert {"SessionStart", prompt_event, "SessionEnd"} < set(hooks)
    assert hooks["SessionEnd"]["timeout"] == most
    install.uninstall(agent)
    assert not (home / FILES[agent]).exists()


def test_edits_made_after_installing_survive_uninstalling(kiln, home):
    install.install("claude-code", kiln)
    path = home / FILES["claude-code"]
    edited = json.loads(path.read_text()) | {"model": "opus"}
    edited["hooks"]["SessionEnd"].append(THEIRS)
    edited["hooks"]["SessionStart"][0]["hooks"] += THEIRS["hooks"]
    path.write_text(json.dumps(edited, indent=4))
    install.uninstall("claude-code")
    assert json.loads(path.read_text()) == {
        "model": "opus",
        "hooks": {"SessionStart": [THEIRS], "SessionEnd": [THEIRS]},
    }


@pytest.mark.parametrize("content", ['{"a": 1,}', "[]", '{"hooks": []}', '{"hooks": {"SessionEnd": 1}}', "{"])
def test_settings_that_are_not_understood_are_left_alone(kiln, home, content):
    path = write(home / FILES["claude-code"], content)
    with pytest.raises(HookError, match="left as it is"):
        install.install("claude-code", kiln)
    assert path.read_text() == content


def test_a_linked_dotfile_stays_a_link_and_gets_no_path_of_this_machine(kiln, home, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    other = init_kiln(tmp_path / "a").kiln and init_kiln(tmp_path / "b").kiln
    real = write(make_repository(tmp_path / "dotfiles") / "claude.json", "{}\n")
    (home / ".claude").mkdir()
    (link := home / FILES["claude-code"]).symlink_to(real)
    assert "Give the project a route" in install.install("claude-code", other, pinned=True).message
    assert link.is_symlink() and "SessionEnd" in real.read_text()
    assert str(tmp_path) not in real.read_text() and sys.prefix not in real.read_text()
    assert "probe" in run(commands_in(real)["SessionEnd"]["command"], "ReflectProbe").stdout
    install.uninstall("claude-code")
    assert link.is_symlink() and real.read_text() == "{}\n"


def test_a_projects_hook_does_nothing_for_a_colleague_without_reflect(kiln, tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "shop"))
    install.install("gemini", kiln, project=True)
    command = commands_in(tmp_path / "shop" / FILES["gemini"])["SessionStart"]["command"]
    assert str(tmp_path) not in command
    done = run(command, env={"HOME": str(tmp_path / "colleague")})
    assert done.stdout == done.stderr == ""
    assert [(row.target, row.scope) for row in install.hooks() if row.installed] == [("gemini", "project")]


def test_the_agents_own_variables_move_their_settings(kiln, tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    assert install.detected() == []
    paths = [os.path.relpath(install.install(agent, kiln).path) for agent in FILES]
    assert paths == [
        "CLAUDE_CONFIG_DIR/settings.json",
        "CODEX_HOME/hooks.json",
        "GEMINI_CLI_HOME/.gemini/settings.json",
    ]
    assert install.detected() == list(FILES)


def test_the_command_works_with_odd_paths_a_bare_environment_and_a_hostile_folder(
    tmp_path, home, monkeypatch
):
    monkeypatch.setenv("XDG_DATA_HOME", str(home / 'it\'s 100% "$mine"'))
    init_kiln(tmp_path / "default")
    kiln = init_kiln(tmp_path / "my `notes` 'here'").kiln
    write_note(kiln, "commit.md", "Do not commit", "Never commit unless asked.", pinned=True)
    for module in ("json.py", "reflect/__init__.py"):
        write(tmp_path / module, "raise SystemExit(2)")
    install.install("codex", kiln, pinned=True)
    bare = {"HOME": str(home), "PYTHONPATH": str(tmp_path), "REFLECT_AUTO_WATCH": "false"}
    command = commands_in(home / FILES["codex"])["SessionStart"]["command"]
    # A busy machine may miss the hook's deadline, so ask until there is an answer.
    assert "Do not commit" in eventually(lambda: run(command, env=bare, session=os.urandom(4).hex()).stdout)


@pytest.mark.parametrize("is_gone", [True, False], ids=["gone", "without reflect"])
def test_a_moved_interpreter_warns_once_and_does_no_harm(kiln, home, cli, tmp_path, is_gone):
    if not is_gone:
        venv.create(tmp_path / "old", symlinks=True)
    install.install("gemini", kiln)
    command, script = commands_in(home / FILES["gemini"])["SessionStart"]["command"], launcher.path()
    script.write_text(
        script.read_text().replace(shlex.quote(sys.executable), str(tmp_path / "old/bin/python"))
    )
    assert "doctor --fix" in json.loads(run(command).stdout)["systemMessage"]
    again = run(command)
    assert again.stdout == again.stderr == ""
    assert "doctor --fix" in cli("hooks", "list").stderr
    install.install("gemini", kiln)
    assert "probe" in run(command, "ReflectProbe").stdout


def test_a_dry_run_shows_the_change_and_writes_nothing(kiln, home, cli):
    before = sorted(home.rglob("*"))
    assert '+    "SessionEnd": [' in cli("hooks", "install", "codex", "--dry-run").stdout
    assert sorted(home.rglob("*")) == before
    assert cli.json("hooks", "install", "codex")["changed"]
    assert cli.json("hooks", "uninstall", "codex", "--dry-run")["changed"]
    installed = {row["target"]: row["installed"] for row in cli.json("hooks", "list")}
    assert installed == dict.fromkeys(install.TARGETS, False) | {"codex": True}


def test_an_unknown_target_is_a_usage_error(cli):
    assert "claude-code" in cli("hooks", "install", "vim", status=2).stderr


_values = st.recursive(
    st.none() | st.integers() | st.text('/*"\\,:{}[] é\n', max_size=6),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('/"a,', max_size=3), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=60)
@given(
    st.dictionaries(st.text('/"a,', max_size=3), _values, min_size=1, max_size=4),
    _values,
    st.sampled_from([None, 0, 2, "\t"]),
)
def test_splicing_changes_one_member_and_nothing_else(document, value, indent):
    source = json.dumps(document, indent=indent)
    added = json_splice.append(source, [], value, "new")
    assert json_splice.parse(added) == document | {"new": value}
    assert json_splice.remove(added, ["new"]) == source
    for key in document:
        assert json_splice.parse(json_splice.remove(source, [key])) == {
            k: v for k, v in document.items() if k != key
        }


@pytest.mark.parametrize("original", [None, b"{}", b'{"version": 1, "hooks": {"stop": [{"command": "x"}]}}'])
def test_cursors_flat_file_gets_a_version_and_is_restored(kiln, home, original):
    path = home / ".cursor/hooks.json"
    if original:
        write(path, original)
    assert install.install("cursor", kiln).changed and not install.install("cursor", kiln).changed
    settings = json.loads(path.read_text())
    (before_a_call,) = settings["hooks"]["preToolUse"]
    assert settings["version"] == 1 and "Shell" in before_a_call["matcher"].split("|")
    assert "probe" in run(before_a_call["command"], "ReflectProbe").stdout
    install.uninstall("cursor")
    assert (path.read_bytes() if path.exists() else None) == original


@pytest.mark.parametrize("agent", ["copilot", "opencode"])
def test_a_file_of_our_own_comes_and_goes(kiln, tmp_path, monkeypatch, agent):
    monkeypatch.chdir(make_repository(tmp_path / "shop"))
    for project in (False, True):
        path = Path(install.install(agent, kiln, project=project).path)
        assert path.is_relative_to(tmp_path / ("shop" if project else "home"))
        assert str(tmp_path) not in path.read_text()
        assert not install.install(agent, kiln, project=project).changed
        assert install.uninstall(agent, project=project).changed and not path.exists()


def test_an_older_plugin_is_upgraded_and_somebody_elses_is_left(kiln):
    path = Path(install.install("opencode", kiln).path)
    path.write_text((current := path.read_text()) + "// older\n")
    install.repair("opencode")
    assert path.read_text() == current
    path.write_text("export default {}")
    with pytest.raises(HookError, match="not ours"):
        install.install("opencode", kiln)
    assert not install.uninstall("opencode").changed


@pytest.mark.parametrize("agent", agents.WITH_HOOKS)
@pytest.mark.parametrize("damage", ["exit 2", "if then", "kill -9 $$"])
def test_a_damaged_launcher_never_fails_a_call(kiln, agent, damage):
    install.install(agent, kiln)
    launcher.path().write_text(f"#!/bin/sh\n{damage}\n")
    adapter = adapter_for(agent)
    hooks = our_hooks(setting(adapter.settings_file(), "hooks"))
    blocking = [ours for ours in hooks if dict(adapter.events)[ours.event] in ("call", "stop")]
    assert len(blocking) == (0 if adapter.script else 2)  # the plugin script ignores the exit status
    assert all(run(ours.command).stdout == "" for ours in blocking)


def test_antigravitys_folder_is_not_taken_for_gemini_cli(home):
    (home / ".gemini/antigravity-cli").mkdir(parents=True)
    assert install.detected() == []
    (home / ".gemini/tmp").mkdir()
    assert install.detected() == ["gemini"]


def test_a_file_on_one_line_stays_on_one(kiln, home):
    path = write(home / FILES["claude-code"], ORIGINALS["one line"])
    install.install("claude-code", kiln)
    assert "\n" not in path.read_text() and "UserPromptSubmit" in commands_in(path)
