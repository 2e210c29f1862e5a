"""Requests that become a rule only by being repeated."""

import pytest

from reflect.review.builtin import REPEATED, SURE, review
from reflect.transcripts.session import Message, Session


def habits_in(*turns):
    session = Session("chat", "messages", "-", [Message("human", turn) for turn in turns])
    return {draft.habit: draft for draft in review(session) if draft.habit}


@pytest.mark.parametrize(
    ("turn", "habit"),
    [
        ("could you add a test for the retry logic?", "add-tests"),
        ("looks good. rename the flag and update the readme", "update-docs"),
        ("ok do it, but on a new branch", "new-branch"),
        ("the linter is still failing", "lint"),
    ],
)
def test_a_request_is_drafted_as_its_rule_and_quoted_as_said(turn, habit):
    draft = habits_in(turn)[habit]
    assert draft.quotes[0] in turn and "?" not in draft.title
    assert draft.confidence < SURE


@pytest.mark.parametrize(
    "turn",
    [
        "don't add a test for this one",
        "no need to update the readme",
        "commit and push",
        "make the header blue",
        "add a test that logs in with [redacted password]",
    ],
)
def test_a_refusal_or_an_ordinary_order_asks_for_no_habit(turn):
    assert habits_in(turn) == {}


def test_a_session_counts_once_however_often_it_asks():
    assert (
        len(habits_in("add a test for the cart", "and add a test for the checkout")["add-tests"].quotes) == 1
    )


def test_two_plain_requests_add_up_to_a_proposal():
    drafts = [habits_in(turn)["add-tests"] for turn in ("add a test for that", "please add a test for this")]
    assert sum(draft.confidence for draft in drafts) >= REPEATED
