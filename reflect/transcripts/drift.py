"""Noticing that an agent has changed its format, which would otherwise look like a quiet session."""

from reflect.agents import named
from reflect.transcripts.session import Session


class Drift:
    """Counts what a reader understood of one session, and what it did not."""

    def __init__(self) -> None:
        self._prompts = self._blank_prompts = 0
        self._known = self.unknown_records = 0
        self._calls = self._strange_calls = 0

    def count_record(self, *, is_known: bool) -> None:
        """A record is known also if the reader passes over it on purpose."""
        self._known += is_known
        self.unknown_records += not is_known

    def count_prompt(self, *, has_text: bool) -> None:
        """For every user message, also one that a program wrote."""
        self._prompts += has_text
        self._blank_prompts += not has_text

    def count_call(self, *, is_understood: bool) -> None:
        """For calls that should hold a command line, and for calls of an unknown shape."""
        self._calls += is_understood
        self._strange_calls += not is_understood

    def is_likely(self, session: Session) -> bool:
        """Agents add kinds of bookkeeping all the time, so a few unknown records prove nothing."""
        if session.excluded:
            return False
        has_replies = any(message.role == "assistant" for message in session.messages)
        lost_prompts = has_replies and not self._prompts and self.unknown_records + self._blank_prompts > 0
        return self.unknown_records > self._known or lost_prompts or self._strange_calls > self._calls


def drift_notice(session: Session) -> str:
    """It names no session, so that all the sessions of one version can share one notice."""
    agent = f"{named(session.format).title} {session.version[:40]}".strip()
    return (
        f"The format of {agent} may have changed: it has records or calls that reflect does not understand, "
        "so lessons may be missed. Upgrade reflect, then review those sessions with `--again`."
    )
