"""The frame around a card: heading, scrolling, messages and questions."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from reflect.cli.screen.rows import Row, row, wrapped
from reflect.cli.screen.terminal import (
    BACKSPACE,
    CLEAR_LINE,
    ENTER,
    ESCAPE,
    INTERRUPT,
    PASTE,
    RESIZE,
    Terminal,
)
from reflect.text import counted, squeeze, visible

Hint = tuple[str, str]  # a key and what it does
_MESSAGE_LINES = 4


class View:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.message = row()
        self._heading = Text()
        self._rows: Sequence[Row] = ()
        self._hints: Sequence[Sequence[Hint]] = ()
        self._lines: dict[int, list[Text]] = {}  # by width
        self._top = 0

    def show(self, position: str, origin: str, rows: Sequence[Row], hints: Sequence[Sequence[Hint]]) -> None:
        self._heading = Text.assemble((f" {position} ", "reverse"), (f" {squeeze(visible(origin))}", "dim"))
        self._rows, self._hints, self._lines, self._top = rows, hints, {}, 0

    def scroll(self, lines: int) -> None:
        self._top = max(self._top + lines, 0)

    def draw(self, question: Text | None = None) -> None:
        columns, height = self.terminal.size
        console = self.terminal.console
        if columns not in self._lines:
            self._lines[columns] = wrapped([Row(self._heading), *self._rows], console, columns)
        lines = self._lines[columns]
        footer = [question] if question else wrapped([self.message], console, columns)[:_MESSAGE_LINES]
        footer += [_hint_line(hints, columns) for hints in self._hints]
        room = max(height - len(footer) - 1, 1)
        self._top = min(self._top, max(len(lines) - room, 0))
        body = lines[self._top : self._top + room]
        rule = _rule(columns, above=self._top, below=len(lines) - self._top - len(body))
        self.terminal.draw([*body, *[Text()] * (room - len(body)), rule, *footer])

    def draw_waiting(self, work: str) -> None:
        """Say what is about to take a few seconds."""
        self.draw(Text(work, "dim"))

    def choose(self, question: str, choices: Sequence[Hint]) -> str | None:
        """The key of one of the choices, or None if the person presses any other."""
        hints, self._hints = self._hints, [[*choices, ("esc", "cancel")]]
        key = RESIZE
        while key == RESIZE:
            self.draw(Text(squeeze(visible(question)), "bold"))
            key = self.terminal.key()
        self._hints = hints
        return key if key in dict(choices) else None

    def ask(self, question: str, answer: str = "", *, example: str = "") -> str | None:
        """A line of text, or None if the person backs out."""
        keys = [("enter", "done"), ("esc", "cancel"), ("ctrl-u", "clear")]
        hints, self._hints = self._hints, [[("like", example)], keys] if example else [keys]
        try:
            return self._read_line(question, answer)
        finally:
            self._hints = hints

    def _read_line(self, question: str, answer: str) -> str | None:
        while True:
            shown = visible(answer)
            while shown and cell_len(f"{question} {shown} ") > self.terminal.size[0]:
                shown = shown[1:]
            self.draw(Text.assemble((f"{question} ", "bold"), shown, (" ", "reverse")))
            key = self.terminal.key()
            if key == ENTER:
                return answer.strip()
            if key in (ESCAPE, INTERRUPT):
                return None
            if key == BACKSPACE:
                answer = answer[:-1]
            elif key == CLEAR_LINE:
                answer = ""
            elif key.startswith(PASTE):
                answer += squeeze(key.removeprefix(PASTE))[:1000]
            elif len(key) == 1 and key >= " ":
                answer += key


def _hint_line(hints: Sequence[Hint], columns: int) -> Text:
    """As many whole hints as fit."""
    line = Text()
    for key, action in hints:
        hint = Text.assemble("  " if line else "", (key, "bold cyan"), f" {visible(action)}")
        if not line or line.cell_len + hint.cell_len <= columns:
            line += hint
    return line


def _rule(columns: int, *, above: int, below: int) -> Text:
    more = ""
    if below:
        more = f" ↓ {counted(below, 'more line')} (j) "
    elif above:
        more = f" ↑ {counted(above, 'line')} above (k) "
    return Text.assemble(("──", "dim"), (more, "yellow"), ("─" * (columns - 2 - len(more)), "dim"))
