"""Hooks that are installed, and that their agent will not run."""

import json
import shlex
import sys

import pytest

from reflect.doctor import hooks as hook_checks
from reflect.hooks import install, launcher
from reflect.hooks.adapters import adapter_for
from tests.support.builders import make_repository, write, write_note
from tests.support.hooks import trust_codex_hooks


def causes(agent, project):
    adapter = adapter_for(agent)
    return [cause for cause, _ in adapter.obstacles(adapter.settings_file(), str(project))]


def test_an_untrusted_codex_hook_is_not_called_ok(kiln):
    install.install("codex", kiln)
    (check,) = hook_checks.installed()
    assert check.status == "warning" and "not trusted" in check.detail and "/hooks" in check.remedy


def test_codex_stops_trusting_a_hook_that_is_moved_or_switched_off(kiln, home, tmp_path):
    install.install("codex", kiln)
    config, path = trust_codex_hooks(), home / ".codex/hooks.json"
    assert causes("codex", tmp_path) == []
    settings = json.loads(path.read_text())
    settings["hooks"]["Stop"].insert(0, {"hooks": []})
    path.write_text(json.dumps(settings))
    config.write_text(config.read_text() + "enabled = false\n")
    assert [cause.partition(" are ")[2] for cause in causes("codex", tmp_path)] == [
        "not trusted: Stop.",
        "switched off: SessionEnd.",
    ]


@pytest.mark.parametrize(
    ("agent", "file", "content"),
    [
        ("claude-code", "home/.claude/settings.json", '{"disableAllHooks": true}'),
        ("claude-code", ".claude/settings.local.json", '{"disableAllHooks": true}'),
        ("codex", "home/.codex/config.toml", "[features]\nhooks = false"),
        ("gemini", "home/.gemini/settings.json", '// mine\n{"hooksConfig": {"enabled": false}}'),
        ("copilot", ".github/copilot/settings.json", '{"disableAllHooks": true}'),
    ],
)
def test_a_switch_is_named_with_its_file(tmp_path, agent, file, content):
    assert causes(agent, tmp_path) == []
    path = write(tmp_path / file, content)
    (cause,) = causes(agent, tmp_path)
    assert "switched off" in cause and str(path) in cause


def test_a_project_may_switch_claude_codes_hooks_on_again(home, tmp_path):
    write(home / ".claude/settings.json", '{"disableAllHooks": true}')
    write(tmp_path / ".claude/settings.json", '{"disableAllHooks": false}')
    assert causes("claude-code", tmp_path) == []


def test_geminis_longest_rule_of_trust_decides(home, tmp_path):
    shop = make_repository(tmp_path / "work/shop")
    assert "does not trust" in causes("gemini", shop)[0]
    rules = {str(tmp_path / "work/a"): "TRUST_PARENT"}
    write(home / ".gemini/trustedFolders.json", json.dumps(rules))
    assert causes("gemini", shop) == []
    write(home / ".gemini/trustedFolders.json", json.dumps(rules | {str(shop): "DO_NOT_TRUST"}))
    assert "does not trust" in causes("gemini", shop)[0]


def test_broken_settings_are_named_only_if_they_hold_our_hook(kiln, home):
    write(home / ".cursor/hooks.json", "{")
    install.install("claude-code", kiln)
    path = home / ".claude/settings.json"
    path.write_text(path.read_text() + "}")
    (check,) = hook_checks.installed()
    assert (check.name, check.status) == ("hooks: claude-code", "failed") and "not valid JSON" in check.detail


@pytest.mark.parametrize("target", ["claude-code", "cron"])
def test_a_hook_that_starts_another_version_is_repaired(kiln, tmp_path, target):
    install.install(target, kiln)
    older = write(tmp_path / "older", """#!/bin/sh\necho '{"probe": "ok"} reflect 0.1.0'\n""")
    older.chmod(0o755)
    script = launcher.path(install.launcher_of(target))
    script.write_text(script.read_text().replace(shlex.quote(sys.executable), str(older)))
    (check,) = hook_checks.installed()
    assert check.status == "failed" and "another version" in check.detail
    check.fix()
    assert [check.status for check in hook_checks.installed()] == ["ok"]


def test_the_plugin_counts_as_installed(home):
    write(home / ".claude/settings.json", '{"enabledPlugins": {"reflect@reflect": true}}')
    assert {check.name for check in hook_checks.installed()} == {"plugin: claude-code"}


def test_a_malformed_guard_is_named(kiln):
    write_note(kiln, "a.md", "A rule", "Its text.", guard={"command": ["ls"], "action": "explode"})
    (check,) = hook_checks.guards(kiln)
    assert check.status == "warning" and check.detail.startswith("a.md")
