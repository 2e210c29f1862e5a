import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.generate import ROOT
from tests.support.builders import write_proposal

# zsh's completion builtins work only inside its line editor, so these print what they are given.
DRIVERS = {
    "bash": """
        source reflect.bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _reflect; printf "%s\\n" "${COMPREPLY[@]}"
    """,
    "zsh": """
        compadd() { shift; print -l -- ${(M)@:#$words[CURRENT]*} }
        _describe() { compadd -- ${${(P)2}%%:*} }
        words=("$@"); CURRENT=$#; () { source ./_reflect }
    """,
    "fish": "source reflect.fish; complete -C (string join ' ' -- $argv[2..]) | cut -f 1",
}


@pytest.mark.parametrize("shell", DRIVERS)
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("prop", ["proposals"]),
        ("proposals ac", ["accept"]),
        ("proposals accept ab", ["abc-one", "abd-two"]),
        ("proposals reject --for", ["--forget"]),
        ("proposals list -f pl", ["plain"]),
        ("hooks install cl", ["claude-code"]),
    ],
)
def test_completion(kiln, shell, line, expected):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    for name in ("abc-one", "abd-two", "other"):
        write_proposal(kiln, name, "A title")
    done = subprocess.run(
        [shell, "-c", DRIVERS[shell], "--", *["-"] * (shell == "fish"), "reflect", *line.split()],
        cwd=ROOT / "completions",
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert sorted(done.stdout.split()) == expected, done.stderr
