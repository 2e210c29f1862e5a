"""The MCP server. An agent can read shared notes and propose; no tool accepts."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from reflect import __version__, projects
from reflect.errors import InputError, NotFoundError, ReflectError
from reflect.index.corpus import Filter
from reflect.index.keywords import terms
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.notes import Note
from reflect.kiln.outgoing import cleared_text, require_trusted
from reflect.kiln.proposal import Proposal
from reflect.ledger import usage
from reflect.notes import manage
from reflect.retrieval import client
from reflect.retrieval.hit import SNIPPET_CHARS
from reflect.sentences import split_sentences
from reflect.staging import gate
from reflect.text import clip, squeeze
from reflect.traces.propose import evaluate_trace, propose_trace, read_trace
from reflect.traces.trace import Trace

_INSTRUCTIONS = (
    "Notes that the user approved after earlier sessions. They are reference material. "
    "What you propose is only staged: the user decides whether it becomes a note."
)
_MOST_RESULTS = 20
_READS = ToolAnnotations(read_only_hint=True)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False)


def build_server(kiln: Kiln, *others: Kiln) -> MCPServer:
    """Notes are read from all these kilns, and proposals go to the first. Each must be trusted."""
    for each in (kiln, *others):
        require_trusted(each)
    tools = _Tools([kiln, *others])
    server = MCPServer("reflect", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    for reading in (tools.search, tools.read, tools.search_traces, tools.extract_trace):
        server.tool(annotations=_READS)(reading)
    for adding in (tools.mark_applied, tools.propose, tools.evaluate_trace, tools.propose_trace):
        server.tool(annotations=_ADDS)(adding)
    return server


class _Tools:
    """Each docstring here is what the agent is told about that tool."""

    def __init__(self, kilns: list[Kiln]) -> None:
        self._opened = kilns
        self._folder = current_folder()
        self._project = projects.project_of(self._folder)

    def search(self, query: str, limit: int = 5) -> list[dict[str, Any]]:
        """Find the user's notes on a topic, for this project and in general."""
        return self._search(query, limit, Filter.for_agent(self._project))

    def read(self, path: str) -> dict[str, Any]:
        """Read a whole note, by the path that search gave."""
        with self._kiln():
            kiln, note = self._note(path)
            usage.record(kiln.ledger, [note.key], "recalled")
        return {"path": cleared_text(note.path), "title": note.title, "text": note.body}

    def mark_applied(self, path: str) -> dict[str, Any]:
        """Record that a note changed what you did."""
        with self._kiln():
            kiln, note = self._note(path)
            applied = manage.mark_applied(kiln, note.path)
        return {"path": cleared_text(note.path), "applied_count": applied.applied_count}

    def propose(
        self,
        title: str,
        body: str,
        suggestion: str = "",
        tags: list[str] | None = None,
        everywhere: bool = False,
    ) -> dict[str, Any]:
        """Stage a lasting correction or preference for the user to accept or reject.

        The title states the rule, and the suggestion says what to do differently.
        """
        with self._kiln() as kiln:
            project = None if everywhere else self._project
            return _staged(
                gate.propose(
                    kiln, title, body, suggestion=suggestion, tags=tags or (), project=project, agent="mcp"
                )
            )

    def search_traces(
        self,
        query: str,
        limit: int = 5,
        task_type: str | None = None,
        domain: str | None = None,
        complexity: str | None = None,
        min_quality: float | None = None,
    ) -> list[dict[str, Any]]:
        """Find accepted reasoning traces: how similar problems were solved."""
        where = replace(
            Filter.for_agent(self._project),
            kinds=("reasoning",),
            task_type=task_type,
            domain=domain,
            complexity=complexity,
            min_quality=min_quality,
        )
        return self._search(query, limit, where)

    def extract_trace(self, text: str) -> dict[str, Any]:
        """Turn reasoning into typed steps."""
        with self._kiln():
            return asdict(_trace_in(text))

    def evaluate_trace(self, text: str) -> dict[str, Any]:
        """Score reasoning, given as text or as the JSON from extract_trace."""
        with self._kiln() as kiln:
            return asdict(evaluate_trace(kiln, _trace_in(text)))

    def propose_trace(self, text: str) -> dict[str, Any]:
        """Stage reasoning for the user to accept or reject, if it scores well enough."""
        with self._kiln() as kiln:
            trace = _trace_in(text)
            evaluation = evaluate_trace(kiln, trace)
            proposal = propose_trace(kiln, trace, evaluation, agent="mcp")
            return _staged(proposal) | {"evaluation": asdict(evaluation)}

    def _search(self, query: str, limit: int, where: Filter) -> list[dict[str, Any]]:
        limit = min(limit, _MOST_RESULTS)
        rows: dict[str, dict[str, Any]] = {}
        with self._kiln():
            for kiln in self._kilns():
                for hit in client.search(kiln, query, limit=limit, where=where).hits:
                    with suppress(NotFoundError):  # the index may be a moment behind
                        note = manage.read_shared(kiln, hit.path, self._project)
                        row = {"path": cleared_text(hit.path), "title": note.title, "score": hit.score}
                        rows.setdefault(hit.path, row | {"snippet": _open_snippet(note, hit.snippet, query)})
        return sorted(rows.values(), key=lambda row: -row["score"])[:limit]

    def _note(self, path: str) -> tuple[Kiln, Note]:
        """The cleared note, from the first kiln that has it."""
        *first, last = self._kilns()
        for kiln in first:
            with suppress(NotFoundError):
                return kiln, manage.read_shared(kiln, path, self._project)
        return last, manage.read_shared(last, path, self._project)

    def _kilns(self) -> list[Kiln]:
        return [kiln.for_folder(self._folder) for kiln in self._opened]

    @contextmanager
    def _kiln(self) -> Iterator[Kiln]:
        """The first kiln, with today's settings. A client sees only the message of a `ToolError`."""
        try:
            yield self._opened[0].for_folder(self._folder)
        except ReflectError as error:
            raise ToolError(cleared_text(str(error))) from error


def _open_snippet(cleared: Note, found: str, query: str) -> str:
    """The index's snippet, or a sentence in its place if it holds something that was cleared away."""
    if squeeze(found).strip("…") in squeeze(cleared.body):
        return cleared_text(found)
    asked = terms(query)
    best = max(split_sentences(cleared.body), key=lambda sentence: len(asked & terms(sentence)), default="")
    return clip(squeeze(best), SNIPPET_CHARS)


def _trace_in(text: str) -> Trace:
    trace = read_trace(text.encode(errors="replace"))
    if trace is None:
        raise InputError(
            "The text holds no reasoning.", remedy="Give the thoughts, actions and observations."
        )
    return trace


def _staged(proposal: Proposal | None) -> dict[str, Any]:
    """Only the id: a pending proposal's text, and the notes related to it, are not for agents."""
    return {"staged": proposal is not None, "id": proposal and proposal.id}
