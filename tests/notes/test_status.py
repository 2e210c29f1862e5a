import os
from datetime import datetime, timedelta

import pytest

import reflect
from reflect.cli.status import status
from reflect.guards import firings
from reflect.ledger import reviews, usage
from reflect.notes.tidy import guard_note
from reflect.status.repeats import Half, trend_of
from tests.support.builders import write, write_proposal

MONDAY = datetime(2026, 3, 2, 9)


def at(session):
    """Ten sessions a week."""
    return (MONDAY + timedelta(weeks=session // 10, hours=session % 10)).timestamp()


def review(kiln, sessions):
    for number in sessions:
        reviews.record(kiln.ledger, f"s{number}", "x", "reviewed", "", agent="codex", said_at=at(number))


def propose(kiln, name, sessions, title=None):
    evidence = [{"quote": name, "session": f"s{number}"} for number in sessions]
    return write_proposal(kiln, name, title or name, reflect_id=name, reflection={"evidence": evidence})


def accept(kiln, name, sessions, after):
    reflect.accept(kiln, propose(kiln, name, sessions))
    kiln.ledger.execute("UPDATE decisions SET at = ? WHERE proposal = ?", at(after) + 1, name)


def test_a_backlog_is_charted_by_when_it_was_said(kiln, capsys):
    review(kiln, range(22))
    propose(kiln, "tests", [0, 3, 11, 12, 21])
    reflect.reject(kiln, propose(kiln, "junk", [1, 2, 4]))
    repeats = reflect.kiln_status(kiln).repeats
    assert [tuple(vars(week).values()) for week in repeats.weeks] == [
        ("2026-03-02", 10, 1, 1.0),
        ("2026-03-09", 10, 2, 2.0),
        ("2026-03-16", 2, 1, None),
    ]
    assert (repeats.trend, [rule.title for rule in repeats.continuing]) == ("too few", ["tests"])
    status()
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "Corrections given again, per ten sessions"
    assert "2.0  2 in 10 sessions" in lines[2]
    assert "too few for a rate" in lines[3]


def test_a_rule_has_stopped_only_after_a_silence_that_chance_would_not_explain(kiln):
    review(kiln, range(60))
    accept(kiln, "often", range(0, 30, 2), after=30)
    accept(kiln, "rarely", [0, 29], after=30)
    accept(kiln, "just-accepted", range(0, 58, 3), after=57)
    accept(kiln, "still", [1, 5], after=30)
    accept(kiln, "once", [7], after=30)
    usage.record_repeat(kiln.ledger, "still", "s58", "again")
    repeats = reflect.kiln_status(kiln).repeats
    assert [(rule.title, rule.sessions, rule.quiet_sessions) for rule in repeats.stopped] == [
        ("often", 15, 29)
    ]
    assert [(rule.title, rule.since_accepted) for rule in repeats.continuing] == [("still", 1)]
    assert {rule.title for rule in repeats.too_soon} == {"rarely", "just-accepted"}


@pytest.mark.parametrize(
    ("earlier", "later", "trend"),
    [
        (Half(10, 9), Half(10, 0), "too few"),
        (Half(30, 8), Half(30, 3), "unclear"),
        (Half(30, 0), Half(30, 0), "unclear"),
        (Half(30, 15), Half(30, 3), "falling"),
        (Half(30, 3), Half(31, 15), "rising"),
    ],
)
def test_no_trend_is_claimed_from_too_few(earlier, later, trend):
    assert trend_of(earlier, later) == trend


def test_an_earlier_releases_session_is_dated_by_its_transcript_or_left_out(kiln, tmp_path):
    os.utime(write(tmp_path / "kept.jsonl", ""), (at(0), at(0)))
    for name in ("kept", "gone"):
        reviews.record(kiln.ledger, name, str(tmp_path / f"{name}.jsonl"), "reviewed", "", agent="codex")
    repeats = reflect.kiln_status(kiln).repeats
    assert ([week.start for week in repeats.weeks], repeats.undated) == (["2026-03-02"], 1)


def test_an_ignored_note_is_offered_a_guard_and_a_useless_guard_is_named(kiln):
    path = reflect.accept(kiln, propose(kiln, "lint", [], "Run the linter before pushing")).path
    usage.record(kiln.ledger, ["lint"], "ignored", "s1")
    assert f"reflect notes guard {path} --command 'git push'" in reflect.kiln_status(kiln).ignored[0].remedy
    guard_note(kiln, path, {"command": "git push"})
    for number in range(5):
        firings.record(kiln.ledger, "lint", f"s{number}", "command", "pause")
        firings.record_sequel(kiln.ledger, "lint", f"s{number}", heeded=False)
    assert "0 of 5 stops" in reflect.kiln_status(kiln).in_the_way[0].remedy
    guard_note(kiln, path, {"command": "git push", "action": "remind"})
    assert reflect.kiln_status(kiln).in_the_way == []


def test_proposals_that_vanished_are_reported(kiln):
    (kiln.root / reflect.propose(kiln, "Use tabs", "Indent with tabs.").path).unlink()
    assert "proposals restore" in reflect.kiln_status(kiln).warnings[0]
