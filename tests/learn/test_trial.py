import json
import os
import signal
import subprocess

import pytest

from reflect import markers
from reflect.errors import InputError, NotFoundError, SettingError
from reflect.kiln.kiln import open_kiln
from reflect.kiln.submission import Submission
from reflect.learn.retry.run import retry
from reflect.learn.trial.run import trial
from reflect.learn.trial.tasks import Task, read_tasks
from reflect.staging import pending
from reflect.staging.gate import stage
from tests.support.builders import git, make_repository, write, write_note
from tests.support.command import REFLECT, eventually
from tests.support.reasoning import script_agent, staged

LESSON = "Always leave a marker file."
HEEDS = ["sh", "-c", "grep -q 'marker file' && touch marker"]
TASKS = [Task(f"Do job {number}", "test -e marker") for number in range(2)]


@pytest.fixture
def note(kiln):
    write_note(kiln, "marker.md", "Markers", LESSON)
    return "marker.md"


def test_a_lesson_that_helps_is_found_and_shown_with_its_proposal(kiln):
    proposal = stage(kiln, Submission("Markers", LESSON))
    result = trial(kiln, proposal.id[:4], TASKS, HEEDS, repeats=3)
    assert (result.verdict, result.rate_with, result.rate_without, result.difference) == ("helps", 1, 0, 1)
    assert result.summary.startswith("helps on these tasks: 100% passed with the lesson and 0% without")
    assert pending.describe(kiln, staged(kiln)[0])["trial"] == result.summary
    assert staged(kiln)[0].body == proposal.body


def test_a_seeded_agent_that_ignores_the_lesson_shows_no_effect(kiln, note, cli, tmp_path):
    """Both arms have the same odds. Each numbers its own runs, since a coin says which twin starts first."""
    write(
        tmp_path / "tasks.jsonl",
        "".join(f'{{"task": "Job {n}", "check": "test -e won"}}\n' for n in range(8)),
    )
    tickets = tmp_path / "tickets"
    source = f"""
import random
arm = "a" if {LESSON!r} in prompt else "b"
with open({str(tickets)!r}, "a") as drawn:
    drawn.write(arm)
number = open({str(tickets)!r}).read().count(arm)
if random.Random(arm + str(number)).random() < 0.5:
    open("won", "w")
"""
    arguments = ["trial", note, "--tasks", "tasks.jsonl", "--repeats", 2, "--jobs", 1, "--json"]
    result = json.loads(cli(*arguments, "--", *script_agent(tmp_path, source)).stdout)
    assert (result["verdict"], result["unit"], len(tickets.read_text())) == (
        "no detectable effect",
        "task",
        32,
    )
    assert 0 < result["rate_with"] + result["rate_without"] < 2
    assert tickets.read_text().count("a") == 16


def test_the_arms_differ_by_the_lesson_alone(kiln, note, tmp_path):
    write_note(kiln, "other.md", "Do job 0", "Another note about job 0.")
    log = tmp_path / "log"
    agent = ["sh", "-c", f"{{ cat; echo ${markers.OWN_RUN_VARIABLE}; }} > {log}.$$"]
    trial(kiln, note, TASKS[:1], agent, repeats=1)
    without, given = sorted((path.read_text() for path in tmp_path.glob("log.*")), key=len)
    assert given.replace(f"\n\n## Markers (marker.md)\n{LESSON}", "") == without
    assert without.endswith("\n1\n")
    assert "Another note" not in given


def test_twins_run_at_the_same_time(kiln, note, tmp_path):
    meet = f"(cd {tmp_path}; touch at.$$; until [ $(ls at.* | wc -l) = 2 ]; do sleep 0.1; done); touch marker"
    result = trial(kiln, note, TASKS[:1], ["sh", "-c", meet], repeats=1, jobs=2, timeout=30)
    assert (result.rate_with, result.rate_without) == (1, 1)
    assert any("no room to help" in notice for notice in result.notices)


def test_no_run_changes_the_original_even_through_links(kiln, note, tmp_path):
    folder = tmp_path / "job"
    originals = [
        write(path, "old\n") for path in (folder / "a", tmp_path / "outside", tmp_path / "shared" / "b")
    ]
    links = {"inner": folder / "a", "outer": "../outside", "tree": "../shared", "broken": tmp_path / "new"}
    for name, target in (links | {"cycle": ".", "self": "self"}).items():
        (folder / name).symlink_to(target)
    (tmp_path / "shared" / "back").symlink_to(folder)
    os.mkfifo(folder / "pipe")
    agent = ["sh", "-c", "for f in inner outer tree/b tree/back/a cycle/a broken; do echo new >> $f; done"]
    check = 'test "$(cat a outer tree/b | tr -d "\\n")" = oldnewnewnewoldnewoldnew'
    result = trial(kiln, note, [Task("Append", check, folder)], agent, repeats=2)
    assert (result.rate_with, result.rate_without) == (1, 1)
    assert [path.read_text() for path in originals] == ["old\n"] * 3
    assert not (tmp_path / "new").exists()


def test_a_link_to_a_folder_above_is_refused(kiln, note, tmp_path):
    write(tmp_path / "job" / "a", "")
    (tmp_path / "job" / "up").symlink_to("..")
    with pytest.raises(InputError, match="Remove that link"):
        trial(kiln, note, [Task("Go", "true", tmp_path / "job")], HEEDS)


def test_a_copy_of_a_worktree_cannot_reach_its_repository(kiln, note, tmp_path):
    repository = make_repository(tmp_path / "repository")
    git(repository, "worktree", "add", "-q", tmp_path / "tree")
    trial(kiln, note, [Task("Tag", "true", tmp_path / "tree")], ["git", "tag", "made"], repeats=1)
    assert git(repository, "tag") == ""


def test_the_lesson_is_not_in_the_copied_folder(kiln, note):
    stage(kiln, Submission("Markers again", LESSON))
    result = trial(kiln, note, [Task("Look", "! grep -r 'marker file' .", kiln.root)], ["true"], repeats=1)
    assert result.rate_without == 1


def test_a_script_named_relative_to_here_is_found(kiln, note, tmp_path):
    write(tmp_path / "agent.sh", "#!/bin/sh\ntouch marker\n").chmod(0o755)
    for agent in (["./agent.sh"], ["sh", "agent.sh"]):
        assert trial(kiln, note, TASKS[:1], agent, repeats=1).rate_with == 1


def test_a_private_or_unshared_lesson_goes_to_no_agent(kiln, note, tmp_path):
    write_note(kiln, "diary.md", "Diary", "Mine.", private=True)
    proposal = stage(kiln, Submission("Secret", "Mine too.", fields={"private": True}))
    update = stage(kiln, Submission("Diary", "Mine, updated.", kind="update", target="diary.md"))
    narrow = open_kiln(kiln.root, share=["work"])
    for opened, name in ((kiln, "diary.md"), (kiln, proposal.id), (kiln, update.id), (narrow, note)):
        with pytest.raises(InputError, match="private or not shared"):
            trial(opened, name, TASKS, ["touch", str(tmp_path / "ran")])
    assert not (tmp_path / "ran").exists()


def test_the_task_that_a_lesson_came_from_is_not_held_out(kiln):
    learned = retry(kiln, "Do job 1", ["sh", "-c", "echo >> tries"], check="test $(wc -l < tries) = 2")
    notices = trial(kiln, learned.proposal, TASKS, ["false"], repeats=1).notices
    assert notices[0].startswith("Task 2 is the one that the lesson came from")
    assert notices[-1].startswith("The agent failed in 4 of 4 runs")


def test_a_result_is_not_pinned_on_a_proposal_that_changed_meanwhile(kiln):
    proposal = stage(kiln, Submission("Markers", LESSON))
    edits = ["sh", "-c", f"echo More. >> {kiln.root / proposal.path}"]
    assert "was edited" in trial(kiln, proposal.id, TASKS[:1], edits, repeats=1).notices[-1]
    assert staged(kiln)[0].detail("trial") == ""


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGINT), (os.kill, signal.SIGTERM)]
)
def test_an_interrupt_ends_the_runs_and_leaves_no_copies(kiln, note, tmp_path, send, number):
    write(tmp_path / "tasks.json", '[{"task": "Wait", "check": "sleep 600"}]')
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    agent = ["sh", "-c", f"sleep 0.5; touch {tmp_path}/started; sleep 600"]
    command = [REFLECT, "trial", note, "--tasks", "tasks.json", "--jobs", "2", "--", *agent]
    with subprocess.Popen(
        command, env=os.environ | {"TMPDIR": str(scratch)}, start_new_session=True
    ) as process:
        try:
            eventually((tmp_path / "started").exists)
            send(process.pid, number)
            assert process.wait(60) == 128 + number
        finally:
            process.kill()
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.json", '[{"task": "Go", "check": "true", "folder": "job"}]'),
        ("t.json", '{"tasks": [{"prompt": "Go", "check": "true", "dir": "job", "level": 3}]}'),
        ("t.jsonl", '{"task": "Go", "check": "true", "folder": "job"}\r\n\r\n'),
        ("t.yaml", "- task: Go\n  check: true\n  folder: job\n"),
        ("t.toml", '[[tasks]]\ntask = "Go"\ncheck = "true"\nfolder = "job"\n'),
    ],
)
def test_tasks_come_in_any_usual_format(tmp_path, name, content):
    path = write(tmp_path / "suite" / name, content.encode("utf-8-sig"))
    assert read_tasks(path) == [Task("Go", "true", tmp_path / "suite" / "job")]


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("", "no tasks"),
        ('[{"task": "Go"}]', "needs a `check`"),
        ('["Go"]', "Task 1"),
        ('[{"task": "Go", "check": "true", "foldr": "job"}]', "Did you mean `folder`"),
        ('[{"task": "Go", "check": "true", "folder": "gone"}]', "does not exist"),
        ('{"task": "Go", "check": "true"}\n{"task"', "line 2"),
    ],
)
def test_a_faulty_tasks_file_is_explained(kiln, note, tmp_path, content, named):
    with pytest.raises(InputError, match=named):
        trial(kiln, note, write(tmp_path / "tasks", content), HEEDS)


def test_bad_arguments_are_explained(kiln, note):
    with pytest.raises(SettingError, match="repeats"):
        trial(kiln, note, TASKS, HEEDS, repeats=0)
    with pytest.raises(SettingError, match="Cannot run"):
        trial(kiln, note, TASKS, ["no-such-agent"])
    with pytest.raises(NotFoundError, match="No proposal"):
        trial(kiln, "nothing", TASKS, HEEDS)
