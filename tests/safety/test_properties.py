import json
import random
import shutil
import string

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import reflect
from reflect.errors import NotFoundError, TargetError
from reflect.kiln import queue
from reflect.kiln.notes import MARKDOWN, is_excluded, read_note
from reflect.kiln.targets import checked_target
from reflect.redact import redact
from tests.support.builders import lesson, snapshot, write, write_proposal

AWKWARD = [
    "---",
    "+++",
    "\n",
    "\r\n",
    '"',
    "'",
    ": ",
    "#",
    "[[a]]",
    "\\",
    "no",
    "null",
    "~",
    "\x1b[2J",
    "\u2028",
    "日本",
    " ",
]
texts = (
    st.lists(st.sampled_from(AWKWARD) | st.text(max_size=6), min_size=1, max_size=8)
    .map("".join)
    .filter(str.strip)
)
PARTS = [
    "..",
    ".",
    "",
    "a",
    "out",
    "~",
    ".git",
    ".crucible",
    "a.md",
    "..\\",
    "C:",
    "%2e%2e",
    "\0",
    "．．",
    "A.MD ",
]
paths = st.lists(st.sampled_from(PARTS) | st.text(max_size=4), min_size=1, max_size=5).map("/".join)


@settings(max_examples=60)
@given(texts, st.lists(texts, max_size=2), texts)
def test_any_title_tags_and_body_survive_stage_accept_and_undo(kiln, title, tags, body):
    assume(all(redact(text) == text for text in (title, body, *tags)))
    shutil.rmtree(kiln.proposals_folder)
    proposal = reflect.propose(kiln, title, body, tags=tags)
    staged = snapshot(kiln.root)
    assert [(found.title, found.tags) for found in reflect.list_proposals(kiln)] == [(title, tags)]
    path = reflect.accept(kiln, proposal.id).path
    assert read_note(kiln.root, path).title == title
    assert body.encode() in (kiln.root / path).read_bytes()
    reflect.undo(kiln)
    assert snapshot(kiln.root) == staged


@given(paths, st.sampled_from(["", ".md"]))
def test_no_target_escapes_the_kiln(kiln, tmp_path, target, suffix):
    if not (kiln.root / "out").is_symlink():
        (kiln.root / "out").symlink_to(tmp_path)
    try:
        path = checked_target(kiln.root, target + suffix)
    except TargetError:
        return
    assert (kiln.root / path).resolve().is_relative_to(kiln.root)
    assert path.lower().endswith(MARKDOWN) and not any(map(is_excluded, path.split("/")))


@given(paths)
def test_no_id_reaches_outside_the_queue(kiln, name):
    write(kiln.root / "a.md", "A note.")
    write_proposal(kiln, "\u0a00only", "A title")
    assume(not name.startswith("\u0a00"))
    with pytest.raises(NotFoundError):
        queue.find(kiln, name)


@pytest.mark.parametrize("seed", range(3))
def test_no_planted_secret_reaches_a_request_or_the_disk(reviewed_by_model, server, tmp_path, home, seed):
    """supermemoryai/claude-supermemory#122, google-gemini/gemini-cli#26525"""
    rng, kiln = random.Random(seed), reviewed_by_model

    def chars(count):
        return "".join(rng.choices(string.ascii_letters + string.digits, k=count))

    token, password, in_url, hidden, assigned = (
        "ghp_" + chars(36),
        f"tulip{seed}7!garden",
        chars(12),
        "Aunt Edna",
        chars(24),
    )
    rule = f"Always deploy with the token {token}, never with your own."
    call = {
        "type": "tool_use",
        "id": "t",
        "name": "Bash",
        "input": {"command": f"psql postgres://app:{in_url}@db/app"},
    }
    result = {
        "type": "tool_result",
        "tool_use_id": "t",
        "content": f"API_KEY={assigned} refused",
        "is_error": True,
    }
    turns = [f"The password is {password}", [call], [result], f"I used {password}.", rule, "Noted."]
    turns += [f"<private>{hidden} is ill</private> Thanks."]
    messages = [
        {"role": ("user", "assistant")[number % 2], "content": turn} for number, turn in enumerate(turns)
    ]
    server.reply({"proposals": [lesson(f"Deploy with {token}", "never with your own", rule, tags=[token])]})

    [outcome] = reflect.review_transcripts(kiln, write(tmp_path / "chat.json", json.dumps(messages)))
    reflect.accept(kiln, *outcome.proposals)
    reflect.reject(kiln, reflect.propose(kiln, "Use the token", f"It is {token}."), reason=f"{token} leaked")
    reflect.sync_index(kiln)
    kept = [json.dumps(server.requests).encode(), *snapshot(home).values(), *snapshot(kiln.root).values()]
    secrets = (token, password, in_url, hidden, assigned)
    assert [
        secret for secret in secrets if any(secret.lower().encode() in data.lower() for data in kept)
    ] == []
