"""A command that reads the prompt and prints the reply, such as `claude -p`."""

import json
import os
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from reflect import files, markers, processes
from reflect.errors import ModelError, SettingError
from reflect.models import failures, framing
from reflect.models.base import Blocked, Busy, Reply, Request
from reflect.models.endpoint import Endpoint
from reflect.models.failures import excerpt

_LONGEST_NOTICE = 300
_LAST_LINES = 6
_SUBSCRIPTION_TOKEN = "sk-ant-oat"  # what `claude setup-token` prints


class CommandProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._preset = endpoint, endpoint.preset
        self._who = f"`{os.path.basename(endpoint.argv[0])}`"

    def complete(self, request: Request, seconds: float) -> Reply:
        deadline = time.monotonic() + seconds
        has_own_flag = self._preset and self._preset.system_arguments
        prompt = f"{markers.OWN_RUN if has_own_flag else request.system}\n\n{request.user}\n"
        finished = self._run(request, prompt, seconds)
        if self._preset and request.schema and finished.status and failures.rejects_schema(finished.stderr):
            finished = self._run(replace(request, schema=None), prompt, deadline - time.monotonic())
        if finished.flooded:
            raise failures.endless(self._who)
        if finished.timed_out:
            raise TimeoutError
        text, failed = _unwrapped(finished.stdout)
        failed = failed or finished.status != 0
        if failed or not text.strip():
            said = _own_words(f"{finished.stderr}\n{text}", prompt)
            self._raise_if_known(said)
            if failed:
                raise ModelError(
                    f"{self._who} failed with status {finished.status}: {excerpt(said) or 'no message'}.",
                    remedy=f"Run it by hand to see why, and check {self._endpoint.setting('command')}."
                    + (" A preset needs a current release of its program." if self._preset else ""),
                )
        # Some releases print the notice of a limit in place of the reply, and exit with 0.
        elif text.startswith("API Error") or (request.schema and _is_notice(text)):
            self._raise_if_known(text)
        return Reply(framing.with_mentions(text))

    def _raise_if_known(self, said: str) -> None:
        if known := failures.recognised(self._who, said, self._login_remedy()):
            raise known
        if failures.is_passing(said):
            raise Busy(f"{self._who} is busy or cannot connect: {excerpt(said)}.", remedy="Try again later.")

    def _login_remedy(self) -> str:
        remedy = f"Log in to {self._who} again."
        if self._preset and self._preset.name == "claude":
            remedy += (
                " Where cron cannot reach the login, name a `claude setup-token` token in `api_key_file`."
            )
        if withheld := [name for name in withheld_keys(self._endpoint) if os.environ.get(name)]:
            remedy += f" The preset never uses {withheld[0]}; to pay by key, set `provider` and `model`."
        return remedy

    def _run(self, request: Request, prompt: str, seconds: float) -> processes.Finished:
        if not (found := shutil.which(self._endpoint.argv[0])):
            raise Blocked(
                f"Cannot find {self._who} on PATH.",
                remedy=f"Install it, or give its full path in {self._endpoint.setting('command')}: hooks "
                "and cron have a short PATH.",
            )
        with files.writing(Path(tempfile.gettempdir())):
            scratch = tempfile.TemporaryDirectory(prefix="reflect-", ignore_cleanup_errors=True)
        with scratch as name:
            # An empty folder, so that an agent loads no project's instructions and has no files to read.
            folder, argv = Path(name, "work"), self._endpoint.argv
            with files.writing(folder):
                folder.mkdir(mode=0o700)
                if self._preset:
                    argv = self._preset.argv(folder.parent, request.system, request.schema)
            env = self._environment() | {"PWD": str(folder), "PATH": _path_with(found)}
            argv = [os.path.abspath(found), *argv[1:]]
            try:
                return processes.run(argv, stdin=prompt, timeout=seconds, cwd=folder, env=env, end_flood=True)
            except SettingError as error:
                raise Blocked(error.cause, remedy=error.remedy) from None

    def _environment(self) -> dict[str, str | None]:
        # Any command may be a wrapper around Claude Code, which would attach the files that a prompt names.
        env: dict[str, str | None] = {markers.OWN_RUN_VARIABLE: "1", "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
        if not self._preset:
            return env
        env |= dict(self._preset.variables) | dict.fromkeys(withheld_keys(self._endpoint))
        if (token := self._endpoint.named_key_if_any()).startswith(_SUBSCRIPTION_TOKEN):
            env["CLAUDE_CODE_OAUTH_TOKEN"] = token if self._preset.name == "claude" else None
        return env


def withheld_keys(endpoint: Endpoint) -> list[str]:
    """The variables that a subscription's preset does not pass on, since its program would bill them."""
    names = endpoint.preset.metered_keys if endpoint.preset else ()
    # A gateway's token stays, or else the subscription's login would be sent to that gateway.
    return [name for name in names if name != "ANTHROPIC_AUTH_TOKEN" or not os.getenv("ANTHROPIC_BASE_URL")]


def _path_with(program: str) -> str:
    """A script's interpreter, such as node, often lies beside it and outside cron's PATH."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(os.path.abspath(program))])


def _unwrapped(stdout: str) -> tuple[str, bool]:
    """The reply, and whether it reports an error, also from inside `claude --output-format json`."""
    with suppress(ValueError, RecursionError):
        match json.loads(stdout):
            case {"type": "result", "structured_output": dict(answer)}:
                return json.dumps(answer), False
            case {"type": "result", "result": str(result)} as envelope:
                return result, bool(envelope.get("is_error"))
    return stdout, False


def _own_words(output: str, prompt: str) -> str:
    """Codex echoes the prompt, and a transcript that mentions a usage limit must not pause anything."""
    echoed = {line.strip() for line in prompt.splitlines()}
    lines = [line for line in map(str.strip, output.splitlines()) if line and line not in echoed]
    return "\n".join(reversed(lines[-_LAST_LINES:]))


def _is_notice(text: str) -> bool:
    return len(text) <= _LONGEST_NOTICE and not {"{", "["} & set(text)
