"""What the gateway needs of a provider."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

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
