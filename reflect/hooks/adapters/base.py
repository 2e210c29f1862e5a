"""What an adapter does. The defaults are Claude Code's protocol, which most agents have copied."""

import json
import os

from reflect.agents import Agent
from reflect.hooks.event import CALL, END, PROBE, PROMPT, RESULT, START, STOP, SUBAGENT, Event, is_path

Fields = dict[str, object]
Reply = dict[str, object]
Obstacle = tuple[str, str]  # why the agent will not run an installed hook, and the remedy

_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path", "target_notebook")
_PATCH_HEADINGS = ("*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: ")
_TIMEOUT_SECONDS = {PROMPT: 5, END: 3}  # Codex allows no more at a session's end
_USUAL_TIMEOUT_SECONDS = 10


class Adapter:
    """Translates one agent's events and our replies, and says where and how its hooks are installed."""

    agent: Agent
    events: tuple[tuple[str, str], ...]  # the agent's name for each event that we ask for, and its moment
    shell_tools: tuple[str, ...]
    edit_tools: tuple[str, ...]
    # When it passes our text to the model. At any other moment the text is held for the next of these.
    takes_context: tuple[str, ...] = (START, SUBAGENT, PROMPT, CALL)
    can_ask = True  # put a call to the person
    shows_messages = True  # to the person
    keeps_briefing = True  # when a session is resumed

    user_file: str  # in the agent's own folder
    project_file: str
    blank_file = "{}\n"
    script = ""  # beside this module: the plugin to install, for an agent that has no file of hooks
    remark = ""  # what the person should know after installing

    # Events

    def read(self, fields: Fields) -> Event:
        """The event, with a call's shell line or edited files."""
        fields = self.translated(fields)
        name = str(fields.get("hook_event_name"))
        event = Event(self.agent.name, PROBE if name == PROBE else dict(self.events).get(name, ""), fields)
        tool, arguments = event.text("tool_name"), _decoded(fields.get("tool_input"))
        if tool in self.shell_tools and isinstance(command := arguments.get("command"), str):
            event.command = command
            if "apply_patch" in command:  # Codex takes a patch through its shell too
                event.edits = _edited({"patch": command})
        elif tool in self.edit_tools:
            event.edits = _edited(arguments)
        return event

    def translated(self, fields: Fields) -> Fields:
        """The fields under Claude Code's names, or none for an event that is not to be answered."""
        return fields

    def has_compacted(self, event: Event) -> bool:
        """Whether it has summarised the session since the last prompt, if no event of its own says so."""
        return False

    # Replies

    def with_context(self, event: Event, context: str) -> Reply:
        return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": context}}

    def with_decision(self, event: Event, decision: str, reason: str) -> Reply:
        """`decision` is "deny" or "ask". It is never "allow", which would skip the agent's own questions."""
        ruling = {"permissionDecision": decision, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event.name, **ruling}}

    def sending_back(self, reason: str) -> Reply:
        """The reply that keeps the agent from stopping."""
        return {"decision": "block", "reason": reason}

    def printed(self, reply: Reply, message: str) -> str:
        """What goes on stdout. `message` is for the person."""
        return json.dumps(({"systemMessage": message} if message else {}) | reply)

    # Installing

    def is_present(self) -> bool:
        """Whether the agent seems to be used on this machine."""
        return os.path.isdir(self.agent.home())

    def settings_file(self) -> str:
        """The user's own file of hooks."""
        return os.path.join(self.agent.home(), self.user_file)

    def is_installed_for(self, event: Event) -> bool:
        """Whether a hook in its settings answers this event, so that our plugin for it need not."""
        return False

    def has_plugin(self, project: str) -> bool:
        """Whether our plugin, which the agent itself installs, is enabled in `project`."""
        return False

    def matcher(self, moment: str) -> Fields:
        """Spares the agent our start-up for the tools that no guard is about."""
        return {"matcher": "|".join(self.shell_tools + self.edit_tools)} if moment in (CALL, RESULT) else {}

    def entry(self, moment: str, command: str) -> Fields:
        """What goes into the settings' list for an event."""
        hook = {"type": "command", "command": command, "timeout": self.timeout(moment)}
        return self.matcher(moment) | {"hooks": [hook]}

    def timeout(self, moment: str) -> int:
        return _TIMEOUT_SECONDS.get(moment, _USUAL_TIMEOUT_SECONDS)

    def obstacles(self, hooks_file: str, project: str) -> list[Obstacle]:
        """What in the agent's own settings keeps it from running our hooks in `project`."""
        return []


def guarded(moment: str, command: str) -> str:
    """At these moments a failing hook denies the call or the stop, so even a damaged one must succeed."""
    return f"{command} || true" if moment in (CALL, STOP) else command


def switched_off(path: str, setting: str) -> Obstacle:
    return f"Hooks are switched off by `{setting}` in {path}.", "Remove that setting."


def _decoded(arguments: object) -> Fields:
    """Some agents send a tool's arguments as JSON in a string, and a patch as bare text."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            return {"patch": arguments}
    return arguments if isinstance(arguments, dict) else {}


def _edited(arguments: Fields) -> list[str]:
    texts = {key: value for key, value in arguments.items() if isinstance(value, str)}
    if texts.get("command") == "view":  # one tool of Copilot's both shows and edits
        return []
    paths = [texts[key] for key in _PATH_KEYS if key in texts]
    if not paths:
        lines = (line for text in texts.values() for line in text.split("\n"))
        paths = [line.partition(": ")[2].strip() for line in lines if line.startswith(_PATCH_HEADINGS)]
    return [path for path in paths if path and is_path(path)]
