import json

import pytest

from tests.support.builders import write, write_proposal


def listed(cli, *options):
    return sorted(row["id"] for row in cli.json("proposals", "list", *options))


@pytest.fixture
def queue(kiln):
    old = "2020-01-01T00:00:00Z"
    write_proposal(
        kiln, "old", "An old rule", created=old, session="[[s1]]", confidence=0.3, project="a.io/me/shop"
    )
    write_proposal(kiln, "new", "A new rule", session="[[s2]]", confidence=0.9)
    return kiln


def test_an_empty_queue_is_an_empty_json_list(kiln, cli):
    assert cli.json("proposals", "list") == json.loads(cli("proposals", "list", "-f", "json").stdout) == []


def test_add_takes_every_field_and_returns_a_row_of_the_list(kiln, cli):
    row = cli.json(
        *("proposals", "add", "--title", "Squash first", "--body", "-", "--suggestion", "Use --squash."),
        *("--confidence", "0.8", "--session", "s1", "--tag", "git,review", "--target", "git/squash.md"),
        stdin="Squash a branch before merging.\n",
    )
    assert cli.json("proposals", "list") == [row] == [cli.json("proposals", "show", row["id"][:4])]
    assert row["body"] == "Squash a branch before merging.\n\n**Next time:** Use --squash."
    assert (row["confidence"], row["session"], row["tags"]) == (0.8, "[[s1]]", ["git", "review"])
    assert cli.json("proposals", "accept", row["id"][:4])[0]["path"] == "git/squash.md"


@pytest.mark.parametrize(
    ("options", "left"),
    [
        (["--all"], []),
        (["old", "new"], []),
        (["--session", "s1"], ["new"]),
        (["--project", "shop"], ["new"]),
        (["--older-than", "30d"], ["new"]),
        (["--all", "--newer-than", "1h"], ["old"]),
        (["--min-confidence", "0.8"], ["old"]),
        (["--max-confidence", "0.5"], ["new"]),
    ],
)
def test_filters_choose_what_is_decided_and_undo_takes_back_the_whole_command(queue, cli, options, left):
    cli("proposals", "accept" if left else "reject", *options)
    assert listed(cli) == left
    assert len(cli.json("proposals", "undo")) == 2 - len(left)


@pytest.mark.parametrize("options", [[], ["--all", "old"], ["--older-than", "soon"], ["--session", ""]])
def test_an_unclear_choice_is_a_usage_error(queue, cli, options):
    cli("proposals", "reject", *options, status=2)
    assert listed(cli) == ["new", "old"]


def test_a_mistyped_id_decides_nothing(queue, cli):
    assert "nwe" in cli.json("proposals", "accept", "old", "nwe", status=1)["error"]
    assert listed(cli) == ["new", "old"]


def test_one_refusal_does_not_stop_the_rest(queue, cli):
    write_proposal(queue, "bad", "Escape", target="../out.md")
    assert len(cli.json("proposals", "accept", "--all", status=1)) == 2
    assert listed(cli) == ["bad"]


@pytest.mark.parametrize(
    "content", ["---\ntitle: [unclosed\n---\nText", "---\ntitle: x\nText", "", b"\0\1\2\0" * 99]
)
def test_a_broken_file_is_named_and_can_be_rejected(queue, cli, content):
    write(queue.proposals_folder / "bad.md", content)
    done = cli("proposals", "list", "--json")
    assert ("bad.md is broken" in done.stderr, len(json.loads(done.stdout))) == (True, 2)
    cli("proposals", "accept", "bad", status=1)
    cli("proposals", "reject", "bad")


@pytest.mark.parametrize(
    "command", [["list", "-f", "table"], ["list"], ["show", "p"], ["show", "p", "--raw"]]
)
def test_users_text_stays_text(kiln, cli, command):
    write_proposal(kiln, "p", "[[link]] [/a] :smile: \x1b[2J", "[[link]] [/a] :smile: \x1b[2J")
    printed = cli("proposals", *command).stdout
    assert ("[[link]] [/a] :smile: <U+001B>[2J" in printed, "\x1b" in printed) == (True, False)


def test_an_edit_that_cannot_be_saved_is_kept(queue, cli, tmp_path):
    script = f'#!/bin/sh\necho "my words" >> "$1"\necho raced >> "{queue.proposals_folder}/new.md"\n'
    write(tmp_path / "editor", script).chmod(0o755)
    error = cli("proposals", "edit", "new", env={"EDITOR": str(tmp_path / "editor")}, status=1).stderr
    with open(error.rpartition("kept in ")[2].rstrip(".\n")) as kept:
        assert "my words" in kept.read()


def test_any_title_works_in_an_ascii_locale(kiln, cli):
    write_proposal(kiln, "p", "Café 日本語")
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert cli.json("proposals", "accept", "p", env=ascii_locale)[0]["path"] == "café-日本語.md"
