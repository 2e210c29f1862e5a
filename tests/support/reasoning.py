"""Small traces, agents and views of the queue, for the tests of traces, critique, retry and trial."""

import sys

from reflect.kiln.queue import load_queue
from tests.support.builders import write
from tests.support.transcripts import Reply, Shell

SOLVED = """\
Goal: Fix the login test that fails at night
Thought: It fails only after 23:00, so I suspect the time zone.
Action: TZ=UTC pytest tests/test_login.py
Observation: 4 passed
Decision: Compare the token's expiry in UTC.
Conclusion: The expiry was in local time. With UTC the test passes at any hour.
Reflection: Next time, look at the clock first.
"""
WORK = [
    "The build fails on the import of yaml, please fix it",
    Reply("", thinking="The module is probably missing from the requirements."),
    Shell("make build", "ModuleNotFoundError: No module named 'yaml'", failed=True),
    Reply("I'll go with adding PyYAML to the requirements."),
    Shell("echo PyYAML >> requirements.txt && make build", "built"),
    Reply("PyYAML was missing from the requirements. The build works now."),
]


def staged(kiln):
    return load_queue(kiln).proposals


def kinds(trace):
    return [step.type for step in trace.steps]


def script_agent(folder, source):
    """The command of an agent that runs `source`, with `prompt` holding its stdin."""
    path = write(folder / "agent.py", f"import os, sys\nprompt = sys.stdin.read()\n{source}\n")
    return [sys.executable, "-S", str(path)]
