import re
import subprocess

import pytest

from reflect.errors import HookError
from reflect.hooks import install, launcher
from reflect.kiln.create import init_kiln
from reflect.kiln.kiln import open_kiln
from reflect.ledger import reviews
from tests.support.builders import write, write_user_config
from tests.support.hooks import session

THEIRS = b'MAILTO=""\n# caf\xe9\n\n0 3 * * * backup --date=$(date +\\%F)\n@reboot reflect watch\n'


def run_as_cron_would(line, home):
    command = re.split(r"(?<!\\)%", line.split(None, 5)[5])[0].replace("\\%", "%")
    bare = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    return subprocess.run(["/bin/sh", "-c", command], env=bare, cwd=home, capture_output=True, text=True)


def test_installing_twice_and_uninstalling_keeps_the_table(kiln, crontab):
    """JuliusBrussee/cavemem#12"""
    crontab.write_bytes(THEIRS)
    assert install.install("cron", kiln).changed and not install.install("cron", kiln).changed
    assert crontab.read_bytes().startswith(THEIRS) and crontab.read_bytes().count(b" sweep ") == 1
    install.uninstall("cron")
    assert crontab.read_bytes() == THEIRS


def test_a_changed_schedule_is_kept(kiln, crontab):
    install.install("cron", kiln)
    crontab.write_text(daily := crontab.read_text().replace("17 * * * *", "@daily"))
    install.install("cron", kiln)
    assert crontab.read_text() == daily


def test_the_line_works_in_crons_bare_environment(crontab, home, tmp_path, monkeypatch):
    odd = tmp_path / "it's 100% odd"
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(odd / name))
    write(odd / "bin/my-reviewer", "#!/bin/sh\ncat >/dev/null\necho '{\"proposals\": []}'\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{crontab.parent}:{odd}/bin:/usr/bin:/bin")
    write_user_config('provider = "command"\ncommand = "my-reviewer"')
    init_kiln(tmp_path / "default")
    kiln = init_kiln(odd / "50% notes").kiln
    session("a")
    install.install("cron", kiln, pinned=True)
    done = run_as_cron_would(crontab.read_text(), home)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert [(record.id, record.status) for record in reviews.records(kiln.ledger)] == [("a", "reviewed")]


def test_keys_stay_out_and_the_remedy_is_named(kiln, crontab, monkeypatch):
    key = "sk-ant-" + "api03-" + "x7Kq9Z" * 15
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    monkeypatch.setenv("REFLECT_COMMAND", f"agent --key {key}")
    write_user_config('model = "claude-haiku-4-5"')
    assert "`api_key_file`" in install.install("cron", open_kiln()).message
    assert key not in crontab.read_text() + launcher.path(launcher.CRON).read_text()


def test_a_table_that_cannot_be_read_is_not_replaced(kiln, crontab):
    crontab.write_bytes(THEIRS)
    program = crontab.with_name("crontab")
    program.write_text(program.read_text().replace("-l) ", "-l) echo 'Permission denied' >&2; exit 1; "))
    with pytest.raises(HookError, match="Permission denied"):
        install.install("cron", kiln)
    assert crontab.read_bytes() == THEIRS


def test_without_cron_it_says_what_to_schedule(kiln, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(HookError, match="sweep --unattended"):
        install.install("cron", kiln)


def test_it_sweeps_the_home_that_it_was_installed_in(kiln, model, crontab, tmp_path):
    session("a")
    install.install("cron", kiln)
    (of_the_account := tmp_path / "other-home").mkdir()
    run_as_cron_would(crontab.read_text(), of_the_account)
    assert [record.id for record in reviews.records(kiln.ledger)] == ["a"]
