"""Guards, gathered proposals, unknown projects and the choice of kiln."""

import reflect
from reflect.guards.guard import Guard, parse_guard
from reflect.kiln.create import init_kiln
from reflect.kiln.notes import read_note
from tests.support.builders import make_repository, snapshot, write_proposal
from tests.support.terminal import OnScreen
from tests.support.transcripts import Shell, write_claude_code

SHOP = "example.com/me/shop"


def review():
    screen = OnScreen("proposals", "review")
    screen.shows("a accept")
    return screen


def test_a_guard_is_tried_on_the_past_and_one_key_changes_or_removes_it(kiln, home, tmp_path, monkeypatch):
    shop = make_repository(tmp_path / "shop", f"https://{SHOP}")
    monkeypatch.chdir(shop)
    for number in range(4):
        turns = ["Ship it", Shell("git commit -m x"), *[Shell("git commit --amend")] * (number == 0)]
        write_claude_code(
            home / f".claude/projects/shop/{number}.jsonl", turns, session=f"s{number}", cwd=str(shop)
        )
    write_proposal(kiln, "p", "Never amend", project=SHOP, guard={"command": ["git commit"]})
    with review() as screen:
        shown = screen.shows("would nag")
        assert [
            part for part in ("pause before `git commit`", "fired 4 times", "-m x") if part not in shown
        ] == []
        assert "nag" not in screen.press("-", then="remind before `git commit`")
        assert "nag" not in screen.press("uc --amend, remind\r", then="fired 1 time in this project's last 4")
        assert "guard │" not in screen.press("x", then="c add guard")
        screen.press("ua", then="1 accepted")
    guard = parse_guard(read_note(kiln.root, "never-amend.md").guard)
    assert guard == Guard(command=("git commit --amend",), action="remind")


def test_a_gathered_proposal_shows_each_wording_and_can_be_split(kiln):
    said = {"Add a test for each fix": "add a test for that", "Cover new flags": "the new flag needs a test"}
    evidence = [
        {"quote": quote, "session": f"s{day}", "at": f"2026-03-0{day}T09:00:00Z"}
        for day, quote in enumerate(said.values(), 1)
    ]
    wordings = [
        {"title": title, "body": f"{title}.", "session": item["session"], "quotes": [item["quote"]]}
        for title, item in zip(said, evidence, strict=True)
    ]
    gathered = {"evidence": evidence, "wordings": wordings}
    write_proposal(kiln, "p", "Add a test for each fix", "Add a test for each fix.", reflection=gathered)
    before = snapshot(kiln.proposals_folder)
    with review() as screen:
        assert (
            "2026-03-01 │ add a test for that\n"
            "2026-03-02 │ the new flag needs a test\n        as │ Cover new flags"
        ) in screen.text
        assert "You asked for this in 2 sessions" in screen.text
        screen.press("/", then="Split into 2 proposals")
        screen.press("ru", then="Undone")
        screen.press("u", then="1/1")
        assert snapshot(kiln.proposals_folder) == before
        screen.press("/ra", then="1 accepted, 1 rejected, 0 left")
    assert read_note(kiln.root, "cover-new-flags.md").body == "Cover new flags."


def test_an_unknown_project_turns_global_only_if_the_person_says_so(kiln, tmp_path, monkeypatch):
    monkeypatch.chdir(make_repository(tmp_path / "shop", f"https://{SHOP}"))
    for name, confidence in (("a", 0.9), ("b", 0.8)):
        write_proposal(
            kiln,
            name,
            name,
            confidence=confidence,
            project="unknown",
            written_by="agent",
            reflection={"group": "a"},
        )
    with review() as screen:
        assert "written by an agent" in screen.shows("unknown project")
        screen.press("A", then="Where does it hold?")
        screen.press("a?", then="Keys")
        assert len(reflect.list_proposals(kiln)) == 2
        screen.press("qat", then="Accepted → a.md")
        screen.press("ag", then="2 accepted")
    assert [read_note(kiln.root, path).project for path in ("a.md", "b.md")] == [SHOP, None]


def test_one_key_accepts_into_the_personal_kiln_and_not_the_teams(kiln, tmp_path, monkeypatch):
    shop = make_repository(tmp_path / "shop", f"https://{SHOP}")
    team = init_kiln(shop).kiln
    monkeypatch.chdir(shop)
    for name, confidence in (("a", 0.9), ("b", 0.8)):
        write_proposal(team, name, name, confidence=confidence, project=SHOP)
    with review() as screen:
        assert "i into personal kiln" in screen.shows("→ a.md in the team kiln")
        screen.press("i", then="2/2")
        screen.press("u", then="Undone")
        assert not (kiln.root / "a.md").exists()
        screen.press("ia", then="2 accepted")
    team.ledger.close()
    assert [[path.name for path in root.glob("*.md")] for root in (kiln.root, shop)] == [["a.md"], ["b.md"]]
