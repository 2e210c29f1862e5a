"""A full-screen terminal that reads single keys."""

import os
import select
import sys
import termios
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self, TextIO

from prompt_toolkit.input.posix_utils import PosixStdinReader
from prompt_toolkit.input.vt100 import raw_mode
from prompt_toolkit.input.vt100_parser import Vt100Parser
from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys
from rich.console import Console
from rich.text import Text

INTERRUPT, ENTER, ESCAPE, BACKSPACE = Keys.ControlC, Keys.Enter, Keys.Escape, Keys.Backspace
CLEAR_LINE = Keys.ControlU
RESIZE, PASTE = "resize", "paste:"
_SAME_AS: dict[str, str] = {Keys.ControlD: INTERRUPT, Keys.ControlJ: ENTER}
# The alternate screen, a hidden cursor, and marks around pasted text, so that it cannot act as keys.
_TAKE_OVER, _HAND_BACK = "\x1b[?1049h\x1b[?25l\x1b[?2004h", "\x1b[?2004l\x1b[?25h\x1b[?1049l"
_WAIT_SECONDS = 0.1  # for the rest of an escape sequence, and between looks at the window's size


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._input = sys.stdin.fileno()
        # In raw mode Ctrl-C is a key like any other, and so cannot land in the middle of a decision.
        self._raw_mode = raw_mode(self._input)
        self._reader = PosixStdinReader(self._input, errors="replace")
        self._pressed: list[KeyPress] = []
        self._parser = Vt100Parser(self._pressed.append)
        self.console = Console(file=stream, markup=False, emoji=False, highlight=False)

    def __enter__(self) -> Self:
        self._raw_mode.__enter__()
        self._write(_TAKE_OVER)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError, termios.error):  # the terminal may have been closed
            self._write(_HAND_BACK)
            termios.tcflush(self._input, termios.TCIFLUSH)  # keys meant for us must not reach the shell
        self._raw_mode.__exit__()

    @contextmanager
    def handed_over(self) -> Iterator[None]:
        """Let another program, such as an editor, use the terminal."""
        self.__exit__()
        try:
            yield
        finally:
            self.__enter__()

    @property
    def size(self) -> tuple[int, int]:
        columns, rows = os.get_terminal_size(self._stream.fileno())
        return columns or 80, rows or 24

    def draw(self, lines: Sequence[Text]) -> None:
        """Replace the screen in one write, so that it does not flicker."""
        columns, rows = self.size
        self.console.size = (columns, rows)
        drawn = []
        for line in lines[:rows]:
            with self.console.capture() as captured:
                self.console.print(line, end="", no_wrap=True, overflow="ellipsis")
            drawn.append("\x1b[2K" + captured.get())
        self._write("\x1b[H" + "\r\n".join(drawn + ["\x1b[2K"] * (rows - len(drawn))))

    def key(self) -> str:
        """The next character or key name, `PASTE` followed by the text, or `RESIZE`."""
        size = self.size
        while not self._pressed:
            if self._reader.closed or not os.isatty(self._input):
                return INTERRUPT
            if self.size != size:
                return RESIZE
            if select.select([self._input], [], [], _WAIT_SECONDS)[0]:
                self._parser.feed(self._reader.read())
            else:
                self._parser.flush()
        press = self._pressed.pop(0)
        if press.key == Keys.BracketedPaste:
            return PASTE + press.data
        if press.key == ESCAPE and self._pressed:
            # Alt with a key, or a sequence that the parser does not know. Its letters must not decide.
            self._pressed.clear()
            return Keys.Ignore
        return _SAME_AS.get(press.key, press.key)

    def _write(self, content: str) -> None:
        self._stream.write(content)
        self._stream.flush()
