"""The result of one check."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from reflect.errors import ReflectError

FIX = "Run `reflect doctor --fix`."


@dataclass(frozen=True)
class Check:
    name: str
    status: Literal["ok", "fixed", "warning", "failed"]
    detail: str
    remedy: str = ""
    fix: Callable[[], object] | None = None  # only where it can lose nothing and costs nothing


def failed(name: str, error: ReflectError | str) -> Check:
    """Our messages give the cause first, and then the remedy."""
    cause, stop, remedy = str(error).partition(". ")
    return Check(name, "failed", cause + stop.strip(), remedy)
