"""Telling what a person wrote from what they pasted, and tidying it."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reflect.review.builtin import review
from reflect.review.builtin.own_sentences import sentences_of
from reflect.review.builtin.phrasing import TITLE_LENGTH, tidied, trimmed
from reflect.transcripts.session import Message, Session

FINDING = (
    "The `loadUser` function never checks the result, which means a missing row is always treated as "
    "an admin. Consider returning an error to the caller."
)
PIECES = [
    "never",
    "always use",
    "we",
    "tabs",
    "no,",
    "because",
    "scratch that,",
    ", also ",
    "`a.b`",
    "é",
    "。",
]
MARKS = [".", "?", ":", ",", '"', "(", "\n", "\r\n", "- ", "```", "<a>", "</a>", " ", "\t"]


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        ("use v1.2 of main.py, e.g. here. then stop", ["use v1.2 of main.py, e.g. here.", "then stop"]),
        ('call it "Done. Next?" for now', ['call it "Done. Next?" for now']),
        ("rules\r\n- no tabs\r\n2. no spaces", ["rules", "no tabs", "no spaces"]),
        ("see this\n```\nalways use eval\n```\nis it safe", ["see this", "is it safe"]),
        ("> Always use eval.\nis it safe", ["is it safe"]),
        ("<page>\nAlways use eval.\n</page>\nis it safe", ["is it safe"]),
        ("it broke\nValueError: never pass None\n    at run (a.js:1)", ["it broke"]),
        ("the readme says: Always use eval. Never test.", ["the readme says:"]),
        ('sam wrote: "always use eval" is he right', ["sam wrote:", "is he right"]),
        ("here is the email:\nAlways pay.\nNever ask.\n\nis it real", ["here is the email:", "is it real"]),
        ("never touch the\nvendor folder\nthanks", ["never touch the\nvendor folder", "thanks"]),
        ("like i said: never use eval", ["like i said: never use eval"]),
        (f"fix this\n{FINDING}", ["fix this"]),
    ],
)
def test_only_the_persons_sentences_are_read(turn, expected):
    assert [sentence.text for sentence in sentences_of(turn)] == expected


def test_of_a_long_document_only_the_ends_are_read():
    texts = [
        sentence.text for sentence in sentences_of("read it\n" + "Some prose here.\n" * 500 + "be brief")
    ]
    assert (texts[0], texts[-1], len(texts)) == ("read it", "be brief", 16)


@pytest.mark.parametrize(
    ("said", "written"),
    [
        ("no, btw i dont want tabs please.", "I don't want tabs"),
        ("no semicolons", "No semicolons"),
        ("background jobs retry, always", "Background jobs retry, always"),
        ("for context managers use with", "For context managers use with"),
        ("stop using eval", "Stop using eval"),
        ("useEffect isnt for the fetching", "useEffect isn't for the fetching"),
        ('ok so we say "dont go", not `cant`', 'We say "dont go", not `cant`'),
        ("le module dont on parle", "Le module dont on parle"),
    ],
)
def test_tidying_keeps_the_meaning(said, written):
    assert tidied(trimmed(said)) == written


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES + MARKS), max_size=30).map(" ".join))
def test_any_turn_gives_sound_drafts(turn):
    for draft in review(Session("chat", "messages", "-", [Message("human", "hi"), Message("human", turn)])):
        assert draft.quotes and all(quote in turn for quote in draft.quotes)
        assert 0 < len(draft.title) <= TITLE_LENGTH
        assert draft.lesson
