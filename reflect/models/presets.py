"""Ready-made `command` reviewers. A config names one, so that a better set of flags reaches everyone."""

import json
import os
import shlex
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from reflect import agents
from reflect.errors import SettingError

_MODEL_FLAGS = ("--model", "-m")
# Claude Code puts its settings over the environment, so these are given in both.
_CLAUDE_VARIABLES = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
}
_CLAUDE_SETTINGS = {
    "disableAllHooks": True,
    "language": "",
    "apiKeyHelper": "",
    "env": _CLAUDE_VARIABLES | {"ANTHROPIC_API_KEY": ""},
}
_CODEX_FEATURES = (
    *("shell_tool", "apps", "plugins", "hooks", "memories", "view_image", "image_generation"),
    *("multi_agent", "multi_agent_v2", "goals", "sleep_tool", "browser_use", "computer_use"),
)
_CODEX_SETTINGS = (
    *(f"features.{feature}=false" for feature in _CODEX_FEATURES),
    *("web_search=disabled", "agents.enabled=false", "skills.include_instructions=false"),
    *("include_environment_context=false", "include_permissions_instructions=false"),
)


@dataclass(frozen=True)
class Preset:
    name: str  # also the name of its program
    description: str
    model: str
    arguments: tuple[str, ...]
    copied: str  # the arguments that earlier releases wrote into the config, without the model
    schema_arguments: tuple[str, ...]
    system_arguments: tuple[str, ...] = ()  # with none, the system prompt goes on stdin
    variables: Mapping[str, str] = field(default_factory=dict)
    metered_keys: tuple[str, ...] = ()  # variables that the program would bill in place of the subscription
    program: str = ""  # its full path, if that is known
    own_arguments: tuple[str, ...] = ()  # what the user has added

    @property
    def settings(self) -> dict[str, str]:
        """What to write into a config. It gives the program's place, since cron has a short PATH."""
        return {
            "provider": "command",
            "preset": self.name,
            "command": shlex.quote(self.program or self.name),
        }

    def argv(self, folder: Path, system: str, schema: Mapping[str, object] | None) -> list[str]:
        """The command for one call. Files that it names are written into `folder`."""
        values = {"system": system, "schema": json.dumps(schema)}
        for name in list(values):
            (folder / name).write_text(values[name], encoding="utf-8")
            values[f"{name}_file"] = str(folder / name)
        templates = (*self.system_arguments, *(self.schema_arguments if schema else ()))
        words = [self.program or self.name, *self.arguments, "--model", self.model]
        words += [template.format_map(values) for template in templates]
        if self.name == agents.CODEX.name:
            return [*words, *_codex_login(), *self.own_arguments, "-"]
        return [*words, *self.own_arguments]


PRESETS = (
    # --bare would switch off as much, and the subscription's login with it.
    Preset(
        "claude",
        "Claude Haiku, through your Claude Code login",
        model="haiku",
        arguments=(
            *("-p", "--safe-mode", "--tools", "", "--disallowedTools", "mcp__*", "--disable-slash-commands"),
            *("--no-session-persistence", "--settings", json.dumps(_CLAUDE_SETTINGS)),
        ),
        copied="-p --tools '' --strict-mcp-config --disable-slash-commands --no-session-persistence "
        """--settings '{"disableAllHooks":true}'""",
        schema_arguments=("--json-schema", "{schema}"),
        system_arguments=("--system-prompt", "{system}"),
        variables=_CLAUDE_VARIABLES,
        metered_keys=("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    ),
    # MCP servers are listed in the user's config; the login is kept apart from it.
    Preset(
        "codex",
        "GPT-6 Luna, through your Codex login",
        model="gpt-6-luna",
        arguments=(
            *(
                "exec",
                "--ephemeral",
                "--ignore-user-config",
                "--skip-git-repo-check",
                "--sandbox",
                "read-only",
            ),
            *(word for setting in _CODEX_SETTINGS for word in ("-c", setting)),
        ),
        copied="exec --ephemeral --ignore-user-config --skip-git-repo-check --sandbox read-only "
        "-c features.shell_tool=false -c features.apps=false -c features.plugins=false "
        "-c web_search=disabled -",
        schema_arguments=("--output-schema", "{schema_file}"),
        system_arguments=("-c", "model_instructions_file={system_file}"),
        metered_keys=("CODEX_API_KEY", "OPENAI_API_KEY"),
    ),
    # It has no tools unless it is given some.
    Preset(
        "llm",
        "GPT-4o mini, through the key that llm has stored",
        model="gpt-4o-mini",
        arguments=("--no-log", "--no-stream"),
        copied="--no-log --no-stream",
        schema_arguments=("--schema", "{schema}"),
    ),
)
_BY_NAME = {preset.name: preset for preset in PRESETS}


def available() -> list[Preset]:
    """The presets whose program is on PATH."""
    found = ((preset, shutil.which(preset.name)) for preset in PRESETS)
    return [replace(preset, program=os.path.abspath(path)) for preset, path in found if path]


def chosen(name: str | None, command: Sequence[str], model: str | None) -> Preset | None:
    """The preset that the settings name, or whose old arguments `command` holds. Otherwise None.

    A `command` that runs another program wins over the name, as when a route or a variable sets it.
    """
    if name and name not in _BY_NAME:
        raise SettingError(f"There is no preset `{name}`.", remedy=f"Choose from {', '.join(_BY_NAME)}.")
    program, *arguments = command or [name or ""]
    if not (preset := _BY_NAME.get(os.path.basename(program))):
        return None
    own_model, arguments = _without_model(arguments)
    added = _added_to(shlex.split(preset.copied), arguments)
    if name == preset.name:
        own_model = model or own_model or preset.model
    elif added is None or not own_model:
        return None
    own_arguments = tuple(arguments if added is None else added)
    return replace(preset, program=program, model=own_model, own_arguments=own_arguments)


def _without_model(arguments: list[str]) -> tuple[str | None, list[str]]:
    for at, word in enumerate(arguments):
        if word in _MODEL_FLAGS and arguments[at + 1 :]:
            return arguments[at + 1], arguments[:at] + arguments[at + 2 :]
        if word.startswith("--model="):
            return word.removeprefix("--model="), arguments[:at] + arguments[at + 1 :]
    return None, arguments


def _added_to(copied: list[str], arguments: list[str]) -> list[str] | None:
    """What `arguments` has beyond `copied`, in any order, or None if it lacks some of that."""
    added = _options(arguments)
    for option in _options(copied):
        if option not in added:
            return None
        added.remove(option)
    return [word for option in added for word in option]


def _options(arguments: list[str]) -> list[list[str]]:
    """Each flag with the values that follow it."""
    options: list[list[str]] = []
    for word in arguments:
        if word.startswith("-") or not options:
            options.append([])
        options[-1].append(word)
    return options


def _codex_login() -> list[str]:
    """The config that we tell Codex to ignore also says whether its login is in the system's keyring."""
    try:
        config = tomllib.loads(Path(agents.CODEX.home(), "config.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return []
    store = config.get("cli_auth_credentials_store")
    return ["-c", f"cli_auth_credentials_store={json.dumps(store)}"] if isinstance(store, str) else []
