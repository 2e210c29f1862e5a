import os
import signal
import subprocess
import sys

import pytest

from reflect import processes
from reflect.errors import SettingError
from tests.support.command import eventually

STUBBORN_FAMILY = "trap '' TERM; sleep 600 & echo $! > child.tmp; mv child.tmp child; "
RUN_IN_A_THREAD = """
import sys
from concurrent.futures import ThreadPoolExecutor
from reflect import processes
with ThreadPoolExecutor() as pool:
    pool.submit(processes.run, ["sh", "-c", sys.argv[1]], timeout=600).result()
"""


def has_ended(pid_file):
    listed = subprocess.run(["ps", "-o", "stat=", "-p", pid_file.read_text().strip()], capture_output=True)
    return listed.stdout.strip()[:1] in (b"", b"Z")


def test_it_reports_status_and_both_streams(tmp_path):
    script = 'cat; echo "$WORD in $(pwd -P)" >&2; exit 3'
    finished = processes.run(
        ["sh", "-c", script], stdin="größe", timeout=60, cwd=tmp_path, env={"WORD": "hi"}
    )
    assert finished == processes.Finished(3, "größe", f"hi in {tmp_path.resolve()}\n", timed_out=False)


@pytest.mark.parametrize(("program", "length"), [("cat", 1_000_000), ("true", 0)])
def test_a_large_input_does_not_block_whether_or_not_it_is_read(program, length):
    assert len(processes.run([program], stdin="x" * 1_000_000, timeout=60).stdout) == length


def test_a_flood_keeps_its_start_and_its_end():
    flood = "print('start', 'x' * 20_000_000, 'end')"
    stdout = processes.run([sys.executable, "-c", flood], timeout=60).stdout
    assert stdout.startswith("start") and stdout.endswith("end\n") and "bytes left out" in stdout
    assert len(stdout) < processes.OUTPUT_BYTES + 100


def test_a_timeout_ends_the_whole_group(tmp_path):
    finished = processes.run(["sh", "-c", STUBBORN_FAMILY + "echo so far; wait"], timeout=1)
    assert (finished.timed_out, finished.stdout) == (True, "so far\n")
    eventually(lambda: has_ended(tmp_path / "child"))


def test_a_child_left_behind_is_neither_awaited_nor_left(tmp_path):
    finished = processes.run(["sh", "-c", STUBBORN_FAMILY + "echo done"], timeout=600)
    assert finished == processes.Finished(0, "done\n", "", timed_out=False)
    eventually(lambda: has_ended(tmp_path / "child"))


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)])
def test_ctrl_c_or_our_death_ends_a_command_started_by_any_thread(tmp_path, send, number):
    argv = [
        sys.executable,
        "-c",
        RUN_IN_A_THREAD,
        STUBBORN_FAMILY.replace("sleep 600", "sleep 0.3; sleep 600") + "wait",
    ]
    with subprocess.Popen(
        argv,
        start_new_session=True,
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as caller:
        eventually((tmp_path / "child").exists)
        send(caller.pid, number)
        eventually(lambda: has_ended(tmp_path / "child"))


def test_a_program_that_cannot_start_is_named():
    with pytest.raises(SettingError, match="no-such-program"):
        processes.run(["no-such-program"], timeout=1)
