"""Small real files for tests to work on."""

import json
import subprocess
from pathlib import Path

from reflect import locations
from reflect.kiln import queue


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def write_note(kiln, path, title, body, **fields):
    header = "".join(f"{key}: {json.dumps(value)}\n" for key, value in {"title": title, **fields}.items())
    return write(kiln.root / path, f"---\n{header}---\n{body}\n")


def write_user_config(lines):
    return write(locations.user_config_file(), f"[plugins.reflection]\n{lines}\n")


def write_chat(path, *turns):
    """A message array in which the person says each of `turns` and the assistant answers briefly."""
    messages = []
    for turn in turns:
        messages += [{"role": "user", "content": turn}, {"role": "assistant", "content": "Done."}]
    return write(path, json.dumps(messages))


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    command = ["git", "-C", str(folder), *identity, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def make_repository(folder, remote=None):
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "commit", "-q", "--allow-empty", "-m", f"Start {folder}")
    if remote:
        git(folder, "remote", "add", "origin", remote)
    return folder


def write_proposal(kiln, name, title, body="The lesson.", **fields):
    """A proposal as a person or Crucible would write it."""
    fields = {"source": "reflection", "status": "proposed", **fields}
    write_note(kiln, f".crucible/proposals/{name}.md", title, body, **fields)
    return queue.find(kiln, name)


def lesson(title, quote, text=None, **fields):
    """One proposal in a model reviewer's reply."""
    return {"title": title, "lesson": text or f"{title}.", "quotes": [quote], **fields}


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
