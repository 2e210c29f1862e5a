"""Checks of the settings, the ledger, the index and their privacy."""

import os
import stat
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from reflect import files, locations, projects, trust
from reflect.doctor.check import FIX, Check, failed
from reflect.index.embeddings import Embeddings
from reflect.kiln import copies, decide, journal, travelling
from reflect.kiln.kiln import Kiln
from reflect.kiln.own_folder import ignore_proposals
from reflect.kiln.queue import load_queue
from reflect.ledger import decisions
from reflect.retrieval import client
from reflect.text import counted

_PROBLEMS_SHOWN = 5


def settings(kiln: Kiln) -> Iterator[Check]:
    yield Check("kiln", "ok", str(kiln.root))
    for notice in kiln.notices:
        yield Check("config", "warning", notice, "" if kiln.trusted else f"Run `reflect init {kiln.root}`.")
    for route in kiln.settings.routes:
        if route.kiln and not trust.is_trusted(locations.absolute(route.kiln)):
            detail = f"Sessions in {route.path} wait, since their kiln {route.kiln} is not ready."
            yield Check("config", "failed", detail, f"Mount it, or run `reflect init {route.kiln}`.")
    if not kiln.settings.enabled:
        yield Check("config", "warning", "Reflection is switched off.", "Set `enabled = true`.")
    yield Check("config", "ok", "The settings are valid.")


def ledger(kiln: Kiln) -> Iterator[Check]:
    verdict = kiln.ledger.execute("PRAGMA quick_check(1)")[0][0]
    if verdict == "ok":
        yield Check("ledger", "ok", str(kiln.ledger.path))
    else:
        remedy = "Restore a backup, or move it aside to start a new one. Your notes are not affected."
        yield Check("ledger", "failed", f"{kiln.ledger.path} is damaged: {verdict}", remedy)


def proposals(kiln: Kiln) -> Iterator[Check]:
    queue = load_queue(kiln)
    for message in queue.broken[:_PROBLEMS_SHOWN]:
        yield Check("proposals", "warning", message)
    if lost := copies.loss(kiln):
        yield Check("proposals", "warning", lost, copies.RESTORE, partial(decide.restore, kiln))
    if not _is_ignored(kiln):
        detail = "Proposals quote your conversations, and git does not ignore them."
        yield Check("proposals", "failed", detail, FIX, partial(ignore_proposals, kiln.root))
    elif projects.git(kiln.proposals_folder, "ls-files", "--", "*.md"):
        remedy = f"Run `git rm -r --cached {locations.KILN_FOLDER}/proposals` in the kiln."
        yield Check("proposals", "warning", "Git tracks some proposals, which quote conversations.", remedy)
    else:
        yield Check("proposals", "ok", f"{len(queue.pending)} waiting, and ignored by git.")


def _is_ignored(kiln: Kiln) -> bool:
    if projects.repository_root(kiln.root):
        return _git_ignores(kiln, f"{locations.KILN_FOLDER}/proposals/any.md")
    rules = kiln.proposals_folder.with_name(".gitignore")  # for when the kiln is put in git
    return rules.is_file() and b"proposals" in files.read_bytes(rules)


def travel(kiln: Kiln) -> Iterator[Check]:
    """Whether decisions can reach the kiln's other clones."""
    if waiting := decisions.unpublished(kiln.ledger):
        detail = f"{counted(len(waiting), 'decision')} not written to {travelling.FOLDER} yet."
        yield Check("decisions", "warning", detail, FIX, partial(_publish, kiln))
    elif projects.repository_root(kiln.root) and _git_ignores_only_decisions(kiln):
        detail = f"Git ignores {travelling.FOLDER}, so what you reject here is proposed again elsewhere."
        remedy = f"Find the rule with `git check-ignore -v {travelling.FOLDER}/a.json`, and narrow it."
        yield Check("decisions", "warning", detail, remedy)
    else:
        yield Check("decisions", "ok", "They travel with the kiln.")


def _publish(kiln: Kiln) -> None:
    with journal.exclusive(kiln):
        travelling.publish(kiln)


def _git_ignores_only_decisions(kiln: Kiln) -> bool:
    """A kiln that git ignores altogether is not meant to travel."""
    return _git_ignores(kiln, f"{travelling.FOLDER}/any.json") and not _git_ignores(kiln, "any.md")


def _git_ignores(kiln: Kiln, path: str) -> bool:
    return projects.git(kiln.root, "check-ignore", "-q", str(kiln.root / path)) is not None


def embedder(kiln: Kiln) -> Iterator[Check]:
    embeddings = Embeddings(kiln)
    if not embeddings.load():
        yield failed("embedder", embeddings.problem or "It cannot be loaded. Check `embedder`.")
    # A new text each time, or the cache would answer for the server.
    elif embeddings.is_remote and client.embed(kiln, [f"A check at {time.time()}"]) is None:
        remedy = "Start its server, and check `embedder_url` and `embedder_key_env`."
        yield Check("embedder", "failed", f"{embeddings.name} gives no vectors.", remedy)
    else:
        yield Check("embedder", "ok", embeddings.name)


def search_index(kiln: Kiln) -> Iterator[Check]:
    cache = next(
        folder for folder in (kiln.cache_folder, *kiln.cache_folder.parents) if os.path.exists(folder)
    )
    if not os.access(cache, os.W_OK, effective_ids=True):
        remedy = "Make it writable, or point XDG_CACHE_HOME at another folder."
        yield Check("index", "failed", f"{cache} is read-only, so nothing can be found or recalled.", remedy)
        return
    status = client.index_status(kiln)
    for problem in status.problems[:_PROBLEMS_SHOWN]:
        yield Check("index", "warning", problem)
    if status.unindexed:
        detail = f"{counted(status.unindexed, 'note')} not indexed yet."
        yield Check("index", "warning", detail, "Run `reflect index`.", partial(client.sync, kiln))
        return
    # This opens the vector store, which nothing above does.
    notices = client.sync(kiln).notices if status.notes and kiln.settings.store_url else []
    yield from (failed("index", notice) for notice in notices)
    yield Check("index", "ok", f"{counted(status.notes, 'note')}, up to date.")


def permissions() -> Iterator[Check]:
    folders = [Path(own()) for own in (locations.data_folder, locations.cache_folder, locations.state_folder)]
    exposed = [folder for folder in folders if is_exposed(folder)]
    for folder in exposed:
        yield Check("permissions", "failed", f"Other users can read {folder}.", FIX, partial(hide, folder))
    if not exposed:
        yield Check("permissions", "ok", "The ledger, the index and the logs are private.")


def is_exposed(path: Path) -> bool:
    return os.path.exists(path) and bool(path.stat().st_mode & 0o077)


def hide(path: Path) -> None:
    with files.writing(path):
        path.chmod(stat.S_IMODE(path.stat().st_mode) & 0o700)
