"""Sweeping months of history: redoing it, what it does to the pause, and what is printed."""

import json

from reflect.kiln.kiln import open_kiln
from reflect.kiln.queue import load_queue
from reflect.staging.hints import list_hints
from reflect.sweep.backlog import scope_for
from reflect.sweep.run import run_unattended, sweep_sessions
from tests.support.builders import write, write_user_config
from tests.support.hooks import DAY, HOUR, NOTHING, aged, logged, session
from tests.support.transcripts import Reply

RULES = [
    "No, never call the mailer from a model in this repo.",
    "From now on always store money as integer cents in this repo.",
    "Never force push to a shared branch in this project.",
]


def reviewed(**options):
    return [outcome.id for outcome in sweep_sessions(open_kiln(), **options) if outcome.status == "reviewed"]


def unattended():
    scope = scope_for(open_kiln())
    return [outcome.id for outcome in run_unattended(scope, scope.backlog().due, "test")]


def test_again_redoes_what_was_reviewed_and_a_dry_run_commits_to_nothing(kiln, model):
    session("a")
    assert (reviewed(), reviewed()) == (["a"], [])
    assert [outcome.is_dry_run for outcome in sweep_sessions(kiln, again=True, dry_run=True)] == [True]
    assert reviewed() == []
    assert (reviewed(again=True), reviewed()) == (["a"], [])
    assert len(model.requests) == 2


def test_a_redo_that_meets_the_cap_is_resumed_and_not_started_over(kiln, model):
    for hours, name in enumerate("abc"):
        session(name, age=(5 + hours) * HOUR)
    reviewed()
    write_user_config("daily_calls = 1")
    days = []
    for again in (True, True, False, False):
        kiln.ledger.execute("UPDATE calls SET at = at - ?", 2 * DAY)
        days.append(reviewed(again=again))
    assert days == [["a"], ["b"], ["c"], []]


def test_a_redo_that_fails_is_retried_as_a_redo(kiln, model):
    session("a")
    reviewed()
    model.respond = None
    assert reviewed(again=True) == reviewed() == []
    model.reply(NOTHING)
    assert reviewed(retry_failed=True) == ["a"]


def test_again_brings_back_nothing_that_was_decided(kiln, cli):
    for name, rule in zip("ab", RULES, strict=False):
        session(name, content=[f"Rename {name}.", Reply("Done."), rule, Reply("Understood."), "Thanks."])
    reviewed()
    first, second = load_queue(kiln).pending
    cli("proposals", "accept", first.id)
    cli("proposals", "reject", second.id)
    assert len(cli.json("sweep", "--again")["sessions"]) == 2
    assert load_queue(kiln).proposals == []


def test_a_backlog_never_pauses_unattended_reviews_but_fresh_sessions_do(kiln):
    write_user_config("max_pending = 1")
    session("swept", said=RULES[0])
    reviewed()
    session("old", age=9 * DAY, said=RULES[1])
    assert unattended() == ["old"]
    session("fresh", said=RULES[2])
    assert unattended() == ["fresh"]
    assert len(load_queue(kiln).pending) == 3 and "max_pending" not in logged()
    session("held")
    assert unattended() == [] and "max_pending" in logged()


def test_short_sessions_and_prompt_histories_feed_the_hints_and_count_no_turn_twice(
    kiln, model, home, tmp_path
):
    said = {"short": "please add a test for the parser", "gone": "add a unit test for the exporter too"}
    session("short", content=[said["short"]])
    sweep_sessions(kiln)
    assert len(list_hints(kiln)) == 1 and not load_queue(kiln).pending
    lines = [
        {"display": text, "project": str(tmp_path), "sessionId": name, "timestamp": 1_700_000_000_000}
        for name, text in said.items()
    ]
    aged(write(home / ".claude/history.jsonl", "".join(json.dumps(line) + "\n" for line in lines)), DAY)
    assert [outcome.id for outcome in sweep_sessions(kiln)] == ["gone"]
    (proposal,) = load_queue(kiln).pending
    assert sorted(evidence.quote for evidence in proposal.evidence) == sorted(said.values())
    assert not model.requests


def test_a_sweep_prints_a_summary_and_no_line_for_each_session(kiln, model, cli):
    for name in ("alpha", "beta"):
        session(name)
        session(f"short-{name}", content=[f"rename {name}"])
    done = cli("sweep")
    assert "4 sessions: " in done.stdout and "2 sessions skipped: under `min_turns`" in done.stderr
    assert "alpha" not in done.stdout + done.stderr


def test_a_changed_format_is_told_once(kiln, model, cli):
    def drifted(name):
        path = session(name)
        aged(write(path, path.read_text() + '{"type": "hologram", "uuid": "x"}\n' * 40), 5 * HOUR)

    drifted("a")
    drifted("b")
    assert cli("sweep").stderr.count("may have changed") == 1
    for name in "cd":
        drifted(name)
        assert unattended() == [name]
    assert logged().count("may have changed") == 1
