import os
import re

import pytest
import yaml

from reflect.errors import ConflictError, InputError, NotFoundError, TargetError
from reflect.kiln import queue
from reflect.kiln.decide import undo
from reflect.kiln.kiln import open_kiln
from reflect.kiln.notes import read_note
from reflect.ledger import decisions
from reflect.staging import pending
from tests.support.builders import snapshot, write, write_note, write_proposal

FROM_CRUCIBLE = """\
---
source: reflection
status: proposed
session: "[[chat-20260702-1430-a1b2]]"
created: "2026-07-02T14:32:10Z"
title: "Run the tests with just test"
target: testing/run-tests.md        # optional
# a comment of mine
tags:
  - learned
---

Use `just test`.  Two spaces stay.
"""
ACCEPTED = """\
---
title: "Run the tests with just test"
# a comment of mine
tags:
  - learned
reflect_id: ID
---

Use `just test`.  Two spaces stay.
"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_accepting_strips_the_staging_keys_and_keeps_every_other_byte(kiln, encoding, newline):
    write(kiln.proposals_folder / "p.md", FROM_CRUCIBLE.replace("\n", newline).encode(encoding))
    made = pending.accept(kiln, "p")
    note = (kiln.root / made.path).read_bytes().decode(encoding)
    assert made.path == "testing/run-tests.md"
    assert re.sub(r'reflect_id: "?\w+"?', "reflect_id: ID", note) == ACCEPTED.replace("\n", newline)
    assert not pending.list_proposals(kiln)
    assert decisions.provenance(kiln.ledger)[read_note(kiln.root, made.path).key][0].session.endswith("a1b2")


def test_a_note_gets_a_readable_free_name_in_notes_dir(kiln):
    kiln = open_kiln(kiln.root, notes_dir="lessons")
    titles = ["Don't use npm!", "Don't use npm?", "使用 uv 執行", "../..", "CLAUDE"]
    paths = [pending.accept(kiln, write_proposal(kiln, "p", title)).path for title in titles]
    names = ["dont-use-npm", "dont-use-npm-2", "使用-uv-執行", "note", "claude-note"]
    assert paths == [f"lessons/{name}.md" for name in names]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("../out.md", "leaves the kiln"),
        ("/tmp/out.md", "leaves the kiln"),
        ("a\\..\\..\\out.md", "leaves the kiln"),
        ("linked/deep/out.md", "symlink"),
        ("dangling.md", "symlink"),
        ("to-hidden/a.md", "hidden"),
        (".git/hooks/a.md", "hidden"),
        (".crucible/skills/a/SKILL.md", "hidden"),
        ("node_modules/a.md", "excluded"),
        ("run.sh", "not markdown"),
        ("a/SKILL.md", "skill proposal"),
        ("taken.md", "already exists"),
        ("x" * 300 + ".md", "too long"),
    ],
)
def test_a_bad_target_is_refused_and_the_proposal_stays(kiln, tmp_path, target, cause):
    (outside := tmp_path / "outside").mkdir()
    (kiln.root / "linked").symlink_to(outside)
    (kiln.root / "dangling.md").symlink_to(outside / "new.md")
    (kiln.root / "to-hidden").symlink_to(kiln.root / ".crucible")
    write(kiln.root / "taken.md", "mine")
    proposal = write_proposal(kiln, "p", "A title", target=target)
    before = snapshot(kiln.root)
    with pytest.raises(TargetError, match=cause):
        pending.accept(kiln, proposal)
    assert (snapshot(kiln.root), os.listdir(outside)) == (before, [])


def test_crucibles_unescaped_backslash_and_markdown_suffix_work(kiln):
    write(kiln.proposals_folder / "p.markdown", '---\ntitle: "Build in C:\\src"\ntarget: "b.md"\n---\nBody\n')
    assert (queue.find(kiln, "p").title, pending.accept(kiln, "p").path) == ("Build in C:\\src", "b.md")


def test_a_file_with_no_front_matter_is_a_proposal(kiln):
    write(kiln.proposals_folder / "p.md", "# Squash first\n\nSquash before merging.\n")
    assert read_note(kiln.root, pending.accept(kiln, "p").path).kind == "lesson"


def test_an_id_prefix_must_be_unique(kiln):
    for name in ("ab", "abc", "abd"):
        write_proposal(kiln, name, "A title")
    assert queue.find(kiln, "ab").id == "ab"
    for prefix, message in (
        ("a", "ambiguous"),
        ("x", "No proposal"),
        ("", "No proposal"),
        ("../reflect", "No"),
    ):
        with pytest.raises(NotFoundError, match=message):
            queue.find(kiln, prefix)


def test_what_is_accepted_is_what_was_shown(kiln):
    shown = write_proposal(kiln, "p", "A title")
    write_proposal(kiln, "p", "Another title")
    with pytest.raises(ConflictError, match="changed since it was shown"):
        pending.accept(kiln, shown)


@pytest.mark.parametrize("options", [{}, {"to": "deep/er/"}, {"replace": "old"}, {"add_to": "Use npm"}])
def test_undo_restores_the_exact_bytes(kiln, options):
    write(kiln.root / "old.md", b"\xef\xbb\xbf# Use npm\r\n\r\nAlways.")
    write_proposal(kiln, "p", "Use pnpm")
    before = snapshot(kiln.root)
    pending.accept(kiln, "p", **options)
    assert snapshot(kiln.root) != before
    undo(kiln)
    assert (snapshot(kiln.root), decisions.provenance(kiln.ledger)) == (before, {})


def test_undo_refuses_when_the_note_has_changed(kiln):
    note = kiln.root / pending.accept(kiln, write_proposal(kiln, "p", "A title")).path
    note.write_text("my own words")
    with pytest.raises(ConflictError, match="changed"):
        undo(kiln)
    assert (note.read_text(), pending.list_proposals(kiln)) == ("my own words", [])


def test_undo_reaches_an_earlier_decision_by_its_id(kiln):
    pending.reject(kiln, write_proposal(kiln, "first", "One"))
    pending.reject(kiln, write_proposal(kiln, "second", "Two"))
    undo(kiln, "fir")
    assert [proposal.id for proposal in pending.list_proposals(kiln)] == ["first"]


def test_a_forgotten_rejection_leaves_no_text_and_is_not_undone(kiln):
    pending.accept(kiln, write_proposal(kiln, "kept", "Keep this"))
    pending.reject(kiln, write_proposal(kiln, "p", "Embarrassing"), forget=True)
    with pytest.raises(ConflictError, match="--forget"):
        undo(kiln)
    assert not any(b"Embarrassing" in data for data in snapshot(kiln.data_folder).values())


def test_adding_to_a_lesson_keeps_its_links_last(kiln):
    write_note(kiln, "old.md", "Old", "First.\n\nRelated: [[x]]")
    pending.accept(kiln, write_proposal(kiln, "p", "New", "Second.\n\nRelated: [[old]]"), add_to="old.md")
    assert read_note(kiln.root, "old.md").body == "First.\n\nSecond.\n\nRelated: [[x]]"


def skill(kiln, name="cut-a-release", **fields):
    write_proposal(
        kiln, "s", "Release", "1. Tag it.", kind="skill", description="Release --- safely", **fields
    )
    proposal = queue.find(kiln, "s")
    return pending.revise(kiln, proposal, name=name)


def test_a_skill_lands_in_the_skills_folder_without_extra_keys(kiln):
    made = pending.accept(kiln, skill(kiln, target="elsewhere.md", **{"allowed-tools": "Bash"}))
    _, header, body = (kiln.root / made.path).read_text().split("---")
    assert (made.path, body.strip()) == (".crucible/skills/cut-a-release/SKILL.md", "1. Tag it.")
    assert set(yaml.safe_load(header)) == {"name", "description", "metadata"}
    with pytest.raises(TargetError, match="already exists"):
        pending.accept(kiln, skill(kiln))


def test_the_skills_folder_is_a_setting_and_the_only_place(kiln, tmp_path):
    kiln = open_kiln(kiln.root, skills_dir=str(tmp_path / "skills"))
    with pytest.raises(TargetError, match="only in the skills folder"):
        pending.accept(kiln, skill(kiln), to="a.md")
    with pytest.raises(InputError, match="`name`"):
        pending.accept(kiln, skill(kiln, "../escape"))
    pending.accept(kiln, skill(kiln))
    assert (tmp_path / "skills/cut-a-release/SKILL.md").exists()


def test_undoing_a_command_is_all_or_nothing(kiln):
    write(kiln.root / "shared.md", "Start.\n")
    first = pending.accept(kiln, write_proposal(kiln, "a", "One"), batch="all").path
    for name in "bc":
        pending.accept(kiln, write_proposal(kiln, name, "More"), add_to="shared.md", batch="all")
    accepted = (kiln.root / first).read_bytes()
    before = snapshot(write(kiln.root / first, "edited").parent)
    with pytest.raises(ConflictError, match="Nothing was touched"):
        undo(kiln)
    assert snapshot(kiln.root) == before
    write(kiln.root / first, accepted)
    assert (len(undo(kiln)), (kiln.root / "shared.md").read_text()) == (3, "Start.\n")


def test_adding_to_a_note_in_a_legacy_encoding_keeps_its_bytes_or_refuses(kiln):
    original = "# メモ、あいう\r\n一行\n".encode("shift_jis")
    note = write(kiln.root / "old.md", original)
    with pytest.raises(InputError, match="Save it as UTF-8"):
        pending.accept(kiln, write_proposal(kiln, "p", "New", "日本語"), add_to="old.md")
    pending.accept(kiln, write_proposal(kiln, "p", "New", "Plain."), add_to="old.md")
    assert note.read_bytes() == original[:-1] + b"\r\n\r\nPlain.\n"


def test_a_lesson_that_would_reach_fewer_agents_gets_a_remark(kiln):
    write_note(kiln, "diary.md", "Diary", "Text.", private=True)
    write_note(kiln, "rule.md", "Rule", "Text.", pinned=True)
    assert "not shared" in pending.accept(kiln, write_proposal(kiln, "p", "New"), add_to="diary").remark
    made = pending.accept(
        kiln, write_proposal(kiln, "p", "New", project="a.io/b", target="rule.md"), replace="rule"
    )
    assert ("every project" in made.remark, read_note(kiln.root, made.path).pinned) == (True, True)
