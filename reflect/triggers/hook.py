"""`reflect hook AGENT`: what an agent or git runs. It always exits 0, and always within its deadline.

Its usual paths, a prompt that the watcher answers and the end of a session, take little longer than
Python's own start. So this module, and those that it imports at the top, import almost nothing.
"""

import json
import os
import signal
import sys
import time

from reflect import locations, markers, wire
from reflect.triggers import routing, spool
from reflect.triggers.event import AGENTS, Event, read_event

PROBE_EVENT = "ReflectProbe"  # sent by `doctor`
_PROMPT_EVENTS = ("UserPromptSubmit", "BeforeAgent")
_PROMPT_SECONDS = 1.3
_WATCHER_SECONDS = 0.7  # of those; the rest is for keywords
_OTHER_SECONDS = 5


def main(arguments: list[str]) -> None:
    """Never returns. Exit status 2 would make an agent erase the prompt, so nothing may escape."""
    try:
        if not os.environ.get(markers.OWN_RUN_VARIABLE):
            signal.signal(signal.SIGALRM, _give_up)
            _handle(_agent_in(arguments))
    except Exception as error:
        from reflect.triggers import log

        log.failure("hook", error)
    finally:
        os._exit(0)


def _agent_in(arguments: list[str]) -> str:
    agent = ""
    words = iter(arguments)
    for word in words:
        option, _, value = word.partition("=")
        if option == "--kiln":
            os.environ["REFLECT_KILN"] = value or next(words, "")
        elif word in (*AGENTS, "git"):
            agent = word
    if not agent:
        from reflect.errors import HookError

        raise HookError(f"`reflect hook` takes one of {', '.join(AGENTS)} or git.")
    return agent


def _handle(agent: str) -> None:
    started = time.time()
    deadline = _end_by(started + _OTHER_SECONDS)
    event = Event(agent, {}) if agent == "git" else read_event(agent, started + _PROMPT_SECONDS)
    if event.name == PROBE_EVENT:
        _print({"probe": "ok"})
    elif event.name in _PROMPT_EVENTS:
        _on_prompt(event, started)
    elif event.name == "SessionStart":
        _on_start(event, deadline)
    elif (event.name == "SessionEnd" or agent == "git") and not routing.is_unread(event.folder):
        _queue(event, spool.SWEEP if agent == "git" else spool.SESSION)


def _on_prompt(event: Event, started: float) -> None:
    deadline = _end_by(started + _PROMPT_SECONDS)
    if not event.prompt.strip() or not (root := _kiln_for(event)):
        return
    request: dict[str, object] = {"op": "prompt", "prompt": event.prompt}
    context = _ask_watcher(root, event, request, started + _WATCHER_SECONDS)
    if context is None:
        from reflect.triggers import fallback

        context = fallback.for_prompt(root, event, deadline)
    _reply(event, context)


def _on_start(event: Event, deadline: float) -> None:
    from reflect.errors import ReflectError
    from reflect.triggers import fallback

    try:
        root = _kiln_for(event)
    except ReflectError as error:
        _reply(event, "", f"reflect is not working: {error}")
        raise
    if not root:
        return
    request: dict[str, object] = {"op": "start", "compacted": event.compacted}
    context = _ask_watcher(root, event, request, time.time() + _WATCHER_SECONDS)
    _reply(event, *fallback.for_start(root, event, context, deadline))
    if not event.compacted:
        _queue(event, spool.SWEEP)


def _kiln_for(event: Event) -> str | None:
    return None if routing.is_unread(event.folder) else routing.kiln_for_recall(event.folder)


def _ask_watcher(root: str, event: Event, request: dict[str, object], deadline: float) -> str | None:
    request |= {"cwd": event.folder, "session": event.session, "deadline": deadline}
    answer = wire.ask(root, request, max(deadline - time.time(), 0.001)) or {}
    context = answer.get("context")
    return context if isinstance(context, str) else None


def _queue(event: Event, kind: str) -> None:
    general = locations.named_kiln() or locations.default_kiln()
    root = routing.destination(event.folder, locations.named_kiln(), general)
    if root and routing.is_trusted(root):
        # The general kiln keeps the record of which transcripts are done, for all of them.
        spool.add(kind, event, general if general and routing.is_trusted(general) else root)
        spool.wake_worker()


def _reply(event: Event, context: str, message: str = "") -> None:
    reply: dict[str, object] = {"systemMessage": message} if message else {}
    if context:
        reply["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": context}
    if reply:
        _print(reply)


def _print(reply: dict[str, object]) -> None:
    sys.stdout.write(json.dumps(reply) + "\n")
    sys.stdout.flush()


def _end_by(deadline: float) -> float:
    signal.setitimer(signal.ITIMER_REAL, max(deadline - time.time(), 0) + 0.05)
    return deadline


def _give_up(*_: object) -> None:
    try:
        from reflect.triggers import log

        log.note("hook", "Gave up at its deadline.")
    finally:
        os._exit(0)
