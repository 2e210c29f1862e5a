"""What the gateway needs of a provider, and the ways in which a call fails."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from reflect.errors import ModelError

Stop = Literal["finished", "cut off", "malformed", "refused", "overflow"]


@dataclass(frozen=True)
class Request:
    system: str
    user: str
    schema: dict[str, Any] | None
    max_tokens: int


@dataclass(frozen=True)
class Reply:
    text: str
    stop: Stop = "finished"
    input_tokens: int | None = None
    output_tokens: int | None = None


class Provider(Protocol):
    def complete(self, request: Request, seconds: float) -> Reply:
        """Make one attempt, and return or raise a `ModelError` within `seconds`."""


class ContextError(ModelError):
    """The prompt does not fit the model's context. A shorter one may."""


class Declined(ModelError):
    """No model worked on the request, so it cost nothing."""


class Busy(Declined):
    """Worth another try, after `seconds` if the server named a time."""

    def __init__(self, cause: str, seconds: float = 0, *, remedy: str) -> None:
        super().__init__(cause, remedy=remedy)
        self.seconds = seconds


class Blocked(Declined):
    """Every call on this account would fail alike. With `seconds`, that is remembered for so long."""

    def __init__(self, cause: str, seconds: float = 0, *, remedy: str) -> None:
        super().__init__(cause, remedy=remedy)
        self.seconds = seconds


class Overflow(Declined):
    """The server would not take a prompt of this length."""
