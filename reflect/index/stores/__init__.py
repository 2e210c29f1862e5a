"""Vector stores. Each holds only vectors under the hashes of their passages: no text, path or tag."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from reflect.config import Settings
from reflect.errors import ReflectError, StoreError
from reflect.text import clip, squeeze

if TYPE_CHECKING:
    from reflect.index.local_embedder import Vectors


class Store(Protocol):
    """Ids are 32 hexadecimal digits and vectors have unit length. A missing collection is an empty one."""

    def count(self, collection: str) -> int: ...

    def upsert(self, collection: str, ids: Sequence[str], vectors: "Vectors") -> None: ...

    def delete(self, collection: str, ids: Sequence[str]) -> None: ...

    def nearest(self, collection: str, vector: "Vectors", limit: int) -> dict[str, float]:
        """Id to cosine, best first."""

    def drop(self, collection: str) -> None: ...

    def close(self) -> None: ...


def open_store(settings: Settings, folder: Path) -> Store:
    """The server at `store_url`, or else a store of our own in `folder`."""
    key = os.environ.get(settings.store_key_env or "")
    if settings.store_url and settings.store_key_env and not key:
        raise StoreError(
            f"`store_key_env` names {settings.store_key_env}, which is not set.", remedy="Export it."
        )
    try:
        module = import_module(f"{__name__}.{settings.store}")
        store: Store = module.connect(folder, settings.store_url, key)
    except ImportError as error:
        extra = f"[{settings.store}]" if settings.store != "chroma" else ""
        raise StoreError(
            f"The {settings.store} store needs the package {error.name}.",
            remedy=f"Run `pip install 'reflect-kiln{extra}'`.",
        ) from error
    return store


def is_remote(settings: Settings) -> bool:
    return settings.store_url is not None and settings.store != "memory"


@contextmanager
def explained(settings: Settings, folder: Path) -> Iterator[None]:
    """Each client has its own errors, and a panic in Chroma's Rust is not even an `Exception`."""
    try:
        yield
    except BaseException as error:
        foreign = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        if isinstance(error, ReflectError) or not foreign:
            raise
        from reflect.redact import redact

        place, remedy = f"in {folder}", "Check that the disk has room and that the folder is writable."
        if is_remote(settings):
            place, remedy = f"at {settings.store_url}", "Check `store_url`, the key and the server."
        cause = clip(squeeze(str(error)), 200).rstrip(".") or type(error).__name__
        raise StoreError(
            redact(f"The {settings.store} store {place} failed: {cause}."), remedy=remedy
        ) from error
