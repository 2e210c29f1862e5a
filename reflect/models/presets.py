"""Ready-made `command` reviewers, for people with a subscription and no API key."""

import os
import shlex
import shutil
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Preset:
    name: str  # also the name of its program
    description: str
    settings: dict[str, str]


def _preset(name: str, description: str, arguments: str) -> Preset:
    return Preset(name, description, {"provider": "command", "command": f"{name} {arguments}"})


PRESETS = (
    # --bare would switch off as much, and the subscription's login with it.
    _preset(
        "claude",
        "Claude Haiku, through your Claude Code login",
        "-p --model haiku --tools '' --strict-mcp-config --disable-slash-commands --no-session-persistence "
        """--settings '{"disableAllHooks":true}'""",
    ),
    # MCP servers are listed in the user's config; the login is kept apart from it.
    _preset(
        "codex",
        "GPT-6 Luna, through your Codex login",
        "exec --model gpt-6-luna --ephemeral --ignore-user-config --skip-git-repo-check --sandbox read-only "
        "-c features.shell_tool=false -c features.apps=false -c features.plugins=false "
        "-c web_search=disabled -",
    ),
    # It has no tools unless it is given some.
    _preset(
        "llm", "GPT-4o mini, through the key that llm has stored", "--model gpt-4o-mini --no-log --no-stream"
    ),
)


def available() -> list[Preset]:
    """The presets whose program is on PATH. Each names it in full, since cron has a short PATH."""
    return [_at(preset, path) for preset in PRESETS if (path := shutil.which(preset.name))]


def _at(preset: Preset, path: str) -> Preset:
    command = shlex.quote(os.path.abspath(path)) + preset.settings["command"].removeprefix(preset.name)
    return replace(preset, settings=preset.settings | {"command": command})
