"""`reflect uninstall`."""

import os
from pathlib import Path

from reflect import locations
from reflect.hooks import install, leaving
from reflect.kiln.create import init_kiln
from reflect.retrieval import remote
from tests.support.builders import make_repository, write, write_note, write_user_config
from tests.support.command import eventually
from tests.support.hooks import NOTHING, fire, session, workers
from tests.support.watcher import watching


def files_in(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_every_hook_goes_also_in_other_projects_and_the_data_stays(
    kiln, home, crontab, tmp_path, monkeypatch
):
    theirs = write(home / ".claude/settings.json", '{"model": "opus"}')
    shop = make_repository(tmp_path / "shop")
    before = files_in(shop)
    monkeypatch.chdir(shop)
    for target in install.TARGETS:
        install.install(target, kiln)
    install.install("gemini", kiln, project=True)
    monkeypatch.chdir(tmp_path)
    installed = files_in(tmp_path)
    assert len(leaving.leave(purge=True, dry_run=True).hooks) == len(install.TARGETS) + 1
    assert files_in(tmp_path) == installed
    left = leaving.leave()
    assert (len(left.hooks), left.problems, left.deleted) == (len(install.TARGETS) + 1, [], [])
    assert not any(row.installed for row in install.hooks())
    assert (
        files_in(shop) == before and theirs.read_text() == '{"model": "opus"}' and crontab.read_text() == ""
    )
    assert leaving.leave().hooks == [] and os.path.isdir(locations.kiln_data_folder(str(kiln.root)))


def test_the_worker_and_the_watcher_stop(kiln, model):
    model.reply(NOTHING, delay=600)
    with watching(kiln):
        fire("SessionEnd", transcript_path=session("a"))
        eventually(lambda: model.requests)
        assert leaving.leave().stopped == ["the review worker", f"the watcher of {kiln.root}"]
        assert remote.ping(kiln) is None
    eventually(lambda: not workers())


def test_a_purge_asks_first_and_never_takes_a_note(kiln, home, cli):
    inside = init_kiln(Path(locations.data_folder(), "my notes")).kiln
    for each in (kiln, inside):
        write_note(each, "a.md", "A note", "It stays.")
    Path(locations.cache_folder()).mkdir(parents=True, exist_ok=True)
    Path(locations.cache_folder(), "link").symlink_to(kiln.root)
    config = write_user_config("modle = 'broken'")
    key = write(config.with_name("key"), "the person's own")
    notes = files_in(kiln.root) | files_in(inside.root)
    assert "--yes" in cli("uninstall", "--purge", status=1).stderr
    cli("uninstall", "--purge", stdin="n\n")
    assert config.exists()
    assert str(config) in cli.json("uninstall", "--purge", stdin="y\n")["deleted"]
    assert files_in(home) | files_in(kiln.root) == notes | {key: b"the person's own"}


def test_a_file_that_cannot_be_edited_keeps_the_data_but_not_the_other_hooks(kiln, home, cli):
    broken = Path(install.install("codex", kiln).path)
    install.install("gemini", kiln)
    broken.write_text(broken.read_text() + "}")
    assert "No data was deleted" in cli("uninstall", "--purge", "--yes", status=1).stderr
    assert not (home / ".gemini/settings.json").exists() and os.path.isdir(locations.data_folder())
