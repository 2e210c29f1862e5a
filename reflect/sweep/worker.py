"""The one detached process that works through the spool, and ends when it is empty."""

import json
import os
import sys
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from reflect import agents, files, log, routing, spool
from reflect.errors import InputError
from reflect.kiln.kiln import open_kiln
from reflect.ledger import transcripts
from reflect.sweep.backlog import Filters, Scope, Transcript
from reflect.transcripts.discovery import Found, find_transcripts, found_at

_QUIET_SECONDS = 1.5  # an agent may still be writing its transcript when the hook runs
_PATIENCE_SECONDS = 6
_JOB_SECONDS = 7 * 86400  # one that is this old ends the worker each time, or has long been swept


@dataclass(frozen=True)
class _Job:
    kind: str
    kiln: str
    agent: str
    session: str
    transcript: str
    folder: str
    variables: dict[str, str]
    at: float


def main(lock: int | None) -> None:
    """`lock` is inherited from the hook that started this process."""
    os.nice(5)
    while lock is not None:
        while batch := _next_batch():
            _work(list(batch.values()))
            for path in batch:
                files.remove(Path(path))
        os.close(lock)
        # A hook that came after the last look found the lock held, and started nobody.
        lock = spool.claim() if spool.jobs() else None


def _next_batch() -> dict[str, _Job]:
    """Jobs that can be done together, by their files. Sessions that just ended come before sweeps."""
    jobs = {path: job for path in spool.jobs() if (job := _read(path))}
    if not jobs:
        return {}
    first = max(jobs.values(), key=lambda job: (job.kind == spool.SESSION, job.at))
    return {path: job for path, job in jobs.items() if _setting(job) == _setting(first)}


def _setting(job: _Job) -> object:
    return job.kind, job.kiln, job.variables, job.kind == spool.SWEEP and job.folder


def _read(path: str) -> _Job | None:
    with suppress(FileNotFoundError, InputError, ValueError, TypeError):
        job = _Job(**json.loads(files.read_bytes(Path(path))))
        if job.at > time.time() - _JOB_SECONDS:
            return job
    log.note("worker", "Dropped a job that was damaged or more than a week old.")
    files.remove(Path(path))
    return None


def _work(jobs: Sequence[_Job]) -> None:
    first = jobs[0]
    try:
        for name in spool.work_variables():
            del os.environ[name]
        os.environ.update(first.variables)
        kiln = open_kiln(first.kiln)
        with closing(kiln.ledger):
            filters = Filters(project=first.folder if first.kind == spool.SWEEP else None)
            scope = Scope(kiln, filters, named=routing.named_kiln())
            if due := scope.backlog().due if first.kind == spool.SWEEP else _ended(scope, jobs):
                from reflect.sweep.run import run_unattended

                run_unattended(scope, due, "worker")
    except Exception as error:
        log.failure("worker", error)


def _ended(scope: Scope, jobs: Sequence[_Job]) -> list[Transcript]:
    """Marks their transcripts as ended first, so that a later sweep takes whatever is held back now."""
    settled = [(job, _settled(job)) for job in jobs]
    states, due = transcripts.states(scope.kiln.ledger), {}
    for job, found in settled:
        if found is None:
            log.problem("worker", f"Found no transcript for {job.agent}'s session {job.session}.")
        elif transcript := scope.admitted(found, ended=True, folder=job.folder):
            state = states.get(found.path)
            if state is None or state.version != found.version or state.status == "active":
                ended = transcripts.State(found.version, "ended", agent=found.agent, folder=transcript.folder)
                transcripts.record(scope.kiln.ledger, found.path, ended)
            elif not scope.is_due(found, state):
                continue
            due[found.path] = transcript
    return sorted(due.values(), key=lambda transcript: transcript.found.modified, reverse=True)


def _settled(job: _Job) -> Found | None:
    """The session's transcript, once it has stopped growing."""
    while True:
        found, now = _transcript_of(job), time.time()
        is_quiet = found is not None and now >= max(found.modified, job.at) + _QUIET_SECONDS
        if is_quiet or not job.at <= now < job.at + _PATIENCE_SECONDS:
            return found
        time.sleep(0.2)


def _transcript_of(job: _Job) -> Found | None:
    if job.transcript:
        return found_at(job.transcript, job.agent)
    mark = job.session[: agents.named(job.agent).id_chars_in_name]
    candidates = find_transcripts(agents=[job.agent]) if mark else []
    return next((found for found in candidates if mark in os.path.basename(found.path)), None)


if __name__ == "__main__":
    main(int(sys.argv[1]))
