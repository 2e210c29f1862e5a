"""Gemini CLI."""

import os
import zlib

from reflect import agents, locations, markers
from reflect.hooks import held
from reflect.hooks.adapters.base import Adapter, Obstacle, Reply, switched_off
from reflect.hooks.event import CALL, END, PROMPT, RESULT, START, STOP, Event

_ESCAPED = "In these notes, &lt; and &gt; stand for the less-than and greater-than signs."
_SUMMARY = b"<state_snapshot>"
_SUMMARY_BYTES = 2000  # enough to tell one from the next
_TAIL_BYTES = 8 << 20


class Gemini(Adapter):
    agent = agents.GEMINI
    events = (
        ("SessionStart", START),
        ("BeforeAgent", PROMPT),
        ("BeforeTool", CALL),
        ("AfterTool", RESULT),
        ("AfterAgent", STOP),
        ("SessionEnd", END),
    )
    shell_tools = ("run_shell_command",)
    edit_tools = ("replace", "write_file")
    # Not at the start: it puts that text before the first prompt, and on resuming drops the two together.
    # After /clear it drops the text at once.
    takes_context = (PROMPT, RESULT)
    can_ask = False  # headless, it would wait for the answer for ever
    user_file = "settings.json"
    project_file = ".gemini/settings.json"
    remark = "Gemini CLI runs hooks only in folders that you have trusted."

    def has_compacted(self, event: Event) -> bool:
        """Its PreCompress event comes before every request, so only the transcript tells."""
        if not os.path.isfile(event.transcript):
            return False
        offset, _, known = held.recall_mark(event.session).partition(" ")
        size = os.path.getsize(event.transcript)
        start = int(offset) if offset.isdigit() and int(offset) <= size else 0
        with open(event.transcript, "rb") as file:
            file.seek(max(start, size - _TAIL_BYTES))
            _, found, after = file.read(_TAIL_BYTES).rpartition(_SUMMARY)
        summary = after[:_SUMMARY_BYTES].partition(b"</state_snapshot>")[0]
        latest = str(zlib.crc32(summary)) if found else known
        held.leave_mark(event.session, f"{size} {latest}")
        return latest != known

    def with_context(self, event: Event, context: str) -> Reply:
        """It escapes angle brackets, so the model is told how to read `2&gt;&1`."""
        words = context.replace(markers.RECALL_OPEN, "").replace(markers.RECALL_CLOSE, "")
        return super().with_context(event, f"{context}\n{_ESCAPED}" if {"<", ">"} & set(words) else context)

    def with_decision(self, event: Event, decision: str, reason: str) -> Reply:
        return {"decision": decision, "reason": reason}

    def is_present(self) -> bool:
        """Antigravity lives in the same folder."""
        names = os.listdir(self.agent.home()) if super().is_present() else ["antigravity"]
        return "tmp" in names or self.user_file in names or not any("antigravity" in name for name in names)

    def timeout(self, moment: str) -> int:
        return super().timeout(moment) * 1000

    def obstacles(self, hooks_file: str, project: str) -> list[Obstacle]:
        from reflect.hooks.settings_reader import is_ours, setting

        found, paths = [], [os.path.join(project, self.project_file), self.settings_file()]
        deciding = [path for path in paths if setting(path, "hooksConfig", "enabled") is not None]
        if deciding and not setting(deciding[0], "hooksConfig", "enabled"):
            found.append(switched_off(deciding[0], "hooksConfig.enabled"))
        for path in dict.fromkeys(paths):
            disabled = setting(path, "hooksConfig", "disabled")
            if isinstance(disabled, list) and any(map(is_ours, disabled)):
                found.append((f"`hooksConfig.disabled` in {path} lists our hook.", "Take it off that list."))
        if setting(self.settings_file(), "security", "folderTrust", "enabled") is not False:
            trusted = self._trusts(project)
            if trusted is False or (trusted is None and os.path.exists(os.path.join(project, ".git"))):
                cause = f"Gemini CLI does not trust {project}, and runs no hooks there."
                found.append((cause, "Start it there, and trust the folder with /permissions."))
        return found

    def _trusts(self, project: str) -> bool | None:
        """The longest rule that covers the folder decides. None if there is none."""
        from reflect.hooks.settings_reader import setting

        if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
            return forced == "true"
        usual = os.path.join(self.agent.home(), "trustedFolders.json")
        rules = setting(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual)
        for path, level in (
            sorted(rules.items(), key=lambda rule: -len(rule[0])) if isinstance(rules, dict) else ()
        ):
            covered = os.path.dirname(path) if level == "TRUST_PARENT" else path
            if locations.is_within(os.path.realpath(project), os.path.realpath(covered)):
                return bool(level != "DO_NOT_TRUST")
        return None


ADAPTER = Gemini()
