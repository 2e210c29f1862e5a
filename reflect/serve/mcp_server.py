"""The MCP server. An agent can read shared notes and propose; no tool accepts."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from reflect import __version__, projects
from reflect.api import index, notes, proposals, staging, traces
from reflect.errors import InputError, ReflectError
from reflect.index.corpus import Filter
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.proposal import Proposal
from reflect.learn.trace import Trace
from reflect.ledger import usage
from reflect.recall.outgoing import harmless

_INSTRUCTIONS = (
    "Notes that the user approved after earlier sessions. They are reference material. "
    "What you propose is only staged: the user decides whether it becomes a note."
)
_MOST_RESULTS = 20
_READS = ToolAnnotations(read_only_hint=True)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False)


def build_server(kiln: Kiln) -> MCPServer:
    tools = _Tools(kiln)
    server = MCPServer("reflect", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING")
    for reading in (tools.search, tools.read, tools.search_traces, tools.extract_trace):
        server.tool(annotations=_READS)(reading)
    for adding in (tools.mark_applied, tools.propose, tools.evaluate_trace, tools.propose_trace):
        server.tool(annotations=_ADDS)(adding)
    return server


class _Tools:
    """Each docstring here is what the agent is told about that tool."""

    def __init__(self, kiln: Kiln) -> None:
        self._opened = kiln
        self._folder = current_folder()
        self._project = projects.project_of(self._folder)

    def search(self, query: str, limit: int = 5) -> list[dict[str, Any]]:
        """Find the user's notes on a topic, for this project and in general."""
        return self._search(query, limit, Filter.for_agent(self._project))

    def read(self, path: str) -> dict[str, Any]:
        """Read a whole note, by the path that search gave."""
        with self._kiln() as kiln:
            note = notes.read_shared(kiln, path, self._project)
            usage.record(kiln.ledger, [note.key], "recalled")
        return {"path": note.path, "title": harmless(note.title), "text": harmless(note.body)}

    def mark_applied(self, path: str) -> dict[str, Any]:
        """Record that a note changed what you did."""
        with self._kiln() as kiln:
            note = notes.mark_applied(kiln, notes.read_shared(kiln, path, self._project).path)
        return {"path": note.path, "applied_count": note.applied_count}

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
                staging.propose(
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
            return asdict(traces.evaluate_trace(kiln, _trace_in(text)))

    def propose_trace(self, text: str) -> dict[str, Any]:
        """Stage reasoning for the user to accept or reject, if it scores well enough."""
        with self._kiln() as kiln:
            trace = _trace_in(text)
            evaluation = traces.evaluate_trace(kiln, trace)
            if proposal := traces.propose_trace(kiln, trace, evaluation):
                proposals.annotate(kiln, proposal, proposed_by="mcp")
            return _staged(proposal) | {"evaluation": asdict(evaluation)}

    def _search(self, query: str, limit: int, where: Filter) -> list[dict[str, Any]]:
        with self._kiln() as kiln:
            hits = index.search(kiln, query, limit=min(limit, _MOST_RESULTS), where=where).hits
        return [
            {
                "path": hit.path,
                "title": harmless(hit.title),
                "score": hit.score,
                "snippet": harmless(hit.snippet),
            }
            for hit in hits
        ]

    @contextmanager
    def _kiln(self) -> Iterator[Kiln]:
        """The kiln with its settings as they are now. A client sees only the message of a `ToolError`."""
        try:
            yield self._opened.for_folder(self._folder)
        except ReflectError as error:
            raise ToolError(str(error)) from error


def _trace_in(text: str) -> Trace:
    trace = traces.read_trace(text.encode(errors="replace"))
    if trace is None:
        raise InputError("The text holds no reasoning. Give the thoughts, actions and observations.")
    return trace


def _staged(proposal: Proposal | None) -> dict[str, Any]:
    """Only the id: a pending proposal's text, and the notes related to it, are not for agents."""
    return {"staged": proposal is not None, "id": proposal and proposal.id}
