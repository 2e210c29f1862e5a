import json
import re
import subprocess
import sys

import pytest

import reflect
from reflect.config import Settings
from reflect.review.prompt import ProposedLesson, ReviewReply
from scripts.command_tree import command_tree
from scripts.generate import ROOT, generated_files

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_command_reference_and_completions_match_the_cli():
    stale = [name for name, content in generated_files().items() if page(name) != content]
    assert not stale, "run `make generated`"


def test_every_command_and_flag_in_the_docs_exists():
    commands = {command.name: command for command in command_tree().walk()}
    wrong = []
    for path in PAGES:
        for line in re.findall(r"(?m)(?:^(?:\$ )?|`)reflect ([a-z][^`\n#|]*)", page(path)):
            words = re.sub(r""""[^"]*"|'[^']*'""", "", line).partition(" -- ")[0].split()
            command = commands.get(" ".join(words[:2])) or commands.get(words[0])
            known = (
                {"--help", *(flag for option in command.options for flag in option.flags)} if command else ()
            )
            if not command or any(word.startswith("--") and word not in known for word in words):
                wrong.append(f"{path.name}: reflect {line}")
    assert wrong == []


def test_every_setting_is_documented():
    assert [name for name in Settings.model_fields if f"`{name}`" not in page("docs/settings.md")] == []


def test_every_page_is_listed_in_the_readme():
    assert [path.name for path in PAGES[1:] if f"docs/{path.name}" not in page("README.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page(path))
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_the_documented_reply_is_the_schema():
    reply = json.loads(re.search(r"```json\n(.*?)```", page("docs/reviewing.md"), re.S)[1])
    assert ReviewReply.model_validate(reply).model_dump() == reply
    assert set(reply["proposals"][0]) == set(ProposedLesson.model_fields)


def test_the_python_example_runs_and_the_page_names_the_whole_api(tmp_path):
    documented = page("docs/python-api.md")
    (tmp_path / "kiln-example").symlink_to(ROOT / "kiln-example")
    example = re.search(r"```python\n(.*?)```", documented, re.S)[1]
    assert (
        "pnpm"
        in subprocess.run([sys.executable, "-c", example], capture_output=True, text=True, check=True).stdout
    )
    assert [name for name in reflect.__all__ if not re.search(rf"`{name}\b", documented)] == []
