"""The examples in the docs, run as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.command import REFLECT
from tests.support.reasoning import staged

PAGE = Path(__file__).parents[2] / "docs/other-sources.md"
RUNNERS = {"sh": ["sh", "-ec"], "python": [sys.executable, "-c"]}


def run_example(heading, language, env=None):
    (section,) = [part for part in PAGE.read_text().split("\n## ") if part.startswith(heading)]
    (example,) = re.findall(rf"(?ms)^```{language}\n(.*?)^```", section)
    path = {"PATH": f"{Path(REFLECT).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [*RUNNERS[language], example], env=os.environ | path | (env or {}), capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("heading", "language", "printed", "proposals"),
    [
        ("Reasoning traces", "sh", "worth keeping", 1),
        ("Reasoning traces", "python", "-reasoning-", 1),
        ("Critique", "python", "True Fix the login test", 0),
        ("Retry", "sh", "Passed on try 2", 1),
        ("Retry", "python", "True 2", 1),
        ("Does a lesson transfer", "sh", "helps on these tasks", 1),
        ("Does a lesson transfer", "python", "no detectable effect", 0),
    ],
)
def test_an_example_that_needs_no_model(kiln, heading, language, printed, proposals):
    assert printed in run_example(heading, language)
    assert len(staged(kiln)) == proposals


def test_the_critique_example(kiln, server):
    revised = "Undo it with git reset --soft HEAD~1."
    server.reply(
        {"score": 0.1, "accept": False, "reason": "--hard discards the changes."},
        revised,
        {"score": 0.9, "accept": True, "reason": "It keeps them."},
    )
    assert run_example("Critique", "sh", server.env()) == f"{revised}\n"
    assert "--hard discards the changes." in staged(kiln)[0].lesson
