"""What the guards say to a tool call or a stop. This is on the hook's path, so it imports little."""

import os

from reflect import locations, markers
from reflect.guards import own_commands, session_memory, snapshot
from reflect.guards.session_memory import SessionMemory
from reflect.guards.snapshot import Lesson
from reflect.guards.triggers import BLOCK, FINISH, PAUSE, REMIND, Call, Trigger, relative_to

_STOPPING = "stop"  # stands for the call, when what was denied is the end of the agent's turn
_TEXT_CHARS = 2000  # for all the lessons of one message; past it they are titles alone
_OPENINGS = {
    REMIND: "The user's saved lessons about what you are doing:",
    PAUSE: "Not run: paused once, for the user's saved lessons below. Follow them. "
    "If this call already does, or the user asked for just this, make it again and it will run.",
    BLOCK: "Not run: the user's saved lessons below forbid this call. "
    "Do not work around them. Do as they say, or ask the user.",
    FINISH: "Before you finish, check your work against the user's saved lessons below. "
    "If it already follows them, just finish.",
}


class Ruling:
    def __init__(self, kind: str, text: str) -> None:
        self.kind = kind  # "remind", "deny" or "ask"
        self.text = text  # for the agent, except that "ask" speaks to the person


class Firing:
    """A guard that an event has set off."""

    def __init__(self, root: str, trigger: Trigger, lesson: Lesson) -> None:
        self.root = root
        self.trigger, self.action = trigger.kind, trigger.action
        self.key, self.title, self.text = lesson.key, lesson.title, lesson.text


def before_call(
    roots: list[str],
    *,
    folder: str,
    session: str,
    agent_id: str = "",
    command: str = "",
    edits: "tuple[str, ...] | list[str]" = (),
) -> Ruling | None:
    """The ruling on a shell line, or on edits of the files at `edits`. None lets the call pass."""
    session = session or folder
    matches, watches_edits = _set_off(roots, folder, command, list(edits))
    due, must_ask = [], own_commands.decides(command)
    if must_ask:  # a question carries no reminder, so that waits for a later call
        matches = [firing for firing in matches if firing.action != REMIND]
    if matches or watches_edits or os.path.exists(session_memory.file_for(session)):
        attempt = locations.path_key(ascii([command, *edits]))
        with SessionMemory(session) as memory:
            earlier = memory.stopped_at.pop(agent_id, None)
            due = _due(memory, matches, agent_id)
            _remember(memory, due, agent_id, attempt)
            if edits and agent_id not in memory.stopped_at:
                memory.has_edited = True
        _count(session, due, earlier, attempt, matches)
    actions = [firing.action for firing in due]
    if BLOCK in actions or PAUSE in actions:
        return Ruling("deny", _message(BLOCK if BLOCK in actions else PAUSE, due))
    if must_ask:
        return Ruling("ask", own_commands.QUESTION)
    return Ruling("remind", _message(REMIND, due)) if due else None


def at_stop(roots: list[str], *, folder: str, session: str, again: bool = False) -> Ruling | None:
    """The ruling on the agent's stop. `again` says that a hook sent it back from its last one."""
    session = session or folder
    if not os.path.exists(session_memory.file_for(session)):
        return None
    matches = [
        Firing(root, trigger, lesson)
        for root in roots
        for trigger, lesson in snapshot.load(root, folder).guards()
        if trigger.kind == FINISH and trigger.action != REMIND
    ]
    with SessionMemory(session) as memory:
        earlier = memory.stopped_at.pop("", None)
        may_send_back = memory.has_edited and not (again or memory.was_sent_back)
        due = _due(memory, matches, "") if may_send_back else []
        _remember(memory, due, "", _STOPPING)
        memory.has_edited, memory.was_sent_back = False, bool(due)
    _count(session, due, earlier, _STOPPING, [])
    return Ruling("deny", _message(FINISH, due)) if due else None


def forget(session: str) -> None:
    """The session's context was cleared, so its guards start over."""
    if os.path.exists(path := session_memory.file_for(session)):
        os.remove(path)


def _set_off(roots: list[str], folder: str, command: str, edits: list[str]) -> tuple[list[Firing], bool]:
    """The guards that a call matches, and whether one of them will want to know of its edits at the end."""
    matches, watches_edits = [], False
    for root in roots:
        guards = snapshot.load(root, folder)
        call = Call(command, relative_to(guards.project_root, folder, edits))
        watches_edits |= bool(edits) and FINISH in guards.clues
        # No agent takes context at a stop without being sent back, so such a reminder comes with the edit.
        reminds_now = bool(edits) and guards.reminds_of_finish
        if reminds_now or guards.may_match(call):
            for trigger, lesson in guards.guards():
                if call.sets_off(trigger) or (edits and (trigger.kind, trigger.action) == (FINISH, REMIND)):
                    matches.append(Firing(root, trigger, lesson))
    return matches, watches_edits


def _due(memory: SessionMemory, matches: list[Firing], agent_id: str) -> list[Firing]:
    """Those that have not fired yet, one for each lesson. A subagent does not know what its parent knows."""
    due: dict[str, Firing] = {}
    for firing in matches:
        if firing.action == BLOCK or [agent_id, firing.key, firing.action] not in memory.fired:
            due.setdefault(firing.key, firing)
    return list(due.values())


def _remember(memory: SessionMemory, given: list[Firing], agent_id: str, attempt: str) -> None:
    memory.fired += [[agent_id, firing.key, firing.action] for firing in given if firing.action != BLOCK]
    if stopping := [[firing.root, firing.key] for firing in given if firing.action != REMIND]:
        memory.stopped_at[agent_id] = (attempt, stopping)


def _message(opening: str, given: list[Firing]) -> str:
    lines, room = [markers.RECALL_OPEN, _OPENINGS[opening]], _TEXT_CHARS
    for firing in given:
        lines.append(f"- {firing.title}")
        if 0 < len(firing.text) <= room:
            room -= len(firing.text)
            lines += [f"  {line}" for line in firing.text.splitlines() if line.strip()]
    return "\n".join([*lines, markers.RECALL_CLOSE])


def _count(
    session: str,
    given: list[Firing],
    earlier: tuple[str, list[list[str]]] | None,
    attempt: str,
    matches: list[Firing],
) -> None:
    """Record the firings, and whether `attempt` repeats what the agent was just stopped at."""
    if not given and not earlier:
        return
    from contextlib import suppress

    from reflect.errors import ReflectError
    from reflect.guards import firings

    with suppress(ReflectError):  # a count is worth less than the ruling
        for root, key in earlier[1] if earlier else []:
            is_same = bool(earlier and earlier[0] == attempt) or any(firing.key == key for firing in matches)
            with firings.impatient_ledger(root) as ledger:
                firings.record_sequel(ledger, key, session, heeded=not is_same)
        for firing in given:
            with firings.impatient_ledger(firing.root) as ledger:
                firings.record(ledger, firing.key, session, firing.trigger, firing.action)
