import os
import shutil
import time

import pytest

from reflect import limits
from reflect.errors import KilnError
from reflect.kiln.kiln import open_kiln
from reflect.ledger import usage
from reflect.retrieval import client
from tests.support.builders import write, write_note
from tests.support.indexing import cache_files, found, open_index, write_many, write_pnpm, write_three


def counts(report):
    return report.notes, report.added, report.changed, report.removed, report.embedded


def paths(kiln):
    return [note.path for note in client.select(kiln)]


def test_a_search_catches_up_and_finds_by_meaning(kiln):
    write_three(kiln)
    assert found(kiln, "cooking vegetables")[0] == "food/potatoes.md"


def test_only_what_changed_is_embedded(kiln):
    note = write_note(kiln, "long.md", "Long", "# One\nAbout anchors.\n# Two\nAbout sails.")
    write_three(kiln)
    assert counts(client.sync(kiln)) == (4, 4, 0, 0, 5)
    assert counts(client.sync(kiln)) == (4, 0, 0, 0, 0)
    write(note, note.read_text().replace("sails", "ropes"))
    (kiln.root / "boats.md").unlink()
    assert counts(client.sync(kiln)) == (3, 0, 1, 1, 1)


def test_a_renamed_folder_embeds_nothing_and_leaves_one_entry(kiln):
    """basicmachines-co/basic-memory#248"""
    write_three(kiln)
    client.sync(kiln)
    (kiln.root / "food").rename(kiln.root / "meals")
    assert client.sync(kiln).embedded == 0
    assert paths(kiln) == ["boats.md", "meals/potatoes.md", "pnpm.md"]


def test_a_rebuild_embeds_nothing(kiln):
    write_three(kiln)
    client.sync(kiln)
    assert counts(client.sync(kiln, rebuild=True)) == (3, 0, 0, 0, 0)


def test_an_edit_that_keeps_size_and_time_is_seen(kiln):
    note = write(kiln.root / "a.md", "walrus")
    time.sleep(0.06)
    client.select(kiln)
    before = note.stat()
    write(note, "badger")
    os.utime(note, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert client.select(kiln)[0].body == "badger"


def test_history_follows_a_renamed_note_that_has_no_id(kiln):
    note = write_pnpm(kiln)
    client.select(kiln)
    usage.record(kiln.ledger, ["pnpm.md"], "applied")
    note.rename(kiln.root / "packages.md")
    client.select(kiln)
    assert usage.counts(kiln.ledger) == {"packages.md": {"applied": 1}}


def test_a_deleted_copy_does_not_hand_its_history_to_the_older_note(kiln):
    write_pnpm(kiln)
    client.select(kiln)
    copy = write_pnpm(kiln, "copy.md")
    client.select(kiln)
    usage.record(kiln.ledger, ["copy.md"], "applied")
    copy.unlink()
    client.select(kiln)
    assert "pnpm.md" not in usage.counts(kiln.ledger)


@pytest.mark.parametrize("folder", [".crucible/proposals", ".git", ".obsidian", ".trash", "a/node_modules/b"])
def test_excluded_folders_are_never_indexed(kiln, folder):
    write_pnpm(kiln, f"{folder}/pnpm.md")
    assert found(kiln, "pnpm") == []


def test_odd_files_are_searchable_and_untouched(kiln):
    """basicmachines-co/basic-memory#1171"""
    odd = {
        "broken.md": b"---\r\n# a comment\r\ntitle: a: b\r\n---\r\naardvark\r\n",
        "🎉 party.md": b"\xef\xbb\xbfbuffalo\n",
        os.fsdecode(b"caf\xe9.md"): b"caf\xe9 cheetah\n",
        "wide.md": "dingo in UTF-16\n".encode("utf-16"),
        "nul.md": b"some words, a \0 and an echidna\n",
        "ferret.md": b"",
    }
    before = {name: write(kiln.root / name, content).stat().st_mtime_ns for name, content in odd.items()}
    (warning,) = client.sync(kiln).warnings
    assert warning.startswith("broken.md has front matter that is not valid")
    for word, name in zip(["aardvark", "buffalo", "cheetah", "dingo", "echidna", "ferret"], odd, strict=True):
        assert found(kiln, word)[0] == name
        assert ((kiln.root / name).read_bytes(), (kiln.root / name).stat().st_mtime_ns) == (
            odd[name],
            before[name],
        )


def test_an_oversize_note_is_a_warning_and_its_old_text_goes(kiln):
    note = write_pnpm(kiln)
    client.sync(kiln)
    os.truncate(note, limits.NOTE_BYTES + 1)
    report = client.sync(kiln)
    assert report.notes == 0
    assert report.warnings == client.index_status(kiln).problems
    assert report.warnings[0].startswith("pnpm.md is larger than the limit")


def test_an_unmounted_kiln_is_an_error_and_not_an_empty_one(kiln):
    write_three(kiln)
    client.sync(kiln)
    away = kiln.root.rename(kiln.root.with_name("away"))
    kiln.root.mkdir()
    for operation in (client.sync, client.select, client.index_status, lambda kiln: client.search(kiln, "x")):
        with pytest.raises(KilnError, match="mount it"):
            operation(kiln)
    kiln.root.rmdir()
    away.rename(kiln.root)
    assert counts(client.sync(kiln)) == (3, 0, 0, 0, 0)


def test_an_interrupted_index_resumes(kiln):
    write_many(kiln, 62)
    client.select(kiln)

    def interrupt(done, total):
        if 48 <= done < total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.sync(kiln, progress=interrupt)
    assert client.index_status(kiln).unindexed == 14
    assert client.sync(kiln).embedded == 14


def test_status_counts_what_is_not_indexed_and_builds_nothing(kiln):
    write_three(kiln)
    assert client.index_status(kiln) == client.IndexStatus(3, 3, False, [])
    assert not kiln.cache_folder.exists()
    client.sync(kiln)
    (kiln.root / "boats.md").touch()
    write(kiln.root / "pnpm.md", "Something else.")
    assert client.index_status(kiln) == client.IndexStatus(3, 1, False, [])


def test_a_search_does_not_wait_for_the_process_that_owns_the_store(kiln):
    """chroma-core/chroma#3792"""
    write_three(kiln)
    with open_index(kiln):
        write_note(kiln, "new.md", "Bees", "Inspect the hive every week in spring.")
        assert found(open_kiln(kiln.root), "keeping honey insects")[0] == "new.md"


def test_purge_leaves_nothing_of_a_deleted_note(kiln):
    write_three(kiln)
    note = write_note(kiln, "gone.md", "Xylophonic", "The xylophonic quokka hides here.")
    with open_index(kiln) as corpus:
        (passage,) = corpus.passages(["gone.md"])["gone.md"]
    client.embed(kiln, [passage.text])
    note.unlink()
    client.purge(kiln)
    for path in cache_files(kiln):
        assert b"quokka" not in path.read_bytes().lower(), path
        assert passage.vector.tobytes()[:64] not in path.read_bytes(), path
    assert counts(client.sync(kiln)) == (3, 0, 0, 0, 0)


def test_many_edits_of_one_note_leave_the_size_bounded(kiln):
    """chroma-core/chroma#2594"""
    write_three(kiln)
    sizes = []
    for edit in range(50):
        sections = "\n".join(f"# Part {part}\nEdit number {edit}." for part in range(10))
        write_note(kiln, "busy.md", "Busy", sections)
        client.sync(kiln)
        sizes.append(sum(path.stat().st_size for path in cache_files(kiln)))
    assert max(sizes[25:]) <= 1.1 * max(sizes[:25]) < 2_000_000


def test_the_cache_is_private(kiln):
    write_three(kiln)
    client.sync(kiln)
    for path in (kiln.cache_folder, *kiln.cache_folder.iterdir()):
        assert path.stat().st_mode & 0o077 == 0, path


def test_a_moved_kiln_is_indexed_at_its_new_place(kiln):
    write_three(kiln)
    client.sync(kiln)
    moved = open_kiln(shutil.move(kiln.root, kiln.root.with_name("moved")))
    assert found(moved, "bowline")[0] == "boats.md"
