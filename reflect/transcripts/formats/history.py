"""The lists of typed prompts that Claude Code and Codex keep in history.jsonl. They have no replies."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from reflect import agents
from reflect.errors import InputError
from reflect.files import content_hash
from reflect.text import parse_timestamp
from reflect.transcripts.builder import Builder, usable_folder
from reflect.transcripts.json_values import Record, first_string, mapping, string, time_of
from reflect.transcripts.places import transcripts_in_home
from reflect.transcripts.prompts import command_arguments
from reflect.transcripts.session import Session
from reflect.transcripts.source import Source

_PASTE = re.compile(r"\[Pasted text #(\d+)[^\]\n]{0,40}\]")
_PAUSE_SECONDS = 3600  # parts one project's prompts into sessions, where the lines have no id
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def recognises(record: Record) -> bool:
    return {"display", "project"} <= record.keys() or {"session_id", "ts", "text"} <= record.keys()


def read(records: Iterator[Record], source: Source) -> Iterator[Session]:
    """Newest first. A session has the id of its transcript."""
    sessions = [builder.finish() for builder in _grouped(filter(recognises, records))]
    sessions = sorted((s for s in sessions if s.messages), key=lambda session: session.updated, reverse=True)
    if not sessions:
        return
    sessions[0].warnings += source.take_warnings()
    agent = agents.named(agents.named(sessions[0].format).history_of)
    kept = _transcripts(agent, source.path.parent) if source.path else {}
    for session in sessions:
        session.prompts_only, session.has_transcript = True, session.id in kept
        if session.has_transcript and not session.cwd:
            session.cwd = _folder_of_rollout(kept[session.id])
        yield session


def _grouped(records: Iterator[Record]) -> list[Builder]:
    builders: dict[str, Builder] = {}
    latest: dict[str, tuple[str, float]] = {}  # for lines without an id: each project's session, and its time
    for record in records:
        time, folder = time_of(record.get("timestamp") or record.get("ts")), string(record.get("project"))
        id = first_string(record, "sessionId", "session_id")
        if not id:
            seconds = parse_timestamp(time) or 0
            id, before = latest.get(folder, ("", 0))
            if not id or seconds - before > _PAUSE_SECONDS:
                id = f"history-{content_hash(f'{folder} {time}')[:12]}"
            latest[folder] = id, seconds
        if id not in builders:
            agent = agents.CLAUDE_CODE if "display" in record else agents.CODEX
            builders[id] = Builder(agent.history().name, id)
            builders[id].session.cwd = folder
        builders[id].at(time)
        builders[id].human(_typed(record))
    return list(builders.values())


def _typed(record: Record) -> str:
    line, pastes = first_string(record, "display", "text").strip(), mapping(record.get("pastedContents"))
    if line.startswith("!"):  # a shell command
        return ""
    return _PASTE.sub(
        lambda paste: string(mapping(pastes.get(paste[1])).get("content")), command_arguments(line)
    )


def _transcripts(agent: agents.Agent, home: Path) -> dict[str, Path]:
    """The transcripts that the agent still keeps, by their session's id."""
    paths = map(Path, transcripts_in_home(agent, str(home)))
    return {id: path for path in paths for id in _UUID.findall(path.name)[:1] or [path.stem]}


def _folder_of_rollout(path: Path) -> str:
    with suppress(InputError, OSError):
        header = next(Source.of_file(path, 0).line_records(), {})
        return usable_folder(string(mapping(header.get("payload")).get("cwd")))
    return ""
