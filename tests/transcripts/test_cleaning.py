"""Injected text is removed, and long output is clipped without exposing a secret."""

import pytest

from reflect import markers
from reflect.transcripts import read_sessions
from reflect.transcripts.injected import strip_injected
from reflect.transcripts.tools import shorten
from tests.support.transcripts import Reply, Shell, write_claude_code, write_codex, write_gemini

OPENED = f"{markers.RECALL_OPEN}\nUse tabs"
RECALLED = OPENED + markers.RECALL_CLOSE
FILLER = "an ordinary line\n" * 200


@pytest.mark.parametrize(
    "text",
    [
        f"{RECALLED}\nthanks",
        f"thanks\n{OPENED}",
        f"thanks {markers.EXPORT_OPEN}Use tabs{markers.EXPORT_CLOSE}",
        f"<system-reminder>{OPENED}</system-reminder>thanks",
        f"<system-reminder>{OPENED}</system-reminder> never{markers.RECALL_CLOSE}</system-reminder>thanks",
        f"<hook_context>{RECALLED}</hook_context>\n\nthanks",
        "thanks\n<system-reminder>\nUse tabs",
        "# AGENTS.md instructions for /srv\n\n<INSTRUCTIONS>\nUse tabs\n</INSTRUCTIONS>\nthanks",
        "--- Context from: GEMINI.md ---\nUse tabs\n--- End of Context from: GEMINI.md ---\nthanks",
        "thanks\nContents of /srv/CLAUDE.md (project instructions, checked into the codebase):\n\nUse tabs",
    ],
)
def test_injected_text_goes_and_the_persons_stays(text):
    """mem0ai/mem0#4573"""
    assert strip_injected(text) == "thanks"


@pytest.mark.parametrize(
    "text", ["why is a <system-reminder> tag shown? hide it", "put it in CLAUDE.md: tabs "]
)
def test_talk_about_such_text_is_kept(text):
    assert strip_injected(text) == text


@pytest.mark.parametrize("write", [write_claude_code, write_codex, write_gemini])
def test_recalled_notes_are_removed_from_every_role(tmp_path, write):
    """vectorize-io/hindsight#360"""
    turns = [f"{RECALLED}Go", Reply(f"OK {RECALLED}", thinking=RECALLED), Shell("cat", f"out {RECALLED}")]
    [session] = read_sessions(write(tmp_path / "session.jsonl", turns))
    assert [message.text + message.thinking for message in session.messages] == ["Go", "OK", "out"]


def test_long_output_keeps_its_head_and_tail():
    clipped = shorten(f"first\n{FILLER}last")
    assert clipped.startswith("first\n") and clipped.endswith("\nlast") and len(clipped) < 2100


@pytest.mark.parametrize("filler", ["word ", "line\n"])
def test_no_cut_halves_a_token_or_parts_it_from_its_name(filler):
    token = "Q" * 40
    for shift in range(180, 210):
        for before, after in ((shift, 600), (600, shift)):
            clipped = shorten(f"{filler * before}password: {token} {filler * after}")
            assert "Q" not in clipped or f"password: {token}" in clipped


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<private>", "</private>"),
        ("<PRIVATE>", ""),
        ("<private><private>x</private>", "</private>"),
        ("-----BEGIN " + "PRIVATE KEY-----", "-----END " + "PRIVATE KEY-----"),
    ],
)
def test_no_cut_exposes_the_inside_of_a_private_block(opening, closing):
    assert "hidden" not in shorten(FILLER + opening + "\nhidden" * 400 + closing)
