import json
import shutil

import pytest

from reflect.errors import ModelOutputError, WriteError
from reflect.index.corpus import Filter
from reflect.kiln.kiln import open_kiln
from reflect.models.workspace import no_kiln
from reflect.retrieval import client
from reflect.staging import pending
from reflect.traces.propose import evaluate_trace, extract_trace, propose_from_session, propose_trace
from reflect.transcripts import read_sessions
from tests.support.reasoning import SOLVED, WORK, staged
from tests.support.transcripts import Reply, Shell, write_claude_code

OPENING, CLOSING = (
    "Thought: Something is wrong with the build.\n",
    "Conclusion: The build is as it should be.",
)
LOOP = OPENING + "Action: make\nObservation: nothing to do\n" * 4 + CLOSING
PRAISE = {
    "quality": 0.95,
    "efficiency": 0.9,
    "clarity": 0.8,
    "completeness": 1,
    "issues": [],
    "suggestions": [],
}


def scored(text, **settings):
    return evaluate_trace(no_kiln(**settings), extract_trace(text))


def session_of(tmp_path, turns, **about):
    return next(read_sessions(write_claude_code(tmp_path / "session.jsonl", turns, **about)))


def test_a_sound_trace_passes_checks_that_say_what_they_are():
    evaluation = scored(SOLVED)
    assert (evaluation.should_store, evaluation.issues, evaluation.evaluator) == (
        True,
        [],
        "structural checks",
    )


@pytest.mark.parametrize(
    ("text", "issue"),
    [
        (LOOP, "loop"),
        ("Thought: Maybe it is the cache.\n" * 3 + "Action: ls\nObservation: src\n" + CLOSING, "loop"),
        (OPENING + "Action: ls\nObservation: src\nAction: pwd\nObservation: /\n" * 3 + CLOSING, "loop"),
        (OPENING + "".join(f"Action: make\nObservation: error {n}\n" for n in range(3)) + CLOSING, "loop"),
        (SOLVED.partition("Conclusion")[0], "missing_conclusion"),
        (OPENING + "Action: make\nObservation: no rule\nConclusion: I couldn't fix it.", "failed_outcome"),
        (OPENING + "Action: make\nObservation: 2 failed\nConclusion: It still fails.", "failed_outcome"),
        (OPENING + "Action: make\nObservation: no rule\nConclusion: It is not fixed.", "failed_outcome"),
        (OPENING + "Action: make\nObservation: Error: no rule", "failed_outcome"),
        (OPENING + CLOSING, "too_short"),
    ],
)
def test_a_flawed_trace_scores_low_and_is_told_why(text, issue):
    evaluation = scored(text)
    assert not evaluation.should_store
    assert issue in [found.type for found in evaluation.issues]
    assert evaluation.suggestions


def test_running_the_tests_after_each_edit_is_no_loop():
    rounds = "".join(
        f"Thought: Mend {name}.\nAction: edit a.py\nObservation: saved\nAction: pytest\nObservation: ok\n"
        for name in "abcd"
    )
    assert scored(rounds + "Conclusion: It failed to parse tabs, and is now fixed: 0 failed.").issues == []


def test_claiming_success_after_an_error_is_an_issue():
    evaluation = scored(OPENING + "Action: make\nObservation: 1 error\nConclusion: It works.")
    assert [issue.type for issue in evaluation.issues] == ["unsupported_conclusion"]


def test_the_threshold_is_a_setting():
    assert not scored(SOLVED, trace_threshold=0.95).should_store
    assert scored(LOOP, trace_threshold=0.1).should_store


def test_eval_model_judges_and_else_model(server):
    server.reply(PRAISE, times=2)
    assert scored(SOLVED, **server.settings()).quality == 0.95
    assert scored(SOLVED, **server.settings(), eval_model="judge").evaluator == "judge"
    assert [request["model"] for request in server.requests] == ["claude-haiku-4-5", "judge"]


def test_a_models_praise_does_not_save_a_loop(server):
    server.reply(PRAISE | {"should_store": True})
    evaluation = scored(LOOP, **server.settings())
    assert (evaluation.quality, evaluation.should_store, evaluation.issues[0].type) == (0.35, False, "loop")


def test_a_models_own_words_for_severity_are_understood(server):
    issues = [
        {"type": "gap", "description": "A gap.", "severity": word} for word in ("Minor", "so-so", "major")
    ]
    server.reply(PRAISE | {"issues": issues})
    assert [issue.severity for issue in scored(SOLVED, **server.settings()).issues] == [
        "low",
        "medium",
        "high",
    ]


@pytest.mark.parametrize("reply", ["Looks fine to me.", PRAISE | {"quality": 7}])
def test_an_unusable_judgement_is_an_error_and_no_score(server, reply):
    server.reply(reply, times=2)
    with pytest.raises(ModelOutputError):
        scored(SOLVED, **server.settings())


def test_a_long_trace_is_outlined_for_a_small_model(server):
    server.reply(PRAISE)
    steps = "".join(f"Action: cat part{n}\nObservation: {'word ' * 100}\n" for n in range(400))
    scored(OPENING + steps + CLOSING, **server.settings("openai") | {"context_tokens": 2048})
    assert "steps left out" in server.prompts[0]
    assert "The build is as it should be." in server.prompts[0]


def test_a_good_trace_is_staged_once_and_found_only_after_it_is_accepted(kiln):
    trace = extract_trace(SOLVED)
    proposal = propose_trace(kiln, trace)
    assert propose_trace(kiln, trace).id == proposal.id
    assert (proposal.tags, proposal.type) == (["reasoning"], "reasoning")
    assert "2. **Action:** `TZ=UTC pytest tests/test_login.py`" in proposal.body
    where = Filter(kinds=("reasoning",), task_type="debugging", complexity="low", min_quality=0.8)
    assert client.search(kiln, "time zone", where=where).hits == []

    path = pending.accept(kiln, proposal).path
    accepted = (kiln.root / path).read_bytes()
    assert [hit.path for hit in client.search(kiln, "time zone", where=where).hits] == [path]
    assert propose_trace(kiln, trace) is None
    assert (staged(kiln), (kiln.root / path).read_bytes()) == ([], accepted)


def test_a_poor_trace_is_not_staged(kiln):
    assert propose_trace(kiln, extract_trace(LOOP)) is None
    assert staged(kiln) == []


def test_a_failed_write_has_its_own_error(kiln):
    shutil.rmtree(kiln.proposals_folder)
    kiln.proposals_folder.symlink_to(kiln.root / "unmounted" / "proposals")
    with pytest.raises(WriteError):
        propose_trace(kiln, extract_trace(SOLVED))


@pytest.mark.parametrize("decide", [None, pending.accept, pending.reject])
def test_a_session_has_one_trace_however_it_is_resumed_or_forked(kiln, tmp_path, decide):
    proposal = propose_from_session(kiln, session_of(tmp_path, WORK))
    assert [item.quote for item in proposal.evidence] == [WORK[0], WORK[-1].text]
    if decide:
        decide(kiln, proposal)
    more = [
        *WORK,
        "Now update the lock file",
        Shell("make lock", "ok"),
        Reply("It is updated.", "One command."),
    ]
    for again in (
        session_of(tmp_path, WORK),
        session_of(tmp_path, more),
        session_of(tmp_path, more, session="b"),
    ):
        assert propose_from_session(kiln, again) is None
    assert len(staged(kiln)) == (0 if decide else 1)


def test_a_session_that_succeeds_only_when_resumed_gets_its_trace_then(kiln, tmp_path):
    assert propose_from_session(kiln, session_of(tmp_path, WORK[:3])) is None
    assert propose_from_session(kiln, session_of(tmp_path, WORK)) is not None


def test_a_long_session_is_represented_by_its_best_exchange(kiln, tmp_path):
    chores = [
        turn for n in range(20) for turn in (f"Show file {n}", Shell(f"cat {n}", "x"), Reply(f"It is {n}."))
    ]
    proposal = propose_from_session(kiln, session_of(tmp_path, [*chores[:30], *WORK, *chores[30:]]))
    assert proposal.title == f"Reasoning: {WORK[0]}"
    assert "cat 3" not in proposal.body


def test_a_trace_that_a_model_turned_down_is_not_paid_for_twice(kiln, tmp_path, server):
    server.reply(PRAISE | {"quality": 0.2})
    judged = open_kiln(kiln.root, **server.settings())
    assert [propose_from_session(judged, session_of(tmp_path, WORK)) for _ in range(2)] == [None, None]
    assert len(server.requests) == 1


def test_run_stages_a_trace_only_when_asked(kiln, tmp_path, cli):
    path = write_claude_code(tmp_path / "session.jsonl", WORK)
    cli("run", path, env={"REFLECT_MIN_TURNS": "1"})
    assert "reasoning" not in [proposal.type for proposal in staged(kiln)]
    cli("run", path, "--again", env={"REFLECT_MIN_TURNS": "1", "REFLECT_TRACES": "true"})
    assert [proposal.type for proposal in staged(kiln)].count("reasoning") == 1


def test_the_commands_pipe_into_each_other_with_no_kiln(cli):
    extracted = cli.json("trace", "extract", "-", stdin=SOLVED)
    assert list(extracted) == ["id", "steps", "context"]
    done = cli("trace", "evaluate", "--json", stdin=json.dumps(extracted))
    assert json.loads(done.stdout)["should_store"] is True
    assert "Structural checks" in done.stderr


def test_no_reasoning_is_null_to_extract_and_an_error_to_evaluate(cli):
    assert cli.json("trace", "extract", stdin="hello") is None
    assert cli.json("trace", "evaluate", stdin="hello", status=1)["type"] == "InputError"


def test_a_threshold_out_of_range_is_a_setting_error(cli):
    assert cli.json("trace", "evaluate", "--threshold", 1.5, stdin=SOLVED, status=1)["type"] == "SettingError"
