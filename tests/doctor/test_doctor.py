import json
import os
import shlex
import sys

from reflect import locations, spool
from reflect.doctor import examine
from reflect.hooks import install, launcher
from reflect.kiln.kiln import open_kiln
from reflect.ledger import spending
from tests.support.builders import make_repository, write, write_note, write_user_config
from tests.support.hooks import trust_codex_hooks


def checks(*, fix=False):
    """The worst result of each check."""
    order = ["ok", "fixed", "warning", "failed"]
    found = sorted(examine(None, fix=fix), key=lambda check: order.index(check.status))
    return {check.name: check for check in found}


def test_a_healthy_setup_passes_and_starts_no_work(kiln, home, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "shop"))
    for target in install.TARGETS:
        install.install(target, kiln)
    trust_codex_hooks()
    write(home / ".gemini/trustedFolders.json", json.dumps({str(tmp_path): "TRUST_FOLDER"}))
    report = cli.json("doctor")
    assert report["ok"] and {check["status"] for check in report["checks"]} == {"ok"}
    names = {check["name"] for check in report["checks"]}
    assert names >= {"config", "key", "model", "embedder", "index", "ledger", "proposals", "permissions"}
    assert names >= {f"hooks: {target}" for target in install.TARGETS}
    assert not os.path.exists(spool.folder())


def test_with_no_kiln_it_says_how_to_make_one(cli):
    printed = cli("doctor", status=1).stdout
    assert "reflect init" in printed and "hooks" in printed


def test_a_broken_config_is_named_and_the_rest_still_checked(kiln):
    write_user_config('modle = "x"')
    found = checks()
    assert (found["config"].status, found["config"].remedy) == ("failed", "Did you mean `model`?")
    assert found["permissions"].status == "ok"


def test_the_model_gets_one_tiny_call_and_a_success_lifts_its_pause(kiln, model):
    model.fail(401, "invalid api key")
    assert checks()["model"].status == "failed"
    spending.pause(kiln.ledger, "openai:main:0", 2**32, "The login has expired.")
    model.reply("ok")
    assert checks()["model"].status == "ok"
    assert len(model.requests) == 2 and len(model.prompts[1]) < 200
    assert spending.summary(kiln.ledger).pauses == []


def test_a_missing_key_is_named(kiln, model):
    write_user_config('api_key_env = "NO_SUCH_KEY"')
    found = checks()
    assert found["key"].status == "failed" and "api_key_file" in found["key"].remedy
    assert not model.requests


def test_each_routes_kiln_and_reviewer_is_checked(kiln, model, tmp_path):
    routes = '[[plugins.reflection.routes]]\npath = "/a"\nkiln = "/gone"\n'
    routes += '[[plugins.reflection.routes]]\npath = "/b"\napi_key_file = "/no/key"'
    write_user_config(routes)
    found = checks()
    assert "reflect init /gone" in found["config"].remedy
    assert (found["model"].status, found["model for /b"].status) == ("ok", "failed")


def test_a_missing_embedder_fails(kiln, tmp_path):
    write_user_config(f'embedder = "{tmp_path}/no-model"')
    assert checks()["embedder"].status == "failed"


def test_a_damaged_ledger_is_reported_and_never_replaced(kiln):
    write(kiln.ledger.path, b"not a database" * 100)
    assert "Restore a backup" in checks(fix=True)["ledger"].remedy
    assert kiln.ledger.path.read_bytes() == b"not a database" * 100


def test_fix_applies_the_safe_remedies(kiln, tmp_path, monkeypatch):
    make_repository(kiln.root)
    monkeypatch.setenv("REFLECT_MIN_TURNS", "7")
    for target in ("claude-code", "cron"):
        install.install(target, open_kiln())
        script = launcher.path(install.launcher_of(target))
        script.write_text(script.read_text().replace(shlex.quote(sys.executable), "/gone/python"))
    monkeypatch.delenv("REFLECT_MIN_TURNS")
    (kiln.root / ".crucible/.gitignore").unlink()
    os.chmod(locations.data_folder(), 0o755)
    write_note(kiln, "pnpm.md", "Use pnpm", "Install packages with pnpm.")
    faults = ("hooks: claude-code", "hooks: cron", "proposals", "permissions", "index")
    before, during, after = checks(), checks(fix=True), checks()
    assert [before[name].status for name in faults] == [*["failed"] * 4, "warning"]
    assert {during[name].status for name in faults} == {"fixed"}
    assert {check.status for check in after.values()} == {"ok"}
    assert "REFLECT_MIN_TURNS=7" in launcher.path(launcher.CRON).read_text()


def test_a_hook_that_does_not_answer_fails(kiln):
    install.install("codex", kiln)
    launcher.path().write_text(launcher.path().read_text().replace("main()", "gone()"))
    assert "NameError" in checks()["hooks: codex"].detail


def test_a_command_in_a_strangers_project_is_never_run(kiln, tmp_path):
    install.install("codex", kiln)
    hook = {"type": "command", "command": 'touch ran; exec "$reflect" hook gemini'}
    write(tmp_path / ".gemini/settings.json", json.dumps({"hooks": {"SessionEnd": [{"hooks": [hook]}]}}))
    assert "hooks: gemini" in checks()
    assert not (tmp_path / "ran").exists()
