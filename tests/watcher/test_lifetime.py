"""Starting, replacing and ending watchers."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from reflect import locations, wire
from reflect.errors import BusyError
from reflect.index.stores import checksum
from reflect.kiln.kiln import open_kiln
from reflect.retrieval import client, remote
from reflect.watcher.launch import start_background
from tests.support.builders import write_user_config
from tests.support.command import eventually
from tests.support.indexing import found, store_folders, write_three
from tests.support.watcher import ready, watching


def watchers_of(kiln):
    listing = subprocess.run(["ps", "-Awwo", "args"], capture_output=True, text=True, check=True).stdout
    return [line for line in listing.splitlines() if line.endswith(f"--background --kiln {kiln.root}")]


def test_fifty_hooks_start_one_watcher_and_leave_none(kiln, cli):
    """thedotmack/claude-mem#3230"""
    script = "import sys; from reflect.watcher.launch import start_background; start_background(sys.argv[1])"
    hooks = [subprocess.Popen([sys.executable, "-c", script, kiln.root]) for _ in range(50)]
    try:
        assert {hook.wait() for hook in hooks} == {0}
        assert ready(kiln)["background"]
        assert len(watchers_of(kiln)) == 1
    finally:
        assert cli.json("watch", "--stop") == {"stopped": True}
    eventually(lambda: not watchers_of(kiln))
    assert cli("watch", "--stop").stdout == "No watcher was running.\n"


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_a_watcher_that_is_still_starting_can_be_stopped(kiln):
    start_background(str(kiln.root))
    assert remote.stop(kiln)
    assert remote.ping(kiln) is None


def test_sigterm_ends_it_cleanly(kiln):
    write_three(kiln)
    with watching(kiln) as process:
        client.sync(kiln)
        process.terminate()
        assert process.wait(60) == 0
    assert not os.path.exists(locations.socket_file(str(kiln.root)))
    assert checksum.holds(*store_folders(kiln))


def test_a_killed_watcher_leaves_nothing_in_the_way(kiln):
    """MemPalace/mempalace#1581"""
    write_three(kiln)
    with watching(kiln) as process:
        process.kill()
    assert not client.index_status(kiln).watching
    assert found(kiln, "cooking vegetables")[0] == "food/potatoes.md"
    with watching(kiln):
        assert client.index_status(kiln).watching


def test_a_suspended_watcher_does_not_block_a_search(kiln):
    write_three(kiln)
    with watching(kiln) as process:
        client.sync(kiln)
        process.send_signal(signal.SIGSTOP)
        assert found(kiln, "cooking vegetables")[0] == "food/potatoes.md"


def test_a_background_watcher_ends_when_idle(kiln, cli):
    assert "Watching" in cli("watch", "--background", env={"REFLECT_WATCH_IDLE": "0.5"}).stderr


@pytest.mark.parametrize("folder", ["root", "cache_folder"])
def test_a_background_watcher_ends_when_its_folder_is_gone(kiln, folder):
    with watching(kiln, "--background") as process:
        shutil.rmtree(getattr(kiln, folder))
        assert process.wait(60) == 0
    assert remote.ping(kiln) is None


def test_a_foreground_watcher_replaces_a_background_one_but_not_another(kiln, cli):
    with watching(kiln, "--background") as background, watching(kiln) as foreground:
        assert background.wait(60) == 0
        assert f"Process {foreground.pid} is already watching" in cli("watch", status=1).stderr
        cli("watch", "--background")
        assert ready(kiln)["pid"] == foreground.pid


def test_a_new_version_replaces_a_background_watcher(kiln):
    with watching(kiln, "--background") as process:
        assert "error" in wire.ask(str(kiln.root), {"op": "prompt", "prompt": "hi", "version": "99"}, 30)
        assert process.wait(60) == 0


def test_a_foreground_watcher_of_another_version_is_worked_around_and_named(kiln):
    write_three(kiln)
    older = "import reflect; reflect.__version__ = '0.0.1'; from reflect.__main__ import main; main()"
    with watching(kiln, command=[sys.executable, "-c", older]):
        assert found(kiln, "cooking vegetables")[0] == "food/potatoes.md"
        assert not client.index_status(kiln).watching
        with pytest.raises(BusyError, match="watch --stop"):
            client.sync(kiln)


def test_other_index_settings_replace_a_background_watcher(kiln):
    write_three(kiln)
    with watching(kiln, "--background") as process:
        assert client.sync(open_kiln(kiln.root, store="memory")).notes == 3
        assert process.wait(60) == 0


def test_a_foreground_watcher_follows_the_settings_on_disk_but_not_a_callers(kiln):
    write_three(kiln)
    with watching(kiln):
        other = open_kiln(kiln.root, collection="other")
        assert found(other, "cooking vegetables")[0] == "food/potatoes.md"
        with pytest.raises(BusyError, match="watch --stop"):
            client.sync(other)
        write_user_config('collection = "other"')
        assert client.sync(other).embedded == 0


@pytest.mark.parametrize("cache", ["c", "long" * 30], ids=["short path", "long path"])
def test_the_socket_is_private(kiln, tmp_path_factory, monkeypatch, cache):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("x") / cache))
    with watching(kiln):
        socket = Path(locations.socket_file(str(kiln.root)))
        assert (socket.stat().st_mode & 0o777, socket.parent.stat().st_mode & 0o777) == (0o600, 0o700)
