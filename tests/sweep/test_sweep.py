import hashlib
import importlib.util
import json
import math
import os
import pty
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from reflect import locations
from reflect.hooks import greeting
from reflect.kiln.create import init_kiln
from reflect.kiln.kiln import open_kiln
from reflect.kiln.queue import load_queue
from reflect.kiln.submission import Submission
from reflect.ledger import reviews, transcripts
from reflect.retrieval import delivery
from reflect.staging import pending
from reflect.staging.gate import stage
from reflect.sweep import backlog, engine
from reflect.sweep.backlog import Filters, scope_for
from reflect.sweep.run import sweep_sessions
from tests.support.builders import git, make_repository, write, write_user_config
from tests.support.command import REFLECT
from tests.support.hooks import DAY, HOUR, NOTHING, RULE, aged, logged, session, turns
from tests.support.transcripts import Reply, write_codex, write_gemini


def sweep(kiln=None, *, unattended=False, limit=None, **filters):
    """Each outcome's status, by its session."""
    scope = scope_for(open_kiln(kiln), Filters(**filters), chosen=kiln is not None)
    run = engine.Sweep(scope, unattended=unattended, limit=limit)
    return {outcome.id: outcome.status for outcome in run.run(scope.backlog().due)}


def ids_in(kiln):
    return sorted(record.id for record in reviews.records(kiln.ledger))


def backlog_of(count):
    """Sessions named by their age, the newest first."""
    return [session(f"s{number:03}", age=5 * HOUR + 60 * number).stem for number in range(count)]


def test_a_session_with_nothing_to_save_is_paid_for_once(kiln, model, cli):
    """google-gemini/gemini-cli#26522"""
    path = session("a")
    (first,) = cli.json("sweep")["sessions"]
    assert (first["id"], first["source"], first["status"], first["proposals"]) == (
        "a",
        str(path),
        "reviewed",
        [],
    )
    assert cli.json("sweep") == cli.json("sweep") == {"sessions": []}
    assert len(model.requests) == 1


def test_a_sweep_with_nothing_to_do_loads_no_review_machinery(kiln, model):
    session("a")
    sweep()
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "reflect", "sweep"], capture_output=True, text=True
    )
    assert "No session to review" in done.stdout
    for module in (
        "reflect.review.run",
        "reflect.transcripts.reading",
        "reflect.redact._rules",
        "numpy",
        "rich",
    ):
        assert importlib.util.find_spec(module) and f" {module}\n" not in done.stderr
    assert " reflect.sweep.backlog\n" in done.stderr


def test_only_idle_sessions_within_the_window_are_taken(kiln, model):
    for name, age in {"running": 60, "idle": 3 * HOUR, "old": 40 * DAY}.items():
        session(name, age=age)
    assert sweep(max_age=HOUR) == {}
    assert sweep() == {"idle": "reviewed"}
    assert sweep(max_age=60 * DAY) == {"old": "reviewed"}


def test_a_format_that_says_it_has_ended_need_not_be_idle(kiln, model):
    for name, state in {"over": "ended", "open": "active"}.items():
        folder = kiln.root / ".crucible" / "sessions" / name
        records = [{"type": "init", "session_id": name}] + [
            {"type": "user", "content": f"{name} {n}"} for n in "abc"
        ]
        write(
            folder / "session.jsonl",
            "".join(json.dumps({"ts": "2026-03-02T09:00:00Z"} | r) + "\n" for r in records),
        )
        write(folder / "meta.json", json.dumps({"id": name, "state": state}))
    assert sweep() == {"over": "reviewed"}
    assert backlog.waiting(kiln) == []


def test_of_a_resumed_session_only_the_new_part_is_reviewed(kiln, model):
    path = session("a")
    sweep()
    aged(path, 4 * HOUR)
    assert sweep() == {}
    session("a", content=[*turns("a"), Reply("Done."), "Never use tabs in YAML files."])
    assert sweep() == {"a": "reviewed"}
    assert len(model.requests) == 2 and "Never use tabs" in model.prompts[1]


def test_a_fork_and_its_parent_in_one_sweep_are_not_both_paid_for(kiln, model):
    session("newest", age=3 * HOUR)
    session("fork", age=4 * HOUR, content=[*turns("parent"), Reply("Done."), "Never use tabs."])
    session("parent")
    model.reply(NOTHING, times=3, delay=0.3)
    assert sweep() == {"newest": "reviewed", "fork": "reviewed"}


def test_a_short_session_is_looked_at_again_when_min_turns_is_lowered(kiln, model):
    session("short", content=[RULE])
    assert sweep() == {"short": "skipped"}
    assert sweep() == {}
    write_user_config("min_turns = 1")
    assert sweep() == {"short": "reviewed"}


def test_sessions_wait_while_reflection_is_switched_off(kiln, model):
    session("a")
    write_user_config("enabled = false")
    assert sweep() == {}
    write_user_config("enabled = true")
    assert sweep() == {"a": "reviewed"}


def test_failures_back_off_and_are_then_reported_and_left(kiln, model, cli):
    path, waits = str(session("a")), []
    model.respond = None
    for _ in range(4):
        assert sweep() == {"a": "failed"}
        assert sweep() == {}
        retry_at = transcripts.states(kiln.ledger)[path].retry_at
        waits.append(retry_at and round((retry_at - time.time()) / 60))
        kiln.ledger.execute("UPDATE transcripts SET retry_at = retry_at - ?", DAY)
    assert waits == [5, 30, 180, None]
    assert "failed 4 times, given up" in cli("sweep").stderr
    model.reply(NOTHING)
    assert [row["status"] for row in cli.json("sweep", "--retry-failed")["sessions"]] == ["reviewed"]


def test_a_failure_exits_1_and_costs_no_other_session(kiln, model, cli):
    session("good")
    aged(write(session("bad"), b"\x00\x01 not a transcript"), 3 * HOUR)
    rows = cli.json("sweep", status=1)["sessions"]
    assert {row["id"]: row["status"] for row in rows} == {"bad": "failed", "good": "reviewed"}
    assert "1 review failed" in greeting.greeting(kiln)


def test_a_file_name_that_is_not_utf8_is_swept_once(kiln, model):
    path = session("a")
    path.rename(path.with_name(os.fsdecode(b"caf\xe9.jsonl")))
    assert sweep() == {"a": "reviewed"}
    assert backlog.waiting(kiln) == []


def test_an_expired_login_stops_the_sweep_and_counts_against_no_session(kiln, model):
    backlog_of(5)
    model.fail(401, "invalid api key")
    assert sweep() == {"s000": "failed"}
    assert len(model.requests) == 1 and len(backlog.waiting(kiln)) == 5


def test_a_reviewer_that_keeps_failing_is_not_tried_on_the_whole_backlog(kiln, model):
    backlog_of(8)
    model.respond = None
    assert list(sweep().values()) == ["failed"] * 5
    assert len(backlog.waiting(kiln)) == 3


def test_a_large_backlog_is_estimated_stops_at_the_cap_and_resumes(kiln, model, cli):
    """thedotmack/claude-mem#2315"""
    names = backlog_of(1000)
    write_user_config("daily_calls = 5\nprice_in = 1\nprice_out = 5")
    done = cli("sweep", "--json")
    assert "1,000 transcripts to review" in done.stderr and "about 1,000 model calls" in done.stderr
    assert "Estimated cost: $" in done.stderr and "995 transcripts left" in done.stderr
    rows = json.loads(done.stdout)["sessions"]
    assert sorted(row["id"] for row in rows if row["status"] == "reviewed") == names[:5]
    message = greeting.greeting(open_kiln())
    assert "daily cap" in message and "failed" not in message
    kiln.ledger.execute("UPDATE calls SET at = at - ?", 2 * DAY)
    assert sorted(name for name, status in sweep().items() if status == "reviewed") == names[5:10]
    assert len(model.requests) == 10


def test_a_few_reviews_run_at_a_time(kiln, model):
    backlog_of(7)
    together = threading.Barrier(3, timeout=60)

    def respond(request):
        if len(model.requests) > 1:
            together.wait()
        return NOTHING

    model.respond = respond
    assert list(sweep().values()) == ["reviewed"] * 7


def test_python_callers_can_sweep_sessions_of_any_age(kiln, model):
    session("new")
    session("old", age=400 * DAY)
    assert [outcome.id for outcome in sweep_sessions(kiln, max_age=DAY, dry_run=True)] == ["new"]
    assert [outcome.id for outcome in sweep_sessions(kiln)] == ["new", "old"]
    assert sweep_sessions(kiln) == [] and len(model.requests) == 2


def test_a_limit_takes_the_newest(kiln, model):
    names = backlog_of(6)
    assert sorted(sweep(limit=2)) == names[:2]
    assert sorted(sweep()) == names[2:]


def test_a_dry_run_sends_and_records_nothing(kiln, model, cli):
    backlog_of(3)
    assert "about 3 model calls" in cli("sweep", "--dry-run", env={"REFLECT_PRICE_IN": "1"}).stderr
    assert not model.requests and not ids_in(kiln) and len(backlog.waiting(kiln)) == 3


@pytest.mark.parametrize(("typed", "options", "calls"), [("n\n", [], 0), ("y\n", [], 2), ("", ["--yes"], 2)])
def test_on_a_terminal_it_asks_before_spending(kiln, model, typed, options, calls):
    backlog_of(2)
    write_user_config("price_in = 1\nprice_out = 5")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed.encode())
    done = subprocess.run([REFLECT, "sweep", *options], stdin=terminal, capture_output=True, timeout=120)
    os.close(keyboard)
    os.close(terminal)
    assert (done.returncode, len(model.requests)) == (0, calls)


def test_unattended_it_is_silent_and_pauses_while_too_many_proposals_wait(kiln, model, cli):
    session("a")
    stage(kiln, Submission("Squash first", "Squash a branch before merging it."))
    write_user_config("max_pending = 1")
    done = cli("sweep", "--unattended")
    assert (done.stdout, done.stderr, model.requests) == ("", "", [])
    assert "max_pending" in logged()
    assert sweep() == {"a": "reviewed"}


def test_filters_choose_the_agent_and_the_project(kiln, model, tmp_path, home):
    shop = make_repository(tmp_path / "shop", "git@example.com:acme/shop.git")
    git(shop, "worktree", "add", "-q", tmp_path / "tree")
    aged(write_codex(home / ".codex/sessions/rollout-x.jsonl", turns("x"), session="codex"), 5 * HOUR)
    session("main", cwd=shop / "src")
    session("tree", cwd=tmp_path / "tree")
    session("clone", cwd=make_repository(tmp_path / "clone", "https://example.com/acme/shop"))
    session("other", cwd=tmp_path / "shop-two")
    assert list(sweep(agents=["codex"])) == ["codex"]
    assert sorted(sweep(project=str(shop))) == ["main", "tree"]
    assert list(sweep(project="acme/shop")) == ["clone"]
    assert list(sweep()) == ["other"]


def test_an_unknown_agent_is_named(kiln, cli):
    assert "Choose from claude-code" in cli("sweep", "--agent", "claude", status=1).stderr


def test_excluded_sessions_are_not_read(kiln, model, tmp_path, monkeypatch):
    write_user_config(f'never_read = ["{tmp_path}/clients"]')
    session("client", cwd=tmp_path / "clients" / "acme")
    session("diary", cwd=tmp_path / "diary")
    opened = []
    monkeypatch.setattr(engine, "read_sessions", lambda path: opened.append(path.stem) or [])
    sweep(exclude=["diary"])
    assert opened == []
    sweep()
    assert opened == ["diary"]


@pytest.fixture
def work(kiln, tmp_path):
    work = init_kiln(tmp_path / "work-kiln").kiln
    write_user_config(f'[[plugins.reflection.routes]]\npath = "{tmp_path}/work"\nkiln = "{work.root}"')
    session("job", cwd=tmp_path / "work" / "api")
    session("hobby", cwd=tmp_path / "blog")
    return work


def test_a_route_has_its_own_kiln_and_reviewer(kiln, work, model, tmp_path, monkeypatch):
    monkeypatch.delenv("REFLECT_MODEL")
    route = f'path = "{tmp_path}/work"\nkiln = "{work.root}"\nmodel = "office"'
    write_user_config(f'model = "home"\n[[plugins.reflection.routes]]\n{route}')
    sweep()
    assert (ids_in(kiln), ids_in(work)) == (["hobby"], ["job"])
    assert {request["model"]: "Rename job" in str(request) for request in model.requests} == {
        "home": False,
        "office": True,
    }


def test_a_routed_session_ignores_the_kiln_option_and_variable(kiln, work, model, monkeypatch):
    monkeypatch.setenv("REFLECT_KILN", str(kiln.root))
    sweep(kiln.root)
    assert (ids_in(kiln), ids_in(work)) == (["hobby"], ["job"])


def test_sweeping_from_a_work_folder_keeps_personal_sessions_out(kiln, work, model, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    assert [os.path.basename(found.path) for found in backlog.waiting(open_kiln())] == ["job.jsonl"]
    sweep()
    assert (ids_in(kiln), ids_in(work)) == (["hobby"], ["job"])


def test_a_routed_session_waits_for_its_unmounted_kiln(kiln, work, model, tmp_path, cli):
    shutil.move(work.root / ".crucible", tmp_path / "away")
    assert "mount it" in cli("sweep").stderr
    assert ids_in(kiln) == ["hobby"]
    shutil.move(tmp_path / "away", work.root / ".crucible")
    assert sweep() == {"job": "reviewed"}


def test_a_worktree_elsewhere_follows_its_repositorys_route(kiln, work, model, tmp_path):
    git(make_repository(tmp_path / "work" / "api"), "worktree", "add", "-q", tmp_path / "tree")
    write(tmp_path / "forged" / ".git", (tmp_path / "tree" / ".git").read_text())
    write(locations.user_config_file(), Path(locations.user_config_file()).read_text() + "min_turns = 1")
    session("tree", cwd=tmp_path / "tree" / "src", content=[RULE])
    session("forged", cwd=tmp_path / "forged")
    assert sweep()["tree"] == "reviewed"
    assert (ids_in(kiln), ids_in(work)) == (["forged", "hobby"], ["job", "tree"])


def test_with_routes_a_session_of_unknown_folder_is_not_guessed_at(kiln, work, model, home, tmp_path):
    hashes = {"known": hashlib.sha256(os.fsencode(tmp_path / "work")).hexdigest(), "lost": "0" * 64}
    for name, project in hashes.items():
        path = home / ".gemini/tmp" / project / "chats" / f"session-{name}.jsonl"
        aged(write_gemini(path, turns(name), session=name), 5 * HOUR)
    assert sweep(agents=["gemini"]) == {"known": "reviewed", "lost": "skipped"}
    assert (ids_in(kiln), ids_in(work)) == ([], ["known"])


def test_a_routed_model_is_not_announced_as_staying_on_this_machine(kiln, cli, tmp_path):
    write_user_config(
        f'[[plugins.reflection.routes]]\npath = "{tmp_path}"\nprovider = "command"\ncommand = "x"'
    )
    session("a")
    printed = cli("sweep", "--dry-run").stderr
    assert "no aux model" not in printed and "Estimated cost: unknown" in printed


def test_each_session_of_a_shared_file_is_finished_in_its_own_time(kiln, model, tmp_path):
    def chat(age):
        started = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(time.time() - age))
        return f"# aider chat started at {started}\n\n" + "".join(
            f"#### Step {n} of {age}  \n\nDone.\n\n" for n in "123"
        )

    path = write(tmp_path / ".aider.chat.history.md", chat(90 * DAY) + chat(DAY) + chat(8 * HOUR))
    assert list(sweep().values()) == ["reviewed"]
    assert backlog.waiting(kiln) == []
    aged(path, 5 * HOUR)
    assert list(sweep().values()) == ["reviewed"]
    assert [f"of {DAY}" in model.prompts[0], f"of {8 * HOUR}" in model.prompts[1]] == [True, True]


def test_a_project_keeps_its_own_kiln_only_if_it_is_trusted(kiln, model, tmp_path):
    own = init_kiln(tmp_path / "mine").kiln
    write(tmp_path / "theirs" / ".crucible" / "kiln-id", "stranger")
    session("mine", cwd=own.root / "src")
    session("theirs", cwd=tmp_path / "theirs")
    sweep()
    assert (ids_in(own), ids_in(kiln)) == (["mine"], ["theirs"])


def test_waiting_sessions_that_will_soon_be_deleted_are_known(kiln, model):
    session("fresh")
    old = session("old", age=28 * DAY)
    assert [found.path for found in backlog.expiring(kiln)] == [str(old)]
    sweep()
    assert backlog.expiring(kiln) == []


def test_recalled_notes_are_never_learned_again(kiln):
    """vectorize-io/hindsight#360"""
    session("origin")
    sweep()
    pending.accept(kiln, *load_queue(kiln).pending)
    for turn in range(10):
        prompt = f"How do I run the tests with just test in part {turn}?"
        block = delivery.for_prompt(kiln, prompt, folder=None, session=f"round{turn}")
        assert "just test" in block
        echo = Reply("Noted: always run the tests through just test, and never call pytest directly.")
        session(f"round{turn}", content=[f"{block}\n{prompt}", echo, "Go on.", echo, f"Thanks.\n{block}"])
        assert sweep() == {f"round{turn}": "reviewed"}
    assert load_queue(kiln).proposals == []
    assert len(list(kiln.root.glob("*.md"))) == 1


def test_a_sweep_uses_the_kiln_that_it_is_run_in(kiln, model, tmp_path, monkeypatch):
    second = init_kiln(tmp_path / "second").kiln
    session("hobby")
    monkeypatch.chdir(second.root)
    sweep()
    assert (ids_in(second), ids_in(kiln)) == (["hobby"], [])


def test_a_sweep_that_you_start_takes_sessions_of_any_age(kiln, model, cli):
    session("old", age=400 * DAY)
    assert cli.json("sweep", "--unattended") == cli.json("sweep", "--since", "1w") == {"sessions": []}
    assert [row["id"] for row in cli.json("sweep")["sessions"]] == ["old"]


def test_the_result_is_newest_first_whichever_review_ends_first(kiln, model, cli):
    names = backlog_of(4)
    model.reply(NOTHING)
    model.reply(NOTHING, delay=0.5)
    assert [row["id"] for row in cli.json("sweep")["sessions"]] == names


def test_of_aiders_history_the_newest_session_goes_first(kiln, model, tmp_path):
    launches = (
        f"# aider chat started at 2024-03-0{day} 09:00:00\n\n"
        + "".join(f"#### step {step} on day {day}  \n\nDone.\n\n" for step in range(3))
        for day in (1, 2, 3)
    )
    aged(write(tmp_path / ".aider.chat.history.md", "".join(launches)), DAY)
    assert sweep(limit=1, max_age=math.inf) == {"aider-20240303-090000": "reviewed"}
