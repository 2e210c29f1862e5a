"""`reflect recall`, beyond a plain prompt."""

import json

import pytest

from reflect.kiln.create import init_kiln
from tests.support.builders import make_repository, write_note
from tests.support.indexing import PNPM_PROMPT, PNPM_TITLE, write_pnpm, write_three


def test_start_shows_the_briefing_and_counts_nothing(kiln, cli):
    write_pnpm(kiln, reflect_id="one")
    assert PNPM_TITLE in cli("recall", "--start").stdout
    assert cli.json("recall", "--start")["lessons"] == [{"path": "pnpm.md", "title": PNPM_TITLE}]


def test_a_wrong_mark_is_explained_and_can_be_taken_back(kiln, cli):
    write_three(kiln)
    assert "Give the prompt too" in cli("recall", "--wrong", "pnpm", status=1).stderr
    assert cli.json("recall", "--wrong", "pnpm", PNPM_PROMPT)["marks"] == 1
    done = cli("recall", PNPM_PROMPT, "--explain", "--json")
    assert (json.loads(done.stdout), "You marked it as wrong" in done.stderr) == ([], True)
    cli("recall", "--unmark", "pnpm")
    assert [row["path"] for row in cli.json("recall", PNPM_PROMPT)] == ["pnpm.md"]


def test_explain_names_a_note_that_was_left_out_for_its_project(kiln, cli, tmp_path):
    write_pnpm(kiln, project="example.com/a/old")
    write_pnpm(kiln, "diary.md", project="example.com/a/old", private=True)
    here = make_repository(tmp_path / "new", "git@example.com:a/new.git")
    told = " ".join(cli("recall", PNPM_PROMPT, "--explain", cwd=here).stderr.split())
    assert "(pnpm.md). It belongs to the project example.com/a/old, and this is example.com/a/new" in told
    assert "diary" not in told


def test_the_teams_kiln_and_the_personal_one_answer_together(kiln, cli, tmp_path):
    project = make_repository(tmp_path / "shop")
    team = init_kiln(project, default=False).kiln
    write_pnpm(team, reflect_id="team")
    write_note(kiln, "mine.md", "Install lodash with pnpm", "Install the lodash package with pnpm, not npm.")
    rows = cli.json("recall", PNPM_PROMPT, cwd=project)
    assert {row["path"]: row["kiln"] for row in rows} == {
        "pnpm.md": str(team.root),
        "mine.md": str(kiln.root),
    }
    alone = cli.json("recall", PNPM_PROMPT, "--kiln", team.root, cwd=project)
    assert [row["path"] for row in alone] == ["pnpm.md"]


@pytest.mark.parametrize("arguments", [[], ["--start", "a prompt"], ["--agent", "nobody", "a prompt"]])
def test_a_request_that_makes_no_sense_is_a_usage_error(kiln, cli, arguments):
    assert cli("recall", *arguments, status=2).stdout == ""
