"""Checking that everything works, and mending what is safe to mend."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from reflect import config
from reflect.doctor import hooks, privacy, reviewer, storage
from reflect.doctor.check import Check, failed
from reflect.errors import KilnError, ReflectError
from reflect.kiln.kiln import open_kiln

_Checker = Callable[[], Iterable[Check]]


def examine(path: Path | None, *, fix: bool = False) -> Iterator[Check]:
    """Every check that can be made. Without a usable kiln or config, those that need neither still are."""
    checkers: dict[str, _Checker] = {}
    try:
        config.user_settings()
        kiln = open_kiln(path)
    except ReflectError as error:
        yield failed("kiln" if isinstance(error, KilnError) else "config", error)
    else:
        checkers = {
            "config": partial(storage.settings, kiln),
            "ledger": partial(storage.ledger, kiln),
            "proposals": partial(storage.proposals, kiln),
            "decisions": partial(storage.travel, kiln),
            "privacy": partial(privacy.notes, kiln),
            "ignore": partial(privacy.patterns, kiln),
            "guards": partial(hooks.guards, kiln),
            "key": partial(reviewer.keys, kiln),
            "model": partial(reviewer.models, kiln),
            "reviews": partial(reviewer.reviews, kiln),
            "embedder": partial(storage.embedder, kiln),
            "index": partial(storage.search_index, kiln),
        }
    checkers |= {"permissions": storage.permissions, "hooks": hooks.installed, "queue": hooks.queue}
    for name, checker in checkers.items():
        checks = _run(name, checker)
        yield from _mended(name, checker, checks) if fix else checks


def _run(name: str, checker: _Checker) -> list[Check]:
    checks: list[Check] = []
    try:
        checks.extend(checker())
    except ReflectError as error:
        checks.append(failed(name, error))
    return checks


def _mended(name: str, checker: _Checker, checks: list[Check]) -> list[Check]:
    """Nothing is called fixed until its check has passed."""
    if not (faults := [check for check in checks if check.fix]):
        return checks
    try:
        for fix in filter(None, (fault.fix for fault in faults)):
            fix()
    except ReflectError as error:
        return [*checks, failed(name, error)]
    names = {fault.name for fault in faults}
    return [
        replace(check, status="fixed") if check.status == "ok" and check.name in names else check
        for check in _run(name, checker)
    ]
