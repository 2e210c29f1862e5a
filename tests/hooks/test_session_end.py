"""From the end of a session to its review, through real detached processes."""

import json
import os
import shlex
import signal
import subprocess
import sys
import time

from reflect import spool
from reflect.kiln.create import init_kiln
from reflect.kiln.queue import load_queue
from reflect.kiln.submission import Submission
from reflect.ledger import reviews
from reflect.staging.gate import stage
from reflect.sweep import worker
from tests.support.builders import write, write_user_config
from tests.support.command import REFLECT, eventually
from tests.support.hooks import NOTHING, RULE, drained, event, fire, logged, session, turns, workers
from tests.support.transcripts import write_claude_code, write_codex, write_gemini


def reviewed(kiln):
    return sorted(record.id for record in reviews.records(kiln.ledger) if record.status == "reviewed")


def test_a_correction_becomes_a_proposal_with_no_model(kiln):
    assert fire("SessionEnd", transcript_path=session("a", age=0)) == {}
    drained()
    (proposal,) = load_queue(kiln).pending
    assert "just test" in proposal.body
    assert logged() == ""


def test_the_hook_returns_while_the_review_goes_on(kiln, model):
    model.reply(NOTHING, delay=600)
    fire("SessionEnd", transcript_path=session("a"))  # this waits until its pipes are closed
    eventually(lambda: model.requests)
    assert workers()


def test_the_work_survives_the_hooks_process_group(kiln, model):
    """anthropics/claude-code#41577"""
    script = f"echo {shlex.quote(event('SessionEnd', transcript_path=session('a')))} | {REFLECT} hook codex"
    with subprocess.Popen(
        ["sh", "-c", f"{script}; echo; sleep 600"], stdout=subprocess.PIPE, start_new_session=True
    ) as agent:
        agent.stdout.readline()
        os.killpg(agent.pid, signal.SIGKILL)
    drained()
    assert reviewed(kiln) == ["a"]


def test_a_killed_worker_leaves_no_lock_and_its_job_is_resumed(kiln, model):
    """anthropics/claude-code#70465"""
    model.reply(NOTHING, delay=600)
    fire("SessionEnd", transcript_path=session("a", age=0))
    eventually(lambda: model.requests)
    os.kill(*workers(), signal.SIGKILL)
    eventually(lambda: not workers())
    fire("SessionEnd", transcript_path=session("b", age=0))
    drained()
    assert reviewed(kiln) == ["a", "b"]


def test_fifty_hooks_make_one_worker_and_leave_none(kiln, model):
    """thedotmack/claude-mem#3230"""
    names = [f"s{number:02}" for number in range(50)]
    events = [
        write(f"{name}.event", event("SessionEnd", transcript_path=session(name, age=0))) for name in names
    ]
    hooks = [subprocess.Popen(["sh", "-c", f"exec {REFLECT} hook codex < {path}"]) for path in events]
    most = 0
    while any(hook.poll() is None for hook in hooks) or spool.jobs():
        most = max(most, len(workers()))
        time.sleep(0.2)
    drained()
    assert most == 1
    assert (reviewed(kiln), len(model.requests)) == (names, 50)


def test_a_job_that_comes_as_the_worker_leaves_is_not_lost(kiln, model, monkeypatch):
    lock, close, path = spool.claim(), os.close, session("late")

    def close_after_one_more_hook(descriptor):
        monkeypatch.setattr(os, "close", close)
        fire("SessionEnd", transcript_path=path)
        assert not workers()
        close(descriptor)

    monkeypatch.setattr(os, "nice", lambda _: 0)
    monkeypatch.setattr(os, "close", close_after_one_more_hook)
    worker.main(lock)
    assert reviewed(kiln) == ["late"]


def test_a_command_reviewer_that_fires_our_hook_is_run_once(kiln, cli, tmp_path, home):
    """anthropics/claude-code#65511"""
    agent = f"""
import json, pathlib, sys
sys.path.insert(0, {os.path.dirname(os.path.dirname(os.path.dirname(__file__)))!r})
from tests.support.hooks import fire, session, turns
calls = pathlib.Path({str(tmp_path / "calls")!r})
calls.write_text(calls.read_text() + "x")
if len(calls.read_text()) < 4:
    own = session("own" + calls.read_text(), content=[sys.stdin.read(), *turns("own")])
    fire("SessionEnd", transcript_path=own)
print(json.dumps({NOTHING!r}))
"""
    calls = write(tmp_path / "calls", "")
    command = json.dumps([sys.executable, str(write(tmp_path / "agent.py", agent))])
    write_user_config(f'provider = "command"\ncommand = {command}')
    fire("SessionEnd", transcript_path=session("a"))
    drained()
    cli("sweep")  # nor is the reviewer's own transcript taken for a session
    assert (calls.read_text(), reviewed(kiln)) == ("x", ["a"])


def test_a_transcript_that_lags_the_hook_is_awaited(kiln, model, tmp_path, monkeypatch):
    lock, late, sleep = spool.claim(), tmp_path / "late.jsonl", time.sleep
    fire("SessionEnd", transcript_path=late)

    def write_it_while_the_worker_waits(_):
        monkeypatch.setattr(time, "sleep", sleep)
        write_claude_code(late, turns("late"))

    monkeypatch.setattr(os, "nice", lambda _: 0)
    monkeypatch.setattr(worker, "_PATIENCE_SECONDS", 600)
    monkeypatch.setattr(time, "sleep", write_it_while_the_worker_waits)
    worker.main(lock)
    assert RULE in model.prompts[0]


def test_without_a_path_the_transcript_is_found_by_its_id(kiln, model, home):
    write_codex(
        home / ".codex/sessions/2026/03/02/rollout-2026-03-02T09-00-00-abc.jsonl", turns("a"), session="abc"
    )
    fire("SessionEnd", agent="codex", session_id="abc", transcript_path=None)
    fire("SessionEnd", agent="codex", session_id="unsaved", transcript_path=None)
    drained()
    assert reviewed(kiln) == ["abc"]
    assert "no transcript for codex's session unsaved" in logged()


def test_one_worker_serves_each_hook_in_its_own_environment(kiln, model, tmp_path):
    other, lock = init_kiln(tmp_path / "other").kiln, spool.claim()
    fire("SessionEnd", transcript_path=session("a"), env={"REFLECT_KILN": "other", "REFLECT_MODEL": "theirs"})
    fire("SessionEnd", transcript_path=session("b"))
    os.close(lock)
    fire("SessionEnd", transcript_path=session("c"), env={"REFLECT_KILN": "other", "REFLECT_MIN_TURNS": "9"})
    drained()
    assert (reviewed(other), reviewed(kiln)) == (["a"], ["b"])
    assert sorted(request["model"] for request in model.requests) == ["scripted", "theirs"]


def test_no_key_is_written_to_the_spool(kiln, monkeypatch):
    key = "sk-" + "x7Kq" * 10
    monkeypatch.setenv("ANTHROPIC_API_KEY", key)
    monkeypatch.setenv("REFLECT_API_KEY_ENV", "REFLECT_WORK_KEY")
    monkeypatch.setenv("REFLECT_WORK_KEY", key)
    spool.add(spool.SESSION, str(kiln.root), agent="codex", session="s", transcript="", cwd="")
    with open(spool.jobs()[0]) as job:
        assert key not in job.read()


def test_a_projects_own_modules_are_not_imported(kiln, model, tmp_path):
    for module in ("json.py", "reflect/__init__.py", "sqlite3.py"):
        write(tmp_path / module, f"open({str(tmp_path / 'imported')!r}, 'w')")
    fire("SessionEnd", transcript_path=session("a"))
    drained()
    assert reviewed(kiln) == ["a"] and not (tmp_path / "imported").exists()


def test_a_damaged_job_costs_only_itself(kiln, model):
    write(os.path.join(spool.folder(), "0.json"), '{"kind": ')
    fire("SessionEnd", transcript_path=session("a"))
    drained()
    assert reviewed(kiln) == ["a"] and "Dropped a job" in logged()


def test_a_session_held_back_by_a_full_queue_is_swept_later(kiln, model, cli, tmp_path):
    stage(kiln, Submission("Squash first", "Squash a branch before merging it."))
    write_user_config("max_pending = 1")
    fire("SessionEnd", transcript_path=write_claude_code(tmp_path / "a.jsonl", turns("a"), session="a"))
    drained()
    assert not model.requests and "max_pending" in logged()
    assert "paused" in fire("SessionStart", source="startup")["systemMessage"]
    drained()
    cli("sweep")
    assert reviewed(kiln) == ["a"]


def test_a_held_back_transcript_with_no_folder_of_its_own_keeps_its_route(kiln, model, cli, tmp_path):
    work = init_kiln(tmp_path / "work-kiln").kiln
    route = f'[[plugins.reflection.routes]]\npath = "{tmp_path}/work"\nkiln = "{work.root}"'
    write_user_config(f"daily_calls = 0\n{route}")
    path = write_gemini(tmp_path / "chat.jsonl", turns("a"), session="a")
    fire("SessionEnd", agent="gemini", transcript_path=path, cwd=tmp_path / "work")
    drained()
    write_user_config(route)
    cli("sweep")
    assert (reviewed(work), reviewed(kiln)) == (["a"], [])
