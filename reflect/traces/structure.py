"""What can be told about a trace from its shape alone, with no model."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from reflect.text import clip, squeeze
from reflect.traces.success import claimed, setbacks_in, shows_failure
from reflect.traces.trace import Step, Trace

Severity = Literal["low", "medium", "high"]

SUGGESTIONS = {
    "loop": "When a step gives the same result twice, change the approach.",
    "missing_conclusion": "End by saying what was found or done.",
    "failed_outcome": "Keep a trace once the problem is solved.",
    "unsupported_conclusion": "Run the check again before saying that it works.",
    "too_short": "Show the steps between the problem and its answer.",
    "no_reasoning": "Say why each action was taken.",
    "no_evidence": "Test the idea and record what happened.",
}
_LOOP_LENGTH = 3
_GRAVE_LOOP_SHARE = 0.15
_CLOSING_ACTIONS = 2  # that may follow a conclusion, such as tidying up and submitting
_EDIT = re.compile(r"(?i)(?:multi_?)?edit|write|apply.?patch|str_replace|replace|insert|create|todo|update")
_DURATION = re.compile(r"(?i)\d[\d.]{0,12} ?(?:ms|s|sec|seconds)\b|(?:attempt|try) #?\d+")


@dataclass(frozen=True)
class Issue:
    type: str
    description: str
    severity: Severity


@dataclass(frozen=True)
class Structure:
    efficiency: float
    clarity: float
    completeness: float
    issues: list[Issue]


def examine(trace: Trace) -> Structure:
    steps = trace.steps
    repeats = _repeats(steps)
    wasted = sum((times - 1) * (2 if step.type == "action" else 1) for step, times in repeats.items())
    issues = [*_loop(repeats, wasted / len(steps)), *_ending(trace), *_gaps(steps)]
    found = {issue.type for issue in issues}
    setbacks = setbacks_in(steps)
    efficiency = 1 - 1.5 * wasted / len(steps) - setbacks / len(steps) - min(len(steps) / 400, 0.4)
    lacking = {"missing_conclusion": 0.5, "too_short": 0.3, "no_reasoning": 0.3, "no_evidence": 0.25}
    completeness = 1 - sum(cost for name, cost in lacking.items() if name in found)
    return Structure(max(efficiency, 0), _clarity(steps), max(completeness, 0), issues)


def _repeats(steps: list[Step]) -> dict[Step, int]:
    """Steps that recur with nothing gained. After an edit, that is only a command that fails alike."""
    counts: Counter[tuple[str, str, str, int]] = Counter()
    first: dict[tuple[str, str, str, int], Step] = {}
    edits = 0
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if step.type == "observation":
            continue
        observed = step.type == "action" and following and following.type == "observation"
        result = following.content if following and observed else ""
        failed = shows_failure(result)
        if step.type == "action" and not failed and _EDIT.match(step.content):
            edits += 1
            continue
        key = (step.type, _plain(step.content), _plain(result), 0 if failed else edits)
        counts[key] += 1
        first.setdefault(key, step)
    return {first[key]: times for key, times in counts.items() if times >= _LOOP_LENGTH} | _stuck(steps)


def _stuck(steps: list[Step]) -> dict[Step, int]:
    """One action that fails again and again, in whatever words, with no other between."""
    stuck: dict[Step, int] = {}
    action, times = None, 0
    for step in steps:
        if step.type == "action" and step != action:
            action, times = step, 0
        elif step.type == "observation" and action:
            times = times + 1 if shows_failure(step.content) or "same" in step.content.lower()[:30] else 0
            if times >= _LOOP_LENGTH:
                stuck[action] = times
    return stuck


def _plain(content: str) -> str:
    return " ".join(re.findall(r"\w+", _DURATION.sub("", content).casefold()))


def _loop(repeats: dict[Step, int], share: float) -> Iterator[Issue]:
    if repeats:
        step, times = max(repeats.items(), key=lambda item: item[1])
        description = (
            f"The {step.type} “{clip(squeeze(step.content), 80)}” comes {times} times with nothing gained."
        )
        yield Issue("loop", description, "high" if share >= _GRAVE_LOOP_SHARE else "medium")


def _ending(trace: Trace) -> Iterator[Issue]:
    kinds = [step.type for step in trace.steps]
    last = max((place for place, kind in enumerate(kinds) if kind == "conclusion"), default=None)
    if last is None or kinds[last:].count("action") > _CLOSING_ACTIONS:
        yield Issue("missing_conclusion", "The trace stops without a conclusion.", "high")
    if trace.context.outcome == "failure":
        yield Issue("failed_outcome", "The attempt ended in failure.", "high")
    elif last and claimed(trace.conclusion) == "success":
        deeds = [step for step in trace.steps[:last] if step.type in ("action", "observation")]
        if deeds and deeds[-1].type == "observation" and shows_failure(deeds[-1].content):
            yield Issue(
                "unsupported_conclusion", "It claims success, but the last result was an error.", "medium"
            )


def _gaps(steps: list[Step]) -> Iterator[Issue]:
    kinds = {step.type for step in steps}
    if len(steps) < 3:
        yield Issue("too_short", "One or two steps do not show how a problem was solved.", "high")
    if not kinds & {"thought", "decision", "reflection"}:
        yield Issue("no_reasoning", "No step says why anything was done.", "medium")
    if "observation" not in kinds:
        yield Issue("no_evidence", "Nothing was observed that supports the reasoning.", "low")


def _clarity(steps: list[Step]) -> float:
    """Whether the words come in readable lengths, and are enough to explain the actions."""
    said = [step.content for step in steps if step.type not in ("action", "observation")]
    actions = sum(step.type == "action" for step in steps)
    readable = sum(12 <= len(content.encode()) <= 2000 for content in said) / max(len(said), 1)
    return 0.2 + 0.4 * readable + 0.4 * min(2 * len(said) / max(actions, 1), 1)
