import shutil

import pytest

from reflect import routing
from reflect.errors import KilnError
from reflect.kiln.create import init_kiln
from reflect.kiln.kiln import open_kiln
from reflect.kiln.notes import parse_note
from reflect.kiln.sharing import is_ignored, is_shared
from reflect.ledger import usage
from tests.support.builders import git, make_repository, snapshot, write


def shared(kiln, path, content=b"text"):
    return is_shared(parse_note(path, content), kiln.settings)


def test_a_new_kiln_shares_everything_but_private_notes(kiln):
    assert shared(kiln, "any/note.md")
    assert not shared(kiln, "a.md", b"---\nprivate: true\nreflect_id: x\n---\n")


def test_a_vault_keeps_its_bytes_and_shares_only_lessons_and_named_folders(tmp_path):
    vault = tmp_path / "vault"
    for path in ("diary/monday.md", "dev/git.md", ".obsidian/app.json"):
        write(vault / path, "text")
    before = snapshot(vault)
    kiln = init_kiln(vault).kiln
    assert before.items() <= snapshot(vault).items()
    assert not shared(kiln, "dev/git.md")
    assert shared(kiln, "lesson.md", b"---\nreflect_id: x\n---\n")
    kiln = init_kiln(vault, share=["dev"]).kiln
    assert [shared(kiln, path) for path in ("dev/git.md", "diary/monday.md", "devotions.md")] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize("pattern", ["journal", "Journal/", "life/journal/**", "**/journal", "*.md", "day*"])
def test_ignore_patterns_match_paths_folders_and_names(pattern):
    assert is_ignored("life/journal/day one.md", [pattern])
    assert not is_ignored("work/plan.markdown", [pattern])


def test_init_twice_changes_nothing(kiln):
    before = snapshot(kiln.root)
    assert not init_kiln(kiln.root).created
    assert snapshot(kiln.root) == before


def test_proposals_are_ignored_by_git(tmp_path):
    root = init_kiln(make_repository(tmp_path / "team")).kiln.root
    write(root / ".crucible/proposals/a.md", "a quote")
    assert "proposals" not in git(root, "status", "--porcelain", "--untracked-files=all")


def test_the_ledger_and_the_default_follow_a_moved_kiln(kiln, tmp_path):
    usage.record(kiln.ledger, ["a"], "applied")
    kiln.ledger.close()
    kiln.root.rename(tmp_path / "moved")
    moved = open_kiln(tmp_path / "moved")
    assert moved.trusted
    assert usage.counts(moved.ledger)["a"]["applied"] == 1
    assert routing.default_kiln() == str(moved.root)


def test_a_new_kiln_at_the_old_path_does_not_take_the_moved_ones_ledger(kiln, tmp_path):
    usage.record(kiln.ledger, ["a"], "applied")
    kiln.ledger.close()
    kiln.root.rename(tmp_path / "moved")
    assert not usage.counts(init_kiln(kiln.root).kiln.ledger)
    assert usage.counts(open_kiln(tmp_path / "moved").ledger)


def test_a_copy_is_another_kiln_and_is_not_trusted(kiln, tmp_path):
    usage.record(kiln.ledger, ["a"], "applied")
    copy = open_kiln(shutil.copytree(kiln.root, tmp_path / "copy"))
    assert not copy.trusted
    assert not usage.counts(copy.ledger)
    assert open_kiln(kiln.root).trusted


def test_the_home_folder_is_refused(home):
    with pytest.raises(KilnError, match="home folder"):
        init_kiln(home)
