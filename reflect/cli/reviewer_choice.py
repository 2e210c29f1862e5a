"""The model reviewers that this machine could use, for `init` to recommend."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from reflect import config_file, files, locations
from reflect.errors import SettingError
from reflect.models import presets

# Together they name a reviewer, so one that is left from an earlier choice would spoil the next.
_REVIEWER_SETTINGS = (
    *("provider", "model", "preset", "command", "base_url", "api_key_env", "api_key_file"),
    *("context_tokens", "price_in", "price_out"),
)
_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_ANSWER_SECONDS = 2


@dataclass(frozen=True)
class Choice:
    name: str
    description: str
    settings: dict[str, str]


_BY_KEY = {
    "ANTHROPIC_API_KEY": Choice(
        "anthropic",
        "Claude Haiku, billed to your ANTHROPIC_API_KEY",
        {"provider": "anthropic", "model": "claude-haiku-5-5"},
    ),
    "OPENAI_API_KEY": Choice(
        "openai",
        "GPT-6 Luna, billed to your OPENAI_API_KEY",
        {"provider": "openai", "model": "gpt-6-luna"},
    ),
}


@dataclass(frozen=True)
class _Server:
    name: str
    program: str
    port: int
    address_variable: str = ""


_SERVERS = (
    _Server("ollama", "ollama", 11434, "OLLAMA_HOST"),
    _Server("lm-studio", "lms", 1234),
    _Server("llama-cpp", "llama-server", 8080),
)


def found() -> list[Choice]:
    """The one to recommend first: a login costs nothing more, and a local model is usually the weakest."""
    logins = map(_of_preset, presets.available())
    keys = (choice for variable, choice in _BY_KEY.items() if os.environ.get(variable))
    return [*logins, *keys, *filter(None, map(_served_by, _SERVERS))]


def named(name: str) -> Choice:
    """A key or a program may be set up later, but a server must be running to tell its model."""
    possible = [*map(_of_preset, (*presets.PRESETS, *presets.available())), *_BY_KEY.values()]
    if choice := {choice.name: choice for choice in possible}.get(name):
        return choice
    servers = {server.name: server for server in _SERVERS}
    if name not in servers:
        names = dict.fromkeys([*(choice.name for choice in possible), *servers])
        raise SettingError(f"There is no preset `{name}`.", remedy=f"Choose from {', '.join(names)}.")
    if choice := _served_by(servers[name]):
        return choice
    raise SettingError(
        f"No {name} server with a model was found on this machine.",
        remedy="Start it, or set `provider`, `base_url` and `model` with `reflect config set`.",
    )


def lacking(choice: Choice) -> str:
    """What must still be set up before this reviewer works, or ""."""
    keys = [variable for variable, known in _BY_KEY.items() if known == choice]
    if keys and not os.environ.get(keys[0]):
        return f"{keys[0]} is not set. Set it before the first review."
    if "preset" in choice.settings and not shutil.which(choice.name):
        return f"`{choice.name}` is not on PATH. Install it and log in before the first review."
    return ""


def use(choice: Choice) -> Path:
    """Make it the user's reviewer. Returns the config file."""
    path = Path(locations.user_config_file())
    files.private_folder(path.parent)
    for key in _REVIEWER_SETTINGS:
        if key in choice.settings:
            config_file.store_setting(path, key, choice.settings[key])
        elif config_file.has_setting(path, key):
            config_file.remove_setting(path, key)
    return path


def _of_preset(preset: presets.Preset) -> Choice:
    return Choice(preset.name, preset.description, preset.settings)


def _served_by(server: _Server) -> Choice | None:
    """Only a server that is installed or configured is asked, and only on this machine."""
    configured = os.environ.get(server.address_variable, "")
    if not configured and not shutil.which(server.program):
        return None
    from http.client import HTTPConnection, HTTPException

    try:
        address = urlsplit(configured if "//" in configured else f"//{configured}")
        host, port = address.hostname or "localhost", address.port or server.port
        if host not in _LOOPBACK:
            return None
        connection = HTTPConnection("localhost", port, timeout=_ANSWER_SECONDS)
        try:
            connection.request("GET", "/v1/models")
            models = [str(row["id"]) for row in json.load(connection.getresponse())["data"]]
        finally:
            connection.close()
    except (OSError, HTTPException, ValueError, KeyError, TypeError):
        return None
    model = next((name for name in models if "embed" not in name.lower()), None)
    if model is None:
        return None
    settings = {"provider": "openai", "model": model, "base_url": f"http://localhost:{port}/v1"}
    return Choice(server.name, f"{model}, on this machine; a small model finds less", settings)
