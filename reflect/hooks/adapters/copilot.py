"""GitHub Copilot CLI."""

import json
import os

from reflect import agents
from reflect.hooks.adapters.base import Adapter, Fields, Obstacle, Reply, switched_off
from reflect.hooks.event import CALL, COMPACTION, END, PROMPT, RESULT, START, STOP, SUBAGENT, Event

# Its events do not say what they are. The first of these fields that one has tells.
_TELLING_FIELDS = (
    ("transformedPrompt", "userPromptTransformed"),
    ("toolResult", "postToolUse"),
    ("toolName", "preToolUse"),
    ("stopReason", "agentStop"),
    ("agentName", "subagentStart"),
    ("trigger", "preCompact"),
    ("source", "sessionStart"),
    ("reason", "sessionEnd"),
)


class Copilot(Adapter):
    agent = agents.COPILOT
    events = (
        ("sessionStart", START),
        ("subagentStart", SUBAGENT),
        ("userPromptTransformed", PROMPT),  # it drops the reply to userPromptSubmitted
        ("preToolUse", CALL),
        ("postToolUse", RESULT),
        ("preCompact", COMPACTION),
        ("agentStop", STOP),
        ("sessionEnd", END),
    )
    shell_tools = ("bash",)
    edit_tools = ("create", "edit", "str_replace_editor", "apply_patch")
    takes_context = (START, SUBAGENT, PROMPT, RESULT)
    keeps_briefing = False  # it does not save what the start gave
    user_file = "hooks/reflect.json"
    project_file = ".github/hooks/reflect.json"
    blank_file = '{\n  "version": 1\n}\n'

    def translated(self, fields: Fields) -> Fields:
        name = next((name for field, name in _TELLING_FIELDS if field in fields), None)
        session = fields.get("parentAgentId") or fields.get("sessionId")
        subagent = fields.get("agentId") or fields.get("agentName")
        if name == "agentStop" and subagent:
            return {}
        return fields | {
            "hook_event_name": name or fields.get("hook_event_name"),
            "session_id": session,
            "agent_id": subagent,
            "transcript_path": os.path.join(self.agent.home(), "session-state", str(session), "events.jsonl"),
            "tool_name": fields.get("toolName"),
            "tool_input": fields.get("toolArgs"),
        }

    def with_context(self, event: Event, context: str) -> Reply:
        if event.moment == PROMPT:
            return {"modifiedTransformedPrompt": f"{event.text('transformedPrompt')}\n\n{context}"}
        return {"additionalContext": context}

    def with_decision(self, event: Event, decision: str, reason: str) -> Reply:
        return {"permissionDecision": decision, "permissionDecisionReason": reason}

    def printed(self, reply: Reply, message: str) -> str:
        """It shows progress lines to the person, and takes what remains for the reply."""
        progress: list[Reply] = [{"type": "progress", "message": line} for line in message.splitlines()]
        return "\n".join(map(json.dumps, [*progress, reply]))

    def entry(self, moment: str, command: str) -> Fields:
        return {"type": "command", "command": command, "timeoutSec": self.timeout(moment)} | self.matcher(
            moment
        )

    def obstacles(self, hooks_file: str, project: str) -> list[Obstacle]:
        from reflect.hooks.settings_reader import setting

        paths = [hooks_file, os.path.join(self.agent.home(), "settings.json")]
        paths += [
            os.path.join(project, ".github/copilot", name)
            for name in ("settings.json", "settings.local.json")
        ]
        return [switched_off(path, "disableAllHooks") for path in paths if setting(path, "disableAllHooks")]


ADAPTER = Copilot()
