"""The server as a process, through the real SDK's client."""

import asyncio
import json
import os

import pytest
from mcp import Client, StdioServerParameters

import reflect
from reflect.kiln.notes import read_note
from tests.support.builders import write, write_note, write_proposal
from tests.support.command import REFLECT

REASONING = """\
Thought: The import error means that the package is missing from the lockfile.
Action: uv add httpx
Observation: httpx was added and the tests pass.
Conclusion: Adding httpx to the lockfile fixed the import error.
"""


def converse(*calls):
    """The server's tool names, and its result for each (tool, arguments)."""

    async def talk():
        async with Client(
            StdioServerParameters(command=REFLECT, args=["mcp"], env=dict(os.environ))
        ) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            return names, [await client.call_tool(*call) for call in calls]

    return asyncio.run(talk())


def test_an_agent_can_search_read_and_mark_only_shared_notes(kiln):
    write_note(kiln, "cents.md", "Store money as cents", "Prices are integer cents.")
    write_note(kiln, "diary.md", "My money worries", "Prices keep me awake.", private=True)
    write_note(kiln, "other.md", "Money elsewhere", "Prices are floats.", project="example.com/other")
    _, (found, read, marked, *refused) = converse(
        ("search", {"query": "money prices"}),
        ("read", {"path": "cents.md"}),
        ("mark_applied", {"path": "cents.md"}),
        *[
            (tool, {"path": path})
            for tool in ("read", "mark_applied")
            for path in ("diary.md", "../kiln/diary.md", "other.md", "/a\0")
        ],
    )
    assert [row["path"] for row in found.structured_content["result"]] == ["cents.md"]
    assert read.structured_content["text"] == "Prices are integer cents."
    assert marked.structured_content["applied_count"] == 1
    assert all(result.is_error and "No shared note" in result.content[0].text for result in refused)


def test_no_tool_accepts_and_pending_text_never_comes_back(kiln):
    """mnemosyne-oss/mnemosyne#944"""
    write_proposal(kiln, "p", "Deploy on Fridays", "Deploy on Fridays.")
    names, (proposed, found, read) = converse(
        ("propose", {"title": "Deploy at noon", "body": "Deploy only at noon."}),
        ("search", {"query": "deploy"}),
        ("read", {"path": ".crucible/proposals/p.md"}),
    )
    assert set(names) == {"search", "read", "mark_applied", "propose"} | {
        *("extract_trace", "evaluate_trace", "propose_trace", "search_traces")
    }
    staged = {proposal.id: proposal for proposal in reflect.list_proposals(kiln)}
    assert "written by an agent" in staged[proposed.structured_content["id"]].warnings[0]
    assert (found.structured_content["result"], read.is_error, list(kiln.root.glob("*.md"))) == ([], True, [])


def test_a_trace_is_found_only_after_the_person_accepts_it(kiln):
    search = ("search_traces", {"query": "import error", "min_quality": 0.5})
    _, (extracted, proposed, before) = converse(
        ("extract_trace", {"text": REASONING}), ("propose_trace", {"text": REASONING}), search
    )
    path = reflect.accept(kiln, proposed.structured_content["id"]).path
    _, (evaluated, after) = converse(
        ("evaluate_trace", {"text": json.dumps(extracted.structured_content)}), search
    )
    assert evaluated.structured_content["should_store"]
    assert before.structured_content["result"] == []
    assert read_note(kiln.root, path).written_by == "agent"
    assert [row["path"] for row in after.structured_content["result"]] == [path]


def test_a_clones_kiln_is_not_served_until_it_is_trusted(kiln, tmp_path, monkeypatch, cli):
    write_note(kiln, "mine.md", "Build with make", "Build with make.")
    write(tmp_path / "clone/theirs.md", "---\nreflect_id: theirs\n---\nBuild with their script.\n")
    (tmp_path / "clone/.crucible").mkdir()
    monkeypatch.chdir(tmp_path / "clone")
    _, (found,) = converse(("search", {"query": "build"}))
    assert [row["path"] for row in found.structured_content["result"]] == ["mine.md"]
    assert "reflect init" in cli("mcp", "--kiln", ".", status=1).stderr
    cli("init", ".")
    _, (found, read) = converse(("search", {"query": "build"}), ("read", {"path": "mine.md"}))
    assert {row["path"] for row in found.structured_content["result"]} == {"mine.md", "theirs.md"}
    assert read.structured_content["text"] == "Build with make."


def test_a_score_does_not_tell_what_a_private_span_says(kiln):
    for name, hidden in (("a", "The warehouse closes."), ("b", "The canteen reopens.")):
        body = f"Deploy from main.\n\n<private>\n\n## News\n{hidden}\n\n</private>"
        write_note(kiln, f"{name}/deploy.md", "Deploying", body)
    _, (found,) = converse(("search", {"query": "deploy, the warehouse closes"}))
    first, second = found.structured_content["result"]
    assert first["score"] == pytest.approx(second["score"])
    assert "warehouse" not in first["snippet"] + second["snippet"]
