"""A command that reads the prompt and prints the reply, such as `claude -p`."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from reflect import files, markers, processes
from reflect.errors import ModelError, SettingError
from reflect.models.base import Blocked, Reply, Request
from reflect.models.endpoint import Endpoint
from reflect.models.failures import excerpt, recognised

_LONGEST_NOTICE = 300
_LAST_LINES = 6


class CommandProvider:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._who = f"`{os.path.basename(endpoint.argv[0])}`"

    def complete(self, request: Request, seconds: float) -> Reply:
        prompt = f"{request.system}\n\n{request.user}\n"
        finished = self._run(prompt, seconds)
        if finished.timed_out:
            raise TimeoutError
        text, failed = _unwrapped(finished.stdout)
        failed = failed or finished.status != 0
        remedy = f"Log in to {self._who} again."
        if failed or not text.strip():
            said = _own_words(f"{finished.stderr}\n{text}", prompt)
            if known := recognised(self._who, said, remedy):
                raise known
            if failed:
                raise ModelError(
                    f"{self._who} failed with status {finished.status}: {excerpt(said) or 'no message'}. "
                    f"Run it by hand to see why, and check {self._endpoint.setting('command')}."
                )
        # Some releases print the notice of a limit in place of the reply, and exit with 0.
        elif request.schema and _is_notice(text) and (known := recognised(self._who, text, remedy)):
            raise known
        return Reply(text)

    def _run(self, prompt: str, seconds: float) -> processes.Finished:
        program, *arguments = self._endpoint.argv
        if not (found := shutil.which(program)):
            raise Blocked(
                f"Cannot find {self._who} on PATH. Install it, or give its full path in "
                f"{self._endpoint.setting('command')}: hooks and cron have a short PATH."
            )
        # An empty folder, so that an agent loads no project's instructions and has no files to read.
        with files.writing(Path(tempfile.gettempdir())):
            scratch = tempfile.TemporaryDirectory(prefix="reflect-", ignore_cleanup_errors=True)
        with scratch as folder:
            env = {markers.OWN_RUN_VARIABLE: "1", "PWD": folder, "PATH": _path_with(found)}
            try:
                return processes.run(
                    [os.path.abspath(found), *arguments], stdin=prompt, timeout=seconds, cwd=folder, env=env
                )
            except SettingError as error:
                raise Blocked(str(error)) from None


def _path_with(program: str) -> str:
    """A script's interpreter, such as node, often lies beside it and outside cron's PATH."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(os.path.abspath(program))])


def _unwrapped(stdout: str) -> tuple[str, bool]:
    """The reply, and whether it reports an error, also from inside `claude --output-format json`."""
    with suppress(ValueError, RecursionError):
        match json.loads(stdout):
            case {"type": "result", "result": str(result)} as envelope:
                return result, bool(envelope.get("is_error"))
    return stdout, False


def _own_words(output: str, prompt: str) -> str:
    """Codex echoes the prompt, and a transcript that mentions a usage limit must not pause anything."""
    echoed = {line.strip() for line in prompt.splitlines()}
    lines = [line for line in map(str.strip, output.splitlines()) if line and line not in echoed]
    return "\n".join(reversed(lines[-_LAST_LINES:]))


def _is_notice(text: str) -> bool:
    return len(text) <= _LONGEST_NOTICE and (text.startswith("API Error") or not {"{", "["} & set(text))
