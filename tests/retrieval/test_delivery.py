import base64
import random

import pytest

from reflect import files
from reflect.kiln.create import init_kiln
from reflect.kiln.kiln import open_kiln
from reflect.kiln.notes import read_note
from reflect.ledger import usage
from reflect.retrieval import client, delivery, feedback
from reflect.retrieval.agents_md import render_export
from reflect.retrieval.hit import lesson_hit
from reflect.retrieval.offer import make_offer
from reflect.retrieval.recall import Recalled
from tests.support.builders import make_repository, write, write_note
from tests.support.indexing import PNPM_BODY, PNPM_PROMPT, PNPM_TITLE, recalled, write_pnpm, write_three


@pytest.fixture(params=[False, True], ids=["with vectors", "keywords only"])
def prompt(request, kiln, tmp_path):
    write_three(kiln)

    def give(session="one", folder=tmp_path, kiln=kiln, text=PNPM_PROMPT):
        return delivery.for_prompt(kiln, text, folder=folder, session=session, keywords_only=request.param)

    return give


def test_a_note_is_given_once_a_session_and_counted(kiln, prompt):
    assert [PNPM_TITLE in prompt(session) for session in ("one", "one", "two")] == [True, False, True]
    assert usage.counts(kiln.ledger)["pnpm.md"] == {"recalled": 2}


def test_a_greeting_gets_nothing(prompt):
    """netclaw-dev/netclaw#582"""
    assert prompt(text="hi") == ""


@pytest.mark.parametrize(
    "fields", [{"private": True}, {"retired": True}, {"replaced_by": "other"}, {"project": "host/other"}]
)
def test_a_note_that_no_longer_holds_is_not_given(kiln, prompt, fields):
    assert prompt()
    write_pnpm(kiln, **fields)
    assert prompt("two") == ""


def test_a_disabled_kiln_gives_nothing(kiln, prompt):
    assert prompt(kiln=open_kiln(kiln.root, enabled=False)) == ""


def test_the_block_keeps_to_its_budget(kiln, prompt):
    write_note(kiln, "pnpm.md", PNPM_TITLE, f"{PNPM_BODY} " * 50)
    assert 0 < len(prompt(kiln=open_kiln(kiln.root, recall_chars=400))) <= 400


def test_a_projects_note_is_given_in_that_project_only(kiln, prompt, tmp_path):
    """thedotmack/claude-mem#1939"""
    ours = make_repository(tmp_path / "a/api", "git@example.com:a/api.git")
    theirs = make_repository(tmp_path / "b/api", "git@example.com:b/api.git")
    write_pnpm(kiln, project="example.com/a/api")
    assert prompt(folder=theirs) == ""
    assert PNPM_TITLE in prompt(folder=ours / "src")


def test_what_the_project_has_exported_is_left_out(kiln, prompt, tmp_path):
    block, _ = render_export([note for note in client.select(kiln) if note.path == "pnpm.md"], 2000)
    write(tmp_path / "project/AGENTS.md", block)
    assert prompt(folder=tmp_path / "project") == ""
    assert recalled(kiln, folder=tmp_path / "project") == []


@pytest.mark.parametrize("change", ["delete", "private"])
def test_the_file_overrules_a_catalog_that_could_not_catch_up(kiln, tmp_path, monkeypatch, change):
    write_three(kiln)
    client.select(kiln)
    monkeypatch.setattr("reflect.index.local.Index.scan", lambda *_, **__: None)
    write_pnpm(kiln, private=True) if change == "private" else (kiln.root / "pnpm.md").unlink()
    assert delivery.for_prompt(kiln, PNPM_PROMPT, folder=tmp_path, session="", keywords_only=True) == ""


def test_keywords_answer_while_the_index_is_locked(kiln, tmp_path):
    write_three(kiln)
    with files.locked(kiln.cache_folder / "index.lock"):
        assert delivery.for_prompt(kiln, PNPM_PROMPT, folder=tmp_path, session="", keywords_only=True)


def test_a_machines_prompt_gets_nothing_and_uses_nothing_up(prompt):
    assert prompt(text=f"<task-notification><summary>{PNPM_PROMPT}</summary></task-notification>") == ""
    assert PNPM_TITLE in prompt()


@pytest.mark.parametrize(
    ("events", "returns"),
    [(["briefed"], True), (["briefed", "told"], False), (["briefed", "guarded"], False), (["applied"], True)],
)
def test_a_briefed_lesson_returns_only_if_it_has_more_to_say(kiln, prompt, events, returns):
    for event in events:
        usage.record(kiln.ledger, ["pnpm.md"], event, "one")
    assert bool(prompt()) is returns
    usage.record_compaction(kiln.ledger, "one")
    assert prompt()


@pytest.mark.parametrize(("score", "returns"), [(0.55, False), (0.9, True)])
def test_a_briefed_lesson_returns_only_if_it_clearly_applies(kiln, score, returns):
    write_pnpm(kiln)
    note = read_note(kiln.root, "pnpm.md")
    found = [Recalled(kiln, note, lesson_hit(note, score, {}))]
    usage.record(kiln.ledger, [note.key], "briefed", "one")
    assert bool(make_offer(found, "one", 2000).text) is returns
    assert make_offer(found, "another", 2000).text


def test_two_kilns_share_one_block_of_three_notes_and_a_lesson_in_both_comes_once(kiln, tmp_path):
    team = init_kiln(tmp_path / "team", default=False).kiln
    for each in (team, kiln):
        write_pnpm(each, reflect_id="both")
    write_note(kiln, "mine.md", "Install lodash with pnpm", "Install the lodash package with pnpm, not npm.")

    def give():
        return delivery.for_prompt(team, PNPM_PROMPT, folder=tmp_path, session="", also=[str(kiln.root)])

    block = give()
    assert (block.count(f"## {PNPM_TITLE}"), block.count("mine.md")) == (1, 1)
    assert (list(usage.counts(team.ledger)), list(usage.counts(kiln.ledger))) == (["both"], ["mine.md"])
    for number in range(3):
        write_note(team, f"{number}.md", f"Installing, part {number}", "Install lodash with pnpm or npm.")
    assert give().count("\n## ") == 3


def test_a_recall_marked_as_wrong_stays_away_from_such_prompts(kiln, prompt):
    assert prompt()
    feedback.mark_wrong(kiln, read_note(kiln.root, "pnpm.md"))
    assert prompt("two") == prompt("two", text=f"now please {PNPM_PROMPT} again") == ""
    assert prompt("two", text="never npm")


def test_a_drawing_gives_its_labels_and_not_its_shapes(kiln, prompt):
    shapes = base64.b64encode(random.Random(0).randbytes(600)).decode()
    drawing = f"{PNPM_BODY} ^k3j9x0ab\n\n%%\n## Drawing\n```compressed-json\n{shapes}\n```\n%%"
    write_note(kiln, "pnpm.md", PNPM_TITLE, drawing)
    assert prompt().endswith(f"{PNPM_BODY}\n</reflect-notes>")


def test_the_ledger_keeps_no_word_of_a_prompt(kiln, prompt):
    assert prompt()
    assert not any(b"lodash" in path.read_bytes() for path in kiln.data_folder.glob("ledger*"))
