"""The real command in a real pseudo-terminal, read through a terminal emulator."""

import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
from contextlib import suppress

import pyte

from tests.support.command import REFLECT, eventually


class OnScreen:
    def __init__(self, *arguments, columns=80, rows=24, env=None):
        self.screen = pyte.Screen(columns, rows)
        self.raw = b""
        self._stream = pyte.ByteStream(self.screen)
        self._master, self.terminal = pty.openpty()
        self._set_size(columns, rows)
        environment = os.environ | {"TERM": "xterm-256color"} | (env or {})
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), self.terminal)
        self.process = subprocess.Popen([REFLECT, *map(str, arguments)], env=environment, **streams)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
        os.close(self.terminal)

    @property
    def text(self):
        while select.select([self._master], [], [], 0.05)[0]:
            data = os.read(self._master, 65536)
            self.raw += data
            self._stream.feed(data)
        rows = self.screen.buffer
        return "\n".join(
            "".join(rows[row][column].data for column in range(self.screen.columns)).rstrip()
            for row in range(self.screen.lines)
        )

    def shows(self, expected):
        """Wait until `expected` is on the screen, and return the whole screen."""
        seen = [""]

        def is_shown():
            seen[0] = self.text  # read once: the next key may already be redrawing it
            return expected in seen[0]

        with suppress(AssertionError):
            eventually(is_shown)
        assert expected in seen[0], seen[0]
        return seen[0]

    def press(self, keys, *, then):
        os.write(self._master, keys.encode())
        return self.shows(then)

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        self._set_size(columns, rows)
        self.process.send_signal(signal.SIGWINCH)

    def _set_size(self, columns, rows):
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
