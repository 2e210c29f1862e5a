"""Reading the kind of a failure from what a server or a command said."""

import re

from reflect import text
from reflect.errors import ModelError
from reflect.models.base import Blocked, Declined, Overflow
from reflect.redact import redact

_MINUTE = 60
_OVERFLOW = re.compile(
    r"(?i)prompt is too long|context[ _](?:length|window|size|limit)|too many (?:input )?tokens"
    r"|input (?:is too long|length)|maximum context|request[ _]too[ _]large"
)
_CREDIT = re.compile(
    r"(?i)credit balance|insufficient[ _](?:quota|credits?|balance|funds)|out of credits|credits required"
    r"|billing[ _](?:error|hard)|exceeded your current quota|(?<!disk )quota exceeded(?! \(os error)"
    r"|payment required"
)
_USAGE_LIMIT = re.compile(
    r"(?i)usage[ _]limit|(?:hit|reached|exceeds?) your (?:[\w'’-]+ ){0,3}(?<!rate )(?:limit|cap|budget)"
    r"|(?:hour|weekly|daily|monthly|session|spend(?:ing)?) (?:limit|cap)\b|out of (?:extra )?usage"
)
_ACCOUNT = re.compile(
    r"(?i)upgrade (?:to (?:plus|pro|max)\b|your (?:plan|subscription))"
    r"|not (?:supported|available|included) (?:when using|with|on|in) .{0,40}(?:account|plan|subscription)"
    r"|(?:organi[sz]ation|account|workspace|subscription) (?:has |is |was )(?:been )?"
    r"(?:disabled|deactivated|suspended|on hold)|(?:account|organi[sz]ation) does not have access"
)
_LOGIN = re.compile(
    r"(?i)not (?:logged|signed) in|run /login|(?:log|sign) ?in again|run `?(?:codex|claude) (?:auth )?login"
    r"|(?:invalid|incorrect|missing)[ _](?:(?:x-)?api[ _-]key|auth(?:entication)?\b|bearer)|no key found"
    r"|authentication[ _](?:error|failed|required)|failed to authenticate|resolve authentication"
    r"|401 unauthorized|(?:error|status)(?: code)?:? 401\b|token could not be refreshed"
    r"|(?:token|login|session) (?:has |was |is )?(?:been )?(?:expired|revoked|rejected)"
)
# These pass within a minute, although they use the words of something that lasts.
_ONLY_FOR_NOW = re.compile(
    r"(?i)not your usage limit|temporarily limiting|process is refreshing|(?:requests|tokens) per min"
)
_PASSING = re.compile(
    r"(?i)rate[ _-]?limit|too many requests|overloaded|at capacity|high (?:load|demand)|throttl"
    r"|(?:error|status|rejected|repeated)(?: code)?:? \(?(?:429|5\d\d)\b|temporarily unavailable"
    r"|unable to connect|connection (?:error|failed|refused)|error sending request"
)


def excerpt(said: str) -> str:
    """What somebody else said, fit for one of our messages."""
    return text.visible(text.clip(text.squeeze(redact(text.without_escapes(said[:4000]))), 300)).rstrip(".")


def recognised(who: str, said: str, login_remedy: str) -> Declined | None:
    """The failure that `said` describes, if it is one that another try would not mend."""
    if _ONLY_FOR_NOW.search(said) and "too large" not in said.lower():
        return None
    if _CREDIT.search(said):
        return no_credit(who, said)
    if _USAGE_LIMIT.search(said):
        return Blocked(
            f"{who} is at its usage limit: {excerpt(said)}.", 60 * _MINUTE, remedy="Wait for it to reset."
        )
    if _ACCOUNT.search(said):
        remedy = "Check the account's plan and standing, or choose another model."
        return Blocked(f"{who} turned this account away: {excerpt(said)}.", 60 * _MINUTE, remedy=remedy)
    if _LOGIN.search(said):
        return refused_login(who, said, login_remedy)
    if _OVERFLOW.search(said):
        return Overflow(
            f"The prompt is too long for {who}: {excerpt(said)}.", remedy="Lower `context_tokens`."
        )
    return None


def is_passing(said: str) -> bool:
    """Whether it speaks of a throttle, a busy server or a missing connection."""
    return bool(_ONLY_FOR_NOW.search(said) or _PASSING.search(said))


def rejects_schema(said: str) -> bool:
    """Some of a program's models cannot enforce a schema. The prompt describes it as well."""
    return "does not support schemas" in said


def endless(who: str) -> ModelError:
    return ModelError(
        f"The reply of {who} did not end, and was dropped.", remedy="Check that it is the model you meant."
    )


def no_credit(who: str, said: str) -> Blocked:
    return Blocked(
        f"{who} has no credit left: {excerpt(said)}.", 15 * _MINUTE, remedy="Add credit to the account."
    )


def refused_login(who: str, said: str, remedy: str) -> Blocked:
    return Blocked(f"{who} did not accept the login or key: {excerpt(said)}.", 15 * _MINUTE, remedy=remedy)
