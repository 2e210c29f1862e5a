import pytest

from reflect import files
from reflect.api import context, index
from reflect.kiln.kiln import open_kiln
from reflect.ledger import usage
from reflect.recall.exported import render_export
from tests.support.builders import make_repository, write, write_note
from tests.support.indexing import PNPM_BODY, PNPM_PROMPT, PNPM_TITLE, recalled, write_pnpm, write_three


@pytest.fixture(params=[False, True], ids=["with vectors", "keywords only"])
def prompt(request, kiln, tmp_path):
    write_three(kiln)

    def give(session="one", folder=tmp_path, kiln=kiln, text=PNPM_PROMPT):
        return context.for_prompt(kiln, text, folder=folder, session=session, keywords_only=request.param)

    return give


def test_a_note_is_given_once_a_session_and_counted(kiln, prompt):
    assert [PNPM_TITLE in prompt(session) for session in ("one", "one", "two")] == [True, False, True]
    assert usage.counts(kiln.ledger)["pnpm.md"] == {"recalled": 2}


def test_a_greeting_gets_nothing(prompt):
    """netclaw-dev/netclaw#582"""
    assert prompt(text="hi") == ""


@pytest.mark.parametrize("fields", [{"private": True}, {"replaced_by": "other"}, {"project": "host/other"}])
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
    block, _ = render_export([note for note in index.select(kiln) if note.path == "pnpm.md"], 2000)
    write(tmp_path / "project/AGENTS.md", block)
    assert prompt(folder=tmp_path / "project") == ""
    assert recalled(kiln, folder=tmp_path / "project") == []


@pytest.mark.parametrize("change", ["delete", "private"])
def test_the_file_overrules_a_catalog_that_could_not_catch_up(kiln, tmp_path, monkeypatch, change):
    write_three(kiln)
    index.select(kiln)
    monkeypatch.setattr("reflect.index.local.Index.scan", lambda *_, **__: None)
    write_pnpm(kiln, private=True) if change == "private" else (kiln.root / "pnpm.md").unlink()
    assert context.for_prompt(kiln, PNPM_PROMPT, folder=tmp_path, session="", keywords_only=True) == ""


def test_keywords_answer_while_the_index_is_locked(kiln, tmp_path):
    write_three(kiln)
    with files.locked(kiln.cache_folder / "index.lock"):
        assert context.for_prompt(kiln, PNPM_PROMPT, folder=tmp_path, session="", keywords_only=True)


def test_pinned_notes_come_at_the_start_and_after_a_compaction(kiln, tmp_path):
    write_three(kiln)
    write_note(kiln, "commit.md", "Commit only when asked", "Leave changes uncommitted.", pinned=True)
    write_note(kiln, "secret.md", "Hidden", "Hidden.", pinned=True, private=True)
    write_note(kiln, "other.md", "Elsewhere", "Elsewhere.", pinned=True, project="host/other")

    def start(compacted):
        return context.for_start(kiln, folder=tmp_path, session="one", compacted=compacted)

    first = start(False)
    assert "Commit only when asked" in first
    assert not any(title in first for title in (PNPM_TITLE, "Hidden", "Elsewhere"))
    assert context.for_prompt(kiln, PNPM_PROMPT, folder=tmp_path, session="one")
    assert (start(False), start(True)) == ("", first)
    assert context.for_prompt(kiln, PNPM_PROMPT, folder=tmp_path, session="one")
