"""What the person is told at the start of a session: what waits for them, and what is going wrong."""

import time
from datetime import datetime

from reflect.kiln.kiln import Kiln
from reflect.kiln.proposal import Proposal
from reflect.kiln.queue import load_queue
from reflect.ledger import reviews, spending
from reflect.text import clip, counted, squeeze, visible

_NEWS_SECONDS = 14 * 86400
_REASON_CHARS = 240


def greeting(kiln: Kiln) -> str:
    """A line for each piece of news, or "" if there is none."""
    pending, failed = load_queue(kiln).pending, failures(kiln)
    lines = [_waiting(kiln, pending), pause(kiln, len(pending)), failed and f"{failed} See `reflect doctor`."]
    return "\n".join(f"reflect: {visible(squeeze(line))}" for line in lines if line)


def pause(kiln: Kiln, pending: int) -> str:
    """Why unattended reviews are held up, or ""."""
    spent, settings = spending.summary(kiln.ledger), kiln.settings
    if not settings.enabled:
        return ""
    if pending >= settings.max_pending:
        return f"Unattended reviews are paused until fewer than {settings.max_pending} proposals wait."
    if settings.reviewer == "builtin":
        return ""
    if spent.pauses:
        until, reason = datetime.fromtimestamp(spent.pauses[-1].until), spent.pauses[-1].reason
        return f"Reviews are paused until {until:%H:%M}. {clip(reason, _REASON_CHARS)}"
    latest = reviews.records(kiln.ledger)[:1]
    today = [record for record in latest if time.localtime(record.at)[:3] == time.localtime()[:3]]
    if spent.calls_today >= settings.daily_calls or any(is_cap(record.reason) for record in today):
        return "Reviews are paused until tomorrow by the daily cap (`daily_calls`, `daily_spend`)."
    return ""


def failures(kiln: Kiln) -> str:
    """How recent reviews have failed, or ""."""
    failed = [
        record
        for record in reviews.records(kiln.ledger)
        if record.status == "failed" and record.at > time.time() - _NEWS_SECONDS and not is_cap(record.reason)
    ]
    if not failed:
        return ""
    total, reason = f"{counted(len(failed), 'review')} failed.", failed[0].reason
    if any(reason.startswith(pause.reason) for pause in spending.summary(kiln.ledger).pauses):
        return total  # the line about the pause gives the reason
    return f"{total} The latest: {clip(reason, _REASON_CHARS)}"


def is_cap(reason: str) -> bool:
    """Whether a review was stopped by the user's own daily cap, which is no fault."""
    return "`daily_calls`" in reason or "`daily_spend`" in reason


def _waiting(kiln: Kiln, pending: list[Proposal]) -> str:
    if not pending:
        return ""
    from reflect.api.proposals import is_stale

    stale = sum(is_stale(kiln, proposal) for proposal in pending)
    remark = f", {stale} stale (its note was edited since)" if stale else ""
    return f"{counted(len(pending), 'proposal')} waiting{remark}. Decide with `reflect proposals review`."
