"""OpenCode. It has plugins in place of hooks, so ours, opencode.js, sends it these events."""

import os

from reflect import agents
from reflect.hooks.adapters.base import Adapter
from reflect.hooks.event import CALL, PROMPT, START, STOP, SUBAGENT


class OpenCode(Adapter):
    agent = agents.OPENCODE
    events = (
        ("SessionStart", START),
        ("SubagentStart", SUBAGENT),
        ("UserPromptSubmit", PROMPT),
        ("PreToolUse", CALL),
        ("Stop", STOP),
    )
    shell_tools = ("bash", "shell")
    edit_tools = ("edit", "write", "multiedit", "patch", "apply_patch")
    can_ask = False
    keeps_briefing = False  # it goes into the system prompt, which is not saved
    user_file = "plugins/reflect.js"
    project_file = ".opencode/plugins/reflect.js"
    script = "opencode.js"
    remark = "OpenCode loads it when it next starts."

    def settings_file(self) -> str:
        config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
        return os.path.join(config, "opencode", self.user_file)


ADAPTER = OpenCode()
