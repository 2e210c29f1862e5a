"""Which settings make one index differ from another. A watcher's client imports no more of the index."""

import os
from contextlib import suppress
from pathlib import Path

from reflect import files
from reflect.config import DEFAULT_EMBEDDER
from reflect.kiln.kiln import Kiln


def fingerprint(kiln: Kiln) -> str:
    """The same for two processes that would build the same index."""
    return files.content_hash(repr((store_key(kiln), model_key(kiln))))


def store_key(kiln: Kiln) -> tuple[str | None, ...]:
    settings = kiln.settings
    return settings.store, settings.store_url, settings.collection, settings.trace_collection


def model_key(kiln: Kiln) -> str:
    """Differs whenever the vectors would, as far as that can be told without loading the model."""
    parts: list[object] = [kiln.settings.embedder, kiln.settings.embedder_url]
    if folder := model_folder(kiln):
        for path in sorted(folder.rglob("*")):
            if path.suffix in (".onnx", ".json"):
                with suppress(OSError):
                    parts += [path.name, path.stat().st_size, path.stat().st_mtime_ns]
    return files.content_hash(repr(parts))[:12]


def model_folder(kiln: Kiln) -> Path | None:
    name = kiln.settings.embedder
    if kiln.settings.embedder_url or name == DEFAULT_EMBEDDER:
        return None
    folder = kiln.root / os.path.expanduser(name)
    return folder if name.startswith((".", "/", "~")) or os.path.isdir(folder) else None
