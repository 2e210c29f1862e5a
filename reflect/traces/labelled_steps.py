"""Steps that are labelled, as in `Thought:`, `## Action` or `<observation>`."""

import inspect
import re
from dataclasses import dataclass

from reflect.traces.trace import Step, StepType, Trace

_LABELS: dict[str, StepType] = {
    **dict.fromkeys(("thought", "thinking", "think", "reasoning", "hypothesis"), "thought"),
    "action": "action",
    "observation": "observation",
    "decision": "decision",
    **dict.fromkeys(("conclusion", "final answer"), "conclusion"),
    "reflection": "reflection",
}
# Ordinary documents use these too, so they count only beside one of the above.
_LESSER_LABELS: dict[str, StepType] = {
    **dict.fromkeys(("plan", "analysis"), "thought"),
    "act": "action",
    **dict.fromkeys(("result", "output", "obs"), "observation"),
    **dict.fromkeys(("answer", "solution", "outcome"), "conclusion"),
    "lesson": "reflection",
}
_GOALS = ("goal", "task", "question", "problem")
_ARGUMENTS = "action input"
_NAMES = "|".join(map(re.escape, [_ARGUMENTS, *_LABELS, *_LESSER_LABELS, *_GOALS]))
_LABEL = re.compile(
    rf"""
      ^\ {{0,3}}(?:[-*>]\ |\d{{1,3}}[.)]\ |\#{{1,6}}\ |step\ \d{{1,3}}[.:)]?\ (?:-\ )?)?[*_]{{0,2}}
        (?P<line>{_NAMES})(?:\ ?\d{{1,3}})?[*_]{{0,2}}\ ?[:：](?:\*\*|__|[*_](?=\s))?
    | ^(?:\#{{1,6}}\ |\*\*)(?P<heading>{_NAMES})(?:\ \d{{1,3}})?(?:\*\*)?\ *$
    | ^\ {{0,3}}\[(?P<bracket>{_NAMES})\](?!\():?
    | (?<=[.!?]\ )(?=(?-i:[A-Z]))(?P<inline>{"|".join(map(re.escape, _LABELS))}):
    | (?:^\ {{0,3}}|(?<=>)\ ?)<(?P<tag>{_NAMES})>
    """,
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_RUN_ON = re.compile(rf" (?=(?:{'|'.join(map(str.capitalize, _LABELS))})(?: \d{{1,3}})?: )")


@dataclass(frozen=True)
class Marked:
    goal: str  # what is labelled as such, or else what comes before the first label
    steps: list[Step]


def read_markup(text: str) -> Marked | None:
    text = inspect.cleandoc(text.strip())
    if "\n" not in text and _LABEL.match(text):  # its line breaks were lost, as by an unquoted `echo $x`
        text = _RUN_ON.sub("\n", text)
    labels = list(_LABEL.finditer(text))
    names = [label[label.lastgroup or 0].lower() for label in labels]
    if not _LABELS.keys() & names:
        return None
    goal = ""
    parts: list[tuple[StepType, list[str]]] = []
    ends = [label.start() for label in labels[1:]] + [len(text)]
    for label, name, end in zip(labels, names, ends, strict=True):
        content = _content(text[label.end() : end], label)
        if name in _GOALS and not goal:
            goal = content
        elif name == _ARGUMENTS and parts:
            parts[-1][1].append(content)
        elif content:
            parts.append(((_LABELS | _LESSER_LABELS).get(name, "thought"), [content]))
    steps = [Step(kind, " ".join(contents)) for kind, contents in parts]
    if {step.type for step in steps} <= {"action"}:  # a to-do list, or YAML
        return None
    return Marked(goal or text[: labels[0].start()].strip(), steps)


def _content(following: str, label: re.Match[str]) -> str:
    if label["tag"]:
        following = following.replace(f"</{label['tag']}>", "")
    content = inspect.cleandoc(following.strip())
    # An odd fence at the end closes one that was opened around the whole trace.
    return content.removesuffix("```").rstrip() if content.count("```") % 2 else content


def as_markup(trace: Trace) -> str:
    """Text that `read_markup` reads back. Further lines are indented, so that none passes for a label."""
    lines = [("goal", trace.context.goal), *((step.type, step.content) for step in trace.steps)]
    return "\n".join(
        f"{name.capitalize()}: " + content.replace("\n", "\n    ") for name, content in lines if content
    )
