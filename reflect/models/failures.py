"""Reading the kind of a failure from what a server or a command said."""

import re

from reflect import text
from reflect.models.base import Blocked, Declined, Overflow
from reflect.redact import redact

_MINUTE = 60
_OVERFLOW = re.compile(
    r"(?i)prompt is too long|context[ _](?:length|window|size|limit)|too many (?:input )?tokens"
    r"|input (?:is too long|length)|maximum context|request[ _]too[ _]large"
)
_CREDIT = re.compile(
    r"(?i)credit balance|insufficient[ _](?:quota|credits?|balance|funds)|out of credits"
    r"|billing[ _](?:error|hard)|exceeded your current quota"
)
_USAGE_LIMIT = re.compile(
    r"(?i)usage[ _]limit|(?:hit|reached) your (?:[\w-]+ ){0,3}(?<!rate )limit"
    r"|(?:hour|weekly|daily|session|spend(?:ing)?) limit|out of (?:extra )?usage"
)
_LOGIN = re.compile(
    r"(?i)not (?:logged|signed) in|run /login|(?:log|sign) ?in again|run `?(?:codex|claude) (?:auth )?login"
    r"|(?:invalid|incorrect|missing)[ _](?:x-)?api[ _-]key|no key found"
    r"|authentication[ _](?:error|failed)|failed to authenticate|401 unauthorized"
    r"|(?:token|login|session) (?:has |was )?(?:been )?(?:expired|revoked)"
    r"|token could not be refreshed"
)


def excerpt(said: str) -> str:
    """What somebody else said, fit for one of our messages."""
    return text.visible(text.clip(text.squeeze(redact(text.without_escapes(said[:4000]))), 300)).rstrip(".")


def recognised(who: str, said: str, login_remedy: str) -> Declined | None:
    if _CREDIT.search(said):
        return no_credit(who, said)
    if _USAGE_LIMIT.search(said):
        return Blocked(f"{who} is at its usage limit: {excerpt(said)}. Wait for it to reset.", 60 * _MINUTE)
    if _LOGIN.search(said):
        return refused_login(who, said, login_remedy)
    if _OVERFLOW.search(said):
        return Overflow(f"The prompt is too long for {who}: {excerpt(said)}. Lower `context_tokens`.")
    return None


def no_credit(who: str, said: str) -> Blocked:
    return Blocked(f"{who} has no credit left: {excerpt(said)}. Add credit to the account.", 15 * _MINUTE)


def refused_login(who: str, said: str, remedy: str) -> Blocked:
    return Blocked(f"{who} did not accept the login or key: {excerpt(said)}. {remedy}", 15 * _MINUTE)
