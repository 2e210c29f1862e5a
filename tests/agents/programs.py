"""How to run each agent's own program, headless, against the scripted model and with a made-up key."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.agents.scripted import Call, text_of
from tests.support.builders import write

KEY = "made-up-key"
_KEPT = ("HOME", "HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "LANG")


class Program:
    name: str  # as `reflect hooks install` knows it
    binary: str
    package = ""  # the folder of its package.json, if it is not the common one

    def __init__(self, model, folder):
        self.model, self.folder, self.home = model, Path(folder), Path.home()
        self.path = str(Path(os.environ["AGENT_PROGRAMS"], self.package, "node_modules/.bin", self.binary))
        self.configure()

    def configure(self):
        """Writes what the program needs in the scratch home."""

    def environment(self):
        """All that the program gets. It holds nothing of the developer's own agents."""
        kept = {name: value for name, value in os.environ.items() if name in _KEPT}
        kept |= {name: value for name, value in os.environ.items() if name.startswith(("XDG_", "REFLECT_"))}
        folders = [Path(self.path).parent, Path(sys.executable).parent, Path(shutil.which("node")).parent]
        return kept | {"PATH": os.pathsep.join([*map(str, folders), "/usr/bin", "/bin"])} | self.variables()

    def run(self, *arguments, stdin=""):
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            input=stdin,
            cwd=self.folder,
            env=self.environment(),
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, f"{done.stdout}\n{done.stderr}"
        return done

    def say(self, prompt, *steps, resume=False):
        """One typed turn, in which the model takes these steps. Returns the text of each request."""
        self.model.steps.clear()
        self.model.steps.extend(steps)
        before = len(self.model.turns)
        self.done = self.run(*self.arguments(prompt, resume))
        return [text_of(body) for body in self.model.turns[before:]]

    def trust_hooks(self):
        """What the person does once, after installing hooks."""


class ClaudeCode(Program):
    name, binary = "claude-code", "claude"

    def variables(self):
        quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        return {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": KEY} | quiet

    def arguments(self, prompt, resume):
        allowed = ["--permission-mode", "default", "--allowedTools", "Bash,Edit,Write,Read,Agent"]
        return ["-p", prompt, *(["-c"] if resume else []), *allowed]

    def shell(self, line):
        return Call("Bash", {"command": line})

    def create(self, path):
        return Call("Write", {"file_path": str(self.folder / path), "content": "x\n"})

    def delegate(self, task):
        return Call("Agent", {"description": "Help", "prompt": task, "run_in_background": False})


class Codex(Program):
    name, binary = "codex", "codex"

    def configure(self):
        settings = f"""\
model_provider = "s"
sandbox_mode = "workspace-write"
# Its sandbox can leave an empty .git in each folder that it may write in.
[sandbox_workspace_write]
exclude_slash_tmp = true
[model_providers.s]
name = "s"
base_url = "{self.model.url}/v1"
wire_api = "responses"
env_key = "CODEX_API_KEY"
[projects.{json.dumps(str(self.folder))}]
trust_level = "trusted"
"""
        self.config = write(self.home / ".codex/config.toml", settings)

    def variables(self):
        return {"CODEX_API_KEY": KEY}

    def arguments(self, prompt, resume):
        return ["exec", *(["resume", "--last"] if resume else []), prompt]

    def shell(self, line):
        return Call("exec", f"text(await tools.exec_command({json.dumps({'cmd': line})}))")

    def create(self, path):
        patch = f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch"
        return Call("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")

    def delegate(self, task):
        return Call("collaboration.spawn_agent", {"task_name": "help", "message": task, "fork_turns": "none"})

    def hooks(self):
        """Codex's own list of its hooks, each with its key, hash and trust."""
        client = {"clientInfo": {"name": "test", "version": "1"}}
        requests = [("initialize", client), ("hooks/list", {"cwds": [str(self.folder)]})]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(
            [self.path, "app-server"], env=self.environment(), text=True, **pipes
        ) as server:
            for number, (method, params) in enumerate(requests):
                print(
                    json.dumps({"id": number, "method": method, "params": params}),
                    file=server.stdin,
                    flush=True,
                )
                answer = next(line for line in map(json.loads, server.stdout) if line.get("id") == number)
        return answer["result"]["data"][0]["hooks"]

    def trust_hooks(self):
        """Writes what its /hooks screen writes."""
        tables = [
            f'[hooks.state.{json.dumps(hook["key"])}]\ntrusted_hash = "{hook["currentHash"]}"\n'
            for hook in self.hooks()
            if hook["trustStatus"] == "untrusted"
        ]
        self.config.write_text(self.config.read_text() + "".join(tables))


class Gemini(Program):
    name, binary = "gemini", "gemini"

    def configure(self):
        settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        write(self.home / ".gemini/settings.json", json.dumps(settings))
        write(self.home / ".gemini/trustedFolders.json", json.dumps({str(self.folder): "TRUST_FOLDER"}))

    def variables(self):
        return {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": self.model.url}

    def arguments(self, prompt, resume):
        allowed = ["--approval-mode", "auto_edit", "--allowed-tools", "run_shell_command"]
        return ["-m", "gemini-2.5-flash", *allowed, *(["-r", "latest"] if resume else []), "-p", prompt]

    def shell(self, line):
        return Call("run_shell_command", {"command": line})

    def create(self, path):
        return Call("write_file", {"file_path": str(self.folder / path), "content": "x\n"})


class Copilot(Program):
    name, binary = "copilot", "copilot"

    def variables(self):
        provider = {"COPILOT_PROVIDER_BASE_URL": f"{self.model.url}/v1", "COPILOT_PROVIDER_API_KEY": KEY}
        return provider | {"COPILOT_MODEL": "scripted", "COPILOT_OFFLINE": "true"}

    def arguments(self, prompt, resume):
        return [
            "-p",
            prompt,
            "--allow-tool",
            "shell",
            "--allow-tool",
            "write",
            *(["--continue"] if resume else []),
        ]

    def shell(self, line):
        return Call("bash", {"command": line, "description": "Run it"})

    def create(self, path):
        return Call("create", {"path": str(self.folder / path), "file_text": "x\n"})

    def delegate(self, task):
        return Call("task", {"agent_type": "task", "name": "help", "description": "Help", "prompt": task})


class OpenCode(Program):
    name, binary = "opencode", "opencode"

    def configure(self):
        options = {"baseURL": f"{self.model.url}/v1", "apiKey": KEY}
        provider = {"npm": "@ai-sdk/openai-compatible", "options": options, "models": {"scripted": {}}}
        settings = {"provider": {"s": provider}, "model": "s/scripted", "autoupdate": False}
        write(self.home / ".config/opencode/opencode.json", json.dumps(settings))

    def variables(self):
        # At its start it tries to install its plugin types, and would retry for a minute.
        return {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"}

    def arguments(self, prompt, resume):
        return ["run", *(["--continue"] if resume else []), *prompt.split()]  # it would add quotes

    def shell(self, line):
        return Call("bash", {"command": line, "description": "Run it"})

    def create(self, path):
        return Call("write", {"filePath": str(self.folder / path), "content": "x\n"})

    def delegate(self, task):
        return Call("task", {"subagent_type": "general", "description": "Help", "prompt": task})


class OpenCode2(OpenCode):
    package = "opencode2"

    def arguments(self, prompt, resume):
        return [*super().arguments(prompt, resume), "--standalone"]

    def shell(self, line):
        return Call("shell", {"command": line})

    def create(self, path):
        return Call("write", {"path": str(self.folder / path), "content": "x\n"})

    def delegate(self, task):
        return Call("subagent", {"agent": "general", "description": "Help", "prompt": task})


PROGRAMS = (ClaudeCode, Codex, Gemini, Copilot, OpenCode, OpenCode2)
