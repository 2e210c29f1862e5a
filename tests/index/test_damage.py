import json
import random
import resource
import shutil
import subprocess
import sys

import pytest

from reflect.index import chunk, schema
from reflect.index.stores import checksum
from reflect.retrieval import client
from scripts.generate import ROOT
from tests.support.builders import write
from tests.support.command import REFLECT, eventually
from tests.support.indexing import cache_files, found, store_folders, write_many, write_three


def scramble(path):
    path.write_bytes(random.Random(1).randbytes(path.stat().st_size))


def scramble_after_the_header(path):
    content = path.read_bytes()
    path.write_bytes(content[:4096] + random.Random(1).randbytes(max(len(content) - 4096, 0)))


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def empty(path):
    path.write_bytes(b"")


def delete(path):
    path.unlink()


@pytest.mark.parametrize("harm", [scramble, scramble_after_the_header, halve, empty, delete])
@pytest.mark.parametrize(("part", "embedded"), [("catalog-", 0), ("vectors.", 3), ("-store-", 0), ("", 3)])
def test_any_damaged_part_is_rebuilt_from_the_notes(kiln, harm, part, embedded):
    """MemPalace/mempalace#1581"""
    write_three(kiln)
    client.sync(kiln)
    for path in cache_files(kiln):
        if part in str(path.relative_to(kiln.cache_folder)):
            harm(path)
    assert client.index_status(kiln).notes == 3
    assert client.sync(kiln).embedded == embedded
    assert found(kiln, "cooking vegetables")[0] == "food/potatoes.md"
    assert [checksum.holds(folder) for folder in store_folders(kiln)] == [True]


def test_a_deleted_cache_folder_is_rebuilt(kiln):
    write_three(kiln)
    client.sync(kiln)
    shutil.rmtree(kiln.cache_folder)
    assert found(kiln, "bowline")[0] == "boats.md"


def test_a_sound_store_is_kept_across_changes(kiln):
    write_three(kiln)
    client.sync(kiln)
    before = store_folders(kiln)
    write(kiln.root / "boats.md", "Sell the dinghy.")
    client.sync(kiln)
    assert store_folders(kiln) == before


def test_a_store_that_a_killed_process_had_open_is_replaced(kiln):
    write_many(kiln, 60)
    process = subprocess.Popen([REFLECT, "index"], stdout=subprocess.DEVNULL)
    (unfinished,) = eventually(lambda: store_folders(kiln))
    process.kill()
    process.wait()
    assert client.sync(kiln).embedded == 0
    (fresh,) = store_folders(kiln)
    assert fresh != unfinished


def test_a_catalog_of_another_version_is_replaced(kiln):
    assert f".{chunk.VERSION}." in schema.CATALOG_FILE
    write_three(kiln)
    client.sync(kiln)
    old = (kiln.cache_folder / schema.CATALOG_FILE).rename(kiln.cache_folder / "catalog-0.0.0.sqlite")
    report = client.sync(kiln)
    assert (report.added, report.embedded, old.exists()) == (3, 0, False)


@pytest.mark.parametrize("room", [1000, 100_000, 180_000])
def test_a_full_disk_is_explained_and_the_next_run_recovers(kiln, room):
    write_three(kiln)
    done = subprocess.run(
        [REFLECT, "index"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "disk" in done.stderr or "file size" in done.stderr
    assert "Traceback" not in done.stderr
    assert found(kiln, "cooking vegetables")[0] == "food/potatoes.md"


def with_read_only(folder, *arguments):
    """The exit status, stdout and stderr of a command that must obey the folder's mode, even as root."""
    script = """
import json, pathlib, sys
from bench.soak.faults import Fault, run
folder = pathlib.Path(sys.argv[1])
done = run(folder.parent, sys.argv[2:], Fault(read_only=folder))
print(json.dumps([done.status, done.stdout, done.stderr]))
"""
    return json.loads(subprocess.check_output([sys.executable, "-c", script, folder, *arguments], cwd=ROOT))


@pytest.mark.parametrize("is_filled", [False, True])
def test_a_read_only_cache_is_explained_and_costs_no_lesson(kiln, is_filled):
    write_three(kiln)
    kiln.cache_folder.mkdir(parents=True, exist_ok=True)
    if is_filled:
        client.sync(kiln)
    for command in (["index"], ["search", "bowline"], ["doctor"]):
        status, stdout, stderr = with_read_only(kiln.cache_folder, *command)
        assert status == 1 and str(kiln.cache_folder) in stdout + stderr
    for rule in ("Feed the sourdough daily", "Oil the tiller"):
        assert with_read_only(kiln.cache_folder, "proposals", "add", "--title", rule, "--body", rule)[0] == 0
    assert with_read_only(kiln.cache_folder, "proposals", "accept", "--all")[0] == 0
    assert found(kiln, "sourdough")[0] == "feed-the-sourdough-daily.md"


def test_a_cache_that_cannot_be_made_is_explained(kiln, cli, tmp_path):
    blocked = write(tmp_path / "a-file", "")
    done = cli("index", status=1, env={"XDG_CACHE_HOME": str(blocked)})
    assert f"Cannot write {blocked}" in done.stderr


@pytest.mark.parametrize("content", [b"CHROMA_API_IMPL=chromadb.api.fastapi.FastAPI\n", b"NAME=caf\xe9\n"])
def test_a_projects_dotenv_is_not_read(kiln, cli, tmp_path, content):
    write(tmp_path / ".env", content)
    write_three(kiln)
    assert cli.json("index", env={"CHROMA_SERVER_HTTP_PORT": "not a number"})["embedded"] == 3
    assert checksum.holds(*store_folders(kiln))
