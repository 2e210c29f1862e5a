import pytest

from reflect.kiln.create import init_kiln
from reflect.kiln.kiln import open_kiln
from reflect.ledger import usage
from reflect.retrieval.briefing import brief
from reflect.retrieval.export import export
from tests.support.builders import make_repository, write, write_note

SHOP = "example.com/acme/shop"


@pytest.fixture
def shop(tmp_path):
    return make_repository(tmp_path / "shop", "git@example.com:acme/shop.git")


def lesson(kiln, name, title, body=None, **fields):
    write_note(kiln, f"{name}.md", title, body or f"{title}.", reflect_id=name, **fields)


def told(kiln, folder, **options):
    return [note.key for note in brief([kiln], folder=folder, **options).lessons]


def test_pinned_notes_come_in_full_and_then_a_line_for_each_lesson(kiln, shop):
    write_note(kiln, "style.md", "House style", "Short lines.\n\n" + "More of it. " * 300, pinned=True)
    lesson(kiln, "utc", "Store times in UTC")
    lesson(kiln, "pnpm", "Use pnpm", "One lockfile only.\n\n**Why:** CI fails otherwise.", project=SHOP)
    lesson(kiln, "other", "Use yarn", project="example.com/acme/other")
    lesson(kiln, "secret", "Hidden", private=True)
    write_note(kiln, "diary.md", "Diary", "Not a lesson.")
    text = brief([kiln], folder=shop).text
    assert text.count("More of it.") == 300
    assert text.endswith(
        "In this project:\n- Use pnpm: One lockfile only.\n\n"
        "Everywhere:\n- Store times in UTC\n</reflect-notes>"
    )


def test_a_budget_of_nothing_leaves_the_pinned_notes(kiln, shop):
    write_note(kiln, "style.md", "House style", "Short lines.", pinned=True)
    lesson(kiln, "utc", "Store times in UTC")
    briefing = brief([open_kiln(kiln.root, briefing_chars=0)], folder=shop)
    assert "Short lines." in briefing.text and "UTC" not in briefing.text


@pytest.mark.parametrize("budget", [400, 700, 1500])
def test_the_most_needed_come_first_within_the_budget(kiln, shop, budget):
    for number in range(60):
        lesson(kiln, f"n{number}", f"Follow rule number {number} with care", "It matters. " * 5, project=SHOP)
    lesson(kiln, "repeated", "The repeated one", said_in=5)
    lesson(kiln, "missed", "The missed one")
    usage.record(kiln.ledger, ["missed", "missed"], "missed")
    usage.record(kiln.ledger, ["n59"], "applied")
    briefing = brief([open_kiln(kiln.root, briefing_chars=budget)], folder=shop)
    assert budget - 100 < len(briefing.text) <= budget
    assert [note.key for note in briefing.lessons[:3]] == ["repeated", "missed", "n59"]
    assert len(briefing.lessons) + len(briefing.left_out) == 62


def test_a_session_is_briefed_once_until_its_context_is_emptied(kiln, shop):
    lesson(kiln, "utc", "Store times in UTC")
    assert told(kiln, shop) == told(kiln, shop, session="s") == ["utc"]
    assert brief([kiln], folder=shop, session="s").text == ""
    lesson(kiln, "new", "Name things plainly")
    assert told(kiln, shop, session="s") == ["new"]
    assert (
        told(kiln, shop, session="s/child") == told(kiln, shop, session="s", emptied=True) == ["new", "utc"]
    )


def test_two_kilns_share_one_briefing(kiln, shop, tmp_path):
    team = init_kiln(tmp_path / "team").kiln
    lesson(team, "ours", "Squash before merging")
    lesson(team, "both", "Store times in UTC")
    lesson(kiln, "both", "Store times in UTC")
    lesson(kiln, "mine", "Answer briefly")
    assert sorted(note.key for note in brief([team, kiln], folder=shop).lessons) == ["both", "mine", "ours"]


def test_only_this_agents_own_files_count_as_told(kiln, shop, home):
    lesson(kiln, "exported", "Squash before merging", project=SHOP)
    export(kiln, shop / "CLAUDE.md")
    lesson(kiln, "written", "Store times in UTC")
    lesson(kiln, "opposite", "Use npm")
    lesson(kiln, "personal", "Answer briefly")
    write(shop / "AGENTS.md", "# Rules\n\n- Store times in **UTC**.\n- Never use npm.\n")
    write(home / ".codex/AGENTS.md", "Answer briefly.\n")
    assert told(kiln, shop, agent="codex") == ["exported", "opposite"]
    assert told(kiln, shop, agent="claude-code") == ["opposite", "personal", "written"]
    write(shop / "CLAUDE.local.md", "See @AGENTS.md\n")
    assert told(kiln, shop, agent="claude-code") == ["opposite", "personal"]


def test_an_imported_rule_is_given_once_its_file_no_longer_has_it(kiln, shop):
    lesson(
        kiln,
        "a",
        "Keep handlers thin",
        "In `api`: keep handlers thin.",
        project=SHOP,
        imported_from=["CLAUDE.md"],
    )
    write(shop / "CLAUDE.md", "## api\n- keep the handlers thin, please\n")
    assert told(kiln, shop, agent="claude-code") == []
    assert told(kiln, shop, agent="codex") == ["a"]
    assert export(kiln, shop / "CLAUDE.md").notes == []
    assert export(kiln, shop / "AGENTS.md").notes == ["a.md"]
    write(shop / "CLAUDE.md", "Moved to reflect.\n")
    assert told(kiln, shop, agent="claude-code") == ["a"]


@pytest.mark.parametrize(
    ("content", "title", "is_told"),
    [
        ("## Run the tests\n`make test`", "Run the tests", True),
        ("Run the tests\n---\n`make test`", "Run the tests", True),
        ("## Never do these\n- Commit generated files", "Commit generated files", True),
        ("## Avoid\n### Git\n- Commit generated files", "Commit generated files", True),
        ("Do not:\n\n1. Commit generated files", "Commit generated files", True),
        ("- On Windows only:\n  - Use backslashes", "Use backslashes", True),
        ("- ❌ Use floats", "Use floats", True),
        ("- ~~Use yarn~~\n<!--\n- Use yarn\n-->", "Use yarn", True),
        ("## Never\n- Commit secrets", "Never commit secrets", False),
        ("## Don't\n- Never amend", "Never amend", False),
        ("## Never\n- Amend\n## Packages\n- Use pnpm", "Use pnpm", False),
        ("## Do and don't\n- Use pnpm", "Use pnpm", False),
    ],
)
def test_a_sentence_is_read_with_what_it_stands_under(kiln, shop, content, title, is_told):
    lesson(kiln, "a", title)
    write(shop / "CLAUDE.md", content)
    assert bool(told(kiln, shop, agent="claude-code")) == is_told
