"""Claude Code, through its settings or through our plugin."""

import os

from reflect import agents, locations
from reflect.hooks.adapters.base import Adapter, Fields, Obstacle, switched_off
from reflect.hooks.event import CALL, END, PROMPT, START, STOP, SUBAGENT, Event

PLUGIN = "reflect@reflect"  # the plugin's name and its marketplace's


class ClaudeCode(Adapter):
    agent = agents.CLAUDE_CODE
    events = (
        ("SessionStart", START),
        ("SubagentStart", SUBAGENT),
        ("UserPromptSubmit", PROMPT),
        ("PreToolUse", CALL),
        ("Stop", STOP),
        ("SessionEnd", END),
    )
    shell_tools = ("Bash",)
    edit_tools = ("Edit", "Write", "MultiEdit", "NotebookEdit")
    user_file = "settings.json"
    project_file = ".claude/settings.local.json"

    def translated(self, fields: Fields) -> Fields:
        """Cursor and Copilot run Claude Code's hooks too, but drop some replies. They have their own."""
        is_copilot = "timestamp" in fields and (
            "transcript_path" not in fields or "COPILOT_CLI" in os.environ
        )
        return {} if is_copilot or "cursor_version" in fields else fields

    def settings_files(self, project: str) -> list[str]:
        """Those that apply in `project`. A later one overrides an earlier one."""
        in_project = (".claude/settings.json", self.project_file)
        return [self.settings_file(), *(os.path.join(project, name) for name in in_project)]

    def is_installed_for(self, event: Event) -> bool:
        from reflect.hooks.settings_reader import our_hooks, setting

        paths = self.settings_files(os.environ.get("CLAUDE_PROJECT_DIR") or event.folder)
        is_listed = any(
            ours.event == event.name for path in paths for ours in our_hooks(setting(path, "hooks"))
        )
        # Settings that came from another machine do nothing here.
        return is_listed and os.access(os.path.join(locations.data_folder(), "launcher"), os.X_OK)

    def has_plugin(self, project: str) -> bool:
        from reflect.hooks.settings_reader import setting

        choices = [setting(path, "enabledPlugins", PLUGIN) for path in reversed(self.settings_files(project))]
        return next((bool(choice) for choice in choices if choice is not None), False)

    def obstacles(self, hooks_file: str, project: str) -> list[Obstacle]:
        from reflect.hooks.settings_reader import setting

        for path in reversed(self.settings_files(project)):
            if (disabled := setting(path, "disableAllHooks")) is not None:
                return [switched_off(path, "disableAllHooks")] if disabled else []
        return []


ADAPTER = ClaudeCode()
