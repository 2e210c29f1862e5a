"""Telling a person's words from the rest of what agents file under the user's role.

All formats share these rules, since exporters and converters carry one agent's wrappers into another format.
"""

import re

from reflect.transcripts.injected import strip_injected

_MACHINE_TAGS = re.compile(
    r"<(?:command-|local-command|bash-(?:input|stdout|stderr)|task-notification|bash-notification"
    r"|agent-notification|teammate-message|background-task|tick>|turn_aborted|skill>|user_shell_command"
    r"|subagent_notification|recommended_plugins|codex_internal_context|goal_context|external_|user_action>"
    r"|permissions instructions|state_snapshot|scratchpad>|environment_context|user_instructions"
    r"|session_context|system-reminder|hook_|image(?: name=[^>]{0,80})?>\Z|/image>\Z)"
)
_MACHINE_OPENINGS = (
    "This session is being continued",
    "Another language model started",
    "Caveat: The messages below were generated",
    "Base directory for this skill:",
    "Operation stopped by hook:",
    "Stop hook feedback:",
    "Unknown slash command:",
    "Unknown skill:",
    "Continue from where you left off.",
    "Tool loaded.",
    "[Image: source:",
    "[Image: original",
    "# AGENTS.md instructions",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec",
    "System: Please continue.",
    "System: Potential loop detected",
    "This is the Gemini CLI. We are setting up",
)
_INTERRUPTIONS = ("[Request interrupted", "<turn_aborted>")
_PLAN, _PLAN_FEEDBACK = "Implement the following plan:", "\nUser feedback on this plan:"
_IDE_REQUEST = "## My request for Codex:"
_REFERENCED_FILES = "--- Content from referenced files ---"
# Their arguments are settings, not something said to the agent.
_SETTING_COMMANDS = re.compile(
    r"/?(?:add-dir|agents|color|config|effort|export|fast|login|mcp|model|output-style|permissions|plugins?"
    r"|rename|resume|theme)"
)
_BARE_COMMAND = re.compile(r"/[A-Za-z][\w:-]*")


def between(text: str, tag: str) -> str:
    """What the first element named `tag` holds."""
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def is_interruption(text: str) -> bool:
    return text.lstrip().startswith(_INTERRUPTIONS)


def human_words(text: str) -> str:
    """What a person typed in one part of a user message, which is often nothing."""
    text = strip_injected(text).partition(_REFERENCED_FILES)[0].strip()
    if text.startswith("[Request interrupted"):
        text = text.partition("]")[2].lstrip()
    if text.startswith(("<command-name>", "<command-message>", "<command-args>")):
        is_setting = _SETTING_COMMANDS.fullmatch(between(text, "command-name"))
        text = "" if is_setting else between(text, "command-args")
    elif text.startswith("<") and "<user_query>" in text and not _MACHINE_TAGS.match(text):
        text = between(text, "user_query")
    elif text.startswith("<user-memory-input>"):
        text = between(text, "user-memory-input")
    elif text.startswith(_PLAN):
        text = text.partition(_PLAN_FEEDBACK)[2].strip()
    elif text.startswith("#") and _IDE_REQUEST in text:
        text = text.rpartition(_IDE_REQUEST)[2].strip()
    if text.startswith(_MACHINE_OPENINGS) or _MACHINE_TAGS.match(text) or _BARE_COMMAND.fullmatch(text):
        return ""
    return text
