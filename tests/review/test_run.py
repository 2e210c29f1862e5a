"""Reviews through the real anthropic SDK, against a scripted server."""

import json

import pytest

from reflect.kiln.kiln import open_kiln
from reflect.kiln.notes import read_note
from reflect.review.prompt import KILN_PROMPT
from reflect.review.run import review_transcripts
from reflect.staging.pending import accept, list_proposals, reject
from tests.support.builders import (
    lesson,
    make_repository,
    write,
    write_chat,
    write_note,
    write_proposal,
    write_user_config,
)
from tests.support.model_server import Scripted

RULE = "No, always run the tests with just test, never pytest directly."
TURNS = ("Add a retry to the client.", RULE, "Thanks.")
FOUND = {
    "proposals": [
        lesson("Run the tests with just test", RULE, why="It sets up the database.", tags=["Testing"])
    ]
}
NOTHING = {"proposals": []}


@pytest.fixture
def chat(tmp_path):
    return write_chat(tmp_path / "chat.json", *TURNS)


def configured(kiln, server, **settings):
    return open_kiln(kiln.root, **server.settings() | settings)


def claude_session(path, session, cwd, turns):
    records = [
        {"type": "user", "uuid": f"u{number}", "parentUuid": None, "sessionId": session, "cwd": str(cwd)}
        | {"message": {"role": "user", "content": turn}}
        for number, turn in enumerate(turns)
    ]
    return write(path, "".join(json.dumps(record) + "\n" for record in records))


def test_a_lesson_is_staged_with_its_evidence_and_project(reviewed_by_model, server, tmp_path):
    project = make_repository(tmp_path / "shop", "git@example.com:acme/shop.git")
    server.reply(FOUND)
    [outcome] = review_transcripts(
        reviewed_by_model, claude_session(tmp_path / "s.jsonl", "s1", project, TURNS)
    )
    [proposal] = list_proposals(reviewed_by_model)
    assert (outcome.status, outcome.proposals) == ("reviewed", [proposal.id])
    assert proposal.body == "Run the tests with just test.\n\n**Why:** It sets up the database."
    assert (proposal.session, proposal.project, proposal.tags) == ("s1", "example.com/acme/shop", ["testing"])
    assert [item.quote for item in proposal.evidence] == [RULE]
    assert server.requests[0]["output_config"]["format"]["type"] == "json_schema"


def test_nothing_to_save_is_a_result_and_is_not_paid_for_twice(reviewed_by_model, server, chat):
    server.reply(NOTHING)
    first, second = review_transcripts(reviewed_by_model, chat, chat)
    assert (first.status, first.reason) == ("reviewed", "nothing to save")
    assert (second.status, second.reason, len(server.requests)) == ("skipped", "already reviewed", 1)


@pytest.mark.parametrize(
    "stop",
    ["max_tokens", "refusal", "pause_turn", "model_context_window_exceeded", "schema_enforcement_failed"],
)
def test_a_failure_is_never_nothing_to_save_and_is_tried_again(reviewed_by_model, server, chat, stop):
    server.respond = lambda _: Scripted(NOTHING, stop=stop)
    assert review_transcripts(reviewed_by_model, chat)[0].status == "failed"
    server.reply(FOUND)
    assert len(review_transcripts(reviewed_by_model, chat)[0].proposals) == 1


@pytest.mark.parametrize(
    ("settings", "reason"), [({"enabled": False}, "`enabled`"), ({"min_turns": 4}, "3 human turns")]
)
def test_a_skipped_session_costs_nothing_and_is_reviewed_once_allowed(kiln, server, chat, settings, reason):
    [outcome] = review_transcripts(configured(kiln, server, **settings), chat)
    assert (outcome.status, server.requests) == ("skipped", [])
    assert reason in outcome.reason
    server.reply(FOUND)
    assert review_transcripts(configured(kiln, server), chat)[0].status == "reviewed"


def test_a_slow_model_times_out(kiln, server, chat):
    server.reply(FOUND, delay=30)
    [outcome] = review_transcripts(configured(kiln, server, timeout=0.3), chat)
    assert (outcome.status, "`timeout`" in outcome.reason) == ("failed", True)


def test_the_cap_applies_after_the_checks(kiln, server, chat):
    drafts = [
        lesson("An invented rule", "never said this", confidence=1),
        lesson("A lesser rule", RULE, confidence=0.7),
    ]
    server.reply({"proposals": [*drafts, FOUND["proposals"][0] | {"confidence": 0.9}]})
    [outcome] = review_transcripts(configured(kiln, server, max_proposals=1), chat)
    assert [proposal.title for proposal in list_proposals(kiln)] == ["Run the tests with just test"]
    assert outcome.dropped == {"its quote is not in the session": 1, "over `max_proposals`": 1}


def test_an_instruction_dump_and_an_invented_quote_stage_nothing(reviewed_by_model, server, tmp_path):
    """mem0ai/mem0#4573"""
    dump = "<system-reminder>Contents of CLAUDE.md: Always indent with tabs.</system-reminder>hello"
    drafts = [
        lesson("The user is a senior engineer", "I am a senior engineer"),
        lesson("Use tabs", "Always indent with tabs"),
    ]
    server.reply({"proposals": drafts})
    review_transcripts(reviewed_by_model, write_chat(tmp_path / "c.json", dump, "thanks", "bye"))
    assert list_proposals(reviewed_by_model) == []
    assert "tabs" not in server.prompts[0]


def test_only_the_new_part_of_a_resumed_or_forked_session_is_sent(reviewed_by_model, server, tmp_path):
    server.reply(NOTHING, times=3)
    for name, turns in (("a", TURNS), ("a", [*TURNS, "Resumed here."]), ("fork", [*TURNS, "Forked here."])):
        review_transcripts(
            reviewed_by_model, claude_session(tmp_path / f"{name}.jsonl", name, tmp_path, turns)
        )
    assert [RULE in prompt for prompt in server.prompts] == [True, False, False]
    assert "Resumed here." in server.prompts[1]
    assert "Forked here." in server.prompts[2]


def test_a_long_session_is_reviewed_in_parts_and_finished_parts_are_kept(kiln, server, tmp_path):
    """openai/codex#38860"""
    turns = [f"Step {number}: " + "please tidy the next module a little. " * 12 for number in range(60)]
    chat = write_chat(tmp_path / "long.json", *turns[:30], RULE, *turns[30:])
    kiln = configured(kiln, server, context_tokens=4096)
    server.reply(NOTHING)
    server.fail(400)
    assert review_transcripts(kiln, chat)[0].status == "failed"
    server.respond = lambda body: FOUND if RULE in json.dumps(body) else NOTHING
    assert len(review_transcripts(kiln, chat)[0].proposals) == 1
    assert all(any(f"Step {number}:" in prompt for prompt in server.prompts) for number in range(60))
    assert sum("Step 0:" in prompt for prompt in server.prompts) == 1


def test_a_dry_run_is_exactly_the_request_and_changes_nothing(reviewed_by_model, server, chat):
    [request] = review_transcripts(reviewed_by_model, chat, dry_run=True)[0].requests
    assert (server.requests, request.tokens > 0, request.cost > 0) == ([], True, True)
    server.reply(FOUND)
    review_transcripts(reviewed_by_model, chat)
    assert server.prompts == [f"{request.system}\n{request.user}"]


def test_a_kiln_can_replace_the_prompt(reviewed_by_model, server, chat):
    write(reviewed_by_model.root / KILN_PROMPT, "Look only for rules about {braces}.".encode("utf-16"))
    server.reply(NOTHING)
    review_transcripts(reviewed_by_model, chat)
    assert "Look only for rules about {braces}." in server.prompts[0]
    assert "negative claim" not in server.prompts[0]


def test_the_model_is_told_the_nearest_notes_the_queue_and_the_rejections(reviewed_by_model, server, chat):
    kiln = reviewed_by_model
    write_note(kiln, "tests.md", "Run tests with pytest", "Run the tests with pytest directly.")
    write_proposal(kiln, "waiting", "Squash before merging")
    reject(kiln, write_proposal(kiln, "no", "Use tabs"), reason="a one-off")
    server.reply(NOTHING)
    review_transcripts(kiln, chat)
    for told in (
        "Run the tests with pytest directly.",
        "Squash before merging",
        "Use tabs (reason: a one-off)",
    ):
        assert told in server.prompts[0]


def test_an_update_keeps_what_was_redacted_from_the_model(reviewed_by_model, server, chat):
    kiln = reviewed_by_model
    write_note(
        kiln, "tests.md", "Run tests", "Run the tests with pytest directly.\n\nAsk qa@shop-team.io for help."
    )
    text = "Run the tests with just test.\n\nAsk [redacted:email] for help."
    server.reply({"proposals": [lesson("Use just test", RULE, text, kind="update", target="tests.md")]})
    [outcome] = review_transcripts(kiln, chat)
    assert list_proposals(kiln)[0].detail("base_hash") == read_note(kiln.root, "tests.md").hash
    accept(kiln, outcome.proposals[0])
    assert (
        read_note(kiln.root, "tests.md").body
        == "Run the tests with just test.\n\nAsk qa@shop-team.io for help."
    )


def test_an_update_to_a_note_that_was_not_shown_is_dropped(reviewed_by_model, server, chat):
    write_note(reviewed_by_model, "diary.md", "Run the tests", "Dear diary.", private=True)
    server.reply({"proposals": [lesson("Use just test", RULE, kind="update", target="diary.md")]})
    assert review_transcripts(reviewed_by_model, chat)[0].proposals == []


def test_a_skill_draft_becomes_a_skill(reviewed_by_model, server, chat):
    draft = lesson(
        "Run the tests", RULE, "1. Run just test.", kind="skill", target="run-tests", why="Before a push."
    )
    server.reply({"proposals": [draft, draft | {"target": "Bad Name"}]})
    [outcome] = review_transcripts(reviewed_by_model, chat)
    made = accept(reviewed_by_model, *outcome.proposals)
    assert 'description: "Before a push."' in (reviewed_by_model.root / made.path).read_text()


def test_a_lone_rule_that_is_called_a_skill_becomes_a_note(reviewed_by_model, server, chat):
    draft = lesson("Run the tests", RULE, "Run the tests with just test.", kind="skill", target="run-tests")
    server.reply({"proposals": [draft]})
    [outcome] = review_transcripts(reviewed_by_model, chat)
    assert accept(reviewed_by_model, *outcome.proposals).path == "run-the-tests.md"


@pytest.mark.parametrize(("durable", "staged"), [(0.9, 1), (0.05, 0)])
def test_a_critic_drops_what_fails_one_criterion(kiln, server, chat, durable, staged):
    server.reply(FOUND, {"grounded": 1, "durable": durable, "actionable": 1, "clear": 1})
    [outcome] = review_transcripts(configured(kiln, server, eval_model="claude-haiku-5-5"), chat)
    assert (len(outcome.proposals), server.requests[1]["model"]) == (staged, "claude-haiku-5-5")


def test_a_session_routed_to_another_kiln_is_not_reviewed_into_this_one(reviewed_by_model, server, tmp_path):
    write_user_config(
        f'[[plugins.reflection.routes]]\npath = "{tmp_path}/work"\nkiln = "{tmp_path}/work-kiln"'
    )
    session = claude_session(tmp_path / "s.jsonl", "s", tmp_path / "work/app", TURNS)
    assert "work-kiln" in review_transcripts(reviewed_by_model, session)[0].reason
    assert server.requests == []


def test_a_named_file_that_is_no_transcript_fails_and_a_stray_one_in_a_folder_does_not(kiln, tmp_path):
    stray = write(tmp_path / "inbox/versions.json", '{"python": "3.11"}')
    paths = stray, stray.parent, tmp_path / "missing.jsonl"
    assert [outcome.status for outcome in review_transcripts(kiln, *paths)] == ["failed", "skipped", "failed"]


def test_an_accepted_trace_is_never_updated(reviewed_by_model, server, chat):
    write_note(reviewed_by_model, "t.md", "Run the tests", "Run the tests with pytest.", type="reasoning")
    server.reply({"proposals": [lesson("Use just test", RULE, kind="update", target="t.md")]})
    assert review_transcripts(reviewed_by_model, chat)[0].proposals == []


def test_with_traces_on_an_unattended_run_gives_one_trace_once(kiln, tmp_path):
    steps = [
        ("The import fails, so the package may be missing.", "pip show httpx", "Package not found"),
        ("It is missing. I will add it.", "uv add httpx && pytest", "12 passed"),
        ("The tests pass, so the missing package was the cause.", "submit", "diff --git a/uv.lock"),
    ]
    run = {
        "trajectory": [dict(zip(("thought", "action", "observation"), step, strict=True)) for step in steps],
        "history": [{"role": "user", "content": "ISSUE:\nFix the import error in the client."}],
        "info": {"exit_status": "submitted"},
    }
    path = write(tmp_path / "run.traj", json.dumps(run))
    first, second = review_transcripts(open_kiln(traces=True), path, path)
    assert (len(first.proposals), second.reason) == (1, "already reviewed")
    assert "reasoning" in list_proposals(kiln)[0].tags


def test_one_malformed_draft_does_not_cost_the_others(reviewed_by_model, server, chat):
    server.reply({"proposals": [{"title": "No lesson"}, lesson("Use just test", RULE, type="workflow")]})
    [outcome] = review_transcripts(reviewed_by_model, chat)
    assert (len(outcome.proposals), outcome.dropped) == (1, {"empty or shapeless": 1})


def test_an_update_to_a_redacted_line_becomes_a_new_note(reviewed_by_model, server, chat):
    write_note(reviewed_by_model, "t.md", "Run tests", "Run the tests with pytest, or ask qa@shop-team.io.")
    text = "Run the tests with just test, or ask [redacted:email]."
    server.reply(
        {"proposals": [lesson("Run the tests with just test", RULE, text, kind="update", target="t.md")]}
    )
    review_transcripts(reviewed_by_model, chat)
    [proposal] = list_proposals(reviewed_by_model)
    assert (proposal.kind, proposal.lesson) == ("create", "Run the tests with just test")
