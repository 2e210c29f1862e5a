"""A team's kiln beside the personal one: recall, accepting into either, and what arrives from others."""

import shutil

import pytest

from reflect import routing
from reflect.errors import KilnError, NotFoundError
from reflect.kiln import arrivals, copies, decide, team
from reflect.kiln.create import init_kiln
from reflect.kiln.notes import read_note, walk_notes
from reflect.ledger import decisions
from tests.support.builders import (
    git,
    make_repository,
    snapshot,
    write_note,
    write_proposal,
    write_user_config,
)

SHOP = "example.com/acme/shop"


@pytest.fixture
def shared(kiln, tmp_path):
    """A kiln at the root of the project's own repository."""
    opened = init_kiln(make_repository(tmp_path / "shop", f"https://{SHOP}")).kiln
    git(opened.root, "config", "user.email", "me@example.com")
    opened.project_at(opened.root)
    return opened


def test_recall_covers_the_teams_kiln_and_then_the_personal_one(kiln, shared, tmp_path):
    both = [str(shared.root), str(kiln.root)]
    assert routing.kilns_for_recall(str(shared.root / "src")) == both
    assert routing.kilns_for_recall(str(tmp_path)) == both[1:]
    assert routing.kilns_for_recall(str(shared.root), named=both[0]) == both[:1]


@pytest.mark.parametrize(("extra", "count"), [("", 1), ("personal = true", 2), ("personal = false", 1)])
def test_a_route_keeps_the_personal_kiln_out_unless_told(kiln, shared, tmp_path, extra, count):
    write_user_config(
        f'[[plugins.reflection.routes]]\npath = "{tmp_path}/work"\nkiln = "{shared.root}"\n{extra}'
    )
    assert routing.kilns_for_recall(str(tmp_path / "work/a")) == [str(shared.root), str(kiln.root)][:count]


def test_only_the_lessons_own_team_is_offered(kiln, shared, monkeypatch):
    assert team.other_kilns(kiln, write_proposal(kiln, "a", "A", project=SHOP)) == {"team": str(shared.root)}
    assert team.other_kilns(shared, write_proposal(shared, "b", "B")) == {"personal": str(kiln.root)}
    monkeypatch.chdir(shared.root)
    with pytest.raises(KilnError, match="No team kiln"):
        team.open_chosen(kiln, write_proposal(kiln, "c", "C", project="example.com/globex/api"), "team")


@pytest.mark.parametrize("undone_in", ["source", "target"])
def test_accepting_into_another_kiln_and_undoing_it(kiln, shared, undone_in):
    proposal = write_proposal(kiln, "a", "Use pnpm", "Use pnpm.\n\nRelated: [[my salary]]", session="s1")
    before = snapshot(kiln.root), snapshot(shared.root)
    made = decide.accept(kiln, proposal, into=shared)
    note = read_note(shared.root, made.path)
    assert (note.body, made.kiln) == ("Use pnpm.", str(shared.root))
    assert decisions.provenance(shared.ledger)[note.key][0].session == "s1"
    assert [other.root for other in team.accepted_into(kiln)] == [shared.root]
    assert (
        not list(walk_notes(kiln.root)) and not snapshot(kiln.proposals_folder) and not copies.missing(kiln)
    )

    assert [made.id for made in decide.undo(kiln if undone_in == "source" else shared)] == ["a"]
    assert (snapshot(kiln.root), snapshot(shared.root)) == before
    with pytest.raises(NotFoundError, match="nothing to undo"):
        decide.undo(kiln)


def test_nothing_is_accepted_into_a_strangers_kiln(kiln, cli, tmp_path):
    write_proposal(kiln, "a", "A")
    (tmp_path / "stranger/.crucible").mkdir(parents=True)
    done = cli("proposals", "accept", "a", "--into", "stranger", status=1)
    assert "reflect init" in done.stderr and not snapshot(tmp_path / "stranger")


def commit_as(kiln, name):
    git(kiln.root, "add", "-A")
    git(kiln.root, "commit", "-q", "-m", "Notes", "--author", f"{name} <{name.lower()}@example.com>")


def arrived(kiln):
    notes = [read_note(kiln.root, path) for path, _ in walk_notes(kiln.root)]
    return [(item.path, item.author, item.is_new, item.brings_guard) for item in arrivals.take(kiln, notes)]


def test_what_somebody_else_commits_is_named_once(shared):
    write_note(shared, "mine.md", "Mine", "Text.", reflect_id="1")
    commit_as(shared, "Me")
    decide.accept(shared, write_proposal(shared, "p", "Accepted here"))
    write_note(shared, "règle *.md", "Theirs", "Text.", reflect_id="2")
    write_note(shared, "z.md", "A guard", "Text.", guard={"command": ["npm"]})
    write_note(shared, "plain.md", "No lesson", "Text.")
    commit_as(shared, "Teammate")
    assert arrived(shared) == [("z.md", "Teammate", True, True), ("règle *.md", "Teammate", True, False)]
    assert arrived(shared) == []

    write_note(shared, "mine.md", "Mine", "Text.", reflect_id="1", guard={"command": ["make"]})
    commit_as(shared, "Teammate")
    write_note(shared, "z.md", "A guard", "Edited here.", guard={"command": ["npm"]})
    assert arrived(shared) == [("mine.md", "Teammate", False, True)]


def test_a_lesson_that_a_sync_tool_brought_is_named(kiln, tmp_path):
    made = decide.accept(kiln, write_proposal(kiln, "p", "Use pnpm"))
    write_note(kiln, "by-hand.md", "By hand", "Text.", reflect_id="1")
    assert arrived(kiln) == []
    assert arrived(init_kiln(shutil.copytree(kiln.root, tmp_path / "other")).kiln) == [
        (made.path, "", True, False)
    ]


def test_a_long_list_is_cut_and_its_text_cannot_act():
    many = [arrivals.Arrival(f"{n}.md", "A\x1b[2J\ntitle", "", True, True) for n in range(8)]
    told = arrivals.describe(many)
    assert "\x1b" not in told and len(told.splitlines()) == 7 and "3 more, 3 with a guard" in told


@pytest.mark.parametrize(("author", "source"), [("Me", "another machine"), ("Teammate", "someone else")])
def test_your_own_lesson_is_not_said_to_be_someone_elses(kiln, shared, author, source):
    path = decide.accept(kiln, write_proposal(kiln, "p", "Use pnpm")).path
    shutil.copy(kiln.root / path, shared.root)
    shutil.copytree(kiln.root / ".crucible/decisions", shared.root / ".crucible/decisions")
    commit_as(shared, author)
    assert f"from {source}," in arrivals.describe(arrivals.take(shared, [read_note(shared.root, path)]))


def test_the_audit_compares_the_kilns_that_are_recalled_together(kiln, shared, cli):
    write_note(kiln, "tabs.md", "Tabs", "Use tabs for indentation.", reflect_id="1")
    write_note(kiln, "blog.md", "Blog", "Use tabs for indentation.", reflect_id="2", project="a.com/b/blog")
    write_note(shared, "tabs.md", "No tabs", "Do not use tabs for indentation.", reflect_id="3", project=SHOP)
    [found] = cli.json("notes", "audit", cwd=shared.root)
    assert (found["kind"], found["other_kiln"]) == ("conflict", str(kiln.root))
    paths = [(shared.root / path).resolve() for path in found["paths"]]
    assert paths == [shared.root / "tabs.md", kiln.root / "tabs.md"]
    assert f"retire tabs.md --kiln {kiln.root}" in cli("notes", "audit", cwd=shared.root).stdout
    cli("notes", "retire", found["paths"][1], cwd=shared.root, status=1)
