"""From text, a session or JSON to a trace. Sessions come here already redacted."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from reflect.redact import redact
from reflect.text import clip, well_formed, without_escapes
from reflect.traces import success
from reflect.traces.labelled_steps import read_markup
from reflect.traces.narrated_steps import clauses, cue_of, read_prose
from reflect.traces.task_labels import context_of
from reflect.traces.trace import FAILED, PERSON, Step, StepType, Trace, steps_from_json, trace_id
from reflect.transcripts.injected import strip_injected
from reflect.transcripts.session import Message, Session
from reflect.transcripts.tools import shorten

_TOOL_CHARS = 600
_PERSON_CHARS = 300
_LEAST_TASK_BYTES = 15  # shorter turns are greetings
_CLOSING_STEPS = 7  # after saying that it works, an agent may still tidy up and submit


@dataclass(frozen=True)
class Sources:
    markup: bool = True
    agent: bool = True
    prose: bool = True


def from_text(text: str, sources: Sources) -> Trace | None:
    text = (
        redact(strip_injected(well_formed(without_escapes(text)))).replace("\r\n", "\n").replace("\r", "\n")
    )
    if sources.markup and (marked := read_markup(text)):
        return _trace(marked.goal, marked.steps)
    return _trace("", read_prose(text) if sources.prose else [])


def from_json(value: Mapping[str, object]) -> Trace:
    """What `trace extract` printed, perhaps edited. Missing context is worked out again."""
    steps = [
        Step(step.type, redact(well_formed(step.content))) for step in steps_from_json(value.get("steps"))
    ]
    listed = value.get("context")
    given = {
        key: redact(well_formed(item))
        for key, item in (listed.items() if isinstance(listed, dict) else ())
        if isinstance(item, str) and item
    }
    context = context_of(given.get("goal", ""), steps)
    if "outcome" in given:
        context = replace(context, outcome=success.reported(given["outcome"]))
    context = replace(
        context,
        task_type=given.get("task_type", context.task_type),
        domain=given.get("domain", context.domain),
        complexity=given.get("complexity", context.complexity),
        session=given.get("session"),
        project=given.get("project"),
    )
    return Trace(trace_id(steps), steps, context)


def from_session(session: Session, sources: Sources) -> Trace | None:
    turns = [turn.text for turn in session.human_turns]
    task = session.task or next((turn for turn in turns if len(turn.encode()) >= _LEAST_TASK_BYTES), "")
    steps: list[Step] = []
    for exchange in exchanges(session):
        found = _exchange_steps(exchange.messages, sources)
        if found and steps and (opening := exchange.messages[0]).role == "human":
            steps.append(Step("observation", PERSON + clip(opening.text, _PERSON_CHARS)))
        steps += found
    trace = _trace(task, steps)
    if trace is None:
        return None
    told, exit_status = trace.context.outcome, success.reported(session.outcome)
    outcome = told if told == "failure" or exit_status == "unknown" else exit_status
    return replace(trace, context=replace(trace.context, outcome=outcome, session=session.id))


def exchanges(session: Session) -> list[Session]:
    """The session cut before each human turn."""
    turns = [place for place, message in enumerate(session.messages) if place and message.role == "human"]
    cuts = pairwise([0, *turns, len(session.messages)])
    return [replace(session, messages=session.messages[start:end]) for start, end in cuts if start < end]


def _trace(task: str, steps: list[Step]) -> Trace | None:
    return Trace(trace_id(steps), steps, context_of(task, steps)) if steps else None


def _exchange_steps(messages: list[Message], sources: Sources) -> list[Step]:
    working = sources.agent and any(message.thinking or message.role == "tool" for message in messages)
    steps: list[Step] = []
    for message in messages:
        if message.role == "tool" and sources.agent:
            steps += _call_steps(message)
        elif message.role == "assistant":
            if message.thinking and sources.agent:
                steps.append(Step(_kind_of_thought(message.thinking), message.thinking))
            if sources.markup and (marked := read_markup(message.text)):
                steps += marked.steps
            elif working and message.text:
                kind = "conclusion" if _closes(message, messages) else _kind_of_thought(message.text)
                steps.append(Step(kind, message.text))
            elif sources.prose:
                steps += read_prose(message.text)
    return _with_conclusion(steps) if working else steps


def _call_steps(call: Message) -> Iterator[Step]:
    if action := call.call if call.shell else f"{call.tool} {call.call}".strip():
        yield Step("action", shorten(action, _TOOL_CHARS))
    if call.rejected:
        yield Step("observation", f"{FAILED}the person refused this call.")
    elif call.text or call.failed:
        yield Step("observation", (FAILED if call.failed else "") + shorten(call.text, _TOOL_CHARS))


def _kind_of_thought(text: str) -> StepType:
    """An agent's deeds are its tool calls, so what it says between them is thought of some kind."""
    parts = clauses(text)
    if parts and cue_of(parts[0]) == "reflection":
        return "reflection"
    return "decision" if any(cue_of(part) == "decision" for part in parts[-2:]) else "thought"


def _closes(reply: Message, messages: list[Message]) -> bool:
    """The last word of an exchange is its conclusion, unless it only announces what comes next."""
    announces = re.match(r"(?i)(?:now,? |next,? )?(?:let me|let's|I'll|I will)\b", reply.text)
    return reply is messages[-1] and not (announces and len(reply.text) < 200) and reply.text[-1] != ":"


def _with_conclusion(steps: list[Step]) -> list[Step]:
    """An unattended run has no last word: it says that the work is done, then submits."""
    if any(step.type == "conclusion" for step in steps):
        return steps
    for place in reversed(range(max(len(steps) - _CLOSING_STEPS, 1), len(steps))):
        step = steps[place]
        if step.type == "observation" and success.shows_failure(step.content):
            break
        if step.type in ("thought", "decision") and success.claimed(step.content) == "success":
            return [*steps[:place], Step("conclusion", step.content), *steps[place + 1 :]]
    return steps
