"""Codex."""

import json
import os

from reflect import agents
from reflect.hooks.adapters.base import Adapter, Fields, Obstacle, switched_off
from reflect.hooks.event import CALL, END, PROMPT, START, STOP, SUBAGENT

_TRUST = "Start Codex, type /hooks, and trust and enable reflect's."


class Codex(Adapter):
    agent = agents.CODEX
    events = (
        ("SessionStart", START),
        ("SubagentStart", SUBAGENT),
        ("UserPromptSubmit", PROMPT),
        ("PreToolUse", CALL),
        ("Stop", STOP),
        ("SessionEnd", END),
    )
    shell_tools = ("Bash",)
    edit_tools = ("apply_patch",)
    can_ask = False
    user_file = "hooks.json"
    project_file = ".codex/hooks.json"
    remark = "Codex runs a new hook only once you have trusted it: type /hooks there."

    def obstacles(self, hooks_file: str, project: str) -> list[Obstacle]:
        from reflect.hooks.settings_reader import lookup, our_hooks, setting

        path = os.path.join(self.agent.home(), "config.toml")
        config = _toml(path)
        if lookup(config, "features", "hooks") is False:
            return [switched_off(path, "features.hooks")]
        is_in_project = hooks_file != self.settings_file()
        if is_in_project and lookup(config, "projects", project, "trust_level") != "trusted":
            return [(f"Codex does not trust {project}, so it ignores its hooks.", "Start Codex there.")]
        idle: dict[str, list[str]] = {}
        for ours in our_hooks(setting(hooks_file, "hooks")):
            label = "".join(f"_{char.lower()}" if char.isupper() else char for char in ours.event).lstrip("_")
            # The key may spell a linked folder either way.
            spellings = (
                hooks_file,
                os.path.join(os.path.realpath(os.path.dirname(hooks_file)), self.user_file),
            )
            keys = (f"{file}:{label}:{ours.number}:{ours.place}" for file in spellings)
            state = next(filter(None, (lookup(config, "hooks", "state", key) for key in keys)), None)
            if lookup(state, "enabled") is False:
                idle.setdefault("switched off", []).append(ours.event)
            elif lookup(state, "trusted_hash") != trust_hash(label, ours.matcher, ours.hook):
                idle.setdefault("not trusted", []).append(ours.event)
        return [
            (f"Codex skips hooks that are {why}: {', '.join(names)}.", _TRUST) for why, names in idle.items()
        ]


def trust_hash(label: str, matcher: object, hook: Fields) -> str:
    """What Codex stores when the person trusts a hook. Any change to the hook ends that trust."""
    import hashlib

    identity: Fields = {"event_name": label, "hooks": [{"async": False, "timeout": 600} | hook]}
    identity |= {"matcher": matcher} if matcher else {}
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode(errors='replace')).hexdigest()}"


def _toml(path: str) -> Fields:
    import tomllib

    try:
        with open(path, "rb") as file:
            return tomllib.load(file)
    except (OSError, ValueError):
        return {}


ADAPTER = Codex()
