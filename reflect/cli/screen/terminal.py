"""A full-screen terminal that reads single keys."""

import codecs
import os
import re
import select
import sys
import termios
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Self, TextIO

from rich.console import Console
from rich.text import Text

INTERRUPT, ENTER, ESCAPE, BACKSPACE, RESIZE, PASTE = "ctrl-c", "enter", "esc", "backspace", "resize", "paste:"
# The alternate screen, a hidden cursor, and marks around pasted text, so that it cannot act as keys.
_TAKE_OVER, _HAND_BACK = "\x1b[?1049h\x1b[?25l\x1b[?2004h", "\x1b[?2004l\x1b[?25h\x1b[?1049l"
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_KEY = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b[^\x1b]?|.", re.S)
_NAMES = {
    **{"\x03": INTERRUPT, "\x04": INTERRUPT, "\r": ENTER, "\n": ENTER, "\x1b": ESCAPE},
    **{"\x7f": BACKSPACE, "\x08": BACKSPACE, "\x15": "ctrl-u", "\x1b[5~": "page-up", "\x1b[6~": "page-down"},
    **{
        f"\x1b{prefix}{letter}": name
        for prefix in "[O"
        for letter, name in zip("ABCD", ("up", "down", "right", "left"), strict=True)
    },
}


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._input = sys.stdin.fileno()
        self._original = termios.tcgetattr(self._input)
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._typed = ""
        self.console = Console(file=stream, markup=False, emoji=False, highlight=False)

    def __enter__(self) -> Self:
        mode = termios.tcgetattr(self._input)
        # Without ISIG, Ctrl-C is a key like any other, and so cannot land in the middle of a decision.
        mode[3] &= ~(termios.ICANON | termios.ECHO | termios.ISIG)
        mode[6][termios.VMIN], mode[6][termios.VTIME] = 1, 0
        termios.tcsetattr(self._input, termios.TCSADRAIN, mode)
        self._write(_TAKE_OVER)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError, termios.error):  # the terminal may have been closed
            self._write(_HAND_BACK)
            termios.tcsetattr(self._input, termios.TCSAFLUSH, self._original)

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
        while not self._typed or self._in_paste():
            if select.select([self._input], [], [], 0.2)[0]:
                if not self._read():
                    return INTERRUPT
            elif self.size != size:
                return RESIZE
        if re.fullmatch(r"\x1b[\[O]?[0-9;]*", self._typed) and select.select([self._input], [], [], 0.05)[0]:
            return self.key() if self._read() else INTERRUPT  # the rest of an escape sequence
        if self._typed.startswith(_PASTE_START):
            pasted, _, self._typed = self._typed.removeprefix(_PASTE_START).partition(_PASTE_END)
            return PASTE + pasted
        key = _KEY.findall(self._typed[:32])[0]
        self._typed = self._typed[len(key) :]
        return _NAMES.get(key, str(key))

    def _in_paste(self) -> bool:
        return self._typed.startswith(_PASTE_START) and _PASTE_END not in self._typed

    def _read(self) -> bool:
        try:
            data = os.read(self._input, 4096)
        except OSError:
            return False
        self._typed += self._decoder.decode(data)
        return bool(data)

    def _write(self, content: str) -> None:
        self._stream.write(content)
        self._stream.flush()
