"""A trace as a note that a person would want to read."""

from reflect.kiln.proposal import Evidence, ReviewData
from reflect.kiln.submission import Submission
from reflect.quoting import code, line
from reflect.redact import redact
from reflect.text import clip, counted
from reflect.traces.evaluate import Evaluation
from reflect.traces.trace import Step, Trace

STEPS_SHOWN = 60


def trace_submission(trace: Trace, evaluation: Evaluation, agent: str = "") -> Submission:
    context = trace.context
    goal = redact(context.goal or trace.steps[0].content)
    conclusion = redact(trace.conclusion)
    parts = [
        f"**Goal:** {line(goal, 300)}",
        f"**Conclusion:** {line(conclusion, 600)}" if conclusion else "",
        "## Steps",
        _numbered(trace.steps),
    ]
    details = {
        "id": trace.id,
        **{name: redact(getattr(context, name)) for name in ("task_type", "domain", "complexity")},
        "quality": evaluation.quality,
    }
    quotes = [clip(said.partition("\n")[0], 300).rstrip("…") for said in (goal, conclusion) if said]
    return Submission(
        title=f"Reasoning: {line(goal, 80)}",
        body="\n\n".join(filter(None, parts)),
        tags=["reasoning"],
        type="reasoning",
        project=context.project,
        session=context.session,
        evidence=[Evidence(quote, context.session) for quote in quotes] if context.session else [],
        fields={"trace": details},
        review=ReviewData(reviewer=evaluation.evaluator, proposed_by=agent),
        written_by="agent" if agent else None,
    )


def _numbered(steps: list[Step]) -> str:
    half, omitted = STEPS_SHOWN // 2, len(steps) - STEPS_SHOWN
    if omitted <= 0:
        return _items(steps, 1)
    gap = f"*{counted(omitted, 'step')} left out.*"
    return f"{_items(steps[:half], 1)}\n\n{gap}\n\n{_items(steps[-half:], len(steps) - half + 1)}"


def _items(steps: list[Step], first: int) -> str:
    return "\n".join(
        f"{number}. **{step.type.capitalize()}:** {_shown(step)}" for number, step in enumerate(steps, first)
    )


def _shown(step: Step) -> str:
    content = redact(step.content)  # before it is cut, which could hide a secret's shape
    return code(content, 160) if step.type in ("action", "observation") else line(content, 400)
