"""Nothing is lost in silence."""

import os
import shutil
import subprocess
import sys

import pytest

from reflect import routing
from reflect.errors import LedgerError, TargetError
from reflect.kiln import copies, decide, queue
from reflect.kiln.create import init_kiln
from reflect.kiln.kiln import open_kiln
from reflect.kiln.notes import Skipped, read_note, walk_notes
from reflect.ledger import Ledger, usage
from reflect.staging.gate import propose
from tests.support.builders import snapshot, write, write_note, write_proposal


@pytest.mark.parametrize("open_the_copy", [open_kiln, init_kiln])
def test_a_moved_kiln_keeps_its_ledger_although_a_copy_is_opened_first(kiln, tmp_path, open_the_copy):
    usage.record(kiln.ledger, ["a"], "applied")
    kiln.ledger.close()
    backup = shutil.copytree(kiln.root, tmp_path / "backup")
    kiln.root.rename(tmp_path / "moved")
    open_the_copy(backup)
    moved = open_kiln(tmp_path / "moved")
    assert moved.trusted and usage.counts(moved.ledger) and routing.default_kiln() == str(moved.root)
    copy = open_kiln(backup)
    assert copy.trusted == (open_the_copy is init_kiln) and not usage.counts(copy.ledger)


def test_after_a_move_to_another_disk_init_brings_the_ledger(kiln, tmp_path):
    usage.record(kiln.ledger, ["a"], "applied")
    kiln.ledger.close()
    moved = shutil.copytree(kiln.root, tmp_path / "disk")
    shutil.rmtree(kiln.root)
    assert not open_kiln(moved).trusted
    done = init_kiln(moved)
    assert done.is_default and usage.counts(done.kiln.ledger)


def test_an_emptied_ledger_is_damaged_and_a_removed_one_starts_anew(kiln):
    usage.record(kiln.ledger, ["a"], "applied")
    log = kiln.ledger.path.with_name("ledger.sqlite-wal")
    logged = log.read_bytes()
    kiln.ledger.close()
    write(kiln.ledger.path, "")
    write(log, logged)
    with pytest.raises(LedgerError, match=r"ledger\.sqlite is damaged: it is empty"):
        usage.counts(kiln.ledger)
    assert log.read_bytes() == logged
    kiln.ledger.path.unlink()
    assert not usage.counts(kiln.ledger)


def test_the_ledgers_one_file_is_whole_after_a_command_even_beside_a_watcher(kiln, tmp_path):
    write_proposal(kiln, "p", "A title")
    usage.counts(kiln.ledger)  # this connection stays open
    subprocess.run([sys.executable, "-m", "reflect", "proposals", "reject", "p"], check=True)
    backup = Ledger(write(tmp_path / "backup.sqlite", kiln.ledger.path.read_bytes()))
    assert [tuple(row) for row in backup.execute("SELECT proposal, state FROM decisions")] == [("p", "done")]


def test_proposals_that_vanish_are_named_and_can_be_restored(kiln):
    propose(kiln, "Use pnpm", "Use pnpm, not npm.")
    write_proposal(kiln, "by-hand", "By hand")
    decide.reject(kiln, write_proposal(kiln, "decided", "Decided"))
    assert not copies.warnings(kiln)
    before = snapshot(kiln.proposals_folder)
    shutil.rmtree(kiln.proposals_folder)
    assert "2 undecided proposals went missing" in copies.warnings(kiln)[0]
    assert len(decide.restore(kiln)) == 2
    assert snapshot(kiln.proposals_folder) == before and not copies.warnings(kiln)


@pytest.mark.parametrize("by_hand", [True, False])
def test_a_forgotten_proposal_leaves_no_copy(kiln, by_hand):
    proposal = write_proposal(kiln, "p", "The walrus site")
    decide.restore(kiln)
    if by_hand:
        (kiln.root / proposal.path).unlink()
        assert decide.restore(kiln, forget=True) == ["p"]
    else:
        decide.reject(kiln, proposal, forget=True)
    assert not copies.warnings(kiln) and not queue.load_queue(kiln).proposals
    assert not any(b"walrus" in content for content in snapshot(kiln.data_folder).values())


def test_the_walk_names_links_that_leave_the_kiln(kiln, tmp_path):
    outside = write(tmp_path / "outside/a.md", "Text.")
    write(kiln.root / "real/b.md", "Text.")
    targets = {"out": outside.parent, "out.md": outside, "in": kiln.root / "real", "logo.png": outside}
    for name, target in targets.items():
        (kiln.root / name).symlink_to(target)
    skipped = Skipped()
    assert [path for path, _ in walk_notes(kiln.root, skipped)] == ["real/b.md"]
    assert sorted(skipped.linked) == ["out.md", "out/"] and "out/ is a link" in skipped.messages[1]


def test_a_folder_that_cannot_be_listed_is_not_taken_for_empty(kiln):
    """A path past the system's limit stands in for permissions, which do not bind root."""
    folder = os.open(kiln.root, os.O_RDONLY)
    for _ in range(18):
        os.mkdir("d" * 250, dir_fd=folder)
        parent, folder = folder, os.open("d" * 250, os.O_RDONLY, dir_fd=folder)
        os.close(parent)
    os.close(folder)
    skipped = Skipped()
    assert not list(walk_notes(kiln.root, skipped))
    [place] = skipped.unreadable
    assert (
        skipped.hides(f"{place}a.md") and not skipped.hides("a.md") and "Cannot read" in skipped.messages[0]
    )


@pytest.mark.parametrize(
    ("fields", "options"),
    [
        ({}, {"add_to": "open.md"}),
        ({"kind": "update", "target": "open.md"}, {}),
        ({"kind": "skill"}, {}),
    ],
)
def test_private_text_never_lands_in_a_shared_file(kiln, fields, options):
    write_note(kiln, "open.md", "Open", "Text.")
    proposal = write_proposal(kiln, "p", "Secret", private=True, **fields)
    before = snapshot(kiln.root)
    with pytest.raises(TargetError, match="is private"):
        decide.accept(kiln, proposal, **options)
    assert snapshot(kiln.root) == before


@pytest.mark.parametrize("options", [{}, {"add_to": "old.md"}])
def test_a_note_keeps_its_guard_and_the_sign_that_an_agent_wrote_it(kiln, options):
    write_note(kiln, "old.md", "Old", "Text.", imported_from=["CLAUDE.md"])
    proposal = write_proposal(kiln, "p", "New", guard={"command": ["npm"]}, reflection={"proposed_by": "mcp"})
    note = read_note(kiln.root, decide.accept(kiln, proposal, **options).path)
    assert (note.written_by, note.guard, note.imported_from) == ("agent", {"command": ["npm"]}, [])


def test_a_skill_leaves_out_what_is_marked_private(kiln):
    header = "---\nkind: skill\nname: deploy\ndescription: Deploy.\n---\n"
    write(kiln.proposals_folder / "p.md", f"{header}Tag it. <private>Ask the walrus.</private>\n")
    content = (kiln.root / decide.accept(kiln, queue.find(kiln, "p")).path).read_text()
    assert "Tag it." in content and "walrus" not in content
