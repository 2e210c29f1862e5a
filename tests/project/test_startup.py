import subprocess
import sys

import pytest

from tests.support.builders import write_proposal

HEAVY = {"anthropic", "chromadb", "numpy", "onnxruntime", "huggingface_hub", "mcp"}


def imported(*arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True
    )
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_importing_the_package_loads_nothing_and_writes_nothing(home):
    assert not {name for name in imported("-c", "import reflect") if name.startswith(("reflect.", "typer"))}
    assert list(home.iterdir()) == []


@pytest.mark.parametrize("command", ["--help", "proposals list", "proposals accept p", "status", "sweep"])
def test_everyday_commands_load_no_heavy_library(kiln, command):
    write_proposal(kiln, "p", "A title")
    assert not HEAVY & imported("-m", "reflect", *command.split())
