import re
import shutil

import pytest

import reflect
from reflect import projects
from reflect.errors import InputError
from reflect.guards.guard import parse_guard
from reflect.kiln.notes import read_note
from reflect.notes.importing.run import import_rules
from reflect.retrieval.briefing import brief
from reflect.staging import pending
from tests.support.builders import make_repository, snapshot, write

SHOP = "example.com/me/shop"
MEMORY = """\
---
name: short-replies
description: Keep replies short
metadata:
  type: {kind}
---
{text}

**Why:** They read on a phone.
"""
HANDBOOK = """\
# Task Group: checkout work

scope: the cart
applies_to: cwd={folder}; reuse_rule=safe

## Task 1: fix the cart, done

### keywords

- cart, never, totals

## User preferences

- when a test failed, the user corrected: "don't skip it" -> fix a failing test in {name} [Task 1]

## Reusable knowledge

- The cart lives in `src/cart`. [Task 1]

"""


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "shop", f"https://{SHOP}"))
    return tmp_path / "shop"


def by_title(imported):
    return {proposal.title: proposal for proposal in imported.proposals}


def sources(proposal):
    return proposal.document.phrases("imported_from")


def memory_folder(home, folder):
    return home / ".claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(folder)) / "memory"


def test_the_usual_places_are_read_once_and_left_as_they_were(kiln, shop, home, cli):
    write(
        shop / "CLAUDE.md", "# Shop\r\n\r\n- Never amend a commit\r\n\r\n@docs/money.md\r\n".encode("utf-16")
    )
    write(shop / "AGENTS.md", "- Never amend a commit.\n")
    write(shop / "docs/money.md", "- Store prices in cents\n")
    write(shop / "node_modules/left/AGENTS.md", "- Use yarn\n")
    write(home / ".codex/AGENTS.md", "- Write in British English\n")
    before = snapshot(shop)
    rows = {row["title"]: row for row in cli.json("import")}
    assert {title: row["project"] for title, row in rows.items()} == {
        "Never amend a commit": SHOP,
        "Store prices in cents": SHOP,
        "Write in British English": None,
    }
    assert rows["Store prices in cents"]["evidence"] == ["Store prices in cents"]
    staged = {proposal.title: sources(proposal) for proposal in reflect.list_proposals(kiln)}
    assert staged["Never amend a commit"] == ["AGENTS.md", "CLAUDE.md"]
    assert staged["Write in British English"] == ["~/.codex/AGENTS.md"]
    queued = snapshot(kiln.root)
    assert (import_rules(kiln).proposals, snapshot(kiln.root), snapshot(shop)) == ([], queued, before)


def test_what_was_decided_or_edited_does_not_come_back(kiln, shop):
    write(shop / "AGENTS.md", "- Store prices in cents\n- Write short subjects\n- Sort the imports\n")
    import_rules(kiln)
    cents, subjects, imports = reflect.list_proposals(kiln)
    assert [cents.title, imports.title] == ["Store prices in cents", "Sort the imports"]
    path = reflect.accept(kiln, cents).path
    assert read_note(kiln.root, path).imported_from == ["AGENTS.md"]
    reflect.edit_note(kiln, path, title="Money", body="Amounts are integers.")
    reflect.reject(kiln, subjects)
    pending.save_edit(kiln, imports, imports.document.with_prose("Run isort.").to_bytes())
    write(shop / "AGENTS.md", (shop / "AGENTS.md").read_text() + "- Never force a push\n")
    again = import_rules(kiln)
    assert (list(by_title(again)), again.known) == (["Never force a push"], 3)


def test_another_machine_imports_nothing_that_was_decided_on_this_one(kiln, shop, tmp_path, monkeypatch):
    write(shop / "AGENTS.md", "- Store prices in cents\n- Write short subjects\n")
    cents, subjects = import_rules(kiln).proposals
    reflect.accept(kiln, cents)
    reflect.reject(kiln, subjects)
    shutil.copytree(kiln.root, tmp_path / "clone")
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "laptop"))
    clone = reflect.init_kiln(tmp_path / "clone").kiln
    assert import_rules(clone).proposals == []
    clone.ledger.close()


@pytest.mark.parametrize(
    ("path", "header", "patterns"),
    [
        (".claude/rules/a.md", 'paths:\n  - "src/**/*.{ts,tsx}"', ("src/**/*.ts", "src/**/*.tsx")),
        (".claude/rules/a.md", "paths:\n  - **/*.go\n  - db/*.sql", ("**/*.go", "db/*.sql")),
        (
            ".cursor/rules/a.mdc",
            "globs: *.py,lib/*.{c,h}\nalwaysApply: false",
            ("*.py", "lib/*.c", "lib/*.h"),
        ),
        (".cursor/rules/a.mdc", "globs: [*.py, *.pyi]", ("*.py", "*.pyi")),
        (".cursor/rules/a.mdc", "globs: *.py\nalwaysApply: true", None),
        (".cursor/rules/a.mdc", 'globs: "**/*"', None),
        (".cursor/rules/a.mdc", "description:\nglobs:", None),
        ("web/.cursor/rules/a.mdc", "globs: *.vue", ("web/**/*.vue",)),
        ("web/AGENTS.md", "title: Web", ("/web/",)),
    ],
)
def test_path_globs_become_guards(kiln, shop, path, header, patterns):
    write(shop / path, f"---\n{header}\n---\n- Keep functions short\n")
    [proposal] = import_rules(kiln, dry_run=True).proposals
    guard = parse_guard(proposal.guard)
    assert (guard and guard.file, reflect.list_proposals(kiln)) == (patterns, [])


def test_a_rule_that_names_a_command_gets_a_guard(kiln, shop):
    write(shop / "AGENTS.md", "- Never run `git commit --amend`\n")
    assert parse_guard(import_rules(kiln).proposals[0].guard).command == ("git commit --amend",)


def test_claudes_memories_of_this_project_are_marked_as_an_agents_words(kiln, shop, home, tmp_path):
    folder = memory_folder(home, shop)
    write(folder / "MEMORY.md", "# Memory\n\n- [Replies](replies.md) — always short\n")
    write(folder / "replies.md", MEMORY.format(kind="feedback", text="Two sentences are enough."))
    write(folder / "news.md", "---\ntype: project\n---\nThe cart rewrite was merged on Monday.\n")
    blog = make_repository(tmp_path / "my.blog", "https://example.com/me/blog")
    write(memory_folder(home, blog) / "a.md", "---\ntype: feedback\n---\nNever publish drafts.\n")
    [proposal] = import_rules(kiln).proposals
    assert (proposal.title, proposal.project) == ("Keep replies short", SHOP)
    assert (proposal.document.string("written_by"), "on a phone" in proposal.body) == ("agent", True)
    write(memory_folder(home, tmp_path / "gone") / "a.md", "---\ntype: feedback\n---\nUse tabs.\n")
    named = by_title(import_rules(kiln, [home / ".claude/projects"], dry_run=True))
    assert (named["Never publish drafts"].project, named["Use tabs"].project) == (
        "example.com/me/blog",
        projects.UNKNOWN,
    )


def test_codexs_memories_go_to_the_project_of_their_task_group(kiln, shop, home, tmp_path):
    blog = make_repository(tmp_path / "blog", "https://example.com/me/blog")
    groups = HANDBOOK.format(folder=shop, name="the shop") + HANDBOOK.format(folder=blog, name="the blog")
    handbook = write(home / ".codex/memories/MEMORY.md", groups)
    imported = import_rules(kiln)
    assert {title: item.project for title, item in by_title(imported).items()} == {
        "Fix a failing test in the shop": SHOP
    }
    assert "other folders" in imported.notices[0]
    assert [item.project for item in import_rules(kiln, [handbook]).proposals] == ["example.com/me/blog"]


def test_nothing_private_secret_or_outside_the_project_is_staged(kiln, shop, tmp_path):
    write(tmp_path / "diary.md", "- Always call mother on Sunday\n")
    (shop / "GEMINI.md").symlink_to(tmp_path / "diary.md")
    write(shop / "CLAUDE.local.md", "---\nprivate: true\n---\n- Always bill the client twice\n")
    hidden = "@../diary.md\n\n<private>\n\n- Never tell Ann\n\n</private>\n\n"
    write(shop / "CLAUDE.md", f"{hidden}- Use password=Xk29dj3Lq8vB7z for staging\n")
    assert len(import_rules(kiln).proposals) == 1
    staged = b"".join(snapshot(kiln.proposals_folder).values()).decode()
    assert [word for word in ("mother", "twice", "Ann", "Xk29") if word in staged] == []
    assert import_rules(kiln).proposals == []


def test_a_folder_that_is_no_project_does_not_turn_global_in_silence(kiln, tmp_path):
    write(tmp_path / "CLAUDE.md", "- Use tabs\n")
    assert "would hold in every project" in import_rules(kiln, dry_run=True).notices[0]
    assert import_rules(kiln, project=SHOP, dry_run=True).proposals[0].project == SHOP


def test_a_bad_file_is_named_and_does_not_stop_the_others(kiln, shop):
    with pytest.raises(InputError, match="does not exist"):
        import_rules(kiln, ["missing.md"])
    good, bad = write(shop / "a.md", "- Use tabs\n"), write(shop / "b.md", bytes(range(256)) * 4)
    imported = import_rules(kiln, [bad, good], dry_run=True)
    assert (list(by_title(imported)), "b.md is not text" in imported.problems[0]) == (["Use tabs"], True)


def accept_all(kiln):
    return [reflect.accept(kiln, proposal) for proposal in reflect.list_proposals(kiln)]


def briefed(kiln, folder):
    return [note.title for note in brief([kiln], folder=folder, agent="claude-code").lessons]


@pytest.mark.parametrize(
    "content",
    [
        "## Never\n- Commit secrets",
        "## Don't\n- Commit secrets",
        "## Forbidden\n- Use eval",
        "## Things we no longer do\n### State\n- Use Redux",
        "## Money\n- ❌ Use floats",
        "- When editing migrations:\n  - never drop a column",
        "Before pushing:\n1. Run the linter\n2. Build the docs",
        "## Checks before a commit\n```sh\nmake check\n```",
    ],
)
@pytest.mark.parametrize("file", ["CLAUDE.md", "docs/rules.md"])
def test_a_rule_does_not_return_to_its_source(kiln, shop, content, file):
    write(shop / "CLAUDE.md", "@docs/rules.md\n")
    write(shop / file, f"# Shop\n\n{content}\n")
    import_rules(kiln)
    assert accept_all(kiln)
    assert (briefed(kiln, shop), reflect.export(kiln, shop / "CLAUDE.md").notes) == ([], [])


def test_a_deleted_rule_is_briefed_though_its_heading_and_a_like_rule_stay(kiln, shop):
    heading = "## When you edit any of the database migrations\n"
    write(shop / "CLAUDE.md", f"{heading}- Never drop columns\n")
    import_rules(kiln)
    accept_all(kiln)
    write(shop / "CLAUDE.md", f"{heading}- Never rename columns\n")
    assert len(briefed(kiln, shop)) == 1


@pytest.fixture
def personal_files(shop, home):
    write(shop / "CLAUDE.md", "- Store prices in cents\n\n@mine.local.md\n")
    write(shop / "mine.local.md", "- Sort the imports\n")
    write(shop / "CLAUDE.local.md", "- Use my staging box\n")
    write(home / ".claude/CLAUDE.md", "- Write in British English\n")
    write(memory_folder(home, shop) / "a.md", "---\ntype: feedback\n---\nNever publish drafts.\n")


def test_personal_rules_are_exported_only_on_request(kiln, shop, personal_files):
    import_rules(kiln)
    accept_all(kiln)
    assert len(reflect.export(kiln, shop / "AGENTS.md", include_global=True).notes) == 1
    assert (
        len(reflect.export(kiln, shop / "AGENTS.md", include_global=True, include_personal=True).notes) == 5
    )


def test_personal_rules_stay_out_of_the_teams_kiln(kiln, shop, personal_files):
    team = reflect.init_kiln(shop).kiln
    imported = import_rules(team)
    assert list(by_title(imported)) == ["Store prices in cents"]
    assert f"--kiln {kiln.root}" in imported.notices[0]
    named = import_rules(team, ["CLAUDE.local.md"], dry_run=True)
    assert (list(by_title(named)), "is personal" in named.notices[0]) == (["Use my staging box"], True)
    assert len(import_rules(kiln).proposals) == 4
    assert import_rules(team).notices == []
    team.ledger.close()


def test_a_kiln_in_the_project_is_the_teams_even_as_the_only_one(shop, personal_files):
    team = reflect.init_kiln(shop).kiln
    imported = import_rules(team)
    assert (list(by_title(imported)), "--default" in imported.notices[0]) == (["Store prices in cents"], True)
    team.ledger.close()


def test_one_rule_under_the_topics_of_two_files_is_one_proposal(kiln, shop):
    write(shop / "AGENTS.md", "## Packages\n- Use pnpm, not npm\n## Windows only\n- Use backslashes\n")
    write(shop / "CLAUDE.md", "- Use pnpm, not npm\n- Use backslashes\n")
    assert len(import_rules(kiln).proposals) == 3
    assert import_rules(kiln).proposals == []
    accept_all(kiln)
    assert briefed(kiln, shop) == ["Windows only: Use backslashes"]
