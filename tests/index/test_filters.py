import pytest

from reflect.index import reader
from reflect.index.corpus import Filter
from reflect.index.local import Index
from reflect.kiln.kiln import open_kiln
from reflect.retrieval import client
from tests.support.builders import write, write_note
from tests.support.indexing import PNPM_BODY, found, open_index, recalled, write_many, write_pnpm, write_three

TRACE = {"task_type": "Debugging", "domain": "web", "complexity": "high", "quality": 0.8}


def selected(kiln, **where):
    return [note.path for note in client.select(kiln, Filter(**where))]


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        ({"tags": ("js",)}, ["lesson.md"]),
        ({"tags": ("#JS/tools", "learned")}, ["lesson.md"]),
        ({"tags": ("js", "json")}, []),
        ({"tags": ("%",)}, []),
        ({"project": "host/a"}, ["lesson.md"]),
        ({"scoped": True}, ["plain.md", "trace.md"]),
        ({"scoped": True, "project": "host/a"}, ["lesson.md", "plain.md", "trace.md"]),
        ({"kinds": ("note", "reasoning")}, ["plain.md", "trace.md"]),
        ({"min_confidence": 0.7}, ["lesson.md"]),
        ({"pinned": False}, ["plain.md", "trace.md"]),
        ({"task_type": "debugging", "domain": "web", "complexity": "high"}, ["trace.md"]),
        ({"min_quality": 0.9}, []),
    ],
)
def test_filters(kiln, where, expected):
    fields = {"tags": ["js/tools", "learned"], "project": "host/a", "confidence": 0.7, "pinned": True}
    write_pnpm(kiln, "lesson.md", reflect_id="one", **fields)
    write_pnpm(kiln, "plain.md", tags=["json"])
    write_pnpm(kiln, "trace.md", type="reasoning", trace=TRACE)
    assert selected(kiln, **where) == expected
    assert sorted(found(open_kiln(kiln.root, store="memory"), "pnpm", **where)) == expected


@pytest.mark.parametrize(
    "name",
    [
        "pnpm.sync-conflict-20260102-030405-ABCDEFG.md",
        "pnpm (laptop's conflicted copy 2026-01-02).md",
        "pnpm (conflicted copy 2026-01-02 030405).md",
        "pnpm (Conflicted copy phone 202601020304).md",
        "pnpm_conflict-20260102-030405.md",
        "pnpm 2.md",
        "pnpm (1).md",
    ],
)
def test_a_conflict_copy_is_offered_only_when_its_original_is_gone(kiln, name):
    original = write_pnpm(kiln)
    write(kiln.root / name, original.read_text() + "Always.")
    assert selected(kiln, shared_only=True) == ["pnpm.md"]
    assert len(selected(kiln)) == 2
    original.unlink()
    assert selected(kiln, shared_only=True) == [name]


def test_a_numbered_note_with_its_own_text_is_no_copy(kiln):
    write(kiln.root / "Chapter.md", "The ship leaves the harbour.")
    write(kiln.root / "Chapter 2.md", "A storm breaks at night.")
    assert len(selected(kiln, shared_only=True)) == 2


def test_the_conflict_copy_of_a_private_note_is_not_shared(kiln):
    write_pnpm(kiln, private=True)
    write_pnpm(kiln, "pnpm (conflicted copy 2026-01-02 030405).md")
    assert selected(kiln, shared_only=True) == []


def test_copies_under_any_name_are_recalled_once(kiln):
    write_three(kiln)
    write_pnpm(kiln, "backup/anything.md")
    assert recalled(kiln) == ["pnpm.md"]
    write_pnpm(kiln, reflect_id="same")
    write_note(kiln, "backup/anything.md", "Install packages with pnpm only", PNPM_BODY, reflect_id="same")
    assert len(recalled(kiln)) == 1


def test_a_hidden_twin_does_not_hide_the_shared_note(kiln):
    write_pnpm(kiln, "a/x.md")
    write_pnpm(kiln, "team/pnpm.md")
    assert selected(open_kiln(kiln.root, share=["team"]), shared_only=True) == ["team/pnpm.md"]


def test_a_replaced_note_is_never_served(kiln):
    """anthropics/claude-code#92998"""
    write_pnpm(kiln, "old.md", reflect_id="old", replaced_by="new")
    write_many(kiln, 298)
    write_pnpm(kiln, "new.md", reflect_id="new")
    assert recalled(kiln) == ["new.md"]


@pytest.mark.parametrize("where", [Filter(), Filter(shared_only=True), Filter(tags=("rare",))])
def test_the_store_and_the_exact_scan_agree(kiln, monkeypatch, where):
    monkeypatch.setattr(reader, "_BLOCK", 2)
    write_many(kiln, 60)
    write_three(kiln)
    for number in range(3):
        write_note(kiln, f"rare{number}.md", f"Rare {number}", "Nothing like the others.", tags=["rare"])
    with open_index(kiln) as corpus:
        vector = corpus.embed(["the reading on day 7"])[0]
        exact = corpus.nearest(vector, where, 3)
    with Index(kiln) as opened:
        assert opened.own()
        opened.store(opened=True)
        with opened.corpus() as corpus:
            assert corpus.nearest(vector, where, 3) == pytest.approx(exact, abs=1e-4)
    assert len(exact) == 3


def test_a_wide_filter_keeps_the_best_keyword_matches(kiln, monkeypatch):
    monkeypatch.setattr(reader, "_BLOCK", 2)
    for count in range(1, 9):
        write_note(kiln, f"{count}.md", "Seals", "walrus " * count + "ice " * (9 - count), private=count == 7)
    with open_index(kiln) as corpus:
        assert list(corpus.matching(["walrus"], Filter(shared_only=True), 3)) == ["8.md", "6.md", "5.md"]
