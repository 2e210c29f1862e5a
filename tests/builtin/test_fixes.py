"""A failed command and what then worked."""

import pytest

from reflect.review.builtin import SURE
from reflect.review.builtin.fixes import find_fixes
from training.evaluate import parse_message

FAILURE = "! cargo test => error: the `bundled` feature is required"
SUCCESS = "$ cargo test --features bundled => test result: ok"


def fixes_of(*lines, start=0, said=()):
    return find_fixes([parse_message(line) for line in lines], start, said)


def test_a_fix_quotes_both_commands_and_gives_the_diagnosis():
    (draft,) = fixes_of(FAILURE, "< The crate links SQLite only on request. Let me retry.", SUCCESS)
    assert draft.title == "Run `cargo test` with `--features bundled`"
    assert draft.quotes == ["cargo test", "cargo test --features bundled"]
    assert draft.why == "The crate links SQLite only on request."
    assert "feature is required" in draft.lesson
    assert draft.tags == ["fix", "cargo"]


@pytest.mark.parametrize(
    ("lines", "title"),
    [
        (
            ["! pytest => pytest: command not found", "$ uv run pytest => 3 passed"],
            "Run `pytest` through `uv run`",
        ),
        (
            ["! npm test => Missing script: test", "$ npm run test:unit => ok"],
            "Run `npm run test:unit`, not `npm test`",
        ),
        (
            ["! pytest => ModuleNotFoundError: shop", "$ PYTHONPATH=src pytest => ok"],
            "Run `pytest` with `PYTHONPATH=src`",
        ),
        (["! tox => KeyError: 'APP_ENV'", "$ APP_ENV=test tox => ok"], "Run `tox` with `APP_ENV=test`"),
        (
            ["! tsc => Cannot find ./api", "$ yarn codegen => ok", "$ tsc => ok"],
            "Run `yarn codegen` before `tsc`",
        ),
        (
            ["$ mix test 2>&1 | tail => Error: no repo", "$ mix test --no-start | tail => ok"],
            "Run `mix test` with `--no-start`",
        ),
        (
            ["! go test => database is locked", "< The tests share one file.", "$ go test -p 1 => ok"],
            "Run `go test` with `-p 1`",
        ),
    ],
)
def test_each_shape_of_fix_has_a_title_that_states_it(lines, title):
    assert [draft.title for draft in fixes_of(*lines)] == [title]


@pytest.mark.parametrize(
    "lines",
    [
        pytest.param(["! npm ci => ETIMEDOUT", "$ npm ci --prefer-offline => ok"], id="network"),
        pytest.param(["! vite => port already in use", "$ vite --port 5174 => ready"], id="busy port"),
        pytest.param(
            ["! python gen.py => python: command not found", "$ python3 gen.py => ok"], id="this machine"
        ),
        pytest.param([FAILURE, SUCCESS, "< That is only needed on this laptop."], id="blamed on the machine"),
        pytest.param([FAILURE, "$ cargo test => ok"], id="retry"),
        pytest.param([FAILURE, "~ Cargo.toml", SUCCESS], id="an edit between"),
        pytest.param([FAILURE, "! cargo test --all => error"], id="unresolved"),
        pytest.param(["! make lint-all => a.c:3:1: unused", "$ make lint => ok"], id="fewer checks"),
        pytest.param([FAILURE, "$ cargo fmt => ok"], id="another job"),
        pytest.param([FAILURE, "$ cargo test --skip db => ok"], id="a way around"),
        pytest.param(["! pytest a.py => 1 failed", "$ pytest b.py -v => ok"], id="another file"),
        pytest.param(["! grep foo src => is a directory", "$ grep -r foo src => a.py"], id="looking around"),
        pytest.param(["! deploy => bad key", "$ deploy --key [redacted] => ok"], id="a secret"),
        pytest.param([FAILURE, "- cargo test --features bundled"], id="refused"),
    ],
)
def test_what_is_no_lasting_fix_gives_nothing(lines):
    assert fixes_of(*lines) == []


@pytest.mark.parametrize(
    ("lines", "is_sure"),
    [
        ([FAILURE, SUCCESS], True),
        (["! npm test => Missing script: test", "$ npm run test:unit => ok"], True),
        (
            ["! tsc => no ./api", "< This repo generates its client.", "$ yarn codegen => ok", "$ tsc => ok"],
            True,
        ),
        (["! tsc => Cannot find ./api", "$ yarn codegen => ok", "$ tsc => ok"], False),
        (["! just test => exit status 1", "$ go test ./store => ok"], False),
        (["! pytest => 2 failed", "$ pytest -p no:randomly => ok"], False),
    ],
)
def test_a_fix_is_only_a_hint_unless_its_cause_is_plain(lines, is_sure):
    (draft,) = fixes_of(*lines)
    assert (draft.confidence >= SURE) is is_sure


def test_among_many_commands_even_a_plain_fix_is_only_a_hint():
    (draft,) = fixes_of(*["$ ls => src"] * 40, FAILURE, SUCCESS)
    assert draft.confidence < SURE


def test_the_same_fix_twice_is_one_draft():
    assert len(fixes_of(FAILURE, SUCCESS, FAILURE, SUCCESS)) == 1


def test_a_fix_that_the_person_stated_is_not_repeated():
    assert fixes_of(FAILURE, SUCCESS, said=["Tests always need --features bundled."]) == []


def test_a_fix_is_new_when_its_working_command_is():
    assert len(fixes_of(FAILURE, SUCCESS, start=1)) == 1
    assert fixes_of(FAILURE, SUCCESS, start=2) == []
