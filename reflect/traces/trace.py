"""A reasoning trace, and its JSON form."""

import json
from dataclasses import dataclass, field
from typing import Literal, get_args

from reflect import files
from reflect.errors import InputError
from reflect.text import clip

StepType = Literal["thought", "action", "observation", "decision", "conclusion", "reflection"]
Outcome = Literal["success", "failure", "unknown"]
STEP_TYPES: tuple[StepType, ...] = get_args(StepType)
FAILED = "Failed: "  # opens the observation of a tool call that reported an error
PERSON = "The person said: "  # opens the observation of a later human turn


@dataclass(frozen=True)
class Step:
    type: StepType
    content: str


@dataclass(frozen=True)
class Context:
    goal: str = ""
    task_type: str = "general"
    domain: str = "general"
    complexity: str = "low"
    outcome: Outcome = "unknown"
    session: str | None = None
    project: str | None = None


@dataclass(frozen=True)
class Trace:
    id: str
    steps: list[Step]
    context: Context = field(default_factory=Context)

    @property
    def conclusion(self) -> str:
        return next((step.content for step in reversed(self.steps) if step.type == "conclusion"), "")


def trace_id(steps: list[Step]) -> str:
    """The same steps have the same id, wherever they were read from."""
    return files.content_hash(json.dumps([[step.type, step.content] for step in steps]))[:12]


def steps_from_json(listed: object) -> list[Step]:
    if not isinstance(listed, list) or not listed:
        raise InputError("The trace has no steps.", remedy="Give what `reflect trace extract --json` prints.")
    steps = []
    for number, item in enumerate(listed, 1):
        kind, content = (item.get("type"), item.get("content")) if isinstance(item, dict) else (None, None)
        if kind not in STEP_TYPES or not isinstance(content, str):
            raise InputError(
                f"Step {number} of the trace, {clip(repr(item), 60)}, is not valid.",
                remedy=f"Give it a `content` and a `type`, one of {', '.join(STEP_TYPES)}.",
            )
        steps.append(Step(kind, content))
    return steps
