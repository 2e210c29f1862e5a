"""`reflect hook AGENT`: what an agent or git runs. It always exits 0, and always within its deadline.

Its usual paths (a call that no guard is about, a prompt that the watcher answers, the end of a session) take
little longer than Python's own start. So each imports only what it needs, and that is almost nothing.
"""

import _signal  # type: ignore[import-not-found]  # `signal` adds only enums, at 2% of the hook's time
import json
import os
import sys
import time

from reflect import __version__, agents, locations, markers, routing
from reflect.hooks import held
from reflect.hooks.adapters import adapter_for
from reflect.hooks.adapters.base import Adapter, Reply
from reflect.hooks.event import (
    CALL,
    COMPACTION,
    END,
    PROBE,
    PROMPT,
    RESULT,
    START,
    STOP,
    SUBAGENT,
    Event,
    read_fields,
)

PROMPT_SECONDS = 1.3
WATCHER_SECONDS = 0.7  # of those; the rest is for keywords
OTHER_SECONDS = 8  # the agents allow 10
_PROMPTS_A_BRIEFING = 2.5  # for one that is due at a prompt, since the agents allow the two 5 s together
_CANNOT_ASK = "Not run: only the user may decide this. Tell them the command, so that they can run it."


def main(arguments: list[str]) -> None:
    """Never returns. Any other exit status could erase a prompt or deny a call, so nothing may escape."""
    try:
        if not os.environ.get(markers.OWN_RUN_VARIABLE):
            _signal.signal(_signal.SIGALRM, _give_up)
            _handle(*_parse(arguments), from_plugin="--plugin" in arguments)
    except Exception as error:
        from reflect import log

        log.failure("hook", error)
    finally:
        os._exit(0)


def _parse(arguments: list[str]) -> tuple[str, str | None]:
    """The agent, and the kiln that `--kiln` or else the environment names."""
    agent, named = "", ""
    words = iter(arguments)
    for word in words:
        option, _, value = word.partition("=")
        if option == "--kiln":
            named = value or next(words, "")
        elif word in (*agents.WITH_HOOKS, "git"):
            agent = word
    if not agent:
        from reflect.errors import HookError

        raise HookError(f"`reflect hook` takes one of {', '.join(agents.WITH_HOOKS)} or git.")
    return agent, locations.absolute(named) if named else routing.named_kiln()


def _handle(agent: str, named: str | None, *, from_plugin: bool) -> None:
    started = time.time()
    _end_by(started + OTHER_SECONDS)
    if agent == "git":
        _queue(Event(agent, END, {}), named, sweep=True)
        return
    adapter = adapter_for(agent)
    event = adapter.read(read_fields(agent, started + PROMPT_SECONDS))
    if not (from_plugin and adapter.is_installed_for(event)):
        _Hook(adapter, event, named, started).answer()


class _Hook:
    """The answer to one event."""

    def __init__(self, adapter: Adapter, event: Event, named: str | None, started: float) -> None:
        self._adapter, self._event, self._named, self._started = adapter, event, named, started

    def answer(self) -> None:
        moment = self._event.moment
        if moment == CALL:
            self._before_call()
        elif moment == RESULT:
            self._give("")
        elif moment == PROMPT:
            self._at_prompt()
        elif moment == STOP:
            self._at_stop()
        elif moment in (START, SUBAGENT, COMPACTION):
            self._at_start()
        elif moment == END:
            _queue(self._event, self._named, sweep=False)
        elif moment == PROBE:
            _print(json.dumps({"probe": "ok", "by": f"reflect {__version__}"}))

    def _before_call(self) -> None:
        event = self._event
        if not (event.command or event.edits) or not (roots := self._kilns()):
            return
        from reflect.guards import check

        ruling = check.before_call(
            roots,
            folder=event.folder,
            session=event.session,
            agent_id=event.subagent,
            command=event.command,
            edits=event.edits,
        )
        if ruling is None:
            return
        if ruling.kind == "remind":
            self._give(ruling.text)
        elif ruling.kind == "ask" and not self._adapter.can_ask:
            reason = f"{markers.RECALL_OPEN}\n{_CANNOT_ASK}\n{markers.RECALL_CLOSE}"
            self._reply(self._adapter.with_decision(event, "deny", reason))
        else:
            self._reply(self._adapter.with_decision(event, ruling.kind, ruling.text))

    def _at_stop(self) -> None:
        from reflect.guards import check

        event = self._event
        ruling = check.at_stop(
            self._kilns(), folder=event.folder, session=event.session, again=event.was_sent_back
        )
        if ruling:
            self._reply(self._adapter.sending_back(ruling.text))

    def _at_prompt(self) -> None:
        if not (roots := self._kilns()):
            return
        started = self._started
        if self._adapter.has_compacted(self._event):
            from reflect.hooks import in_child

            self._event.is_compacted = True
            deadline = started + PROMPT_SECONDS * _PROMPTS_A_BRIEFING
            held.keep(
                self._event.listener, in_child.for_start(roots, self._adapter, self._event, deadline)[0]
            )
            started = time.time()
        _end_by(started + PROMPT_SECONDS)
        self._give(self._recall(roots, started) if self._event.prompt.strip() else "")

    def _recall(self, roots: list[str], started: float) -> str:
        from reflect import wire

        event, deadline = self._event, started + WATCHER_SECONDS
        request: dict[str, object] = {"op": "prompt", "prompt": event.prompt, "cwd": event.folder}
        request |= {"session": event.listener, "agent": event.agent, "also": roots[1:], "deadline": deadline}
        answer = wire.ask(roots[0], request, max(deadline - time.time(), 0.001)) or {}
        if isinstance(context := answer.get("context"), str):
            return context
        from reflect.hooks import in_child

        return in_child.for_prompt(roots, event, started + PROMPT_SECONDS)

    def _at_start(self) -> None:
        from reflect.errors import ReflectError
        from reflect.guards import check
        from reflect.hooks import in_child

        event = self._event
        try:
            roots = self._kilns()
        except ReflectError as error:
            self._reply({}, f"reflect is not working: {error}")
            raise
        if not roots:
            return
        if event.is_cleared:
            check.forget(event.session)
        if event.is_cleared or event.is_compacted:
            held.take(event.listener)  # or a briefing that never went out would go out twice
        self._give(*in_child.for_start(roots, self._adapter, event, self._started + OTHER_SECONDS))
        if event.moment == START and not event.is_compacted:
            _queue(event, self._named, sweep=True)
            held.drop_old()

    def _kilns(self) -> list[str]:
        folder = self._event.folder
        return [] if routing.is_unread(folder) else routing.kilns_for_recall(folder, self._named)

    def _give(self, context: str, message: str = "") -> None:
        """Pass `context` to the model, with any that was held, or hold it if the agent would drop it now."""
        if self._event.moment in self._adapter.takes_context:
            context = f"{held.take(self._event.listener)}\n{context}".strip()
            self._reply(self._adapter.with_context(self._event, context) if context else {}, message)
        else:
            held.keep(self._event.listener, context)
            self._reply({}, message)

    def _reply(self, reply: Reply, message: str = "") -> None:
        message = message if self._adapter.shows_messages else ""
        if reply or message:
            _print(self._adapter.printed(reply, message))


def _queue(event: Event, named: str | None, *, sweep: bool) -> None:
    """Leave the worker this session, or with `sweep` the project's other finished ones."""
    if routing.is_unread(event.folder) or not (keeper := routing.keeper_for_hook(event.folder, named)):
        return
    from reflect import spool

    spool.add(
        spool.SWEEP if sweep else spool.SESSION,
        keeper,
        agent=event.agent,
        session=event.session,
        transcript=event.transcript,
        cwd=event.folder,
        named=named,
    )
    spool.wake_worker()


def _print(text: str) -> None:
    _end_by(time.time() + OTHER_SECONDS)  # half a reply is invalid JSON, for which Cursor denies the call
    sys.stdout.write(f"{text}\n")
    sys.stdout.flush()


def _end_by(deadline: float) -> None:
    _signal.setitimer(_signal.ITIMER_REAL, max(deadline - time.time(), 0) + 0.05)


def _give_up(*_: object) -> None:
    try:
        from reflect import log

        log.note("hook", "Gave up at its deadline.")
    finally:
        os._exit(0)
