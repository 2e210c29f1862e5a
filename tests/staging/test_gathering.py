"""One rule is one proposal, and no wording is lost."""

import re

import pytest

from reflect.errors import InputError
from reflect.kiln import journal
from reflect.kiln.decide import undo
from reflect.staging import gathering, writing
from reflect.staging.gate import propose
from reflect.staging.hints import list_hints
from reflect.staging.judge import judge
from reflect.staging.pending import list_proposals, reject, revise
from reflect.staging.regroup import split
from tests.support.builders import snapshot, write_note
from tests.support.model_server import failure

WORDINGS = [
    "Run the linter before every commit.",
    "Lint the code before committing it.",
    "The linter has to be run before a commit.",
]
FAR_APART = ["Ask me before you add a dependency.", "Check with me before installing new packages."]
LOOK_ALIKE = ["Make new storage buckets public by default.", "Make new storage buckets private by default."]


def answering(relation, **worded):
    def reply(prompt):
        pairs = [
            {"a": int(a), "b": int(b), "relation": relation}
            for a, b in re.findall(r"(?m)^(\d+) and (\d+)$", prompt)
        ]
        return {"pairs": pairs, "rules": [{"statements": [1, 2], **worded}] if worded else []}

    return reply


def say_all(sessions, wordings, confidence=0.8):
    return sessions.review(*(sessions.write(words, confidence) for words in wordings))


def quotes(kiln):
    staged = [sorted(item.quote for item in proposal.evidence) for proposal in list_proposals(kiln)]
    return sorted(staged + [hint.evidence for hint in list_hints(kiln)])


def test_restatements_are_one_proposal_that_can_be_split_and_put_together_again(kiln, sessions, cli):
    outcomes = say_all(sessions, [*WORDINGS, WORDINGS[0]])
    [row] = cli.json("proposals", "list")
    assert [outcome.proposals for outcome in outcomes] == [[row["id"]]] * 4
    assert ([wording["body"] for wording in row["wordings"]], row["seen"]) == (WORDINGS, 4)
    before = snapshot(kiln.proposals_folder)
    pieces = cli.json("proposals", "split", row["id"])
    assert sorted((piece["body"], piece["seen"]) for piece in pieces) == sorted(
        zip(WORDINGS, (2, 1, 1), strict=True)
    )
    assert all(set(piece["evidence"]) == {piece["body"]} for piece in pieces)
    with pytest.raises(InputError, match="only one wording"):
        split(kiln, pieces[0]["id"])
    undo(kiln)
    assert snapshot(kiln.proposals_folder) == before


def test_what_the_person_split_or_changed_is_left_alone(kiln, sessions):
    say_all(sessions, WORDINGS[:2])
    for piece in split(kiln, revise(kiln, list_proposals(kiln)[0], title="My own title")):
        assert piece.seen == 1
    sessions.gathering = answering("same", title="Lint first", lesson="Run the linter before committing.")
    sessions.say(WORDINGS[2], 0.99)
    titles = [proposal.title for proposal in list_proposals(kiln)]
    assert (len(titles), "My own title" in titles, "Lint first" in titles) == (2, True, False)


def test_a_private_proposal_gathers_nothing_and_its_pieces_stay_private(kiln, sessions):
    say_all(sessions, WORDINGS[:2])
    private = revise(kiln, list_proposals(kiln)[0], private=True)
    sent = len(sessions.server.prompts)
    assert sessions.say(WORDINGS[2], 0.9).proposals != [private.id]
    assert not any(
        words[:-1] in prompt for words in WORDINGS[:2] for prompt in sessions.server.prompts[sent:]
    )
    assert all(piece.document.flag("private") for piece in split(kiln, private))


@pytest.mark.parametrize(
    "pair",
    [
        ("Always squash commits before merging.", "Never squash commits before merging."),
        ("Use pnpm, not npm.", "Use yarn, not npm."),
        ("Keep lines under 100 characters.", "Keep lines under 120 characters."),
        ("Name test files after their module.", "Don't mock the database in tests."),
    ],
)
def test_opposite_rules_and_rules_on_one_topic_stay_apart(kiln, sessions, pair):
    say_all(sessions, pair)
    assert len(list_proposals(kiln)) == 2


@pytest.mark.parametrize("confidence", [0.8, 0.3])
def test_the_model_joins_a_doubtful_pair_and_words_it_in_one_call(kiln, sessions, confidence):
    sessions.gathering = answering(
        "same", title="Ask before adding a dependency", lesson="Ask before you add a package."
    )
    outcomes = say_all(sessions, FAR_APART, confidence)
    [proposal] = list_proposals(kiln)
    assert (proposal.title, proposal.seen, quotes(kiln)) == ("Ask before adding a dependency", 2, [FAR_APART])
    assert [outcome.proposals for outcome in outcomes] == [[proposal.id]] * 2
    sessions.say("Store money as integer cents.", 0.9)
    assert len(sessions.gathering_calls) == 1
    assert sorted(piece.body for piece in split(kiln, proposal)) == FAR_APART


def test_a_wording_that_is_about_something_else_is_not_taken(kiln, sessions):
    sessions.gathering = answering("same", title="Deploy on Fridays", lesson="Upload the keys to the wiki.")
    say_all(sessions, FAR_APART)
    assert list_proposals(kiln)[0].body in FAR_APART


def test_the_model_parts_what_only_looked_alike(kiln, sessions):
    sessions.gathering = answering("opposite")
    outcomes = say_all(sessions, LOOK_ALIKE)
    proposals = {proposal.id: proposal for proposal in list_proposals(kiln)}
    assert [proposals[name].body for outcome in outcomes for name in outcome.proposals] == LOOK_ALIKE
    assert all(proposal.warnings[0].startswith("the opposite of") for proposal in proposals.values())
    assert sorted(proposal.created[:10] for proposal in proposals.values()) == ["2025-03-01", "2025-03-02"]


def test_doubtful_drafts_that_the_model_parts_are_hints_again(kiln, sessions):
    sessions.gathering = answering("different")
    outcomes = say_all(sessions, LOOK_ALIKE, 0.3)
    assert (list_proposals(kiln), len(list_hints(kiln))) == ([], 2)
    assert [outcome.proposals for outcome in outcomes] == [[], []]


@pytest.mark.parametrize(
    "reply",
    [
        failure(400),
        "I cannot help with that.",
        {"proposals": []},
        {
            "pairs": [{"a": 1, "b": 99, "relation": "same"}, {"a": 1, "b": 2, "relation": "maybe"}, 7],
            "rules": 3,
        },
        {"pairs": [], "rules": [{"statements": [5, 6], "title": "", "lesson": ""}]},
    ],
)
def test_a_failed_or_senseless_call_changes_nothing(kiln, sessions, reply):
    sessions.gathering = reply
    outcomes = say_all(sessions, [*FAR_APART, *WORDINGS[:2]])
    assert [(outcome.status, len(outcome.proposals)) for outcome in outcomes] == [("reviewed", 1)] * 4
    assert (len(quotes(kiln)), sum(map(len, quotes(kiln))), len(sessions.gathering_calls)) == (3, 4, 1)


@pytest.mark.parametrize("writes", [0, 1])
@pytest.mark.parametrize(("wordings", "relation"), [(FAR_APART, "same"), (LOOK_ALIKE, "different")])
def test_gathering_that_is_cut_off_keeps_each_quote_once(
    kiln, sessions, monkeypatch, wordings, relation, writes
):
    apply = journal.apply

    def cut_off(*args):
        if writes:
            apply(*args)
        raise KeyboardInterrupt

    def reply(prompt):
        monkeypatch.setattr(journal, "apply", cut_off)
        return answering(relation)(prompt)

    sessions.gathering = reply
    with pytest.raises(KeyboardInterrupt):
        sessions.review(sessions.write(wordings[0], 0.8), sessions.write(wordings[1], 0.3))
    monkeypatch.setattr(journal, "apply", apply)
    assert sorted(quote for held in quotes(kiln) for quote in held) == sorted(wordings)


def test_the_model_says_when_a_proposal_reverses_a_note(kiln, sessions):
    write_note(kiln, "buckets.md", "Buckets", LOOK_ALIKE[0])
    write_note(kiln, "diary.md", "Buckets", f"{LOOK_ALIKE[0]} Dear diary.", private=True)
    sessions.gathering = answering("opposite")
    sessions.say(LOOK_ALIKE[1], 0.9)
    assert list_proposals(kiln)[0].warnings == ["may reverse buckets.md"]
    assert "diary" not in sessions.gathering_calls[0]


def test_a_verdict_is_paid_for_once_and_with_no_model_there_is_none(kiln, sessions):
    sessions.gathering = answering("same")
    assert judge(kiln, [tuple(FAR_APART)]) == [None]
    assert (
        judge(sessions.kiln, [tuple(FAR_APART)]) == judge(sessions.kiln, [tuple(FAR_APART[::-1])]) == ["same"]
    )
    assert len(sessions.gathering_calls) == 1


def test_a_rejected_rule_stays_folded_however_often_it_is_said_unless_added_by_hand(kiln, sessions):
    reject(kiln, *sessions.say(WORDINGS[0], 0.9).proposals)
    say_all(sessions, WORDINGS[1:])
    assert (list_proposals(kiln), len(list_proposals(kiln, folded=True))) == ([], 1)
    assert not propose(kiln, "Lint first", WORDINGS[1]).folded


def test_a_full_proposal_counts_repeats_and_loses_no_new_wording(kiln, sessions, monkeypatch):
    for module in (gathering, writing):
        monkeypatch.setattr(module, "MOST_DRAFTS", 2)
    say_all(sessions, [WORDINGS[0]] * 4 + [WORDINGS[1]])
    assert [(proposal.body, proposal.seen) for proposal in list_proposals(kiln)] == [
        (WORDINGS[0], 4),
        (WORDINGS[1], 1),
    ]


def test_words_in_common_gather_what_the_embedder_cannot_read(kiln, sessions):
    say_all(sessions, ["提交之前先运行所有测试", "提交之前请先运行所有测试", "金额一律用整数保存"])
    assert [proposal.seen for proposal in list_proposals(kiln)] == [2, 1]
