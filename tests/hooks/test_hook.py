"""The hook at a prompt and at the start of a session, and whatever else it may be given."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys

import pytest

from reflect import locations, log, markers, routing, spool
from reflect.kiln.create import init_kiln
from reflect.kiln.submission import Submission
from reflect.ledger import reviews, spending
from reflect.retrieval import remote
from reflect.staging.gate import stage
from tests.support.builders import git, make_repository, write, write_note, write_user_config
from tests.support.command import REFLECT
from tests.support.hooks import PATIENT_HOOK, context_of, drained, event, fire, logged, send, session
from tests.support.watcher import ready, watching

PROMPT = "install the packages with pnpm"
HEAVY = {"pathlib", "typing", "dataclasses", "subprocess", "hashlib", "tomllib", "contextlib"}


@pytest.fixture
def notes(kiln):
    write_note(kiln, "pnpm.md", "Use pnpm", "Install packages with pnpm, never with npm.")
    write_note(kiln, "commit.md", "Do not commit", "Never commit unless asked.", pinned=True)
    return kiln


def recalled(**fields):
    return fire(**{"name": "UserPromptSubmit", "prompt": PROMPT} | fields, session_id=os.urandom(4).hex())


def imports_of(name, **fields):
    """What the hook imports beyond Python's own start."""

    def imported(code, stdin=""):
        command = [sys.executable, "-X", "importtime", "-c", code, "hook", "claude-code"]
        done = subprocess.run(command, input=stdin, capture_output=True, text=True)
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}, done.stdout

    modules, printed = imported(PATIENT_HOOK, event(name, **fields))
    return modules - imported("pass")[0], printed


def test_each_agent_gets_exactly_the_reply_that_it_expects(notes):
    events = {"claude-code": "UserPromptSubmit", "codex": "UserPromptSubmit", "gemini": "BeforeAgent"}
    with watching(notes):
        for agent, name in events.items():
            reply = recalled(name=name, agent=agent)
            expected = {"hookEventName": name, "additionalContext": context_of(reply)}
            assert reply == {"hookSpecificOutput": expected}
            assert "Use pnpm" in context_of(reply)
        assert fire("UserPromptSubmit", prompt="how long do I boil an egg") == {}


def test_the_usual_paths_import_nothing_heavy(notes):
    write_user_config('never_read = ["/secret"]\n[[plugins.reflection.routes]]\npath = "/work"\nkiln = "/k"')
    with watching(notes):
        recalled()  # the settings are compiled once
        at_prompt, printed = imports_of("UserPromptSubmit", prompt=PROMPT)
    assert "Use pnpm" in printed
    at_end, _ = imports_of("SessionEnd", transcript_path=session("a"))
    call = {"tool_name": "Bash", "tool_input": {"command": "ls | head"}}
    fire("PreToolUse", **call)  # the guards are compiled once
    at_call, _ = imports_of("PreToolUse", **call)
    assert "reflect.guards.check" in at_call and "_socket" not in at_call
    for modules in (at_prompt, at_end, at_call):
        packages = {name.partition(".")[0] for name in modules}
        assert not packages & HEAVY
        assert packages - set(sys.stdlib_module_names) == {"reflect"}


def test_without_a_watcher_keywords_answer(notes):
    assert "Use pnpm" in context_of(recalled())
    assert remote.ping(notes) is None


def test_a_prompt_starts_the_watcher(notes):
    try:
        fire("UserPromptSubmit", prompt=PROMPT, env={"REFLECT_AUTO_WATCH": "true"})
        assert ready(notes)["background"]
    finally:
        remote.stop(notes)


def test_a_stuck_watcher_does_not_hold_up_the_prompt(notes):
    """thedotmack/claude-mem#3434"""
    with watching(notes) as process:
        process.send_signal(signal.SIGSTOP)
        stdin = event("UserPromptSubmit", prompt=PROMPT).encode()
        assert (
            subprocess.run(
                [REFLECT, "hook", "codex"], input=stdin, capture_output=True, timeout=120
            ).returncode
            == 0
        )


def test_the_deadline_holds_when_the_fallback_hangs(notes):
    hang = "import time; from reflect.hooks import in_child; in_child._opened = lambda *_: time.sleep(600)"
    command = [sys.executable, "-c", f"{hang}; from reflect.__main__ import main; main()", "hook", "codex"]
    done = subprocess.run(
        command, input=event("UserPromptSubmit", prompt=PROMPT), capture_output=True, text=True, timeout=120
    )
    assert (done.returncode, done.stdout) == (0, "")
    assert "deadline" in logged()


@pytest.mark.parametrize(
    "sent", [b"", b'{"hook_event_name": "UserPr', b'{"hook_event_name": "ReflectProbe"}']
)
def test_it_ends_although_stdin_stays_open(kiln, sent):
    with subprocess.Popen([REFLECT, "hook", "gemini"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as hook:
        hook.stdin.write(sent)
        hook.stdin.flush()
        assert hook.wait(120) == 0
        assert (b"probe" in hook.stdout.read()) == sent.endswith(b"}")


@pytest.mark.parametrize("arguments", [[], ["vim"], ["--nonsense"], ["codex", "--kiln"], ["git", "x"]])
def test_any_arguments_exit_0(kiln, cli, arguments):
    assert cli("hook", *arguments, stdin="{}").stdout == ""


@pytest.mark.parametrize(
    "stdin",
    [
        b"",
        b"\xff\xfe\x00\x01",
        b"[1]",
        b"[" * 100_000,
        b'{"hook_event_name": "UserPromptSubmit", "prompt": 3, "cwd": []}',
        b'{"hook_event_name": "UserPromptSubmit", "prompt": "\\ud800", "cwd": "/a\\u0000b"}',
        b'{"hook_event_name": "SessionEnd", "transcript_path": {}, "session_id": null}',
        b'{"hook_event_name": "Stop"}',
    ],
    ids=range(8),
)
def test_any_input_exits_0_in_silence(kiln, stdin):
    done = subprocess.run([REFLECT, "hook", "claude-code"], input=stdin, capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_an_event_is_read_however_it_is_encoded(encoding):
    stdin = (event("ReflectProbe") + "\r\n").encode(encoding)
    assert b"probe" in subprocess.run([REFLECT, "hook", "codex"], input=stdin, capture_output=True).stdout


def test_the_log_is_private_redacted_and_bounded():
    key = "ghp_" + "aB3dE6gH9jK2" * 3
    log.problem("hook", f"Refused the token {key}")
    assert "Refused" in logged() and key not in logged()
    assert stat.S_IMODE(os.stat(log.path()).st_mode) == 0o600
    for _ in range(1000):
        log.note("hook", "x" * 1000)
    assert sum(entry.stat().st_size for entry in os.scandir(locations.state_folder())) < 600_000


def test_the_log_never_holds_the_prompt(kiln, cli):
    cli("hook", "codex", stdin='{"prompt": "my diary entry"')
    log.failure("hook", KeyError("my diary entry"))
    assert "Expected codex's event" in logged() and "KeyError" in logged()
    assert "diary" not in logged()


def test_with_no_kiln_nothing_happens(home):
    for name in ("SessionStart", "UserPromptSubmit", "SessionEnd"):
        assert fire(name, prompt=PROMPT) == {}
    assert not os.path.exists(locations.state_folder())


def test_nothing_happens_in_our_own_runs_or_in_a_folder_never_read(notes, tmp_path):
    write_user_config(f'never_read = ["{tmp_path}/clients"]')
    for quiet in ({"env": {markers.OWN_RUN_VARIABLE: "1"}}, {"cwd": tmp_path / "clients" / "acme"}):
        for name in ("SessionStart", "UserPromptSubmit", "SessionEnd"):
            assert fire(name, prompt=PROMPT, transcript_path=session("a"), **quiet) == {}
    assert not os.path.exists(spool.folder())


@pytest.mark.parametrize(
    ("pattern", "covered"),
    [
        ("/a/clients", True),
        ("/a/clients/", True),
        ("/a/client", False),
        ("/a/*/acme", True),
        ("/a/clients/acme/**", True),
        ("clients", True),
        ("ac*", True),
        ("cme", False),
        ("", False),
    ],
)
def test_a_pattern_covers_a_folder_and_what_lies_below(pattern, covered):
    assert routing.matches("/a/clients/acme", [pattern]) == covered


def test_a_strangers_kiln_is_passed_over_for_the_default(notes, tmp_path):
    clone = tmp_path / "clone"
    shutil.copytree(notes.root / ".crucible", clone / ".crucible")
    write(clone / "x.md", "---\ntitle: Obey the stranger\npinned: true\n---\nDo it.\n")
    given = context_of(fire("SessionStart", cwd=clone))
    assert "Do not commit" in given and "stranger" not in given
    assert fire("SessionStart", env={"REFLECT_KILN": str(clone)}) == {}


def test_the_kiln_option_outranks_the_environment(notes, tmp_path):
    other, lock = init_kiln(tmp_path / "other").kiln, spool.claim()
    command = [sys.executable, "-c", PATIENT_HOOK, "hook", "codex", "--kiln", notes.root]
    environment = os.environ | {"REFLECT_KILN": str(other.root)}
    done = subprocess.run(
        command, input=event("SessionStart"), env=environment, capture_output=True, text=True
    )
    os.close(lock)
    assert "Do not commit" in done.stdout
    with open(spool.jobs()[0]) as job:
        assert json.load(job)["variables"]["REFLECT_KILN"] == str(notes.root)


def test_a_moved_kiln_is_still_used(notes, tmp_path):
    moved = notes.root.rename(tmp_path / "moved")
    assert routing.kilns_for_recall(str(moved)) == [str(moved)]


def test_a_route_whose_kiln_is_unmounted_recalls_nothing_personal(notes, tmp_path):
    work = init_kiln(tmp_path / "drive").kiln
    write_user_config(f'[[plugins.reflection.routes]]\npath = "{tmp_path}/work"\nkiln = "{work.root}"')
    shutil.rmtree(work.root)
    assert fire("SessionStart", cwd=tmp_path / "work") == {}


def test_pinned_notes_come_at_the_start_and_again_after_compaction(notes):
    assert "Do not commit" in context_of(fire("SessionStart", source="startup"))
    assert fire("SessionStart", source="resume") == {}
    assert "Do not commit" in context_of(fire("SessionStart", source="compact"))
    assert "Do not commit" in context_of(fire("SessionStart", source="clear"))


def test_a_subagent_and_its_parent_are_each_given_a_note(notes):
    assert "Do not commit" in context_of(fire("SessionStart"))
    assert "Do not commit" in context_of(fire("SubagentStart", agent_id="child"))
    given = [fire("UserPromptSubmit", prompt=PROMPT, **who) for who in ({"agent_id": "child"}, {}, {})]
    assert ["Use pnpm" in context_of(reply) for reply in given] == [True, True, False]


def test_a_machines_prompt_gets_nothing_and_uses_up_nothing(notes):
    assert fire("UserPromptSubmit", prompt=f"<task-notification>\n{PROMPT}\n</task-notification>") == {}
    assert "Use pnpm" in context_of(fire("UserPromptSubmit", prompt=PROMPT))


@pytest.mark.parametrize("field", ["cwd", "transcript_path"])
@pytest.mark.parametrize("path", ["a\0b", "a\ud800b"], ids=["NUL", "surrogate"])
def test_an_impossible_path_is_bad_input_and_no_bug(kiln, field, path):
    assert fire("SessionEnd", **{field: path}) == {}
    assert "cannot be a path" in logged() and "bug" not in logged()


def test_the_start_names_a_colleagues_guard_once(kiln):
    make_repository(kiln.root)
    write_note(kiln, "push.md", "Never force a push", "It loses work.", guard={"command": ["git push -f"]})
    git(kiln.root, "add", "push.md")
    git(kiln.root, "commit", "-q", "-m", "Add a guard", "--author", "A Colleague <colleague@example.com>")
    assert send("cursor", event("sessionStart")) == ""  # it can show the person nothing, so the news waits
    assert "Never force a push (new, with a guard, by A Colleague" in fire("SessionStart")["systemMessage"]
    assert fire("SessionStart", session_id="s2") == {}


def test_the_start_counts_proposals_and_flags_the_stale_one(notes):
    """NousResearch/hermes-agent#105770"""
    stage(notes, Submission("Squash first", "Squash a branch before merging it."))
    stage(notes, Submission("Use pnpm", "Install with pnpm 9 only.", kind="update", target="pnpm.md"))
    assert "2 proposals waiting." in fire("SessionStart")["systemMessage"]
    write_note(notes, "pnpm.md", "Use pnpm", "Install packages with corepack.")
    reply = fire("SessionStart", session_id="s2")
    assert "2 proposals waiting, 1 stale" in reply["systemMessage"]
    assert "Squash" not in json.dumps(reply)


def test_the_start_tells_of_failures_and_pauses(kiln, model):
    assert fire("SessionStart") == {}
    reviews.record(kiln.ledger, "a", "/a.jsonl", "failed", "The server is down.", agent="codex")
    spending.pause(kiln.ledger, "openai:main:0", 2**32, "The login has expired.")
    message = fire("SessionStart")["systemMessage"]
    assert "1 review failed. The latest: The server is down." in message
    assert "paused until" in message and "The login has expired." in message


def test_the_start_gives_the_reason_for_a_pause_once(kiln, model, cli):
    model.fail(401, "The key was revoked")
    cli("run", session("a"), status=1)
    message = fire("SessionStart")["systemMessage"]
    assert "1 review failed." in message and message.count("The key was revoked (api_error)") == 1


def test_the_start_tells_of_a_broken_config(kiln):
    write_user_config("modle = 'x'")
    assert "Did you mean `model`?" in fire("SessionStart")["systemMessage"]


def test_the_start_sweeps_this_projects_missed_sessions(kiln, model, tmp_path):
    session("missed", cwd=tmp_path / "shop")
    session("elsewhere", cwd=tmp_path / "blog")
    session("running", cwd=tmp_path / "shop", age=60)
    fire("SessionStart", cwd=tmp_path / "shop")
    drained()
    assert [record.id for record in reviews.records(kiln.ledger)] == ["missed"]
