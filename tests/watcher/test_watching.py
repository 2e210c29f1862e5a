"""What a running watcher sees and answers."""

import os
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from reflect import config, markers, wire
from reflect.errors import SettingError
from reflect.index.corpus import Filter
from reflect.index.progress import silent
from reflect.kiln.create import init_kiln, store_setting
from reflect.kiln.kiln import open_kiln
from reflect.ledger import usage
from reflect.retrieval import client, remote
from tests.support.builders import git, make_repository, write, write_note, write_user_config
from tests.support.command import eventually
from tests.support.index_servers import EmbeddingServer
from tests.support.indexing import (
    PNPM_PROMPT,
    PNPM_TITLE,
    cache_files,
    found,
    store_folders,
    write_many,
    write_pnpm,
    write_three,
)
from tests.support.watcher import ask, ready, watching

NO_WATCHES = """
import errno, watchdog.observers
def refuse(self): raise OSError(errno.ENOSPC, "inotify watch limit reached")
watchdog.observers.Observer.start = refuse
from reflect.__main__ import main; main()
"""
EVERY_KILN_IS_LARGE = """
import reflect.watcher.scanner, reflect.watcher.file_events
reflect.watcher.scanner._QUICK_TO_WALK = 0
reflect.watcher.file_events.Events.dispatch = lambda *_: None
from reflect.__main__ import main; main()
"""


@pytest.fixture
def watched(kiln):
    write_three(kiln)
    with watching(kiln):
        yield kiln


def given(kiln, **fields):
    return ask(kiln, "prompt", prompt=PNPM_PROMPT, **fields)["context"]


def settles(kiln):
    """Wait, without asking for a scan, until the watcher has indexed everything."""
    eventually(lambda: client.index_status(kiln).unindexed == 0)


@pytest.mark.parametrize("script", [None, NO_WATCHES], ids=["events", "polling"])
def test_every_way_of_saving_is_noticed(kiln, tmp_path, script):
    """basicmachines-co/basic-memory#248"""
    note = write(kiln.root / "a/note.md", "First.")
    outside = write(tmp_path / "outside/deep/far.md", "From afar.").parent.parent

    def keep_size_and_time():
        before = note.stat()
        write(note, "Fifth..")
        os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))

    changes = [
        lambda: write(note, "Second."),
        lambda: write(kiln.root / "a/.note.md.swp", "Third.").replace(note),
        lambda: write(tmp_path / "temporary", "Fourth.").replace(note),
        keep_size_and_time,
        lambda: (kiln.root / "a").rename(kiln.root / "b"),
        lambda: outside.rename(kiln.root / "in"),
        lambda: write(kiln.root / "in/deep/far.md", "Edited after moving in."),
    ]
    with watching(kiln, **({"command": [sys.executable, "-c", script]} if script else {})):
        for change in changes:
            change()
            settles(kiln)
        (kiln.root / "b").rename(tmp_path / "out")
        assert found(kiln, "edited fifth") == ["in/deep/far.md"]


def test_a_search_from_another_terminal_finds_a_note_saved_a_moment_ago(watched, cli):
    """zilliztech/memsearch#80, chroma-core/chroma#3792"""
    write_note(watched, "bees.md", "Bees", "Inspect the hive every week in spring.")
    assert found(watched, "keeping honey insects")[0] == "bees.md"
    (watched.root / "bees.md").unlink()
    assert "bees.md" not in found(watched, "hive")
    assert cli.json("search", "bowline")[0]["path"] == "boats.md"


def test_a_large_kiln_finds_a_new_note_before_its_event_arrives(kiln):
    write_three(kiln)
    with watching(kiln, command=[sys.executable, "-c", EVERY_KILN_IS_LARGE]):
        for name in ("food/one.md", "new/two.md", "new/three.md"):
            write(kiln.root / name, "Marmalade.")
            assert name in found(kiln, "marmalade")
            time.sleep(0.02)


def test_index_and_purge_go_through_the_watcher(watched):
    eventually(lambda: client.index_status(watched) == client.IndexStatus(3, 0, True, []))
    assert client.sync(watched, rebuild=True).notes == 3
    (watched.root / "boats.md").unlink()
    client.purge(watched)
    eventually(lambda: store_folders(watched))
    assert not any(b"dinghy" in path.read_bytes() for path in watched.cache_folder.glob("*.sqlite*"))


def test_a_prompt_is_answered_once_a_session_and_agrees_with_recall(watched):
    assert [PNPM_TITLE in given(watched, session="one") for _ in range(2)] == [True, False]
    assert [hit.title for hit in client.recall(watched, PNPM_PROMPT).hits] == [PNPM_TITLE]
    assert usage.counts(watched.ledger)["pnpm.md"] == {"recalled": 1}
    with ThreadPoolExecutor(8) as pool:
        assert sum(map(bool, pool.map(lambda _: given(watched, session="two"), range(8)))) == 1


def test_nothing_is_recorded_past_the_deadline(watched):
    assert "error" in ask(watched, "prompt", prompt=PNPM_PROMPT, session="one", deadline=time.time() - 1)
    assert given(watched, session="one")


def test_a_prompt_draws_on_another_kiln_with_or_without_its_watcher(watched, tmp_path):
    personal = init_kiln(tmp_path / "personal", default=False).kiln
    write_note(personal, "lodash.md", "Never add the lodash package", "Do not install the lodash package.")

    def both():
        block = given(watched, also=[str(personal.root), str(tmp_path / "unmounted")])
        return PNPM_TITLE in block and "Never add" in block and block.count(markers.RECALL_OPEN) == 1

    eventually(both)
    with watching(personal):
        eventually(both)
    assert list(usage.counts(personal.ledger)) == ["lodash.md"]
    assert list(usage.counts(watched.ledger)) == ["pnpm.md"]


def test_sharing_changed_on_disk_holds_at_once(watched):
    assert given(watched)
    write_user_config('ignore = ["pnpm.md"]')
    assert given(watched) == ""
    write_user_config("ignore = [")
    assert "not valid TOML" in ask(watched, "prompt", prompt=PNPM_PROMPT)["error"]
    write_user_config("")
    assert given(watched)
    store_setting(watched.root / config.KILN_CONFIG, "share", ["food"])
    assert given(watched) == ""


def test_an_error_crosses_the_socket_with_its_cause_and_remedy(watched):
    write_user_config("ignore = [")
    with pytest.raises(SettingError) as here:
        open_kiln(watched.root)
    with pytest.raises(SettingError) as there:
        remote.RemoteRetrieval(watched, silent).search("bowline", Filter(), 1)
    assert (there.value.cause, there.value.remedy) == (here.value.cause, here.value.remedy)


def test_the_askers_own_sharing_settings_hold(watched, monkeypatch):
    assert client.recall(open_kiln(watched.root, ignore=["pnpm.md"]), PNPM_PROMPT).hits == []
    monkeypatch.setenv("REFLECT_IGNORE", "pnpm.md")
    assert "error" in ask(watched, "prompt", prompt=PNPM_PROMPT)


def test_a_repository_that_gains_a_remote_becomes_that_project(watched, tmp_path):
    write_pnpm(watched, project="example.com/a/api")
    settles(watched)
    repository = make_repository(tmp_path / "api")
    assert given(watched, cwd=str(repository)) == ""
    git(repository, "remote", "add", "origin", "https://example.com/a/api")
    assert given(watched, cwd=str(repository))


def test_a_prompt_does_not_wait_behind_indexing(kiln):
    """thedotmack/claude-mem#3434"""
    with EmbeddingServer() as server:
        write_user_config(f'embedder_url = "{server.url}"')
        kiln = open_kiln(kiln.root)
        with watching(kiln):
            server.slow = "The reading on day"
            server.gate.clear()
            write_many(kiln, 100)
            eventually(server.holding.is_set)
            write_three(kiln)
            eventually(lambda: PNPM_TITLE in given(kiln))
            results = client.search(kiln, "bowline")
            assert results.hits[0].path == "boats.md"
            assert "Still indexing" in results.notices[0]
            server.gate.set()
            settles(kiln)


@pytest.mark.parametrize("harm", [os.remove, lambda path: path.write_bytes(b"rubbish " * 999)])
def test_an_index_damaged_under_the_watcher_is_rebuilt(watched, harm):
    for path in cache_files(watched):
        if path.suffix in (".sqlite", ".sqlite3", ".bin"):
            harm(path)
    write_note(watched, "bees.md", "Bees", "Inspect the hive every week in spring.")
    assert found(watched, "cooking vegetables")[0] == "food/potatoes.md"
    assert found(watched, "keeping honey insects")[0] == "bees.md"
    settles(watched)
    assert given(watched)


@pytest.mark.parametrize(
    "harm", [shutil.rmtree, lambda folder: write(*folder.glob("*/header.bin"), "rubbish")]
)
def test_a_store_damaged_under_the_watcher_is_replaced(watched, harm):
    client.sync(watched)
    (old,) = store_folders(watched)
    harm(old)
    assert found(watched, "cooking vegetables")[0] == "food/potatoes.md"
    eventually(lambda: store_folders(watched) not in ([], [old]))


def test_a_sound_store_outlasts_searches_edits_and_restarts(kiln):
    write_three(kiln)
    client.sync(kiln)
    before = store_folders(kiln)
    for turn in range(2):
        with watching(kiln):
            for edit in range(2):
                assert found(kiln, "cooking vegetables")[0] == "food/potatoes.md"
                write(kiln.root / "busy.md", f"Edit {turn} {edit}")
                client.sync(kiln)
    assert store_folders(kiln) == before


def test_a_foreground_watcher_outlives_its_cache_folder(watched):
    pid = ready(watched)["pid"]
    watched.cache_folder.rename(watched.cache_folder.with_name("removed"))
    eventually(lambda: client.index_status(watched) == client.IndexStatus(3, 0, True, []))
    assert ready(watched)["pid"] == pid


def test_a_watcher_that_is_asked_without_a_pause_still_notices_its_lock_is_gone(watched):
    lock = watched.cache_folder / wire.WATCH_LOCK
    lock.unlink()
    eventually(lambda: remote.ping(watched) and lock.exists())


def test_a_kiln_that_is_unmounted_and_comes_back_is_watched_again(watched, tmp_path):
    away = watched.root.rename(tmp_path / "away")
    assert "mount it" in ask(watched, "prompt", prompt=PNPM_PROMPT)["error"]
    shutil.copytree(away, tmp_path / "back")
    (tmp_path / "back").rename(watched.root)
    assert given(watched)
    for name in ("one.md", "two.md"):
        write(watched.root / name, "Back again.")
        settles(watched)


def test_a_bad_request_gets_an_error_and_the_watcher_goes_on(watched):
    for request in (
        {"op": "dance"},
        {"op": "prompt"},
        {"op": "prompt", "prompt": 7},
        {"op": "ping", "root": "/"},
    ):
        assert "error" in wire.ask(str(watched.root), request, 30)
    wire.send(str(watched.root), {"op": "prompt", "prompt": "hi"}, 30).close()
    assert given(watched)
