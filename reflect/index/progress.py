"""How long work reports back: `progress(done, total)`."""

from collections.abc import Callable

Progress = Callable[[int, int], None]


def silent(done: int, total: int) -> None:
    pass
