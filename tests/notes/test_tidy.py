import pytest

import reflect
from reflect.errors import ConflictError, InputError
from reflect.guards.guard import Guard, parse_guard
from reflect.kiln.notes import read_note
from reflect.notes import guard_text
from reflect.notes.tidy import guard_note, merge_notes, retire_note, scope_note
from tests.support.builders import make_repository, snapshot, write, write_note

SHOP = "example.com/me/shop"


@pytest.fixture
def two(kiln):
    header = "---\r\n# mine\r\ntitle: Lint first\r\ntags: [ci]\r\nreflect_id: a\r\n---\r\n"
    write(kiln.root / "a.md", f"{header}Lint before you commit.\r\n\r\nRelated: [[c]]\r\n")
    fields = {"tags": ["git"], "pinned": True, "guard": {"command": ["git commit"]}, "reflect_id": "b"}
    write_note(kiln, "b.md", "Run ruff", "Run ruff on what you changed.", **fields)
    return kiln


@pytest.mark.parametrize(
    "change",
    [
        lambda kiln: retire_note(kiln, "a"),
        lambda kiln: scope_note(kiln, "a", SHOP),
        lambda kiln: guard_note(kiln, "a", {"finish": True}),
        lambda kiln: guard_note(kiln, "b", None),
        lambda kiln: merge_notes(kiln, "a", "b"),
    ],
)
def test_undo_restores_every_byte(two, change):
    before = snapshot(two.root)
    change(two)
    assert snapshot(two.root) != before
    assert b"# mine\r\ntitle: Lint first\r\n" in (two.root / "a.md").read_bytes()
    reflect.undo(two)
    assert snapshot(two.root) == before


def test_a_retired_note_is_found_but_not_recalled_until_it_is_restored(two):
    prompt = "Lint before you commit."
    retire_note(two, "a")
    assert "nothing changed" in retire_note(two, "a").remark
    assert "a.md" in [hit.path for hit in reflect.search(two, prompt).hits]
    assert "a.md" not in [hit.path for hit in reflect.recall_notes(two, prompt).hits]
    reflect.restore_note(two, "a")
    assert "a.md" in [hit.path for hit in reflect.recall_notes(two, prompt).hits]


def test_a_merge_loses_no_text_tag_pin_or_guard(two):
    guard_note(two, "a", Guard(file=("*.py",)))
    merge_notes(two, "a", "b")
    kept = read_note(two.root, "a.md")
    assert kept.body == "Lint before you commit.\n\nRun ruff on what you changed.\n\nRelated: [[c]]"
    assert (kept.tags, kept.aliases, kept.pinned) == (["ci", "git"], ["Run ruff"], True)
    assert parse_guard(kept.guard) == Guard(("git commit",), ("*.py",))
    assert read_note(two.root, "b.md").replaced_by == "[[a]]"


@pytest.mark.parametrize(
    ("kept", "other"),
    [
        ({}, {"private": True}),
        ({"private": True}, {}),
        ({"project": SHOP}, {}),
        ({"project": SHOP}, {"project": "example.com/me/blog"}),
        ({"retired": True}, {}),
        ({"guard": {"command": "rm", "action": "block"}}, {"guard": {"command": "git"}}),
    ],
)
def test_a_merge_that_would_leak_lose_or_block_something_is_refused(kiln, kept, other):
    write_note(kiln, "a.md", "A", "One.", **kept)
    write_note(kiln, "b.md", "B", "Two.", **other)
    before = snapshot(kiln.root)
    with pytest.raises(ConflictError):
        merge_notes(kiln, "a", "b")
    with pytest.raises(InputError):
        merge_notes(kiln, "a", "a.md")
    assert snapshot(kiln.root) == before


def test_the_commands_scope_guard_and_undo(two, cli, tmp_path):
    shop = make_repository(tmp_path / "shop", f"https://{SHOP}")
    before = snapshot(two.root)
    assert SHOP in cli("notes", "scope", "a", ".", cwd=shop).stdout
    assert read_note(two.root, "a.md").root_commit
    cli("notes", "scope", "a", "--global")
    assert snapshot(two.root) == before
    assert cli.json("notes", "guard", "a")["suggested"] == {"command": ["git commit"]}
    changed = cli.json("notes", "guard", "b", "--action", "block")
    assert changed["guard"] == {"command": ["git commit"], "action": "block"}
    cli("notes", "undo")
    assert snapshot(two.root) == before


@pytest.mark.parametrize(
    "guard",
    [
        Guard(("git push", "cut -f1,2", 'echo "a, b"'), ("db/*.sql",), True, "remind"),
        Guard(finish=True),
        None,
    ],
)
def test_a_guard_survives_being_shown_as_a_line(guard):
    assert guard_text.from_line(guard_text.as_line(guard)) == guard


@pytest.mark.parametrize("name", ["../nonexistent", "/nonexistent", "~/nonexistent", "nonexistent/"])
def test_a_mistyped_folder_is_no_project(kiln, cli, name):
    write_note(kiln, "a.md", "A", "Text.")
    assert "not a folder" in cli("notes", "scope", "a", name, status=1).stderr
    assert "project" not in (kiln.root / "a.md").read_text()


def test_deleting_a_merges_survivor_names_what_stays_switched_off(kiln, cli):
    write_note(kiln, "a.md", "A", "One.")
    write_note(kiln, "b.md", "B", "Two.")
    cli("notes", "merge", "a", "b")
    assert "`reflect notes restore b.md`" in cli("notes", "delete", "a").stderr


def test_a_guard_on_several_commands_at_once_is_refused(two):
    with pytest.raises(InputError, match="never match"):
        guard_note(two, "a", {"command": ["git add . && git commit"]})
