"""The table of agents. Adding one takes a row here, a reader in `transcripts` and an adapter in `hooks`.

This is on the hook's path, so it imports only `os`.
"""

import os


class Agent:
    """What the rest of reflect needs to know about one agent. `name` is also its sessions' `format`."""

    def __init__(
        self,
        name: str,
        title: str,
        *,
        home: str = "",
        home_variable: str = "",
        below_home: str = "",
        in_home: tuple[str, ...] = (),
        in_editor: tuple[str, ...] = (),
        in_project: tuple[str, ...] = (),
        ignored: tuple[str, ...] = (),
        instructions: tuple[str, ...] = (),
        own_instructions: tuple[str, ...] = (),
        has_hooks: bool = False,
        many_sessions: bool = False,
        says_when_ended: bool = False,
        folder_may_be_lost: bool = False,
        dates_only_starts: bool = False,
        id_chars_in_name: int | None = None,
        companion: str = "",
        history_of: str = "",
    ) -> None:
        self.name = name
        self.title = title
        self._home, self._below_home = home, below_home
        self.home_variable = home_variable  # moves the agent's own folder
        # Patterns of its transcripts: below its own folder, an editor's `User` folder, or a project.
        self.in_home, self.in_editor, self.in_project = in_home, in_editor, in_project
        self.ignored = ignored  # how the names of other files among them begin
        # Patterns of the files that it always loads: below a project, and below its own folder.
        self.instructions, self.own_instructions = instructions, own_instructions
        self.has_hooks = has_hooks
        self.many_sessions = many_sessions  # one file holds old sessions and new, each with its own time
        self.says_when_ended = says_when_ended
        self.folder_may_be_lost = folder_may_be_lost  # a transcript may not tell where it worked
        self.dates_only_starts = dates_only_starts  # nothing records when a session was last written
        self.id_chars_in_name = id_chars_in_name  # of a session's id in its file's name; None for all
        self.companion = companion  # a file that changes with a transcript, named from its {path} or {folder}
        self.history_of = history_of  # the agent whose typed prompts this file lists
        self.is_local = bool(home or in_editor or in_project)  # its transcripts can be found on this machine

    def home(self) -> str:
        """The agent's own folder, whether or not it exists."""
        folder = os.path.expanduser(os.environ.get(self.home_variable) or self._home)
        return os.path.abspath(os.path.join(folder, self._below_home))

    def history(self, *, folder_may_be_lost: bool = False) -> "Agent":
        """The row for this agent's list of typed prompts, which outlives its transcripts."""
        return Agent(
            f"{self.name}-history",
            f"{self.title}'s prompt history",
            home=self._home,
            home_variable=self.home_variable,
            in_home=("history.jsonl",),
            many_sessions=True,
            folder_may_be_lost=folder_may_be_lost,
            history_of=self.name,
        )


CLAUDE_CODE = Agent(
    "claude-code",
    "Claude Code",
    home="~/.claude",
    home_variable="CLAUDE_CONFIG_DIR",
    in_home=("projects/*/*.jsonl",),
    ignored=("agent-",),
    instructions=("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md", ".claude/rules/**/*.md"),
    own_instructions=("CLAUDE.md", "rules/**/*.md"),
    has_hooks=True,
)
CODEX = Agent(
    "codex",
    "Codex",
    home="~/.codex",
    home_variable="CODEX_HOME",
    in_home=("*sessions/rollout-*", "*sessions/[0-9]*/*/*/rollout-*"),
    instructions=("AGENTS.md", "AGENTS.override.md"),
    own_instructions=("AGENTS.md", "AGENTS.override.md"),
    has_hooks=True,
)
GEMINI = Agent(
    "gemini",
    "Gemini CLI",
    home="~",
    home_variable="GEMINI_CLI_HOME",
    below_home=".gemini",
    in_home=("tmp/*/chats/session-*",),
    instructions=("GEMINI.md",),
    own_instructions=("GEMINI.md",),
    has_hooks=True,
    folder_may_be_lost=True,
    id_chars_in_name=8,
)
OPENCODE = Agent(
    "opencode",
    "OpenCode",
    home="~/.local/share",
    home_variable="XDG_DATA_HOME",
    below_home="opencode",
    in_home=("opencode*.db",),
    instructions=("AGENTS.md",),
    has_hooks=True,
    many_sessions=True,
    companion="{path}-wal",
)
CURSOR = Agent(
    "cursor",
    "Cursor",
    home="~/.cursor",
    in_home=("projects/*/agent-transcripts/*", "projects/*/agent-transcripts/*/*.jsonl"),
    instructions=("AGENTS.md", ".cursor/rules/**/*.mdc"),
    has_hooks=True,
    folder_may_be_lost=True,
)
COPILOT = Agent(
    "copilot",
    "Copilot CLI",
    home="~/.copilot",
    home_variable="COPILOT_HOME",
    in_home=("session-state/*/events.jsonl", "session-state/*.jsonl"),
    instructions=("AGENTS.md", ".github/copilot-instructions.md"),
    own_instructions=("copilot-instructions.md",),
    has_hooks=True,
    folder_may_be_lost=True,
)
CRUCIBLE = Agent(
    "crucible",
    "Crucible",
    home="~/.crucible",
    home_variable="CRUCIBLE_HOME",
    says_when_ended=True,
    companion="{folder}/meta.json",
)
_CLINE_TASKS = "tasks/*/api_conversation_history.json"
_ROWS = (
    CLAUDE_CODE,
    CODEX,
    GEMINI,
    OPENCODE,
    CURSOR,
    COPILOT,
    CRUCIBLE,
    CLAUDE_CODE.history(),
    CODEX.history(folder_may_be_lost=True),
    Agent(
        "copilot-chat",
        "Copilot in VS Code",
        in_editor=("workspaceStorage/*/chatSessions/*", "globalStorage/emptyWindowChatSessions/*"),
        folder_may_be_lost=True,
    ),
    Agent(
        "cline",
        "Cline",
        home="~/.cline",
        home_variable="CLINE_DIR",
        in_home=(f"data/{_CLINE_TASKS}", "data/sessions/*/*.messages.json"),
        in_editor=(f"globalStorage/saoudrizwan.claude-dev/{_CLINE_TASKS}",),
        folder_may_be_lost=True,
    ),
    Agent(
        "roo",
        "Roo Code",
        in_editor=(f"globalStorage/rooveterinaryinc.roo-*/{_CLINE_TASKS}",),
        folder_may_be_lost=True,
    ),
    Agent(
        "pi", "pi", home="~/.pi/agent", home_variable="PI_CODING_AGENT_DIR", in_home=("sessions/*/*.jsonl",)
    ),
    Agent(
        "qwen",
        "Qwen Code",
        home="~/.qwen",
        home_variable="QWEN_HOME",
        in_home=("projects/*/chats/*.jsonl", "projects/*/*.jsonl"),
    ),
    Agent(
        "droid",
        "Factory Droid",
        home="~/.factory",
        in_home=("sessions/*/*.jsonl", "sessions/*.jsonl"),
        folder_may_be_lost=True,
    ),
    Agent(
        "continue",
        "Continue",
        home="~/.continue",
        home_variable="CONTINUE_GLOBAL_DIR",
        in_home=("sessions/*.json",),
        ignored=("sessions.json",),
        folder_may_be_lost=True,
    ),
    Agent("kiro", "Kiro CLI", home="~/.kiro", in_home=("sessions/cli/*.jsonl",), folder_may_be_lost=True),
    Agent(
        "windsurf", "Windsurf", home="~/.windsurf", in_home=("transcripts/*.jsonl",), folder_may_be_lost=True
    ),
    Agent(
        "antigravity",
        "Antigravity",
        home="~/.gemini",
        in_home=("antigravity*/brain/*/.system_generated/logs/transcript*.jsonl",),
        folder_may_be_lost=True,
    ),
    Agent(
        "aider", "Aider", in_project=(".aider.chat.history.md",), many_sessions=True, dates_only_starts=True
    ),
    Agent("specstory", "SpecStory", in_project=(".specstory/history/*.md",)),
    Agent("chatgpt", "ChatGPT", many_sessions=True),
    Agent("claude-ai", "Claude.ai", many_sessions=True),
)

AGENTS = {agent.name: agent for agent in _ROWS}
LOCAL = tuple(agent.name for agent in _ROWS if agent.is_local)
WITH_HOOKS = tuple(agent.name for agent in _ROWS if agent.has_hooks)
# A background job must see the same folders as the hook that queued it. The XDG ones are the worker's own.
HOME_VARIABLES = tuple(sorted({agent.home_variable for agent in _ROWS} - {"", "XDG_DATA_HOME"}))


def named(name: str) -> Agent:
    """The row for an agent or a session's format. A format without one has no special traits."""
    return AGENTS.get(name) or Agent(name, name)
