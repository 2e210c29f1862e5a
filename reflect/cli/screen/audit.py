"""Walking through an audit's findings. A note changes only at a key, and each key can be undone."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

from reflect.cli import output
from reflect.cli.editor import edited
from reflect.cli.screen.rows import Row, markdown_rows, project_label, row, spaced
from reflect.cli.screen.terminal import Terminal
from reflect.cli.screen.walk import Actions, Walk
from reflect.errors import InputError
from reflect.kiln import decide
from reflect.kiln.decide import Decided
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note, read_note
from reflect.ledger import decisions, dismissals, usage
from reflect.lesson_body import without_links
from reflect.notes import manage, tidy
from reflect.notes.audit import Finding
from reflect.text import counted

_HELP = (
    ("1 2", "keep that note, and retire the other: it stays in the kiln, and no agent gets it"),
    ("m", "merge the two into one note"),
    ("r", "retire a stale note"),
    ("e", "edit a note in $EDITOR"),
    ("f", "this is fine; do not report it again"),
)
_COMMON_HINTS = [
    ("f", "fine as it is"),
    ("e", "edit"),
    ("s", "skip"),
    ("u", "undo"),
    ("?", "help"),
    ("q", "quit"),
]


@dataclass(frozen=True)
class _Step:
    position: int
    undo: Callable[[], object]
    decided: Decided | None = None


class AuditReview(Walk):
    def __init__(self, kiln: Kiln, terminal: Terminal, findings: Sequence[Finding]) -> None:
        super().__init__(terminal, _HELP)
        self._kiln, self._findings = kiln, findings
        self._steps: list[_Step] = []
        self._dismissed: set[int] = set()
        self._accepted, self._uses = decisions.provenance(kiln.ledger), usage.counts(kiln.ledger)

    def run(self) -> list[Decided]:
        self._walk()
        return [step.decided for step in self._steps if step.decided]

    @property
    def left(self) -> int:
        return sum(map(self._is_open, range(len(self._findings))))

    @property
    def _current(self) -> Finding:
        return self._findings[self._position]

    def _actions(self) -> Actions:
        actions: Actions = {"f": self._dismiss, "e": self._edit, "u": self._undo}
        first, *others = self._current.paths
        if not others:
            return actions | {"r": partial(self._retire, first)}
        return actions | {
            "1": partial(self._retire, others[0]),
            "2": partial(self._retire, first),
            "m": self._merge,
        }

    def _notes(self, position: int) -> list[Note]:
        """The finding's notes, or none if one has since been retired, merged or deleted."""
        try:
            notes = [read_note(self._kiln.root, path) for path in self._findings[position].paths]
        except (FileNotFoundError, InputError):
            return []
        return [] if any(note.retired or note.replaced_by for note in notes) else notes

    def _is_open(self, position: int) -> bool:
        return position not in self._dismissed and bool(self._notes(position))

    def _show_next(self) -> bool:
        self._position = next(filter(self._is_open, range(self._position, len(self._findings))), -1)
        if self._position < 0:
            return False
        finding, notes = self._current, self._notes(self._position)
        cards = [
            self._note_rows(note, f"{number} " if notes[1:] else "") for number, note in enumerate(notes, 1)
        ]
        own = (
            [("1", "keep the first"), ("2", "keep the second"), ("m", "merge")]
            if notes[1:]
            else [("r", "retire")]
        )
        self._view.show(
            f"{self._position + 1}/{len(self._findings)}",
            finding.kind if finding.certain else f"perhaps {finding.kind}",
            spaced([[row(finding.reason, "yellow")], *cards]),
            [own, _COMMON_HINTS],
        )
        return True

    def _note_rows(self, note: Note, label: str) -> Iterator[Row]:
        accepted, uses = self._accepted.get(note.key), self._uses[note.key]
        traits = [
            note.path,
            project_label(note.project),
            f"accepted {output.age(accepted[0].at)} ago" if accepted else "",
            f"given {counted(uses['recalled'] + uses['briefed'] + uses['guarded'], 'time')}",
            "pinned" if note.pinned else "",
            "has a guard" if note.guard else "",
            f"also in {', '.join(note.imported_from)}" if note.imported_from else "",
        ]
        yield row(note.title, "bold", label)
        yield row(" · ".join(filter(None, traits)), "dim", " " * len(label))
        yield from markdown_rows(without_links(note.body), " " * len(label))

    def _which(self, question: str) -> int | None:
        if len(self._current.paths) == 1:
            return 0
        key = self._view.choose(question, [("1", "the first"), ("2", "the second")])
        return int(key) - 1 if key else None

    def _record(self, made: Decided, message: str) -> None:
        self._steps.append(_Step(self._position, partial(decide.undo, self._kiln, made.id), made))
        self._say(f"{message}. {made.remark}".strip(), "yellow" if made.remark else "green")

    def _retire(self, path: str) -> None:
        self._record(tidy.retire_note(self._kiln, path), f"Retired {path}")

    def _merge(self) -> None:
        if (kept := self._which("Merge into which?")) is not None:
            keep, other = self._current.paths[kept], self._current.paths[1 - kept]
            self._record(tidy.merge_notes(self._kiln, keep, other), f"Merged {other} into {keep}")

    def _dismiss(self) -> None:
        finding, position = self._current, self._position

        def reopen() -> None:
            dismissals.remove(self._kiln.ledger, finding.id)
            self._dismissed.discard(position)

        dismissals.add(self._kiln.ledger, finding.id)
        self._dismissed.add(position)
        self._steps.append(_Step(position, reopen))
        self._say("It will not be reported again, unless the text changes.", "dim")

    def _edit(self) -> None:
        if (chosen := self._which("Edit which?")) is None:
            return
        note, before = manage.note_bytes(self._kiln, self._current.paths[chosen])
        with self._view.terminal.handed_over(), edited(before, PurePosixPath(note.path).name) as after:
            manage.rewrite_note(self._kiln, note, before, after)
        if after != before:
            self._steps.append(
                _Step(self._position, partial(manage.rewrite_note, self._kiln, note, after, before))
            )
            self._say(f"Saved {note.path}. Press s to go on.", "green")

    def _undo(self) -> None:
        if not self._steps:
            self._say("Nothing to undo here. `reflect notes undo` reaches earlier changes.", "dim")
            return
        self._steps[-1].undo()
        self._position = self._steps.pop().position
        self._say("Undone.", "green")
