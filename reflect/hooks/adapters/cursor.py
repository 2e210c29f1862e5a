"""Cursor."""

from reflect import agents
from reflect.hooks.adapters.base import Adapter, Fields, Reply
from reflect.hooks.event import CALL, END, PROMPT, RESULT, START, STOP, Event


class Cursor(Adapter):
    agent = agents.CURSOR
    events = (
        ("sessionStart", START),
        ("beforeSubmitPrompt", PROMPT),
        ("preToolUse", CALL),
        ("postToolUse", RESULT),
        ("stop", STOP),
        ("sessionEnd", END),
    )
    shell_tools = ("Shell",)
    edit_tools = ("Write", "StrReplace", "Edit", "Delete", "ApplyPatch", "EditNotebook")
    takes_context = (START, RESULT)
    can_ask = False
    shows_messages = False
    user_file = "hooks.json"
    project_file = ".cursor/hooks.json"
    blank_file = '{\n  "version": 1\n}\n'

    def translated(self, fields: Fields) -> Fields:
        if fields.get("hook_event_name") == "stop" and fields.get("status", "completed") != "completed":
            return {}  # the person stopped it, or it failed
        roots = fields.get("workspace_roots")
        # The user's hooks are run in ~/.cursor, so the process's own folder says nothing.
        folder = fields.get("cwd") or (roots[0] if isinstance(roots, list) and roots else None)
        session = fields.get("conversation_id") or fields.get("session_id")
        return fields | {
            "session_id": session,
            "cwd": folder,
            "stop_hook_active": bool(fields.get("loop_count")),
        }

    def with_context(self, event: Event, context: str) -> Reply:
        return {"additional_context": context}

    def with_decision(self, event: Event, decision: str, reason: str) -> Reply:
        return {"permission": decision, "agent_message": reason, "user_message": reason}

    def sending_back(self, reason: str) -> Reply:
        return {"followup_message": reason}

    def matcher(self, moment: str) -> Fields:
        """The notes for a prompt go with the first result of any tool."""
        return super().matcher(moment) if moment == CALL else {}

    def entry(self, moment: str, command: str) -> Fields:
        return {"command": command, "timeout": self.timeout(moment)} | self.matcher(moment)


ADAPTER = Cursor()
