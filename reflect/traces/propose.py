"""Reasoning traces: extracting, scoring and proposing them."""

import json
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reflect import files, limits, projects, text, transcripts
from reflect.errors import BusyError, InputError, NotFoundError, StoreError, TranscriptError
from reflect.kiln.kiln import Kiln
from reflect.kiln.proposal import Proposal
from reflect.ledger import reviews
from reflect.models.workspace import Workspace, open_judge
from reflect.traces import extract
from reflect.traces.evaluate import Evaluation, evaluate
from reflect.traces.extract import Sources
from reflect.traces.trace import FAILED, Trace
from reflect.traces.trace_note import STEPS_SHOWN, trace_submission
from reflect.transcripts.prepare import fingerprints, redacted
from reflect.transcripts.session import Session


def extract_trace(
    source: str | Session, *, markup: bool = True, agent: bool = True, prose: bool = True
) -> Trace | None:
    """The redacted trace of a text or a session, or None if it holds no reasoning."""
    sources = Sources(markup, agent, prose)
    if isinstance(source, str):
        return extract.from_text(source, sources)
    return _in_project(extract.from_session(redacted(source), sources), source)


def read_trace(
    source: bytes | os.PathLike[str],
    *,
    session: str | None = None,
    markup: bool = True,
    agent: bool = True,
    prose: bool = True,
) -> Trace | None:
    """Like `extract_trace`, for a file or its bytes: a trace's JSON, a transcript or text.

    Of several sessions it takes the one named, or else the last that holds reasoning.
    """
    content = _text_of(source)
    if content is not None and (value := _trace_json(content)):
        return extract.from_json(value)
    try:
        sessions = _named(_sessions_in(source), session)
    except TranscriptError:
        if content is None or _is_other_data(content):
            raise
        sessions = []
    for candidate in reversed(sessions):
        if trace := extract_trace(candidate, markup=markup, agent=agent, prose=prose):
            return trace
    if sessions or content is None:
        return None
    return extract_trace(content, markup=markup, prose=prose)


def evaluate_trace(kiln: Workspace, trace: Trace) -> Evaluation:
    """Score it with `eval_model`, else `model`, else structural checks."""
    if not trace.steps:
        raise InputError("The trace has no steps.", remedy="Give one from `extract_trace`.")
    return evaluate(trace, open_judge(kiln), kiln.settings.trace_threshold)


def propose_trace(
    kiln: Kiln, trace: Trace, evaluation: Evaluation | None = None, *, agent: str = ""
) -> Proposal | None:
    """Stage a trace. None if it is below `trace_threshold`, or is an accepted note already.

    `agent` names who submitted it, if the person did not.
    """
    from reflect.staging.gate import stage

    if _is_accepted(kiln, trace):
        return None
    evaluation = evaluation or evaluate_trace(kiln, trace)
    return stage(kiln, trace_submission(trace, evaluation, agent)) if evaluation.should_store else None


def propose_from_session(kiln: Kiln, session: Session) -> Proposal | None:
    """Stage the best trace of a redacted session, unless the session has had one."""
    had_one = f"trace of {_identity(session)}"
    if session.excluded or reviews.reviewed_among(kiln.ledger, [had_one]):
        return None
    trace = _in_project(_best_trace(session), session)
    if trace is None:
        return None
    settings = kiln.settings
    judged = f"trace {trace.id} below {settings.trace_threshold} for {settings.eval_model or settings.model}"
    if reviews.reviewed_among(kiln.ledger, [judged]):
        return None
    # What the structure alone rules out is not worth a model call.
    structural = evaluate(trace, None, settings.trace_threshold)
    if not structural.should_store and any(issue.severity == "high" for issue in structural.issues):
        return None
    proposal = propose_trace(kiln, trace)
    reviews.mark_reviewed(kiln.ledger, [had_one if proposal else judged])
    return proposal


def _identity(session: Session) -> str:
    """The same when the session is resumed or forked, and not shared by two files of one name."""
    return next(iter(fingerprints(session).values()))


def _best_trace(session: Session) -> Trace | None:
    """A short session whole. A long one covers many tasks, so its best exchange stands for it."""
    whole = extract.from_session(session, Sources())
    if whole is None or (len(whole.steps) <= STEPS_SHOWN and evaluate(whole, None, 0.5).should_store):
        return whole
    parts = [
        part for exchange in extract.exchanges(session) if (part := extract.from_session(exchange, Sources()))
    ]
    return max(parts, key=_worth)


def _worth(trace: Trace) -> float:
    """Among sound traces, one with more steps, or with a setback, has more to teach than a quick look-up."""
    setback = any(step.content.startswith(FAILED) for step in trace.steps)
    return evaluate(trace, None, 0).quality + min(len(trace.steps), 20) / 100 + 0.1 * setback


def _in_project(trace: Trace | None, session: Session) -> Trace | None:
    project = projects.project_of(session.cwd, session.git_remote) if trace else None
    return trace and replace(trace, context=replace(trace.context, project=project))


def _is_accepted(kiln: Kiln, trace: Trace) -> bool:
    from reflect.index.corpus import Filter
    from reflect.retrieval import client

    with suppress(StoreError, BusyError):
        return any(
            note.trace.get("id") == trace.id for note in client.select(kiln, Filter(kinds=("reasoning",)))
        )
    return False


def _text_of(source: bytes | os.PathLike[str]) -> str | None:
    """None for what only a transcript reader can take: a folder, or a large or binary file."""
    if not isinstance(source, bytes):
        path = Path(source)
        if not os.path.isfile(path) or os.path.getsize(path) > limits.NOTE_BYTES:
            return None
        source = files.read_bytes(path)
    content = text.decode(source) if len(source) <= limits.NOTE_BYTES else "\0"
    return None if "\0" in content else content


def _parsed(content: str) -> object:
    with suppress(ValueError, RecursionError):
        return json.loads(content)
    return None


def _trace_json(content: str) -> dict[str, object] | None:
    value = _parsed(content) if '"steps"' in content else None
    return value if isinstance(value, dict) and "steps" in value and "messages" not in value else None


def _is_other_data(content: str) -> bool:
    """JSON, whole or damaged, is never read as prose."""
    return "".join(content[:200].split()).startswith(('{"', "[{"))


def _sessions_in(source: bytes | os.PathLike[str]) -> Iterator[Session]:
    if isinstance(source, bytes):
        return transcripts.read_bytes_as_sessions(source)
    return transcripts.read_sessions(Path(source))


def _named(sessions: Iterable[Session], name: str | None) -> list[Session]:
    found = [session for session in sessions if session.id.startswith(name or "")]
    if name and not found:
        raise NotFoundError(
            f"No session there has the id `{name}`.", remedy="See `reflect sessions show FILE`."
        )
    return [session for session in found if session.id == name] or found
