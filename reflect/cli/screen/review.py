"""What each key does. Every decision is on disk before the next screen, and none touches the index."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from reflect import projects
from reflect.api import proposals as api
from reflect.cli.editor import edited
from reflect.cli.screen.card import card, origin, row
from reflect.cli.screen.terminal import ENTER, INTERRUPT, RESIZE, Terminal
from reflect.cli.screen.view import Hint, View
from reflect.errors import InputError, NotFoundError, ReflectError
from reflect.kiln import decide, landing, queue
from reflect.kiln.decide import Decided
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.proposal import Proposal
from reflect.recall.similar import reverses
from reflect.text import clip, counted

_HELP = (
    ("a y", "accept"),
    ("r n", "reject"),
    ("w", "reject and say why; later reviews are told"),
    ("s →", "skip for now;  b ← goes back"),
    ("e", "edit in $EDITOR"),
    ("m", "move: choose where the note lands"),
    ("t", "change the tags"),
    ("g", "make it global, or give a global one to its project or to this one"),
    ("p", "pin it, so that it comes at the start of every session"),
    ("o", "accept in place of the related note, which is no longer recalled"),
    ("+", "add it to the related note"),
    ("A", "accept this one and drop the similar ones"),
    ("R", "reject this one and the similar ones"),
    ("u", "undo"),
    ("j k", "scroll; the arrow and page keys do too"),
    ("q", "quit; every decision is already saved"),
)
_MAIN_HINTS = [("a", "accept"), ("r", "reject"), ("w", "reject with why"), ("e", "edit"), ("s", "skip")]
_MAIN_HINTS += [("u", "undo"), ("?", "help"), ("q", "quit")]
_MOST_SIMILAR = 20
_SCROLL = {"j": 1, "down": 1, "k": -1, "up": -1, " ": 10, "page-down": 10, "page-up": -10}


@dataclass
class _Step:
    """What one key did."""

    position: int
    decided: list[Decided] = field(default_factory=list)
    earlier: Proposal | None = None  # before a change to it


class Review:
    def __init__(
        self, kiln: Kiln, terminal: Terminal, proposals: Sequence[Proposal], broken: Sequence[str]
    ) -> None:
        self._kiln = kiln
        self._view = View(terminal)
        self._proposals = list(proposals)
        self._gone: set[str] = set()
        self._steps: list[_Step] = []
        self._position = 0
        if broken:
            self._say(broken[0] + (f" And {len(broken) - 1} more." if broken[1:] else ""), "yellow")

    def run(self) -> list[Decided]:
        while self._show_next():
            key = self._next_key()
            if key in ("q", INTERRUPT):
                break
            self._say("")
            try:
                self._actions().get(key, lambda: self._say("Press ? for the keys.", "dim"))()
            except ReflectError as error:
                self._say(str(error), "red")
        return [made for step in self._steps for made in step.decided]

    def _actions(self) -> dict[str, Callable[[], None]]:
        return {
            **dict.fromkeys("ay", self._accept),
            **dict.fromkeys("rn", lambda: self._reject([self._current])),
            **dict.fromkeys(("s", "right"), self._skip),
            **dict.fromkeys(("b", "left"), self._back),
            **dict.fromkeys("?h", self._help),
            "w": self._reject_with_reason,
            "e": self._edit,
            "m": self._move,
            "t": self._retag,
            "g": self._toggle_global,
            "p": lambda: self._revise(pinned=None if self._current.pinned else True),
            "o": lambda: self._accept_with_related("Replace"),
            "+": lambda: self._accept_with_related("Add to"),
            "A": self._accept_for_group,
            "R": lambda: self._reject([self._current, *self._similar]),
            "u": self._undo,
        }

    @property
    def _current(self) -> Proposal:
        return self._proposals[self._position]

    @property
    def _group(self) -> list[Proposal]:
        group = self._current.group
        return [other for other in self._proposals if other.group == group]

    @property
    def _similar(self) -> list[Proposal]:
        current = self._current
        others = [other for other in self._group if other is not current and other.id not in self._gone]
        others = [other for other in others if current.project in (None, other.project)]
        # One key decides all of these, so an opposite rule, or another project's, gets its own screen.
        return [other for other in others[:_MOST_SIMILAR] if not reverses(current.lesson, other.lesson)]

    @property
    def _related(self) -> list[str]:
        """The related notes' paths. Those just made from its own group come first."""
        group = {other.id for other in self._group}
        made = [made.path for step in self._steps for made in step.decided if made.path and made.id in group]
        return list(dict.fromkeys([*made, *(note.path for note in self._current.related)]))

    def _show_next(self) -> bool:
        """Show the first undecided proposal from here on, as it is on disk now."""
        while self._position < len(self._proposals):
            if self._current.id not in self._gone:
                with suppress(NotFoundError, InputError):  # decided in another terminal
                    self._proposals[self._position] = queue.reread(self._kiln, self._current)
                    position = f"{self._position + 1}/{len(self._proposals)}"
                    related, similar = self._related, self._similar
                    rows = card(self._kiln, self._current, related, similar)
                    hints = [_MAIN_HINTS, self._further_hints(related, similar)]
                    self._view.show(position, origin(self._current), rows, hints)
                    return True
            self._position += 1
        return False

    def _further_hints(self, related: Sequence[str], similar: Sequence[Proposal]) -> list[Hint]:
        hints = [("A", "accept, drop similar"), ("R", "reject all")] if similar else []
        if self._current.kind != "create":
            return hints
        if related:
            hints += [("o", "replace related"), ("+", "add to related")]
        return hints + (
            [] if len(hints) > 2 else [("m", "move"), ("t", "tags"), ("g", "global"), ("p", "pin")]
        )

    def _next_key(self) -> str:
        while True:
            self._view.draw()
            key = self._view.terminal.key()
            if key not in (*_SCROLL, RESIZE, ENTER):
                return key
            self._view.scroll(_SCROLL.get(key, 0))

    def _say(self, message: str, style: str = "") -> None:
        self._view.message = row(message, style)

    def _record(self, made: Decided, step: _Step) -> None:
        if not step.decided:
            self._steps.append(step)
        step.decided.append(made)
        self._gone.add(made.id)

    def _accept(
        self, *, replace: str | None = None, add_to: str | None = None, batch: str | None = None
    ) -> None:
        made = api.accept(self._kiln, self._current, replace=replace, add_to=add_to, batch=batch)
        self._record(made, _Step(self._position))
        done = f"Accepted → {made.path}" + (f", in place of {replace}" if replace else "")
        self._say(f"{done}. {made.remark}" if made.remark else done, "yellow" if made.remark else "green")

    def _accept_with_related(self, verb: str) -> None:
        paths = self._related
        answer = "1" if len(paths) == 1 else self._view.ask(f"{verb} which note? A number or a name:")
        if answer:
            note = {str(number): path for number, path in enumerate(paths, 1)}.get(answer, answer)
            self._accept(
                replace=note if verb == "Replace" else None, add_to=None if verb == "Replace" else note
            )

    def _accept_for_group(self) -> None:
        similar, batch = self._similar, decide.new_batch()
        self._accept(batch=batch)
        for other in similar:
            self._record(decide.drop_duplicate(self._kiln, other, batch=batch), self._steps[-1])

    def _reject(self, proposals: Sequence[Proposal], reason: str = "") -> None:
        step, batch = _Step(self._position), decide.new_batch()
        for proposal in proposals:
            self._record(api.reject(self._kiln, proposal, reason=reason, batch=batch), step)
        what = counted(len(proposals), "proposal") if proposals[1:] else f"“{clip(proposals[0].title, 60)}”"
        self._say(f"Rejected {what}", "dim")

    def _reject_with_reason(self) -> None:
        if (reason := self._view.ask("Why reject it?")) is not None:
            self._reject([self._current], reason)

    def _skip(self) -> None:
        self._position += 1

    def _back(self) -> None:
        earlier = (
            place for place in reversed(range(self._position)) if self._proposals[place].id not in self._gone
        )
        self._position = next(earlier, self._position)

    def _changed(self, changed: Proposal) -> None:
        if changed.data != self._current.data:
            self._steps.append(_Step(self._position, earlier=self._current))
            self._proposals[self._position] = changed

    def _edit(self) -> None:
        draft = api.editable(self._kiln, self._current)
        with self._view.terminal.handed_over(), edited(draft, f"{self._current.id}.md") as data:
            self._changed(api.save_edit(self._kiln, self._current, data))
        self._current.check()

    def _revise(self, **fields: object) -> None:
        if self._current.kind != "create":
            raise InputError(f"That applies only to a new note, and this proposal is a {self._current.kind}.")
        self._changed(api.revise(self._kiln, self._current, **fields))

    def _move(self) -> None:
        if answer := self._view.ask("Land at (a .md path or a folder/):", self._current.target or ""):
            self._revise(target=landing.plan(self._kiln, self._current, to=answer).path)

    def _retag(self) -> None:
        if (answer := self._view.ask("Tags:", " ".join(self._current.tags))) is not None:
            self._revise(tags=answer.replace(",", " ").replace("#", " ").split() or None)

    def _toggle_global(self) -> None:
        versions = [step.earlier for step in self._steps if step.earlier and step.position == self._position]
        former = next((version.project for version in versions if version.project), None)
        if self._current.project:
            self._revise(project=None)
        elif project := former or projects.project_of(current_folder()):
            self._revise(project=project)
        else:
            self._say("It is already global. To give it to a project, review from that folder.", "dim")

    def _undo(self) -> None:
        if not self._steps:
            self._say("Nothing to undo here. `reflect proposals undo` reaches earlier decisions.", "dim")
            return
        step = self._steps[-1]
        while step.decided:
            decide.undo(self._kiln, step.decided[-1].id)
            self._gone.discard(step.decided.pop().id)
        if step.earlier:
            api.save_edit(self._kiln, self._proposals[step.position], step.earlier.data)
        self._position = self._steps.pop().position
        self._say("Undone.", "green")

    def _help(self) -> None:
        rows = [row(), *(row(action, label=f"  {keys:5}") for keys, action in _HELP)]
        self._view.show("Keys", "", rows, [[("any key", "back")]])
        self._next_key()
