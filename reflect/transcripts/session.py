"""What every reader yields."""

from dataclasses import dataclass, field
from typing import Literal

Role = Literal["human", "assistant", "tool"]
Occasion = Literal["prompt", "interruption", "rejection", "answer"]


@dataclass(slots=True)
class Message:
    """A person's words, an assistant's words, or one tool call together with its result."""

    role: Role
    text: str  # for a tool, what it returned
    id: str = ""  # only where it is unique beyond the file and a fork keeps it
    time: str = ""  # ISO 8601
    occasion: Occasion = "prompt"  # human: what they were responding to
    thinking: str = ""  # assistant
    tool: str = ""  # tool: its name
    call: str = ""  # tool: the command line, or else the arguments in brief
    shell: bool = False  # tool: `call` is a command line
    failed: bool = False  # tool: it reported an error
    rejected: bool = False  # tool: the person refused the call


@dataclass(slots=True)
class Session:
    id: str
    format: str  # such as "claude-code"
    source: str  # the transcript's path, or "-"
    messages: list[Message] = field(default_factory=list)
    cwd: str = ""
    git_remote: str = ""
    model: str = ""
    started: str = ""  # ISO 8601
    updated: str = ""
    ended: bool = False  # the format says that it is over
    forked_from: str = ""
    task: str = ""  # what an unattended agent was asked to do
    outcome: str = ""  # how such a run ended, in the format's own words
    excluded: str = ""  # why it must not be reviewed, such as "a subagent's session"
    warnings: list[str] = field(default_factory=list)  # such as damaged lines

    @property
    def human_turns(self) -> list[Message]:
        return [message for message in self.messages if message.role == "human"]
