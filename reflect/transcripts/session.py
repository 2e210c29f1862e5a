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
    edited: tuple[str, ...] = ()  # tool: the files that it changed or tried to, as the agent spelled them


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
    version: str = ""  # the agent's
    drift: str = ""  # the one of `warnings` that says the format has changed; the same for a whole version
    prompts_only: bool = False  # it comes from a prompt history, so it has no replies or calls
    has_transcript: bool = False  # from a prompt history, and the agent still keeps its full transcript
    unknown_records: int = 0  # passed over; a few are normal
    branch: str = ""  # in git
    visited: list[str] = field(default_factory=list)  # other folders that it moved to, and files it edited
    guarded_calls: list[Message] = field(default_factory=list)  # denied by us, and so not among `messages`

    @property
    def human_turns(self) -> list[Message]:
        return [message for message in self.messages if message.role == "human"]
