import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflect.errors import ConflictError, TargetError
from reflect.kiln import queue
from reflect.kiln.decide import undo
from reflect.kiln.merge import conflicts, merge
from reflect.kiln.notes import read_note
from reflect.staging import pending
from tests.support.builders import write, write_proposal

NOTE = "---\ntitle: Deploys  # mine\n---\n\nDeploy on Monday.\n\nTell the team.\n"
texts = st.lists(st.sampled_from(["a", "b", "c", "d", ""]), max_size=8).map("\n".join)


@pytest.fixture
def note(kiln):
    path = write(kiln.root / "deploys.md", NOTE)
    base = read_note(kiln.root, "deploys.md")
    review = {"base": base.body, "base_hash": base.hash}
    body = "Deploy on Tuesday.\n\nTell the team."
    write_proposal(
        kiln, "u", "Deploy on Tuesday", body, kind="update", target="deploys.md", reflection=review
    )
    return path


def test_an_update_changes_only_the_text(kiln, note):
    pending.accept(kiln, "u")
    assert note.read_text() == NOTE.replace("Monday", "Tuesday")
    undo(kiln, "deploys.md")
    assert note.read_text() == NOTE


def test_a_stale_update_merges_with_an_edit_elsewhere(kiln, note):
    note.write_text(NOTE.replace("the team", "everyone"))
    assert "merge cleanly" in pending.warnings(kiln, queue.find(kiln, "u"))[0]
    pending.accept(kiln, "u")
    assert note.read_text() == NOTE.replace("the team", "everyone").replace("Monday", "Tuesday")


def test_a_conflict_is_shown_and_can_be_resolved_by_editing(kiln, note):
    note.write_text(NOTE.replace("Monday", "Friday"))
    with pytest.raises(ConflictError, match=r"(?s)stale.*Friday.*=======.*Tuesday"):
        pending.accept(kiln, "u")
    proposal = queue.find(kiln, "u")
    marked = pending.save_edit(kiln, proposal, pending.editable(kiln, proposal))
    with pytest.raises(ConflictError):
        pending.accept(kiln, marked)
    assert "Friday" in note.read_text()
    resolved = marked.document.with_prose("Deploy on Tuesday or Friday.\n\nTell the team.")
    pending.accept(kiln, pending.save_edit(kiln, marked, resolved.to_bytes()))
    assert note.read_text() == NOTE.replace("Monday", "Tuesday or Friday")


def test_an_update_to_a_missing_note_is_refused(kiln, note):
    note.rename(kiln.root / "moved.md")
    with pytest.raises(TargetError, match="no longer exists"):
        pending.accept(kiln, "u")
    assert pending.accept(kiln, "u", to="moved.md").path == "moved.md"


def test_crucibles_update_holds_the_whole_file_and_does_not_overwrite_a_later_edit(kiln):
    path, whole = write(kiln.root / "deploys.md", NOTE), NOTE.replace("Monday", "Tuesday")
    proposal = write_proposal(kiln, "u", "Tuesday", whole, kind="update", target="deploys.md")
    pending.accept(kiln, "u")
    assert path.read_text() == whole
    undo(kiln)
    path.write_text("my edit")
    os.utime(path, (proposal.modified + 60, proposal.modified + 60))
    with pytest.raises(ConflictError, match="stale"):
        pending.accept(kiln, "u")
    pending.accept(kiln, "u", force=True)
    undo(kiln)
    assert path.read_text() == "my edit"


@given(texts, texts)
def test_a_merge_with_one_changed_side_is_that_side(base, changed):
    assert (
        merge(base, base, changed) == merge(base, changed, base) == merge(base, changed, changed) == changed
    )


@given(texts, texts, st.integers(0, 8))
def test_a_line_that_the_person_added_is_never_lost(base, theirs, place):
    lines = base.split("\n")
    assert "mine" in merge(base, "\n".join([*lines[:place], "mine", *lines[place:]]), theirs)


def test_two_different_additions_at_one_place_conflict():
    assert len(conflicts(merge("a", "a\nmine", "a\ntheirs"))) == 1


def test_editing_a_stale_update_with_no_base_marks_the_persons_lines(kiln):
    path = write(kiln.root / "deploys.md", NOTE + "\nMy edit.\n")
    proposal = write_proposal(kiln, "u", "Tuesday", "Deploy on Tuesday.", kind="update", target="deploys.md")
    os.utime(path, (proposal.modified + 60, proposal.modified + 60))
    marked = pending.save_edit(kiln, proposal, pending.editable(kiln, proposal))
    assert "My edit." in conflicts(marked.body)[-1]
    with pytest.raises(ConflictError):
        pending.accept(kiln, marked)


def test_force_settles_only_the_conflict(kiln, note):
    note.write_text(NOTE.replace("Monday", "Friday").replace("the team", "everyone"))
    pending.accept(kiln, "u", force=True)
    assert note.read_text() == NOTE.replace("Monday", "Tuesday").replace("the team", "everyone")


def test_a_whole_file_update_keeps_what_recall_depends_on(kiln):
    write(kiln.root / "d.md", "---\nproject: a.io/shop\npinned: true\n---\nMonday.\n")
    pending.accept(
        kiln, write_proposal(kiln, "u", "T", "---\ntitle: T\n---\nTuesday.", kind="update", target="d.md")
    )
    note = read_note(kiln.root, "d.md")
    assert (note.project, note.pinned, note.body) == ("a.io/shop", True, "Tuesday.")
