import pytest

import reflect
from reflect.errors import NotFoundError, SettingError
from reflect.retrieval import delivery
from tests.support.builders import (
    lesson,
    make_repository,
    snapshot,
    write,
    write_chat,
    write_note,
    write_proposal,
)

RULE = "Always run the linter before you commit."


@pytest.fixture
def note(kiln):
    evidence = {"evidence": [{"quote": RULE, "agent": "codex"}]}
    write_proposal(
        kiln, "p", "Lint before committing", RULE, session="[[first]]", confidence=0.8, reflection=evidence
    )
    return reflect.accept(kiln, "p").path


def test_provenance_and_counts_survive_a_rename(kiln, note, cli):
    cli("notes", "applied", note)
    (kiln.root / note).rename(kiln.root / "renamed.md")
    shown = cli.json("notes", "show", "renamed")
    assert (shown["applied_count"], shown["recalled_count"], shown["session"]) == (1, 0, "first")
    assert shown["provenance"][0]["quotes"] == [RULE]
    assert RULE in cli("notes", "show", "Lint before committing").stdout


def test_counts_follow_a_renamed_note_that_has_no_id(kiln):
    write_note(kiln, "mine.md", "Mine", "My own note.")
    reflect.mark_applied(kiln, "mine.md")
    (kiln.root / "mine.md").rename(kiln.root / "moved.md")
    assert reflect.show_note(kiln, "moved.md").applied_count == 1


def test_the_list_filters_and_sorts(kiln, note, cli):
    write_note(kiln, "z.md", "Mine", "My own note.", confidence=0.2)
    reflect.mark_applied(kiln, "z")

    def paths(*options):
        return [row["path"] for row in cli.json("notes", "list", *options)]

    assert paths("--sort", "use") == ["z.md", note]
    assert paths("--session", "first") == paths("--min-confidence", "0.5") == [note]
    assert "z.md" in cli("notes", "list").stdout


def test_an_edit_changes_only_what_is_given_and_is_embedded(kiln, note, cli):
    before = (kiln.root / note).read_text()
    cli("notes", "edit", note, "--body", "Water the ferns weekly.", "--confidence", "0.4")
    assert (kiln.root / note).read_text() == before.replace(RULE, "Water the ferns weekly.").replace(
        ": 0.8", ": 0.4"
    )
    assert cli.json("status")["unindexed"] == 0
    with pytest.raises(SettingError):
        reflect.edit_note(kiln, note, confidence=2)


def test_a_deleted_note_is_in_no_store(kiln, note, cli, home):
    cli("index")
    cli("notes", "delete", note)
    kiln.ledger.close()
    assert [
        path for root in (home, kiln.root) for path, data in snapshot(root).items() if b"linter" in data
    ] == []
    assert cli.json("search", RULE) == []


def test_a_name_cannot_reach_outside_the_notes(kiln, tmp_path):
    write(tmp_path / "outside.md", "text")
    write_proposal(kiln, "p", "Pending")
    for name in ("../outside.md", str(tmp_path / "outside.md"), ".crucible/proposals/p.md"):
        with pytest.raises(NotFoundError):
            reflect.delete_note(kiln, name)


def test_a_replaced_note_can_be_restored(kiln, note, cli):
    reflect.accept(kiln, write_proposal(kiln, "p", "Let CI lint", "Leave it to CI."), replace=note)
    assert note not in [hit.path for hit in reflect.recall_notes(kiln, RULE).hits]
    cli("notes", "restore", note)
    assert note in [hit.path for hit in reflect.recall_notes(kiln, RULE).hits]


def test_pinning_and_unpinning_leaves_the_bytes_as_they_were(kiln, note, cli):
    before = (kiln.root / note).read_bytes()
    assert cli.json("notes", "pin", note)["pinned"]
    cli("notes", "pin", note, "--off")
    assert (kiln.root / note).read_bytes() == before


@pytest.mark.parametrize("recalled", [False, True])
def test_a_repeated_correction_counts_against_its_note(
    reviewed_by_model, note, server, tmp_path, cli, recalled
):
    kiln = reviewed_by_model
    assert [advice.path for advice in reflect.kiln_status(kiln).never_used] == [note]
    if recalled:
        assert delivery.for_prompt(kiln, "run the linter and commit", folder=str(tmp_path), session="later")
    server.reply({"proposals": [lesson("Lint before committing", RULE, RULE)]})
    [outcome] = reflect.review_transcripts(kiln, write_chat(tmp_path / "later.json", "Fix it.", RULE, "Bye."))
    status = reflect.kiln_status(kiln)
    assert (outcome.proposals, outcome.dropped) == ([], {f"already a note: {note}": 1})
    assert (len(status.ignored), len(status.missed), status.never_used) == (recalled, not recalled, [])
    assert ("reflect notes edit" if recalled else "reflect notes pin") in cli("status").stdout


def test_a_reversal_is_staged_and_is_not_counted_as_a_repeat(reviewed_by_model, note, server, tmp_path):
    reversal = "Never run the linter before you commit."
    server.reply({"proposals": [lesson("Do not lint", reversal, reversal)]})
    chat = write_chat(tmp_path / "later.json", "Fix it.", reversal, "Bye.")
    assert len(reflect.review_transcripts(reviewed_by_model, chat)[0].proposals) == 1
    assert reflect.kiln_status(reviewed_by_model).missed == []


def test_export_keeps_other_bytes_checks_in_ci_and_is_not_recalled_again(kiln, note, cli, tmp_path):
    project = make_repository(tmp_path / "shop", "git@example.com:me/shop")
    agents = write(project / "AGENTS.md", b"# Ours\r\n\r\nKeep this.\r\n")
    for name, fields in {
        "cents": {},
        "secret": {"private": True},
        "other": {"project": "example.com/me/x"},
    }.items():
        fields = {"reflect_id": name, "project": "example.com/me/shop"} | fields
        write_note(kiln, f"{name}.md", f"Store money as {name}", "Prices are integer cents.", **fields)
    prompt = "store the prices as integer cents"
    assert [row["path"] for row in cli.json("recall", prompt, cwd=project)] == ["cents.md"]
    cli("export", "--check", cwd=project, status=1)
    assert cli.json("export", cwd=project)["notes"] == ["cents.md"]
    cli("export", "--check", cwd=project)
    assert agents.read_bytes().startswith(b"# Ours\r\n\r\nKeep this.\r\n")
    assert cli.json("recall", prompt, cwd=project) == []
    assert set(cli.json("export", "--global", cwd=project)["notes"]) == {"cents.md", note}


def test_after_a_delete_undo_does_not_take_back_an_older_decision(kiln, note):
    reflect.delete_note(kiln, reflect.accept(kiln, write_proposal(kiln, "p", "Another rule")).path)
    with pytest.raises(reflect.ReflectError, match="notes delete"):
        reflect.undo(kiln)
    assert (kiln.root / note).exists()


def test_deleting_a_replaced_note_erases_its_kept_bytes(kiln):
    write_note(kiln, "old.md", "Old", "Embarrassing.")
    reflect.accept(kiln, write_proposal(kiln, "p", "New"), replace="old")
    reflect.delete_note(kiln, "old")
    assert not any(b"Embarrassing" in data for data in snapshot(kiln.data_folder).values())


def test_a_lesson_is_listed_under_each_session_that_gave_it(kiln):
    for session in ("first", "second"):
        proposal = reflect.propose(kiln, "Lint first", RULE, session=session)
    path = reflect.accept(kiln, proposal.id).path
    assert [note.path for note in reflect.list_notes(kiln, session="second")] == [path]


def test_a_short_project_name_means_the_repository_that_you_are_in(kiln, cli, tmp_path):
    project = make_repository(tmp_path / "checkout", "git@example.com:me/shop")
    add = ("proposals", "add", "--title", "Lint first", "--project", "shop", "--body")
    row = cli.json(*add, RULE, cwd=project)
    cli("proposals", "accept", row["id"])
    assert (row["project"], len(cli.json("notes", "list", "--project", "me/shop"))) == (
        "example.com/me/shop",
        1,
    )
    assert "no agent would get" in cli(*add, "Another rule.").stderr


def test_a_rule_that_only_a_private_note_holds_is_still_proposed(reviewed_by_model, server, tmp_path):
    write_note(reviewed_by_model, "diary.md", "Lint before committing", RULE, private=True)
    server.reply({"proposals": [lesson("Lint before committing", RULE, RULE)]})
    chat = write_chat(tmp_path / "later.json", "Fix it.", RULE, "Bye.")
    assert len(reflect.review_transcripts(reviewed_by_model, chat)[0].proposals) == 1
