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
    """A failed check, with the error's cause and remedy apart."""
    if isinstance(error, str):
        return Check(name, "failed", error)
    return Check(name, "failed", error.cause, error.remedy)
