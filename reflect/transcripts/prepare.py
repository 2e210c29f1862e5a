"""Making a session fit to review: no secrets, and no turn twice."""

from dataclasses import replace

from reflect import files
from reflect.redact import redact, secrets_in
from reflect.transcripts.session import Session


def redacted(session: Session) -> Session:
    """A secret that one message identifies is removed from all of them."""
    known: set[str] = set()
    for message in session.messages:
        known |= secrets_in(message.text) | secrets_in(message.call)

    def clean(content: str) -> str:
        return content and redact(content, known)

    messages = [
        replace(
            message,
            text=clean(message.text),
            call=clean(message.call),
            thinking=clean(message.thinking),
            edited=tuple(map(clean, message.edited)),
        )
        for message in session.messages
    ]
    return replace(session, messages=messages, task=clean(session.task), guarded_calls=[])


def fingerprints(session: Session) -> dict[int, str]:
    """A mark for each human turn, by its place in `messages`, that resuming or forking does not change."""
    marks = {}
    origin = session.forked_from or session.id
    turns = [(place, message) for place, message in enumerate(session.messages) if message.role == "human"]
    for number, (place, message) in enumerate(turns):
        identity = f"{message.id} {message.time}" if message.id else f"{origin} {number}"
        marks[place] = files.content_hash(f"{identity}\n{message.text}")
    return marks or {0: files.content_hash(f"{session.id}\n{session.task}")}  # an unattended run has no turn
