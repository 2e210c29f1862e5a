"""What each key does. Every decision is on disk before the next screen, and none touches the index."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from reflect import projects
from reflect.cli.editor import edited
from reflect.cli.options import project_from
from reflect.cli.screen import keys
from reflect.cli.screen.card import card, origin, tried_guard
from reflect.cli.screen.rows import project_label
from reflect.cli.screen.terminal import Terminal
from reflect.cli.screen.walk import Actions, Walk
from reflect.errors import InputError, NotFoundError
from reflect.guards.guard import parse_guard
from reflect.guards.history import GuardTest
from reflect.guards.triggers import REMIND
from reflect.kiln import accept_plan, decide, queue, team
from reflect.kiln.decide import Decided
from reflect.kiln.kiln import Kiln, current_folder
from reflect.kiln.proposal import Proposal
from reflect.notes import guard_text
from reflect.retrieval.similarity import seems_opposed
from reflect.staging import pending, regroup
from reflect.text import clip, counted

_MOST_SIMILAR = 20


@dataclass
class _Step:
    """What one key did."""

    position: int
    decided: list[Decided] = field(default_factory=list)
    earlier: Proposal | None = None  # before a change to it
    unsplit: list[Proposal] | None = None  # the whole list, before a split


class Review(Walk):
    def __init__(
        self, kiln: Kiln, terminal: Terminal, proposals: Sequence[Proposal], broken: Sequence[str]
    ) -> None:
        super().__init__(terminal, keys.HELP)
        self._kiln = kiln
        self._proposals = list(proposals)
        self._gone: set[str] = set()
        self._steps: list[_Step] = []
        self._tried: set[str | None] = set()  # the projects whose past sessions have been read
        if broken:
            self._say(broken[0] + (f" And {len(broken) - 1} more." if broken[1:] else ""), "yellow")

    def run(self) -> list[Decided]:
        self._walk()
        return [made for step in self._steps for made in step.decided]

    def _actions(self) -> Actions:
        return {
            **dict.fromkeys("ay", self._accept),
            **dict.fromkeys("rn", lambda: self._reject([self._current])),
            "i": self._accept_into_other,
            "w": self._reject_with_reason,
            "e": self._edit,
            "c": self._change_guard,
            "x": lambda: self._revise(guard=None),
            "-": self._only_remind,
            "/": self._split,
            "m": self._move,
            "t": self._retag,
            "g": self._toggle_global,
            "p": lambda: self._revise(pinned=None if self._current.pinned else True),
            "o": lambda: self._with_related("Replace", lambda note: self._accept(replace=note)),
            "+": lambda: self._with_related("Add to", lambda note: self._accept(add_to=note)),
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
        return [other for other in others[:_MOST_SIMILAR] if not _may_oppose(current, other)]

    @property
    def _related(self) -> list[str]:
        """The related notes' paths. Those just made from its own group come first."""
        group = {other.id for other in self._group}
        made = [made.path for step in self._steps for made in step.decided if made.path and made.id in group]
        return list(dict.fromkeys([*made, *(note.path for note in self._current.related)]))

    def _is_open(self, position: int) -> bool:
        return self._proposals[position].id not in self._gone

    def _show_next(self) -> bool:
        """Show the first undecided proposal from here on, as it is on disk now."""
        while self._position < len(self._proposals):
            if self._is_open(self._position):
                with suppress(NotFoundError, InputError):  # decided in another terminal
                    self._proposals[self._position] = queue.reread(self._kiln, self._current)
                    if self._current.guard and self._current.project not in self._tried:
                        self._tried.add(self._current.project)
                        self._show(None)
                        self._view.draw_waiting("Trying the guard on past sessions…")
                    self._show(tried_guard(self._kiln, self._current))
                    return True
            self._position += 1
        return False

    def _show(self, guard_test: GuardTest | None) -> None:
        current, related, similar = self._current, self._related, self._similar
        kilns = team.kilns_for(self._kiln, current)
        others = [role for role, root in kilns.items() if root != str(self._kiln.root)]
        own_role = next((role for role in kilns if others and role not in others), "")
        rows = card(self._kiln, current, related, similar, guard_test=guard_test, kiln_role=own_role)
        hints = [
            keys.MAIN_HINTS,
            keys.further_hints(
                current,
                others,
                has_related=bool(related),
                has_similar=bool(similar),
                nags=bool(guard_test and guard_test.nags),
            ),
        ]
        self._view.show(f"{self._position + 1}/{len(self._proposals)}", origin(current), rows, hints)

    def _record(self, made: Decided, step: _Step) -> None:
        if not step.decided:
            self._steps.append(step)
        step.decided.append(made)
        self._gone.add(made.id)

    def _accept(
        self,
        *,
        replace: str | None = None,
        add_to: str | None = None,
        batch: str | None = None,
        into: Kiln | None = None,
    ) -> None:
        if self._current.project == projects.UNKNOWN and not add_to and not self._ask_project():
            return
        made = pending.accept(
            self._kiln, self._current, replace=replace, add_to=add_to, batch=batch, into=into
        )
        self._record(made, _Step(self._position))
        done = f"Accepted → {made.path}" + (f" in {made.kiln}" if made.kiln else "")
        done += f", in place of {replace}" if replace else ""
        self._say(f"{done}. {made.remark}" if made.remark else done, "yellow" if made.remark else "green")

    def _accept_into_other(self) -> None:
        roles = {role[0]: role for role in team.other_kilns(self._kiln, self._current)}
        if not roles:
            self._say("This is the only kiln that serves its project.", "dim")
        elif (
            key := self._view.choose("Into which kiln?", list(roles.items()))
            if len(roles) > 1
            else min(roles)
        ):
            self._accept(into=team.open_chosen(self._kiln, self._current, roles[key]))

    def _with_related(self, verb: str, action: Callable[[str], None]) -> None:
        paths = self._related
        answer = "1" if len(paths) == 1 else self._view.ask(f"{verb} which note? A number or a name:")
        if answer:
            numbered = {str(number): path for number, path in enumerate(paths, 1)}
            action(numbered.get(answer, answer))

    def _accept_for_group(self) -> None:
        similar, batch = self._similar, decide.new_batch()
        self._accept(batch=batch)
        for other in () if self._is_open(self._position) else similar:
            self._record(decide.drop_duplicate(self._kiln, other, batch=batch), self._steps[-1])

    def _reject(self, proposals: Sequence[Proposal], reason: str = "") -> None:
        step, batch = _Step(self._position), decide.new_batch()
        for proposal in proposals:
            self._record(pending.reject(self._kiln, proposal, reason=reason, batch=batch), step)
        what = counted(len(proposals), "proposal") if proposals[1:] else f"“{clip(proposals[0].title, 60)}”"
        self._say(f"Rejected {what}", "dim")

    def _reject_with_reason(self) -> None:
        if (reason := self._view.ask("Why reject it?")) is not None:
            self._reject([self._current], reason)

    def _changed(self, changed: Proposal) -> None:
        if changed.data != self._current.data:
            self._steps.append(_Step(self._position, earlier=self._current))
            self._proposals[self._position] = changed

    def _edit(self) -> None:
        draft = pending.editable(self._kiln, self._current)
        with self._view.terminal.handed_over(), edited(draft, f"{self._current.id}.md") as data:
            self._changed(pending.save_edit(self._kiln, self._current, data))
        self._current.check()

    def _revise(self, **fields: object) -> None:
        if self._current.kind != "create":
            raise InputError(f"That applies only to a new note, and this proposal is a {self._current.kind}.")
        self._changed(pending.revise(self._kiln, self._current, **fields))

    def _move(self) -> None:
        if answer := self._view.ask("Land at (a .md path or a folder/):", self._current.target or ""):
            self._revise(target=accept_plan.plan(self._kiln, self._current, to=answer).path)

    def _retag(self) -> None:
        if (answer := self._view.ask("Tags:", " ".join(self._current.tags))) is not None:
            self._revise(tags=answer.replace(",", " ").replace("#", " ").split() or None)

    def _change_guard(self) -> None:
        guard = None
        with suppress(InputError):  # a broken one is typed anew
            guard = parse_guard(self._current.guard)
        line = self._view.ask("Guard:", guard_text.as_line(guard), example=guard_text.LINE_EXAMPLE)
        if line is not None:
            changed = guard_text.from_line(line)
            self._revise(guard=changed.as_fields() if changed else None)

    def _only_remind(self) -> None:
        if guard := parse_guard(self._current.guard):
            self._revise(guard=guard.as_fields() | {"action": REMIND})

    def _split(self) -> None:
        step = _Step(self._position, unsplit=list(self._proposals))
        self._view.draw_waiting("Splitting…")
        parts = regroup.split(self._kiln, self._current)
        self._proposals[self._position : self._position + 1] = parts
        self._steps.append(step)
        self._say(f"Split into {counted(len(parts), 'proposal')}.", "green")

    def _toggle_global(self) -> None:
        versions = [step.earlier for step in self._steps if step.earlier and step.position == self._position]
        former = next((old.project for old in versions if old.project not in (None, projects.UNKNOWN)), None)
        if self._current.project == projects.UNKNOWN:
            self._ask_project()
        elif self._current.project:
            self._revise(**projects.front_matter(None))
        elif project := former or projects.project_of(current_folder()):
            self._revise(**projects.front_matter(project))
        else:
            self._say("It is already global. To give it to a project, review from that folder.", "dim")

    def _ask_project(self) -> bool:
        """A lesson from an unknown project turns global only if the person says so. False if they leave."""
        here = projects.project_of(current_folder())
        choices = [("t", project_label(here))] if here else []
        choices += [("n", "name a project"), ("g", "every project")]
        key = self._view.choose("Its project is unknown. Where does it hold?", choices)
        project = here if key == "t" else None
        if key == "n":
            project = project_from(self._view.ask("Project:", example="~/code/shop") or None)
        if project or key == "g":
            self._revise(**projects.front_matter(project))
        return self._current.project != projects.UNKNOWN

    def _undo(self) -> None:
        if not self._steps:
            self._say("Nothing to undo here. `reflect proposals undo` reaches earlier decisions.", "dim")
            return
        step = self._steps[-1]
        while step.decided:
            decide.undo(self._kiln, step.decided[-1].id)
            self._gone.discard(step.decided.pop().id)
        if step.unsplit:
            decide.undo(self._kiln, step.unsplit[step.position].id)
            self._proposals = step.unsplit
        if step.earlier:
            pending.save_edit(self._kiln, self._proposals[step.position], step.earlier.data)
        self._position = self._steps.pop().position
        self._say("Undone.", "green")


def _may_oppose(one: Proposal, other: Proposal) -> bool:
    return bool(one.review_data.opposes or other.review_data.opposes) or seems_opposed(
        one.lesson, other.lesson
    )
