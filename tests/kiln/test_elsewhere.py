"""Decisions and lessons that arrive after this machine has staged or named things its own way."""

import os
import shutil

import pytest

from reflect.kiln import decide, queue, travelling
from reflect.kiln.create import init_kiln
from reflect.kiln.notes import read_note, walk_notes
from reflect.staging.gate import propose
from tests.support.builders import git, make_repository, write_proposal

RULE = "Never use moment for dates."
SHOP = "example.com/acme/shop"


@pytest.fixture
def other(kiln, tmp_path):
    return init_kiln(tmp_path / "other").kiln


def pull(source, target):
    ignore = shutil.ignore_patterns("proposals", "kiln-id")
    shutil.copytree(source.root, target.root, ignore=ignore, dirs_exist_ok=True)


@pytest.mark.parametrize("origin", [{"imported_from": ["CLAUDE.md"]}, {"reflection": {"as_staged": "1"}}])
def test_a_pending_proposal_folds_while_a_rejection_elsewhere_stands(kiln, other, origin):
    decide.reject(other, write_proposal(other, "a", "Moment", RULE, project=SHOP))
    write_proposal(kiln, "b", "Moment", RULE, project=SHOP, **origin)
    write_proposal(kiln, "blog", "Moment", RULE, project="example.com/acme/blog", **origin)
    assert len(queue.scan(kiln).pending) == 2
    pull(other, kiln)
    for read in (queue.load_queue, queue.scan):
        assert [item.id for item in read(kiln).pending] == ["blog"] and len(read(kiln).proposals) == 2
    assert queue.scan(kiln).proposals[0] is queue.scan(kiln).proposals[0]
    assert "another machine" in queue.find(kiln, "b").warnings[-1]
    shutil.rmtree(kiln.root / travelling.FOLDER)
    assert len(queue.scan(kiln).pending) == 2


def test_what_is_added_by_hand_after_the_rejection_stays(kiln, other):
    earlier = write_proposal(kiln, "earlier", "Moment", RULE, created="2020-01-01T00:00:00Z")
    os.utime(kiln.root / earlier.path, (1, 1))
    decide.reject(other, write_proposal(other, "a", "Moment", RULE))
    pull(other, kiln)
    assert not queue.load_queue(kiln).pending
    added = propose(kiln, "Moment", RULE)
    assert [item.id for item in queue.load_queue(kiln).pending] == [added.id]


def test_accepting_all_does_not_repeat_a_note_that_arrived(kiln, other, cli):
    path = decide.accept(other, write_proposal(other, "a", "Moment", RULE, project=SHOP)).path
    write_proposal(kiln, "same", "Moment", RULE, project=SHOP)
    write_proposal(kiln, "wider", "Everywhere", RULE)
    pull(other, kiln)
    rows = {row["id"]: (row["action"], row["path"]) for row in cli.json("proposals", "accept", "--all")}
    assert rows == {"same": ("duplicate", path), "wider": ("accept", "everywhere.md")}
    assert len(list(walk_notes(kiln.root))) == 2
    decide.undo(kiln)
    assert len(queue.load_queue(kiln).pending) == 2


def fork_of(source, folder, name):
    git(source, "clone", "-q", source, folder)
    git(folder, "remote", "set-url", "origin", f"https://example.com/{name}")
    git(folder, "remote", "add", "upstream", f"https://{SHOP}")
    return folder


def test_a_lesson_from_a_renamed_fork_applies_wherever_its_kiln_is_merged(tmp_path):
    shop = make_repository(tmp_path / "shop", f"https://{SHOP}")
    bobs = init_kiln(fork_of(shop, tmp_path / "bob", "bob/my-store")).kiln
    carols = fork_of(shop, tmp_path / "carol", "carol/blog")
    proposal = write_proposal(bobs, "a", "Moment", RULE, project=bobs.project_at(bobs.root).name)
    note = read_note(bobs.root, decide.accept(bobs, proposal).path)
    for folder in (shop, carols):
        # Until its own kiln has the lesson, it may be a template or another copy of one.
        assert not bobs.project_at(folder).covers(note.project, note.root_commit)
        merged = init_kiln(folder).kiln
        shutil.copytree(bobs.root / ".crucible/forks", folder / ".crucible/forks")
        assert merged.project_at(folder).covers(note.project, note.root_commit)
    git(bobs.root, "add", "-A")
    assert ".crucible/forks/" in git(bobs.root, "ls-files")
