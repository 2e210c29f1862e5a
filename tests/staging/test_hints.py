"""A doubtful draft waits until it is said again."""

import json

import pytest

from reflect import files
from reflect.errors import NotFoundError
from reflect.kiln import queue
from reflect.kiln.kiln import open_kiln
from reflect.kiln.review_data import ReviewData
from reflect.kiln.submission import Submission
from reflect.ledger import hints as rows
from reflect.review.floor import bars_of, floor_of
from reflect.review.run import review_transcripts
from reflect.staging.hints import list_hints, promote
from reflect.staging.pending import accept, list_proposals, reject
from reflect.staging.rule import BUILTIN
from tests.support.builders import make_repository, write

LINT, LINT_AGAIN = "Run the linter before every commit.", "Lint the code before committing it."
CENTS = "Store money as integer cents."
UNRELATED = [
    CENTS,
    "Name branches after the ticket.",
    "Keep secrets in the vault.",
    "Reply in British English.",
]


def test_a_doubtful_draft_is_a_hint_until_another_session_says_it(kiln, sessions):
    first = sessions.say(LINT)
    assert (first.proposals, first.hints, list_proposals(kiln, folded=True)) == ([], 1, [])
    assert [hint.evidence for hint in list_hints(kiln)] == [[LINT]]
    second = sessions.say(LINT_AGAIN)
    [proposal] = list_proposals(kiln)
    assert (second.proposals, list_hints(kiln)) == ([proposal.id], [])
    assert ([item.quote for item in proposal.evidence], proposal.seen) == ([LINT, LINT_AGAIN], 2)
    assert proposal.created == "2025-03-01T10:00:00Z"
    assert "said_in: 2\n" in (kiln.root / accept(kiln, proposal).path).read_text()


@pytest.mark.parametrize("turns", [3, 2])
def test_it_counts_when_the_model_passes_over_the_repeat_or_is_not_asked(kiln, sessions, turns):
    sessions.say("please add a changelog entry too", title="Record every change for the release notes")
    outcome = sessions.say("Add a changelog entry too.", None, turns=turns)
    [proposal] = list_proposals(kiln)
    assert (outcome.proposals, proposal.seen) == ([proposal.id], 2)
    assert proposal.title == "Record every change for the release notes"


@pytest.mark.parametrize(
    ("confidences", "is_due"),
    [([0.54], False), ([0.54, 0.4], True), ([0.4, 0.4], False), ([0.2, 0.2, 0.2], True)],
)
def test_the_built_in_reviewer_needs_two_plain_sayings_or_any_three(kiln, confidences, is_due):
    drafts = [
        Submission("Lint", LINT, confidence=confidence, session=f"s{at}", review=ReviewData(reviewer=BUILTIN))
        for at, confidence in enumerate(confidences)
    ]
    assert bars_of(kiln).is_repeated(drafts) is is_due


def test_a_short_session_costs_no_call_and_feeds_the_hints_once(kiln, sessions):
    path = sessions.write("No, never use npm here, always use pnpm.", turns=2)
    first, second = sessions.review(path, path)
    assert (first.status, first.proposals, first.hints, second.hints) == ("skipped", [], 1, 0)
    assert (len(list_hints(kiln)), sessions.server.requests) == (1, [])


def test_the_same_turn_is_not_a_repeat_in_a_fork_or_a_second_review(kiln, sessions, tmp_path):
    path = sessions.write(LINT)
    fork = write(
        tmp_path / "fork.jsonl", path.read_text().replace('"sessionId": "s1"', '"sessionId": "fork"')
    )
    sessions.review(path, fork, path, again=True)
    assert (list_proposals(kiln), [hint.sessions for hint in list_hints(kiln)]) == ([], [["s1"]])


@pytest.mark.parametrize(
    ("session", "seconds", "seen"), [("s1", 0, []), ("resumed", 1, []), ("lost", 9000, [2])]
)
def test_a_history_of_prompts_counts_only_what_no_transcript_has(
    kiln, sessions, home, session, seconds, seen
):
    sessions.say(LINT)
    moment = (1740823200 + seconds) * 1000
    line = {"display": LINT, "pastedContents": {}, "timestamp": moment, "project": "", "sessionId": session}
    sessions.review(write(home / ".claude/history.jsonl", json.dumps(line) + "\n"))
    assert ([proposal.seen for proposal in list_proposals(kiln)], len(sessions.server.requests)) == (seen, 1)


def test_hints_of_two_projects_and_of_none_stay_apart(kiln, sessions, tmp_path):
    sessions.say(LINT)
    for name in ("shop", "blog"):
        sessions.say(LINT, cwd=make_repository(tmp_path / name, f"git@example.com:acme/{name}.git"))
    assert (list_proposals(kiln), len(list_hints(kiln))) == ([], 3)
    assert not any("<hints>" in prompt for prompt in sessions.server.prompts)


def test_a_floor_of_zero_stages_everything(sessions):
    sessions.configure(min_confidence=0)
    assert len(sessions.say(LINT, 0.01).proposals) == 1


def test_what_is_over_the_limit_is_kept_as_a_hint(kiln, sessions):
    sessions.configure(max_proposals=0)
    assert sessions.say(LINT, 0.9).dropped == {"over `max_proposals`": 1}
    assert len(list_hints(kiln)) == 1


def test_the_commands_list_promote_and_clear(kiln, sessions, cli):
    sessions.review(sessions.write(LINT, 0.5), sessions.write(CENTS, 0.2))
    first, second = cli.json("proposals", "hints")
    assert (first["title"], first["evidence"]) == (LINT.rstrip("."), [LINT])
    [row] = cli.json("proposals", "promote", first["id"][:6])
    assert ([row["id"]], row["evidence"]) == ([proposal.id for proposal in list_proposals(kiln)], [LINT])
    assert cli.json("proposals", "hints", "--clear") == [second]
    with pytest.raises(NotFoundError, match="proposals hints"):
        promote(kiln, second["id"])


def test_hints_expire_and_the_faintest_make_room(kiln, sessions, monkeypatch):
    monkeypatch.setattr(rows, "MOST_IN_A_PROJECT", 2)
    for words, confidence in zip(UNRELATED, (0.4, 0.1, 0.3), strict=False):
        sessions.say(words, confidence)
    assert [hint.confidence for hint in list_hints(kiln)] == [0.4, 0.3]
    kiln.ledger.execute("UPDATE hints SET kept_at = kept_at - ?", rows.KEPT_DAYS * 86400)
    assert (sessions.say(CENTS).proposals, rows.count(kiln.ledger)) == ([], 1)


@pytest.mark.parametrize(("module", "step", "left"), [(queue, "save", (1, 0)), (rows, "remove", (0, 1))])
def test_a_promotion_that_is_cut_off_leaves_one_copy(kiln, sessions, monkeypatch, module, step, left):
    sessions.say(LINT)
    half_written = kiln.proposals_folder / f"{files.TEMPORARY_PREFIX}0"

    def killed(*_):
        write(half_written, LINT)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(module, step, killed)
        promote(kiln, list_hints(kiln)[0])
    assert (len(list_hints(kiln)), len(list_proposals(kiln))) == left
    assert not half_written.exists()


@pytest.mark.parametrize("decide", [accept, reject])
def test_another_reviewer_brings_back_nothing_that_was_decided(kiln, sessions, decide):
    path = sessions.write(
        "No, never edit the schema dump by hand.", 0.9, title="Treat generated files as read-only"
    )
    [proposal] = review_transcripts(open_kiln(kiln.root, min_confidence=0), path)[0].proposals
    decide(kiln, proposal)
    sessions.review(path, again=True)
    assert (list_proposals(kiln, folded=True), list_hints(kiln)) == ([], [])


def test_a_model_rewords_what_the_built_in_reviewer_left_waiting(kiln, sessions):
    path = sessions.write(
        "No, never edit the schema dump by hand.", 0.9, title="Treat generated files as read-only"
    )
    [staged] = review_transcripts(open_kiln(kiln.root, min_confidence=0), path)[0].proposals
    sessions.review(path, again=True)
    [proposal] = list_proposals(kiln)
    assert (proposal.id, proposal.title, proposal.seen) == (staged, "Treat generated files as read-only", 1)
    assert (len(proposal.evidence), proposal.can_split) == (1, False)


@pytest.mark.parametrize(("decide", "moved"), [(reject, 0.68), (accept, 0.56)])
def test_the_floor_follows_the_decisions_on_this_reviewers_proposals(kiln, sessions, decide, moved):
    for words in UNRELATED:
        decide(kiln, *sessions.say(words, 0.7).proposals)
    assert (floor_of(sessions.kiln).value, floor_of(kiln).decisions) == (moved, 0)
    assert len(sessions.say(LINT, 0.62 if decide is reject else 0.58).proposals) == (decide is accept)
    sessions.configure(min_confidence=0.5)
    assert floor_of(sessions.kiln).value == 0.5


def test_the_model_is_told_the_hints_and_the_projects_instructions(sessions, tmp_path):
    project = make_repository(tmp_path / "shop", "git@example.com:acme/shop.git")
    write(project / "CLAUDE.md", "Indent with tabs. <private>The code name is Heron.</private>")
    (project / "AGENTS.md").symlink_to(write(tmp_path / "diary.md", "Dear diary."))
    sessions.review(sessions.write(CENTS, cwd=project), sessions.write(LINT, cwd=project))
    prompt = sessions.server.prompts[1]
    assert "<hints>\n- Store money as integer cents" in prompt
    assert ["tabs" in prompt, "Heron" in prompt, "diary" in prompt] == [True, False, False]


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ({"command": ["git commit"], "action": "block"}, {"command": ["git commit"]}),
        ({"command": "not a list", "finish": "perhaps"}, None),
    ],
)
def test_a_models_guard_never_blocks_and_a_bad_one_costs_nothing(kiln, sessions, given, kept):
    sessions.say(CENTS, 0.9, guard=given)
    assert list_proposals(kiln)[0].guard == kept


@pytest.mark.parametrize("turns", [2, 3])
def test_a_request_to_remember_is_staged_whatever_the_model_and_the_floor(kiln, sessions, turns):
    sessions.configure(min_confidence=1)
    outcome = sessions.say("Remember this: never tag a release on a Friday.", None, turns=turns)
    assert (outcome.status, len(sessions.server.requests)) == ("reviewed", turns - 2)
    assert "tag a release on a Friday" in list_proposals(kiln)[0].title
