"""The presets, with scripts standing in for their programs. tests/agents runs the real ones."""

import json

import pytest

from reflect.config import Settings
from reflect.errors import SettingError
from reflect.models import presets
from reflect.models.gateway import open_critic, open_model
from tests.support.answers import ONE, titles

REPORT = "print(json.dumps({'argv': sys.argv[1:], 'env': dict(os.environ)}))"
# As the first release wrote them into users' configs.
COPIED = {
    "claude": "claude -p --model haiku --tools '' --strict-mcp-config --disable-slash-commands "
    """--no-session-persistence --settings '{"disableAllHooks":true}'""",
    "codex": "codex exec --model gpt-6-luna --ephemeral --ignore-user-config --skip-git-repo-check "
    "--sandbox read-only -c features.shell_tool=false -c features.apps=false -c features.plugins=false "
    "-c web_search=disabled -",
    "llm": "llm --model gpt-4o-mini --no-log --no-stream",
}
WANTED = {
    "claude": ["-p", "", "--safe-mode", "--no-session-persistence", "--system-prompt"],
    "codex": ["exec", "--ephemeral", "read-only", "features.shell_tool=false", "features.view_image=false"],
    "llm": ["--no-log"],
}


def seen(ledger, opener=open_model, **settings):
    return json.loads(opener(Settings(**settings), ledger).ask_text("a", "b", purpose="review"))


def test_presets_are_offered_for_the_programs_found_without_running_them(stand_in, tmp_path):
    stand_in(f"open({str(tmp_path / 'ran')!r}, 'w')", "codex")
    assert [preset.name for preset in presets.available()] == ["codex"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", WANTED)
def test_a_preset_works_with_cron_s_path_and_switches_tools_off(stand_in, ledger, monkeypatch, name):
    stand_in(REPORT, name)
    (preset,) = presets.available()
    monkeypatch.setenv("PATH", "/nowhere")
    assert "--" not in preset.settings["command"].rpartition("/")[2]
    assert set(seen(ledger, **preset.settings)["argv"]) >= {"--model", *WANTED[name]}


@pytest.mark.parametrize("name", COPIED)
def test_a_copied_command_gets_todays_flags_and_keeps_the_users_changes(stand_in, ledger, name):
    stand_in(REPORT, name)
    changed = COPIED[name].replace("--model ", "--mine 1 --model other-")
    argv = seen(ledger, provider="command", command=changed)["argv"]
    assert set(argv) >= {*WANTED[name], "--mine"}
    assert argv.count("--model") == 1 and argv[argv.index("--model") + 1].startswith("other-")


def test_the_users_own_command_runs_as_written(stand_in, ledger, monkeypatch):
    stand_in(REPORT, "claude")
    monkeypatch.setenv("ANTHROPIC_API_KEY", "mine")
    report = seen(ledger, provider="command", command="claude -p --bare")
    assert (report["argv"], report["env"]["ANTHROPIC_API_KEY"]) == (["-p", "--bare"], "mine")
    assert report["env"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"


def test_another_program_wins_over_the_name(stand_in, ledger):
    stand_in(REPORT, "other")
    assert seen(ledger, preset="claude", command="other -x")["argv"] == ["-x"]


def test_the_model_and_the_critic_may_differ(stand_in, ledger):
    stand_in(REPORT, "claude")
    stand_in(REPORT, "codex")
    assert "sonnet" in seen(ledger, preset="claude", model="sonnet")["argv"]
    assert "opus" in seen(ledger, open_critic, preset="claude", eval_model="opus")["argv"]
    assert (
        "gpt-6-luna"
        in seen(ledger, open_critic, preset="claude", model="sonnet", eval_preset="codex")["argv"]
    )


def test_an_unknown_preset_names_the_choices(ledger):
    with pytest.raises(SettingError, match="claude, codex, llm"):
        open_model(Settings(preset="cluade"), ledger)


@pytest.mark.parametrize(
    ("name", "key"),
    [("claude", "ANTHROPIC_API_KEY"), ("claude", "ANTHROPIC_AUTH_TOKEN"), ("codex", "CODEX_API_KEY")],
)
def test_a_subscription_is_given_no_metered_key(stand_in, ledger, monkeypatch, name, key):
    stand_in(REPORT, name)
    monkeypatch.setenv(key, "metered")
    assert "metered" not in seen(ledger, preset=name, api_key_env=key)["env"].values()
    assert key not in seen(ledger, provider="command", command=COPIED[name])["env"]


def test_a_gateway_keeps_its_own_token(stand_in, ledger, monkeypatch):
    stand_in(REPORT, "claude")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://gateway.example")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "the gateway's")
    assert "ANTHROPIC_AUTH_TOKEN" in seen(ledger, preset="claude")["env"]


def test_codex_is_told_where_its_login_is(stand_in, ledger, home):
    stand_in(REPORT, "codex")
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text('cli_auth_credentials_store = "keyring"')
    assert 'cli_auth_credentials_store="keyring"' in seen(ledger, preset="codex")["argv"]


def test_llm_pays_by_key_so_its_cost_counts(ledger):
    assert open_model(Settings(preset="llm"), ledger).estimate_cost(1000, 1) > 0
    assert open_model(Settings(preset="claude"), ledger).estimate_cost(1000, 1) is None


def test_a_model_that_takes_no_schema_is_asked_without(stand_in, ledger):
    refusal = "if '--schema' in sys.argv: sys.exit('Error: x does not support schemas')"
    stand_in(f"{refusal}\nprint({json.dumps(ONE)!r})", "llm")
    assert titles(open_model(Settings(preset="llm"), ledger)) == ["Use pnpm"]
