"""Keeping a project's `.env` away from the clients that read one when they are imported."""

import os
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext

_SWITCH = "PYTHON_DOTENV_DISABLED"
_guard = threading.Lock()


@contextmanager
def no_dotenv() -> Iterator[None]:
    """Such a file could redirect the client to a server, and one that is not UTF-8 crashes the import."""
    with _guard, chdir(os.path.dirname(__file__)) if os.path.lexists(".env") else nullcontext():
        before = os.environ.get(_SWITCH)
        os.environ[_SWITCH] = "1"
        try:
            yield
        finally:
            if before is None:
                del os.environ[_SWITCH]
            else:
                os.environ[_SWITCH] = before
