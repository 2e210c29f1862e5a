"""launchd and systemd, against the stand-ins for their programs."""

import plistlib
import shlex
import subprocess
from pathlib import Path

import pytest

from reflect.doctor import hooks as hook_checks
from reflect.errors import HookError
from reflect.hooks import install, launcher
from reflect.kiln.create import init_kiln
from reflect.ledger import reviews
from tests.support.hooks import session

PROGRAMS = {"launchd": "launchctl", "systemd": "systemctl"}
each_scheduler = pytest.mark.parametrize("target", PROGRAMS)


def beside(crontab, target, ending):
    return crontab.with_name(f"{PROGRAMS[target]}.{ending}")


@each_scheduler
def test_installing_schedules_it_and_uninstalling_leaves_nothing(kiln, crontab, target):
    assert install.install(target, kiln, dry_run=True).changed and not beside(crontab, target, "on").exists()
    path = Path(install.install(target, kiln).path)
    assert beside(crontab, target, "on").exists() and not install.install(target, kiln).changed
    assert install.uninstall(target).changed and not install.uninstall(target).changed
    assert not beside(crontab, target, "on").exists() and not launcher.path(launcher.CRON).exists()
    assert list(path.parent.iterdir()) == []


@each_scheduler
def test_its_command_sweeps_in_a_bare_environment_with_odd_paths(kiln, tmp_path, target):
    odd = init_kiln(tmp_path / '100% "$odd" \\ <&>').kiln
    session("a")
    path = Path(install.install(target, odd, pinned=True).path)
    if target == "launchd":
        words = plistlib.loads(path.read_bytes())["ProgramArguments"]
    else:
        line = path.read_text().partition("ExecStart=")[2]
        assert "100%% " in line and "$$odd" in line
        words = shlex.split(line.replace("%%", "%").replace("$$", "$"))
    subprocess.run(words, env={}, cwd="/", check=True)
    assert [record.id for record in reviews.records(odd.ledger)] == ["a"]


@each_scheduler
def test_doctor_sees_that_it_was_switched_off_and_installing_resumes_it(kiln, crontab, target):
    install.install(target, kiln)
    beside(crontab, target, "on").unlink()
    assert ["not scheduled" in check.detail for check in hook_checks.installed()] == [True]
    assert install.install(target, kiln).changed
    assert [check.status for check in hook_checks.installed()] == ["ok"]


@each_scheduler
def test_a_scheduler_that_refuses_leaves_no_file(kiln, crontab, target):
    beside(crontab, target, "broken").touch()
    with pytest.raises(HookError, match=r"Failed to connect.*install cron"):
        install.install(target, kiln)
    assert not any(row.installed for row in install.hooks())


@each_scheduler
def test_without_its_program_cron_is_named(kiln, tmp_path, monkeypatch, target):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(HookError, match=f"no `{PROGRAMS[target]}`.*install cron"):
        install.install(target, kiln)


def test_a_changed_schedule_is_kept(kiln, tmp_path):
    other = init_kiln(tmp_path / "other").kiln
    job = Path(install.install("launchd", kiln).path)
    timer = Path(install.install("systemd", kiln).path).with_suffix(".timer")
    job.write_text(job.read_text().replace("3600", "7200"))
    timer.write_text(timer.read_text().replace("=hourly", "=daily"))
    assert all(install.install(target, other, pinned=True).changed for target in PROGRAMS)
    assert "7200" in job.read_text() and "=daily" in timer.read_text()


def test_the_launcher_stays_while_another_scheduler_uses_it(kiln):
    install.install("cron", kiln)
    install.install("systemd", kiln)
    install.uninstall("cron")
    assert launcher.is_working(launcher.CRON)
