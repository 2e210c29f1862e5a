import os
import subprocess
import sys

import pytest

from reflect import locations, spool
from reflect.errors import HookError
from reflect.hooks import install, launcher
from reflect.ledger import reviews
from tests.support.builders import git, make_repository, write
from tests.support.command import eventually
from tests.support.hooks import NOTHING, drained, session

THEIR_HOOKS = {
    "exits": "#!/bin/sh\necho ran >>ran\nexit 0\n",
    "execs": "#!/usr/bin/env bash\nset -euo pipefail\nexec sh -c 'echo ran >>ran'",
    "no shebang": "echo ran >>ran\n",
    "python": f"#!{sys.executable}\nprint('ran', file=open('ran', 'a'))\n",
    "latin-1": "#!/bin/sh -e\n# caf\xe9\necho ran >>ran\n",
}


@pytest.fixture
def shop(kiln, tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "the shop"))
    return tmp_path / "the shop"


@pytest.fixture
def no_worker():
    """Holds the worker's lock, so that jobs stay in the spool to be counted."""
    lock = spool.claim()
    yield
    os.close(lock)


def commit(folder):
    git(folder, "commit", "-q", "--allow-empty", "-m", "Change")


def executable(path, content):
    write(path, content.encode("latin-1")).chmod(0o755)
    return path


def test_a_commit_sweeps_the_finished_sessions_of_its_project(kiln, shop, model, tmp_path):
    git(shop, "worktree", "add", "-q", tmp_path / "tree")
    session("done", cwd=shop)
    session("running", cwd=shop, age=0)
    session("elsewhere", cwd=tmp_path / "blog")
    install.install("git", kiln)
    commit(tmp_path / "tree")
    drained()
    assert [record.id for record in reviews.records(kiln.ledger)] == ["done"]


def test_a_commit_does_not_wait_for_the_review(kiln, shop, model):
    session("done", cwd=shop)
    model.reply(NOTHING, delay=600)
    install.install("git", kiln)
    commit(shop)
    eventually(lambda: model.requests)
    assert spool.jobs()


@pytest.mark.parametrize("theirs", THEIR_HOOKS.values(), ids=THEIR_HOOKS)
def test_an_existing_hook_still_runs_and_is_restored(kiln, shop, no_worker, theirs):
    """JuliusBrussee/cavemem#12"""
    path = executable(shop / ".git/hooks/post-commit", theirs)
    names = sorted(os.listdir(path.parent))
    assert install.install("git", kiln).changed and not install.install("git", kiln).changed
    commit(shop)
    assert ((shop / "ran").read_text(), len(spool.jobs())) == ("ran\n", 1)
    install.uninstall("git")
    assert path.read_bytes() == theirs.encode("latin-1") and os.access(path, os.X_OK)
    assert sorted(os.listdir(path.parent)) == names


def test_a_disabled_hook_stays_disabled(kiln, shop, no_worker):
    path = write(shop / ".git/hooks/post-commit", THEIR_HOOKS["exits"])
    install.install("git", kiln)
    commit(shop)
    assert spool.jobs() and not (shop / "ran").exists()
    install.uninstall("git")
    assert path.read_text() == THEIR_HOOKS["exits"] and not os.access(path, os.X_OK)


def test_one_linked_script_for_many_hooks_queues_once(kiln, shop, no_worker):
    script = executable(shop / "scripts/dispatch", '#!/bin/sh\nbasename "$0" >>ran\n')
    for name in ("pre-commit", "post-commit"):
        (shop / ".git/hooks" / name).symlink_to(script)
    install.install("git", kiln)
    commit(shop)
    assert ((shop / "ran").read_text().split(), len(spool.jobs())) == (["pre-commit", "post-commit"], 1)
    assert (shop / ".git/hooks/post-commit").is_symlink()


def test_what_is_added_to_our_own_script_survives_uninstalling(kiln, shop):
    install.install("git", kiln)
    path = shop / ".git/hooks/post-commit"
    path.write_text(path.read_text() + "echo ran >>ran\n")
    install.uninstall("git")
    commit(shop)
    assert (shop / "ran").exists() and not spool.jobs()


def test_a_tracked_hooks_path_gets_no_path_of_this_machine(kiln, shop, no_worker, tmp_path, monkeypatch):
    git(shop, "config", "core.hooksPath", ".husky")
    (shop / "src").mkdir()
    monkeypatch.chdir(shop / "src")
    install.install("git", kiln)
    script = (shop / ".husky/post-commit").read_text()
    assert str(tmp_path) not in script and sys.prefix not in script
    commit(shop)
    assert len(spool.jobs()) == 1
    install.uninstall("git")
    assert git(shop, "status", "--porcelain") == ""


def test_a_tracked_hook_that_is_no_shell_script_is_refused(kiln, shop):
    git(shop, "config", "core.hooksPath", "hooks")
    path = executable(shop / "hooks/post-commit", THEIR_HOOKS["python"])
    with pytest.raises(HookError, match="Make it run `reflect hook git`"):
        install.install("git", kiln)
    assert path.read_text() == THEIR_HOOKS["python"]


def test_installing_in_a_worktree_serves_the_whole_repository(kiln, shop, tmp_path, monkeypatch):
    git(shop, "worktree", "add", "-q", tmp_path / "tree")
    monkeypatch.chdir(tmp_path / "tree")
    assert install.install("git", kiln).path == str(shop / ".git/hooks/post-commit")


def test_a_commit_succeeds_in_silence_whatever_is_broken(kiln, shop):
    install.install("git", kiln)
    command = [
        "git",
        "-c",
        "user.name=a",
        "-c",
        "user.email=a@example.com",
        "commit",
        "-qm.",
        "--allow-empty",
    ]
    write(locations.user_config_file(), "not toml")
    for _ in range(2):
        done = subprocess.run(command, capture_output=True)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
        launcher.path().unlink(missing_ok=True)


def test_outside_a_repository_it_says_so(kiln):
    with pytest.raises(HookError, match="not in a git repository"):
        install.install("git", kiln)
