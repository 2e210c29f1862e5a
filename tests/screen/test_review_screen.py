import json
import re
import termios

import pytest

from reflect.kiln.notes import read_note
from reflect.ledger import decisions
from reflect.staging.pending import list_proposals
from tests.support.builders import make_repository, snapshot, write, write_note, write_proposal
from tests.support.command import eventually
from tests.support.terminal import OnScreen

EVIDENCE = {"quote": "no, use pnpm", "agent": "codex", "before": "I ran npm install.", "after": "Switching."}


def review(**options):
    screen = OnScreen("proposals", "review", **options)
    screen.shows("a accept")
    return screen


def pending(kiln):
    return [proposal.id for proposal in list_proposals(kiln)]


@pytest.fixture
def three(kiln):
    write_note(kiln, "npm.md", "Use npm", "Install with npm.")
    review_data = {"evidence": [EVIDENCE], "related": [{"path": "npm.md"}]}
    write_proposal(
        kiln,
        "c",
        "Use pnpm",
        "Install with pnpm.",
        confidence=0.9,
        project="a.io/shop",
        reflection=review_data,
    )
    write_proposal(kiln, "b", "Squash first", confidence=0.7)
    write_proposal(kiln, "a", "Use tabs", confidence=0.3)
    return kiln


def test_one_screen_has_all_that_a_decision_needs(three):
    with review() as screen:
        shown = screen.text
    expected = ["1/3", "codex · a.io/shop · moments ago · seen once", "Install with pnpm.", "→ use-pnpm.md"]
    expected += [
        "agent │ I ran npm install.\n  you │ no, use pnpm\nagent │ Switching.",
        "npm.md Install with npm.",
    ]
    assert [part for part in expected if part not in shown] == []


def test_accept_reject_and_skip_take_one_key_each_and_never_open_the_index(three):
    with review() as screen:
        screen.press("a", then="Accepted → use-pnpm.md")
        screen.press("wa one-offf\x7f\r", then="3/3")
        screen.press("s", then="1 accepted, 1 rejected, 1 left.")
        assert screen.process.wait(30) == 0
    assert (pending(three), read_note(three.root, "use-pnpm.md").title) == (["a"], "Use pnpm")
    assert decisions.rejections(three.ledger, 1)[0].reason == "a one-off"
    assert not three.cache_folder.exists()


def test_undo_takes_back_each_key_in_turn(three):
    before = snapshot(three.root)
    with review() as screen:
        screen.press("par", then="3/3")
        screen.press("uuuu", then="Nothing to undo")
        assert "1/3" in screen.text
    assert snapshot(three.root) == before


def test_target_tags_scope_and_pin_are_changed_before_accepting(three):
    with review() as screen:
        screen.press("m../out.md\r", then="leaves the kiln")
        screen.press("mtools/\r", then="→ tools/use-pnpm.md")
        screen.press("tjs, 工具\r", then="#js #工具")
        screen.press("g", then="codex · global")
        screen.press("pa", then="2/3")
    note = read_note(three.root, "tools/use-pnpm.md")
    assert (note.tags, note.project, note.pinned) == (["js", "工具"], None, True)


def test_a_global_lesson_about_this_repo_is_flagged_and_one_key_gives_it_to_the_project(
    kiln, tmp_path, monkeypatch
):
    write_proposal(kiln, "a", "Use pnpm", "Use pnpm in this repo.")
    with review() as screen:
        screen.shows("! says “this repo” but is global")
        screen.press("g", then="To give it to a project, review from that folder.")
    monkeypatch.chdir(make_repository(tmp_path / "shop", "https://a.io/shop"))
    with review() as screen:
        screen.press("g", then="a.io/shop")
        assert "is global" not in screen.text
        screen.press("a", then="1 accepted")
    assert read_note(kiln.root, "use-pnpm.md").project == "a.io/shop"


def test_the_screen_stays_open_when_its_folder_has_been_deleted(kiln, tmp_path, monkeypatch):
    write_proposal(kiln, "a", "Use pnpm", "Install with pnpm.")
    worktree = tmp_path / "worktree"
    worktree.mkdir()
    monkeypatch.chdir(worktree)
    with review() as screen:
        screen.shows("1/1")
        worktree.rmdir()
        screen.press("g", then="It is already global.")
        screen.press("a", then="1 accepted")
    assert read_note(kiln.root, "use-pnpm.md").project is None


def test_the_related_note_can_be_replaced_or_added_to(three):
    with review() as screen:
        screen.press("o", then="in place of npm.md")
        assert read_note(three.root, "npm.md").replaced_by == "[[use-pnpm]]"
        screen.press("u+", then="Accepted → npm.md")
    assert read_note(three.root, "npm.md").body == "Install with npm.\n\nInstall with pnpm."


def test_an_edit_in_the_editor_is_what_gets_accepted(three, tmp_path):
    editor = write(tmp_path / "my editor", "#!/bin/sh\nsed -i.bak 's/with pnpm/with pnpm 9/' \"$1\"\n")
    editor.chmod(0o755)
    with review(env={"EDITOR": str(editor)}) as screen:
        screen.press("e", then="Install with pnpm 9.")
        screen.press("a", then="2/3")
    assert read_note(three.root, "use-pnpm.md").body == "Install with pnpm 9."


@pytest.mark.parametrize(("key", "notes", "rejections"), [("A", 1, 0), ("R", 0, 3)])
def test_a_group_is_decided_with_one_key(kiln, key, notes, rejections):
    for number in range(3):
        write_proposal(kiln, f"p{number}", f"Lint first, wording {number}", reflection={"group": "p0"})
    with review() as screen:
        assert screen.text.count("similar   Lint first") == 2
        screen.press(key, then="0 left")
    assert (pending(kiln), len(list(kiln.root.glob("*.md")))) == ([], notes)
    assert len(decisions.rejections(kiln.ledger, 9)) == rejections


def test_an_update_shows_a_coloured_diff(kiln):
    write_note(kiln, "d.md", "Deploys", "On Monday.")
    write_proposal(kiln, "u", "Tuesdays", "On Tuesday.", kind="update", target="d.md")
    with review() as screen:
        lines = screen.text.split("\n")
        colours = [screen.screen.buffer[lines.index(line)][0].fg for line in ("-On Monday.", "+On Tuesday.")]
    assert colours == ["red", "green"]


def test_markup_escapes_and_hidden_characters_neither_vanish_nor_act(kiln):
    body = "See [[my note]] [/a/b] [red]x :smile: \x1b]0;pwned\x07 \x1b[2J a\u202eb **b**"
    write_proposal(kiln, "p", "[bold]Title\x1b[31m", body)
    with review(columns=120) as screen:
        assert (
            "[[my note]] [/a/b] [red]x :smile: <U+001B>]0;pwned<U+0007> <U+001B>[2J a<U+202E>b **b**"
            in screen.text
        )
        assert "[bold]Title<U+001B>[31m" in screen.text
        assert ("hidden characters" in screen.text, screen.screen.title) == (True, "")


def test_long_cjk_text_wraps_scrolls_and_follows_a_resize(kiln):
    write_proposal(kiln, "p", "執行測試", "請用這個指令執行測試。" * 150 + "\n\n結束")
    with review() as screen:
        assert ("more lines (j)" in screen.text, "結束" in screen.text) == (True, False)
        assert screen.text.split("\n")[22].endswith("q quit")
        screen.press("j" * 40, then="結束")
        screen.resize(200, 50)
        assert "結束" in screen.shows("1/1")


def test_no_color_means_no_colour(three):
    with review(env={"NO_COLOR": "1"}) as screen:
        assert not re.search(rb"\x1b\[(?:\d+;)*[349]\d(?:;\d+)*m", screen.raw)


def test_pasted_text_and_arrow_keys_decide_nothing(three):
    with review() as screen:
        screen.press("\x1b[200~aaa\x1b[201~\x1b[A\x1b[1;5A\x1b[C", then="2/3")
    assert len(pending(three)) == 3


@pytest.mark.parametrize("keys", ["\x1ba", "\x1b[a", "\x1b[1;17A", "\x1b[?1;2R"])
def test_alt_keys_and_unknown_sequences_decide_nothing(three, keys):
    with review() as screen:
        screen.press(keys, then="Press ? for the keys.")
        screen.press("w", then="Why reject it?")
        screen.press("\x1b", then="")
        eventually(lambda: "Why reject it?" not in screen.text)
    assert len(pending(three)) == 3


def test_ctrl_c_loses_nothing_and_restores_the_terminal(three):
    with review() as screen:
        screen.press("a\x03", then="1 accepted, 0 rejected, 2 left.")
        assert termios.tcgetattr(screen.terminal)[3] & termios.ECHO
    assert pending(three) == ["b", "a"]


def test_a_proposal_decided_in_another_terminal_is_passed_over(three, cli):
    with review() as screen:
        cli("proposals", "reject", "b")
        assert "Use tabs" in screen.press("s", then="3/3")


def test_a_thousand_proposals_and_a_broken_one(kiln):
    for number in range(1000):
        write(
            kiln.proposals_folder / f"p{number:04}.md",
            f"---\ntitle: {json.dumps(f'Rule {number}')}\n---\nText\n",
        )
    write(kiln.proposals_folder / "bad.md", "---\ntitle: [unclosed\n---\nText")
    with review() as screen:
        assert "bad.md is broken" in screen.text
        screen.press("ar", then="3/1000")


def test_the_help_fits_the_smallest_screen(three):
    with review() as screen:
        assert "quit; every decision is already saved" in screen.press("?", then="Keys")
        screen.press("a", then="1/3")
    assert len(pending(three)) == 3


def test_with_no_terminal_it_explains_itself(three, cli):
    assert "needs a terminal" in cli("proposals", "review", status=1).stderr


def test_rejecting_a_group_leaves_the_opposite_rule(kiln):
    for name, body in {"a": "Use tabs.", "b": "Always use tabs here.", "c": "Never use tabs."}.items():
        write_proposal(
            kiln, name, body, body, confidence=0.9 if name == "a" else 0.5, reflection={"group": "a"}
        )
    with review() as screen:
        screen.press("R", then="Rejected 2 proposals")
    assert pending(kiln) == ["c"]


def test_a_note_just_accepted_is_related_to_the_rest_of_its_group(kiln):
    for name, confidence in (("a", 0.9), ("b", 0.5)):
        write_proposal(kiln, name, f"Lint {name}", confidence=confidence, reflection={"group": "a"})
    with review() as screen:
        screen.press("a", then="related 1 lint-a.md")
        screen.press("+", then="2 accepted")
    assert read_note(kiln.root, "lint-a.md").body == "The lesson.\n\nThe lesson."
