"""What the person is told at the start of a session: what waits for them, and what is going wrong."""

import time
from datetime import datetime
from pathlib import Path

from reflect import __version__, files, locations
from reflect.guards import compiling
from reflect.hooks.adapters.base import Adapter
from reflect.kiln import arrivals
from reflect.kiln.kiln import Kiln
from reflect.kiln.notes import Note
from reflect.kiln.proposal import Proposal
from reflect.kiln.queue import load_queue
from reflect.ledger import reviews, spending
from reflect.ledger.reviews import Cause
from reflect.sweep.pause import is_paused
from reflect.text import clip, counted, squeeze, visible

_NEWS_SECONDS = 14 * 86400
_REASON_CHARS = 240


def greeting(kiln: Kiln) -> str:
    """A line for each piece of news, or "" if there is none."""
    pending, failed = load_queue(kiln).pending, failures(kiln)
    lines = [_waiting(kiln, pending), why_paused(kiln, pending), failed and f"{failed} See `reflect doctor`."]
    return "\n".join(f"reflect: {visible(squeeze(line))}" for line in lines if line)


def news(kilns: list[Kiln], applying: dict[Path, list[Note]], folder: str) -> str:
    """The lessons among `applying`, and the guards, that arrived from elsewhere. Each is told once."""
    arrived = []
    for kiln in kilns:
        arrived += arrivals.take(
            kiln, [*applying.get(kiln.root, []), *compiling.notes_in_force(kiln, folder)]
        )
    return arrivals.describe(arrived)


def upgrade_notice(adapter: Adapter) -> str:
    """Hooks from an earlier version give no guards, and nothing else would say so. It is told once."""
    told = Path(locations.state_folder(), f"upgrade-notice-{adapter.agent.name}-{__version__}")
    if told.exists():
        return ""
    from reflect.hooks import install

    if not install.hook_at(adapter.agent.name, None).outdated:
        return ""
    files.private_folder(told.parent)
    files.write_atomically(told, b"")
    return "reflect: its hooks here are from an earlier version. For guards, run `reflect doctor --fix`."


def why_paused(kiln: Kiln, pending: list[Proposal]) -> str:
    """Why unattended reviews are held up, or ""."""
    spent, settings = spending.summary(kiln.ledger), kiln.settings
    if not settings.enabled:
        return ""
    if is_paused(kiln, pending):
        return f"Unattended reviews are paused until fewer than {settings.max_pending} proposals wait."
    if settings.reviewer == "builtin":
        return ""
    if spent.pauses:
        until, reason = datetime.fromtimestamp(spent.pauses[-1].until), spent.pauses[-1].reason
        return f"Reviews are paused until {until:%H:%M}. {clip(reason, _REASON_CHARS)}"
    latest = reviews.records(kiln.ledger)[:1]
    today = [record for record in latest if time.localtime(record.at)[:3] == time.localtime()[:3]]
    if spent.calls_today >= settings.daily_calls or any(record.cause == Cause.DAILY_CAP for record in today):
        return "Reviews are paused until tomorrow by the daily cap (`daily_calls`, `daily_spend`)."
    return ""


def failures(kiln: Kiln) -> str:
    """How recent reviews have failed, or ""."""
    failed = [
        record
        for record in reviews.records(kiln.ledger)
        if record.status == "failed" and record.at > time.time() - _NEWS_SECONDS
    ]
    if not failed:
        return ""
    total, latest = f"{counted(len(failed), 'review')} failed.", failed[0]
    if latest.cause == Cause.PAUSED and spending.summary(kiln.ledger).pauses:
        return total  # the line about the pause gives the reason
    return f"{total} The latest: {clip(latest.reason, _REASON_CHARS)}"


def _waiting(kiln: Kiln, pending: list[Proposal]) -> str:
    if not pending:
        return ""
    from reflect.staging.pending import is_stale

    stale = sum(is_stale(kiln, proposal) for proposal in pending)
    remark = f", {stale} stale (its note was edited since)" if stale else ""
    return f"{counted(len(pending), 'proposal')} waiting{remark}. Decide with `reflect proposals review`."
