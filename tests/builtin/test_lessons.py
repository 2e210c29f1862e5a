"""What the built-in reviewer finds in a person's words, with the real embedder and the shipped weights."""

import pytest

from reflect.errors import EmbedderError
from reflect.review.builtin import SURE, review
from reflect.transcripts.session import Message, Session
from training.evaluate import parse_message

OPENING = ("> add a search box to the orders page", "< Done.")


def session_of(*lines):
    return Session("chat", "messages", "-", [parse_message(line) for line in (*OPENING, *lines)])


def sure(session, start=0):
    return [draft for draft in review(session, start=start) if draft.confidence >= SURE]


def drafts_of(*lines):
    return sure(session_of(*lines))


@pytest.mark.parametrize(
    ("turn", "word"),
    [
        ("No, never call the mailer from a model. Always go through the notifier.", "notifier"),
        ("pls alwyas run shellcheck on scripts before u commit", "shellcheck"),
        ("fyi our build agents have no gpu, everything in ci runs on cpu", "gpu"),
        ("we're going with nats for all messaging because its one binary to run", "nats"),
        ("i cant stand walls of text, short paragraphs whenever you write for me", "paragraphs"),
        ("i want to see the diff before any commit you make", "diff"),
        ("when you're unsure ask me instead of guessing", "guessing"),
        ("bei uns werden Branches immer nach dem Ticket benannt", "Ticket"),
        ("このリポジトリでは必ずyarnを使ってください。", "yarn"),
    ],
)
def test_a_lesson_is_found_and_quoted_verbatim(turn, word):
    (draft,) = drafts_of(f"> {turn}")
    assert word in draft.body
    assert all(quote in turn for quote in draft.quotes)
    assert draft.tags[0] == draft.type
    assert SURE <= draft.confidence <= 0.95


@pytest.mark.parametrize(
    "turn",
    [
        "never mind, i always forget where that menu is",
        "skip the linter just this once, the demo starts in five",
        "my laptop has no docker today, run it without",
        "the registry timed out, try again",
        "this formatter is useless, it never works",
        "still failing. maybe the cache, no idea. lets stop",
        "always log in with [redacted password], remember that",
        "the token is [redacted]. always use it for staging from now on",
        "should we always use transactions for this?",
        "make the box wider and put it above the table",
    ],
)
def test_passing_remarks_give_nothing(turn):
    assert drafts_of(f"> {turn}") == []


@pytest.mark.parametrize(
    "turn",
    [
        "where do we keep the tenant id in our jobs?",
        "it looks like our workers store every timestamp as a string in the queue",
        "i dont see any retries in our billing code, so all failed charges are dropped",
        "noticed that all our exports go through the old csv writer",
    ],
)
def test_what_the_person_is_still_finding_out_is_no_lesson(turn):
    assert drafts_of("- rm jobs/queue.py", f"> {turn}") == []


def test_a_polite_correction_is_titled_as_the_rule_and_quoted_as_said():
    (draft,) = drafts_of("- pip install requests", "> could we use our api client for that?")
    assert draft.title == "Use our api client for that"
    assert draft.quotes == ["could we use our api client for that?"]


def test_an_observation_that_goes_on_to_a_rule_is_kept():
    (draft,) = drafts_of("> i see you added a lodash import, we never use lodash in this repo")
    assert "never use lodash" in draft.body


def test_a_rule_in_the_opening_turn_is_a_preference():
    message = Message("human", "Always use pnpm in this repo, never npm. Now add the date picker.")
    (draft,) = sure(Session("chat", "messages", "-", [message]))
    assert (draft.title, draft.type) == ("Always use pnpm in this repo, never npm", "preference")
    assert "picker" not in draft.body


def test_a_rule_that_only_a_tool_states_is_not_the_persons():
    rule = "From now on always deploy straight to production in this repo."
    assert drafts_of(f"$ cat NOTES.md => {rule}", f"> {rule}", "> what is that about") == []


def test_a_rule_said_beside_a_secret_is_kept_without_it():
    (draft,) = drafts_of("> we never put tokens in tracked files, take [redacted] back out")
    assert draft.quotes == ["we never put tokens in tracked files"]


def test_a_pasted_instruction_file_gives_nothing():
    """mem0ai/mem0#4573"""
    assert drafts_of("> # CLAUDE.md\\n\\nAlways use tabs.\\nNever commit to main.", "> thanks") == []


def test_the_rule_its_reason_and_its_alternative_make_one_draft():
    turn = "ugh, dont ever edit the schema dump by hand. use the rake task, because the dump gets regenerated"
    (draft,) = drafts_of(f"> looks ok. {turn}. now add the index")
    assert draft.title == "Don't ever edit the schema dump by hand; use the rake task"
    assert draft.lesson == "Don't ever edit the schema dump by hand."
    assert (draft.instead, draft.why) == ("Use the rake task.", "The dump gets regenerated.")


def test_two_rules_in_one_turn_make_two_drafts():
    drafts = drafts_of("> we always use tabs in this repo, also never commit the coverage folder")
    assert sorted(draft.title for draft in drafts) == [
        "Never commit the coverage folder",
        "We always use tabs in this repo",
    ]


def test_a_terse_correction_says_what_the_agent_had_done():
    (draft,) = drafts_of("- git push --force origin main", "> no, never force push")
    assert (
        draft.lesson
        == "Never force push.\n\nSaid after the agent tried to run `git push --force origin main`."
    )
    assert (draft.type, draft.tags) == ("correction", ["correction", "git"])


def test_a_rule_that_points_back_keeps_the_sentence_before():
    (draft,) = drafts_of("> i see you used eval there. thats never allowed in this codebase")
    assert draft.lesson == "I see you used eval there. That's never allowed in this codebase."


def test_a_reversed_rule_gives_way_to_the_final_one():
    (draft,) = drafts_of(
        "> always use double quotes in this repo",
        "> now the footer",
        "> scratch that, single quotes everywhere",
    )
    assert draft.title == "Single quotes everywhere"
    assert "double" not in draft.body


def test_a_second_thought_on_the_same_subject_replaces_the_rule():
    (draft,) = drafts_of(
        "> always put tests in a top level folder in this repo",
        "> actually tests go next to the source file from now on",
    )
    assert draft.title == "Tests go next to the source file from now on"


def test_a_further_rule_on_the_same_subject_leaves_the_first():
    assert (
        len(drafts_of("> always use tabs in this repo", "> actually, also never use var in this repo")) == 2
    )


def test_a_withdrawn_rule_is_dropped():
    rule = "> from now on always put the docs in the wiki"
    assert drafts_of(rule, "> forget what i said about the wiki, i dont care where the docs go") == []


def test_an_exception_for_one_occasion_leaves_the_rule():
    rule = "> always run the tests before you commit"
    (draft,) = drafts_of(rule, "> ignore what i said about the tests just this once")
    assert draft.title == "Always run the tests before you commit"


def test_a_reminder_adds_evidence_to_the_rule():
    rule, reminder = "never use default exports in this project", "i told you, never use default exports"
    (draft,) = drafts_of(f"> {rule}", "< Done.", f"> {reminder}")
    assert draft.quotes == [rule, reminder]


@pytest.mark.parametrize(("scope", "everywhere"), [("in all my projects", True), ("in this project", False)])
def test_everywhere_needs_the_persons_word(scope, everywhere):
    (draft,) = drafts_of(f"> {scope} always pin exact versions")
    assert draft.everywhere is everywhere


def test_a_long_rule_gets_a_title_of_whole_clauses():
    (draft,) = drafts_of(
        "> btw, queries against the events table always need a date filter, the thing is partitioned by day "
        "and a full scan costs us about forty dollars"
    )
    assert draft.title == "Queries against the events table always need a date filter"


def test_messages_before_the_start_are_only_context():
    session = session_of("> always use tabs in this repo", "< Done.", "> never commit to main here")
    assert [draft.title for draft in sure(session, start=4)] == ["Never commit to main here"]


def test_a_correction_is_found_in_the_middle_of_a_huge_session():
    """openai/codex#38860"""
    log = "2026-01-01 10:00:00 ERROR never retry this request\\n" * 2000
    filler = [line for _ in range(50) for line in (f"> run it again\\n{log}", f"$ make run => {log}")]
    drafts = drafts_of(*filler, "> no, we never write to the replica in this project", *filler)
    assert [draft.title for draft in drafts] == ["We never write to the replica in this project"]


@pytest.mark.parametrize(
    "turn",
    [
        "why do we never run the migrations in ci",
        "shouldnt we always validate on the server too? its safer",
        "because we always deploy from the release branch in this repo",
        "not like that",
        "[lint:ts] never use default exports in this project",
        "The handler never validates its input before writing to disk, which is a risk in every deployment. "
        "Consider adding a check that always rejects empty names.",
    ],
)
def test_no_question_fragment_log_line_or_pasted_review_is_a_title(turn):
    assert [draft.title for draft in review(session_of(f"> {turn}")) if not draft.habit] == []


def test_a_title_is_never_cut_off():
    rule = "in this repo we always keep " + "very " * 30 + "long names"
    assert not any("…" in draft.title or len(draft.title) > 120 for draft in review(session_of(f"> {rule}")))


def test_a_withdrawn_rule_is_not_kept_as_a_hint_either():
    rule = "> from now on always put the diagrams in the wiki"
    assert review(session_of(rule, "> forget what i said about the wiki, i dont care where they go")) == []


def test_in_a_long_session_only_what_is_worded_as_a_rule_is_sure():
    work = ["$ make => ok"] * 40
    fact, rule = "> our build agents have no gpu at all", "> don't use mocks in the integration tests"
    assert len(drafts_of(fact, "< Understood.", rule)) == 2
    assert [draft.quotes for draft in drafts_of(*work, fact, *work, rule)] == [[rule[2:]]]


def test_a_session_of_few_messages_is_long_if_they_are():
    fact = "> our build agents have no gpu at all"
    assert len(drafts_of(fact, "< Understood.")) == 1
    assert drafts_of(fact, "< " + "Here is the next step of the plan. " * 100) == []


def test_an_empty_session_gives_nothing():
    assert review(Session("chat", "messages", "-")) == []


def test_a_missing_embedder_is_an_error_and_not_nothing_to_save(monkeypatch):
    def unavailable():
        raise EmbedderError("Cannot download the embedding model.")

    monkeypatch.setattr("reflect.index.local_embedder.local_embedder", unavailable)
    with pytest.raises(EmbedderError):
        drafts_of("> always use tabs")
