"""Keeping a project's own configuration away from the clients that read it when they are imported."""

import os
import threading
from collections.abc import Iterator
from contextlib import chdir, contextmanager, nullcontext

_NO_DOTENV = "PYTHON_DOTENV_DISABLED"
_guard = threading.Lock()


@contextmanager
def unconfigured(prefix: str) -> Iterator[None]:
    """Hide `.env` and the variables that start with `prefix`. They can crash the import."""
    with _guard, chdir(os.path.dirname(__file__)) if os.path.lexists(".env") else nullcontext():
        hidden = {
            name: os.environ.pop(name) for name in list(os.environ) if name.startswith((prefix, _NO_DOTENV))
        }
        os.environ[_NO_DOTENV] = "1"
        try:
            yield
        finally:
            del os.environ[_NO_DOTENV]
            os.environ.update(hidden)
