"""Readers for agents' transcripts. They load on first use, so that looking for files stays cheap."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from reflect.transcripts.folders import transcript_files
    from reflect.transcripts.reading import read_bytes_as_sessions, read_sessions
    from reflect.transcripts.session import Message, Session

__all__ = ["Message", "Session", "read_bytes_as_sessions", "read_sessions", "transcript_files"]
_MODULES = {
    "Message": "session",
    "Session": "session",
    "read_bytes_as_sessions": "reading",
    "read_sessions": "reading",
    "transcript_files": "folders",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from importlib import import_module  # here, since the prompt hook loads this package

    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
