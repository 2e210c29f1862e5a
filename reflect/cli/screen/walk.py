"""Going through a list on the screen, one key an item: moving, scrolling, help and messages."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

from reflect.cli.screen.rows import row
from reflect.cli.screen.terminal import ENTER, INTERRUPT, RESIZE, Terminal
from reflect.cli.screen.view import View
from reflect.errors import ReflectError

Actions = dict[str, Callable[[], None]]

_SCROLL = {"j": 1, "down": 1, "k": -1, "up": -1, " ": 10, "pagedown": 10, "pageup": -10}
_MOVING_HELP = (
    ("s →", "skip for now;  b ← goes back;  j k and the page keys scroll"),
    ("u", "undo"),
    ("q", "quit; every decision is already saved"),
)


class Walk(ABC):
    def __init__(self, terminal: Terminal, keys: Sequence[tuple[str, str]]) -> None:
        self._view = View(terminal)
        self._keys = [*keys, *_MOVING_HELP]
        self._position = 0

    @abstractmethod
    def _show_next(self) -> bool:
        """Show the first open item from `_position` on. False if there is none."""

    @abstractmethod
    def _is_open(self, position: int) -> bool: ...

    @abstractmethod
    def _actions(self) -> Actions: ...

    def _walk(self) -> None:
        moves: Actions = {
            **dict.fromkeys(("s", "right"), self._skip),
            **dict.fromkeys(("b", "left"), self._back),
            **dict.fromkeys("?h", self._help),
        }
        while self._show_next():
            key = self._next_key()
            if key in ("q", INTERRUPT):
                break
            self._say("")
            try:
                (moves | self._actions()).get(key, lambda: self._say("Press ? for the keys.", "dim"))()
            except ReflectError as error:
                self._say(str(error), "red")

    def _next_key(self) -> str:
        while True:
            self._view.draw()
            key = self._view.terminal.key()
            if key not in (*_SCROLL, RESIZE, ENTER):
                return key
            self._view.scroll(_SCROLL.get(key, 0))

    def _say(self, message: str, style: str = "") -> None:
        self._view.message = row(message, style)

    def _skip(self) -> None:
        self._position += 1

    def _back(self) -> None:
        self._position = next(filter(self._is_open, reversed(range(self._position))), self._position)

    def _help(self) -> None:
        rows = [row(), *(row(action, label=f"  {keys:5}") for keys, action in self._keys)]
        self._view.show("Keys", "", rows, [[("any key", "back")]])
        self._next_key()
