"""Reading shell commands and their errors."""

import re

from reflect.text import clip, squeeze, without_escapes
from reflect.transcripts.session import Message

_LONGEST_SHOWN = 80
_SMALL_CHANGE = 5  # words
_OUTPUT_READ = 2000  # characters, at each end


def _any_of(alternatives: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\n *", "", alternatives), re.IGNORECASE | re.MULTILINE)


_LOOKING = _any_of(
    r"""(?:ls|ll|cat|head|tail|less|grep|rg|ag|find|fd|wc|which|whereis|type|echo|printf|pwd|stat|file|tree
    |diff|test|\[|sleep|ps|lsof|df|du|env|printenv|cd|awk|sed -n|jq|xxd|od|man|date|whoami|true
    |git (?:status|log|diff|show|branch|grep|blame|ls-\w+|rev-\w+|cat-file|remote|reflog))(?: |$)
    |.* (?:--help|--version|-h)$"""
)
# What these do depends on the state of the moment, so their failures teach nothing about the project.
_HOUSEKEEPING = _any_of(
    r"""(?:rm|mv|cp|mkdir|touch|chmod|chown|ln|kill|pkill|sed|open|ping|gh|for|if|while
    |git (?!clone|submodule|lfs)\S+|(?:python3?|node|ruby|perl|bash|sh) -[ce])(?: |$)"""
)
_FAILURE = _any_of(
    r"""^(?:error|fatal|panic)\b|^traceback |^(?:--- )?FAIL\b|^npm err|^make: \*\*\*|command not found
    |\bexit(?:ed with)? (?:code|status):? [1-9]|\b[1-9]\d* (?:failed|errors?)\b
    |^\w{0,40}(?:Error|Exception):"""
)
_PASSING_TROUBLE = _any_of(
    r"""\b(?:ETIMEDOUT|ECONN\w+|EAI_AGAIN|ENOTFOUND|ENOSPC|EADDRINUSE|EACCES)\b|name resolution|unreachable
    |connection (?:refused|reset|closed|timed out)|(?:read|connect|handshake|i/o) ?time(?:d )?out|network is
    |(?:could ?n.t|cannot|can.t|unable to|failed to) (?:connect|resolve host)|temporar(?:y|ily)|try again
    |rate.?limit|too many (?:requests|open files)|\b(?:HTTP|status|error):? ?(?:429|50[0234])\b|bad gateway
    |service unavailable|internal server error|no space left|disk (?:is )?(?:full|quota)|another process
    |already (?:in use|allocated)|daemon running|permission denied|not permitted|read-only file|expired
    |unauthori[sz]ed|not logged in|authentication failed|could not get lock|index\.lock|is locked
    |certificate|proxy|xcrun|externally.managed|KeyboardInterrupt"""
)
_MISSING = _any_of(
    r"""command not found|: not found|not recognized as|not installed|no module named
    |executable file not found"""
)
_WRONG_NAME = _any_of(
    r"""missing script|no rule to make|is ambiguous|unknown (?:command|task|script)
    |(?:task|recipe).{1,60}not found"""
)
_SLIP = _any_of(
    r"""no such file|can.t open file|file or directory not found|did you mean|syntax error|unexpected EOF
    |no matches found|no tests? (?:ran|found|to run)|assert|expected .{1,80}(?:got|received)|undefined:
    |^\S{1,200}:\d+:\d+: """
)
_BLAMES_SETTING = _any_of(
    r"""\b(?:this|your|my) (?:\w+ )?(?:machine|laptop|mac|computer|box|shell|sandbox|network|wifi|vpn
    |system|host)\b|transient|\bflak[ey]|hiccup|\bblip\b|\btypo\b|mistyped|misspel|temporar|\bloaner\b"""
)
_BLAMES_PROJECT = _any_of(
    r"""\b(?:(?:this|the) (?:repo|repository|project|monorepo|workspace|codebase)|(?:tests|suites?
    |specs) (?:all )?share)\b"""
)
_FAILED_CHECKS = _any_of(r"\b[1-9]\d* (?:fail\w+|problems|issues|offenses)\b|:\d+:\d+: |^(?:--- )?FAIL\b")
_PROJECT_RUNNER = _any_of(
    r"""\b(?:(?:uv|poetry|pipenv|pdm|hatch|conda|pixi|mise|npm|pnpm|yarn|bun|devbox) (?:run|exec)|bundle exec
    |nix develop|docker.compose (?:run|exec)|npx|make|just|pnpm|yarn)\b|\bPYTHONPATH=|venv/bin/
    |\./(?:gradlew|mvnw|bin/)"""
)
_DODGE = _any_of(
    r"""(?:^| )(?:sudo|--no-verify|--force|--insecure|-k|--skip\S*|--ignore\S*|--deselect|-run|--exclude\S*
    |-DskipTests|--dry-run|--help|--break-system-packages|true|sleep|--retry\S*|--retries\S*)(?: |$)"""
)
_FORCED = re.compile(r" -f(?: -|$)")  # with a value, -f names a file
_VERBOSITY = re.compile(r"-v+|-q|-s|-x|--verbose|--quiet|--debug|--tb=\w+|-count=1")
_PREPARATION = _any_of(
    r"""\b(?:gen|generate|codegen|proto\w*|build|compile|migrate|prepare|submodule|lfs|bootstrap|seed|sync
    |collectstatic|configure|init|vendor|tidy|fixtures?|assets|schema)\b"""
)
_REPAIRS_MACHINE = _any_of(
    r"""\b(?:brew|apt|apt-get|dnf|sudo|systemctl|rm|kill|prune|login|rebuild)\b
    |(?:^|[ =])/(?:usr|opt|home|Users)/
    |\b(?:CUDA_VISIBLE_DEVICES|https?_proxy|PATH|TMPDIR)=|timeout|registry|index-url|offline"""
)
_PLUMBING = re.compile(r" (?:2>&1|2>/dev/null|\| ?(?:head|tail|grep|tee|cat|less)\b.*)")
_ABSOLUTE_CD = re.compile(r"^cd [\"']?[/~]\S* *(?:&&|;) *")
_JOBS = re.compile(r"test|spec|build|lint|install|migrate|deploy|compile|format|serve|assemble")


def core(command: str) -> str:
    """The command without the plumbing that agents put around it."""
    return _PLUMBING.sub("", _ABSOLUTE_CD.sub("", squeeze(command)))


def outline(command: str) -> str:
    """The command, or for a long one only the program and subcommand of each step."""
    whole = core(command[:_OUTPUT_READ])
    if len(whole) > _LONGEST_SHOWN:
        whole = " && ".join(" ".join([*step.split()[:2], "…"]) for step in _steps(whole)[:3])
    return clip(whole, _LONGEST_SHOWN).replace("`", "'")


def has_failed(call: Message) -> bool:
    """A pipe hides the exit status, and some formats do not record it."""
    return call.failed or bool(_FAILURE.search(_ends(call.text)))


def changes_things(command: str) -> bool:
    return any(not _LOOKING.match(step) for step in _steps(command))


def does_work(command: str) -> bool:
    """Whether it builds, tests or runs something, as opposed to looking around or tidying up."""
    return any(not _LOOKING.match(step) and not _HOUSEKEEPING.match(step) for step in _steps(command))


def is_preparation(command: str) -> bool:
    return bool(_PREPARATION.search(command)) and not _REPAIRS_MACHINE.search(command)


def is_lasting(failing: Message, remedy: str, diagnosis: str) -> bool:
    """Whether the failure would recur for anyone on the project, on any day."""
    output, added = _ends(failing.text), added_words(failing.call, remedy)
    if _REPAIRS_MACHINE.search(" ".join(added)):
        return False
    if _PASSING_TROUBLE.search(output):
        return blames_project(diagnosis)
    extends = set(core(failing.call).split()) <= set(core(remedy).split())
    prepares = is_preparation(" ".join(added))
    if _MISSING.search(output):
        return bool(_PROJECT_RUNNER.search(remedy)) or blames_project(diagnosis) or prepares
    return not _SLIP.search(output) or extends or prepares


def has_plain_cause(failing: Message, working: str) -> bool:
    """The same job then worked with a few more words, or the error said that the job had the wrong name."""
    output, added = _ends(failing.text), added_words(failing.call, working)
    if _FAILED_CHECKS.search(output) or len(added) > _SMALL_CHANGE or "://" in " ".join(added):
        return False
    extends = set(core(failing.call).split()) <= set(core(working).split())
    return extends or job_name(failing.call) == job_name(working) or bool(_WRONG_NAME.search(output))


def blames_project(diagnosis: str) -> bool:
    """Whether the failure is put down to how the project is set up."""
    return bool(_BLAMES_PROJECT.search(diagnosis))


def blames_setting(text: str) -> bool:
    """Whether the failure is put down to this machine or this moment."""
    return bool(_BLAMES_SETTING.search(_ends(text)))


def same_job(failing: Message, working: str) -> bool:
    if not does_work(working) or len(_steps(working)) < len(_steps(failing.call)):
        return False
    before, after = set(core(failing.call).split()), set(core(working).split())
    tried, done = job_name(failing.call), job_name(working)
    if before <= after or tried == done:
        return True
    if _FAILED_CHECKS.search(_ends(failing.text)) or tried.startswith(done):
        return False  # Other checks that pass, or fewer, do not mend these.
    if set(_JOBS.findall(tried)) & set(_JOBS.findall(done)):
        return True
    # Two subcommands of one program are two jobs, whereas two programs can do the same one.
    if program_tag(failing.call) == program_tag(working):
        return " -m " in working and " -m " not in failing.call
    return len(before & after) >= max(1, len(before) / 2)


def is_real_change(failing: str, working: str) -> bool:
    """Not a way around the check, more output, or merely another file to work on."""
    added = [word for word in added_words(failing, working) if not _VERBOSITY.fullmatch(word)]
    if not added or _DODGE.search(" ".join(added)) or _FORCED.search(core(working)):
        return False
    options = any(word.startswith("-") or "=" in word for word in added)
    if len(_steps(failing)) > 1 and job_name(failing) != job_name(working):
        return False
    if len(_steps(working)) > len(_steps(failing)):
        extra = [step for step in _steps(working) if core(failing) not in step]
        return all(step.startswith(("cd ", "export ")) or is_preparation(step) for step in extra)
    return options or job_name(failing) != job_name(working) or core(working).endswith(core(failing))


def added_words(before: str, after: str) -> list[str]:
    known = set(core(before).split())
    return [word for word in core(after).split() if word not in known and word != "&&"]


def job_name(command: str) -> str:
    """The program and its subcommand, as `go test`."""
    step = next((step for step in reversed(_steps(command)) if does_work(step)), command)
    words = [word for word in step.split() if not re.match(r"[A-Z_a-z]\w*=", word)] or [step]
    length = 3 if words[1:2] in (["run"], ["exec"], ["-m"], ["compose"]) else 2
    named = words[:1] + [word for word in words[1:length] if re.fullmatch(r"[a-z][\w:/-]*(?:\.py)?|-m", word)]
    return " ".join(named if named == words[: len(named)] else words[:1])


def program_tag(command: str) -> str:
    program = job_name(command).split()[0].rsplit("/", 1)[-1].lower()
    return program if re.fullmatch(r"[a-z][a-z0-9-]{1,20}", program) else ""


def error_line(output: str) -> str:
    lines = [squeeze(line) for line in without_escapes(_ends(output)).splitlines()]
    lines = [
        line for line in lines if len(line) > 8 and not re.match(r"(?:Error: )?Exit code|Traceback", line)
    ]
    telling = re.compile(
        r"error|fatal|cannot|can't|could not|not found|no such|requires|missing|unknown", re.I
    )
    return clip(next((line for line in lines if telling.search(line)), lines[-1] if lines else ""), 160)


def _steps(command: str) -> list[str]:
    return [step.strip() for step in re.split(r"&&|\|\||;", core(command)) if step.strip()]


def _ends(text: str) -> str:
    return text if len(text) <= 2 * _OUTPUT_READ else f"{text[:_OUTPUT_READ]}\n{text[-_OUTPUT_READ:]}"
