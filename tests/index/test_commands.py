import pytest

from reflect.ledger import usage
from reflect.retrieval import client
from tests.support.builders import make_repository, write_note
from tests.support.indexing import PNPM_PROMPT, PNPM_TITLE, write_pnpm, write_three
from tests.support.watcher import watching

HEAVY = {"chromadb", "numpy", "onnxruntime", "huggingface_hub", "tokenizers", "watchdog"}


def imported(cli, *arguments):
    lines = cli(*arguments, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def test_index_reports_what_it_did(kiln, cli):
    write_three(kiln)
    assert cli("index").stdout == "Indexed 3 notes: 3 new, 3 passages embedded.\n"
    assert cli("index").stdout == "Indexed 3 notes: nothing has changed.\n"


def test_an_index_with_nothing_to_do_imports_nothing_heavy(kiln, cli):
    write_three(kiln)
    client.sync(kiln)
    assert not imported(cli, "index") & HEAVY


def test_a_search_through_the_watcher_imports_nothing_heavy(kiln, cli):
    write_three(kiln)
    with watching(kiln):
        assert not imported(cli, "search", "pnpm") & HEAVY


def test_search_rows(kiln, cli):
    write_three(kiln)
    (row,) = cli.json("search", "goose", "fat", "-n", 1)
    assert list(row) == ["path", "title", "score", "snippet"]
    assert (row["path"], row["title"]) == ("food/potatoes.md", "Roast potatoes")
    assert cli.json("search", "goose", "--explain")[0]["why"]


def test_an_empty_kiln_gives_an_empty_list(kiln, cli):
    assert cli.json("search", "anything") == cli.json("recall", "anything") == []


def test_plain_output_keeps_a_notes_text_harmless(kiln, cli):
    write_note(kiln, "a.md", "[[Link]] \x1b[31m[/red]", "About walruses.")
    assert cli("search", "walruses").stdout.startswith("[[Link]] <U+001B>[31m[/red]\n  a.md  (")


def test_a_query_may_start_with_a_dash(kiln, cli):
    write_note(kiln, "a.md", "Pushing", "Use --force-with-lease.")
    assert "a.md" in cli("search", "--", "--force-with-lease").stdout


@pytest.mark.parametrize(
    "query",
    ["", " ", '"', "a AND", "NEAR(", "title:*", "'; --", "\0", "\ud800", "🎉", "pnpm " * 100_000],
    ids=lambda query: ascii(query[:10]),
)
def test_any_text_is_a_safe_query(kiln, query):
    write_pnpm(kiln)
    for results in (client.search(kiln, query), client.recall(kiln, query)):
        assert results.notices == []
        assert {hit.path for hit in results.hits} <= {"pnpm.md"}


def test_project_dot_is_this_folders(kiln, cli, tmp_path):
    repository = make_repository(tmp_path / "api", "https://example.com/a/api")
    write_pnpm(kiln, "ours.md", project="example.com/a/api")
    write_pnpm(kiln)
    assert [row["path"] for row in cli.json("search", "pnpm", "--project", ".", cwd=repository)] == [
        "ours.md"
    ]
    assert "no git repository" in cli("search", "pnpm", "--project", ".", status=1).stderr


@pytest.mark.parametrize("option", [("-n", "0"), ("--kind", "poem"), ("--min-confidence", "2")])
def test_a_bad_option_is_a_usage_error(kiln, cli, option):
    assert option[0] in cli("search", "x", *option, status=2).stderr


def test_recall_counts_a_use_only_with_a_session(kiln, cli):
    write_three(kiln)
    assert [row["title"] for row in cli.json("recall", "-", stdin=PNPM_PROMPT)] == [PNPM_TITLE]
    assert usage.counts(kiln.ledger) == {}
    assert [len(cli.json("recall", PNPM_PROMPT, "--session", "one")) for _ in range(2)] == [1, 0]
    assert usage.counts(kiln.ledger) == {"pnpm.md": {"recalled": 1}}
