"""Secrets known by their form or their place: issued tokens, private keys, URLs, headers and commands."""

import re
from collections.abc import Iterator

from reflect.redact._randomness import looks_random
from reflect.redact._spans import Rule, Span, matches
from reflect.redact._values import is_opaque, is_stand_in

# Each runs to the end of its word and cannot fail after a long scan, which keeps the search linear.
_UNMISTAKABLE = (
    r"gh[pousr]_[A-Za-z0-9]{20}", r"github_pat_\w{20}", r"gl(?:pat|dt|rt|ptt|cbt|oas|soat)-[\w-]{16}",
    r"A(?:KIA|SIA|BIA|CCA)[A-Z0-9]{16}", r"AIza[\w-]{30}", r"ya29\.[\w-]{20}", r"GOCSPX-[\w-]{20}",
    r"sk-ant-[a-z]{3,5}\d\d-[\w-]{8}", r"xox[abeprs]-\d[\w-]{8}", r"xapp-\d-[\w-]{10}", r"pypi-AgE[\w-]{20}",
    r"AGE-SECRET-KEY-1\w{20}", r"SG\.[\w-]{16,32}\.[\w-]{16}", r"eyJ[\w-]{12,}+(?:\.[\w-]++){0,4}",
    r"\$(?:2[aby]|argon2i?d?|apr1|[56y])\$[\w$=,./+]{20,}+",
)  # fmt: skip
# These could also open a name, so their tail has to look like none.
_PREFIXES = (
    r"sk-", r"[sr]k_(?:live|test)_", r"whsec_", r"npm_", r"hf_", r"gsk_", r"xai-", r"pplx-", r"r8_", r"tvly-",
    r"do[opr]_v1_", r"dckr_pat_", r"shp(?:at|ca|pa|ss)_", r"sq0(?:atp|csp)-", r"hv[sbr]\.", r"dapi", r"ntn_",
    r"lin_api_", r"secret_", r"sntry[su]_", r"gl(?:sa|c)_", r"sbp_", r"sb_secret_", r"PMAK-", r"ATATT",
    r"tskey-", r"dp\.(?:pt|st|ct)\.", r"pscale_\w{2,5}_", r"NRAK-", r"xkeysib-", r"rubygems_", r"pul-",
    r"lsv2_", r"gh[pousr]_", r"SK(?=[0-9a-f]{32}\b)", r"key-(?=[0-9a-f]{32}\b)", r"\d{8,10}:AA",
)  # fmt: skip
_BREAK = r"(?:[ \t]*+(?:\r?\n|\\{1,2}[rn])[ \t>#+\"']*+(?:\d++[\t→:][ \t]*+)?)"
_KEY_LABEL = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_START = re.compile(rf"-{{4,5}} ?BEGIN {_KEY_LABEL}|PuTTY-User-Key-File-\d: [\w-]+")
_KEY_END = re.compile(rf"-{{4,5}} ?END {_KEY_LABEL}|Private-MAC: \w+")
# Without its last line, a key ends where the text stops looking like one.
_KEY_BODY = re.compile(
    rf"(?:{_BREAK}*+(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]*+| ?[A-Za-z0-9+/=]{{16,}}+)"
    rf"|{_BREAK}++[A-Za-z0-9+/=]++(?=[\r\n\\]|\Z))*+"
)
_LONGEST_KEY = 16_000
_ARGUMENTS = r"\b[^\n|;&]{0,160}? "
_ARGUMENT = r"""(?P<quote>["'])?(?P<value>(?(quote)[^"'\n]{1,200}+|[^\s"'`]++))"""


def find(text: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text or "PuTTY" in text:
        yield from _private_keys(text)
    yield from matches(_RULES, text)


def _private_keys(text: str) -> Iterator[Span]:
    ends = (found.end() for found in _KEY_END.finditer(text))
    closing = done = 0
    for header in _KEY_START.finditer(text):
        if header.start() < done:
            continue
        while closing <= header.end():
            closing = next(ends, len(text) + 1)
        if closing <= min(len(text), header.end() + _LONGEST_KEY):
            done = closing
        else:
            done = (_KEY_BODY.match(text, header.end()) or header).end()
        if done > header.end():
            yield Span(header.start(), done, "private-key")


def _has_random_tail(match: re.Match[str]) -> bool:
    tail = match["tail"]
    return looks_random(tail) or any(re.search(r"\d", run) for run in re.findall("[A-Za-z0-9]{16,}", tail))


def _is_literal(match: re.Match[str]) -> bool:
    return not is_stand_in(match["value"])


def _is_opaque(match: re.Match[str]) -> bool:
    return is_opaque(match["value"], 8)


def _has_opaque_cookie(match: re.Match[str]) -> bool:
    return any(is_opaque(cookie.partition("=")[2], 8) for cookie in match["value"].split(";"))


def _is_url_password(match: re.Match[str]) -> bool:
    is_port = re.match(r"\d{1,5}[/?#]", match["value"])
    return _is_literal(match) and not is_port


_RULES = (
    Rule("token", "", rf"(?P<value>(?:{'|'.join(_UNMISTAKABLE)})[\w-]*+)"),
    Rule(
        "token",
        "",
        rf"(?:\b|(?<=\\[nrt]))(?P<value>(?:{'|'.join(_PREFIXES)})(?P<tail>[\w-]{{16,}}+))",
        _has_random_tail,
    ),
    Rule(
        "token",
        "hooks.slack webhooks/",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/"
        r"(?P<value>[\w/-]{20,}+)",
    ),
    Rule(
        "password",
        "://",
        r"://[^\s:/\"'\[]{0,100}+:(?P<value>[^\s@\"'`]{1,200}+"
        r"(?:@(?![\w-]++[.:])[^\s@\"'`,]{0,60}+(?=@)){0,3}+)@(?=[\w\[${])",
        _is_url_password,
    ),
    Rule("token", "://", r"://(?P<value>[\w-]{20,}+)@", _is_opaque),
    Rule("token", "sig", r"(?i)[?&](?:sig|(?:x-amz-|x-goog-)?signature)=(?P<value>[\w%+/=-]{16,}+)"),
    Rule(
        "token",
        "authorization",
        r"(?i)authorization[\\\"'\]]{0,3} ?[:=,] ?[\\\"']{0,2}"
        r"(?:(?:basic|token|bot|apikey|digest|negotiate) )?+"
        r"(?P<value>[\w.~+/=:-]++)",
        _is_opaque,
    ),
    Rule("token", "bearer", r"(?i)\bbearer[ :]{1,3}(?P<value>[\w~+/=-]++(?:\.[\w~+/=-]++)*+)", _is_opaque),
    Rule(
        "token",
        "cookie:",
        r"(?i)\bcookie: ?(?P<value>[\w.-]++=[^\s\"'`;]++(?:; ?[\w.-]++=[^\s\"'`;]++)*+)",
        _has_opaque_cookie,
    ),
    Rule(
        "password",
        "curl http",
        rf"\b(?:curl|https?(?= )){_ARGUMENTS}(?:-[ua] ?|--(?:user|auth)[ =])"
        rf"[\"']?[^\s:\"'/]{{0,100}}+:(?!//)(?P<value>[^\s\"'`]++)",
        _is_literal,
    ),
    Rule(
        "password",
        "mysql mariadb",
        rf"\b(?:mysql|mariadb)\w{{0,8}}{_ARGUMENTS}-p(?!\d+:\d){_ARGUMENT}",
        _is_literal,
    ),
    Rule(
        "password",
        "sshpass login mongo",
        rf"\b(?:sshpass |(?:(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore)){_ARGUMENTS})"
        rf"-p ?{_ARGUMENT}",
        _is_literal,
    ),
    Rule(
        "password",
        "sudo -stdin",
        rf"\becho {_ARGUMENT}[\"']? ?\| ?(?:sudo -S|[^\n|]{{0,160}}--password-stdin)",
        _is_literal,
    ),
    Rule("password", "redis-cli", rf"\bredis-cli{_ARGUMENTS}-a {_ARGUMENT}", _is_literal),
    Rule("password", "htpasswd", rf"\bhtpasswd -\w{{0,4}}b\w{{0,4}} \S++ \S++ {_ARGUMENT}", _is_literal),
    Rule("password", "pass:", r"-pass(?:in|out|word)? [\"']?pass:(?P<value>[^\s\"'`]++)", _is_literal),
    Rule(
        "password",
        "auth",
        r"(?i)auth(?: ?= ?)?\([\"'][^\"'\n]{1,100}+[\"'], ?[\"'](?P<value>[^\"'\n]{1,200}+)[\"']\)",
        _is_literal,
    ),
    # In a connection string a value runs to the next semicolon, spaces included.
    Rule("password", ";", r"\w;(?:Password|P[wW][dD])=(?P<value>[^\s;\"'][^;\"'\n]{0,100}+);", _is_literal),
    Rule("password", "machine", r"\bmachine \S++\s++login \S++\s++password (?P<value>\S++)", _is_literal),
    Rule(
        "password",
        "identified",
        r"(?i)\bidentified (?:with \w++ )?by ['\"](?P<value>[^'\"\n]{1,200})['\"]",
        _is_literal,
    ),
    Rule(
        "password",
        "</",
        r"(?i)<(\w{0,20}(?:password|secret|api_?key))>(?P<value>[^<\n]{1,200})</\1>",
        _is_literal,
    ),
)
