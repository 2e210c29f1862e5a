"""The Claude Code plugin in this repository. tests/agents runs it in the real program."""

import json
import subprocess
from pathlib import Path

import reflect
from reflect.hooks.adapters import adapter_for
from reflect.hooks.adapters.claude_code import PLUGIN
from tests.support.builders import write

REPOSITORY = Path(__file__).parents[2]


def read(path):
    return json.loads((REPOSITORY / path).read_text())


def test_its_names_and_version_are_the_programs():
    market, plugin = read(".claude-plugin/marketplace.json"), read("plugin/.claude-plugin/plugin.json")
    assert f"{plugin['name']}@{market['name']}" == PLUGIN
    assert plugin["version"] == reflect.__version__


def test_it_asks_for_the_same_events_as_the_installer():
    adapter, hooks = adapter_for("claude-code"), read("plugin/hooks/hooks.json")["hooks"]
    commands = {name: entries[0]["hooks"][0]["command"] for name, entries in hooks.items()}
    assert hooks == {name: [adapter.entry(moment, commands[name])] for name, moment in adapter.events}


def test_it_succeeds_without_reflect_or_with_a_broken_one(tmp_path):
    def run(*arguments):
        script = ["/bin/sh", REPOSITORY / "plugin/hooks/run.sh", *arguments]
        return subprocess.run(script, env={"PATH": str(tmp_path)}, capture_output=True, check=True).stdout

    assert run() == b"" and "PATH" in json.loads(run("start"))["systemMessage"]
    write(tmp_path / "reflect", "#!/bin/sh\nexit 2\n").chmod(0o755)
    assert run() == b""
