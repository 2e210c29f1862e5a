import json

import pytest

from reflect.guards.guard import Guard
from reflect.guards.history import try_guards
from tests.support.builders import make_repository, write, write_note, write_proposal


def write_session(home, name, folder, *steps, result="ok"):
    """A Claude Code session. A step is a shell line, or ("Edit", path), or None for another prompt."""
    contents = []
    for number, step in enumerate([None, *steps]):
        if step is None:
            contents.append(("user", "carry on"))
            continue
        tool, arguments = (
            ("Bash", {"command": step}) if isinstance(step, str) else ("Edit", {"file_path": step[1]})
        )
        contents.append(
            ("assistant", [{"type": "tool_use", "id": f"c{number}", "name": tool, "input": arguments}])
        )
        contents.append(("user", [{"type": "tool_result", "tool_use_id": f"c{number}", "content": result}]))
    envelope = {"sessionId": name, "cwd": str(folder)}
    records = [
        envelope | {"type": role, "uuid": f"{name}-{place}", "message": {"role": role, "content": content}}
        for place, (role, content) in enumerate(contents)
    ]
    project = str(folder).replace("/", "-").replace("_", "-")
    write(
        home / f".claude/projects/{project}/{name}.jsonl", "".join(json.dumps(row) + "\n" for row in records)
    )


@pytest.fixture
def shop(tmp_path, home):
    shop = make_repository(tmp_path / "shop", "git@example.com:acme/shop.git")
    write_session(home, "a", shop, "git push", "git push", ("Edit", str(shop / "db/schema.sql")), None)
    write_session(home, "b", shop, "git push origin", "TOKEN=" + "q7Zp" * 8 + " npm publish")
    write_session(home, "c", shop, "git push", "echo npm publish")
    write_session(home, "d", shop, ("Edit", str(shop / "cart.py")))
    write_session(home, "elsewhere", make_repository(tmp_path / "blog"), "git push", "npm publish")
    return shop


def test_a_guard_fires_on_the_past_as_it_would_have(kiln, shop):
    guards = [
        Guard(command=("git push",)),
        Guard(command=("git push",), action="block"),
        Guard(command=("git push",), action="remind"),
        Guard(command=("npm publish",)),
        Guard(file=("db/",)),
        Guard(finish=True),
        Guard(command=("git stash",)),
    ]
    tests = try_guards(kiln, guards, shop)
    assert {test.sessions for test in tests} == {4}
    assert [test.fired for test in tests] == [3, 4, 3, 1, 1, 2, 0]
    assert [test.nags for test in tests] == [True, True, False, False, False, False, False]
    assert "q7Zp" not in tests[3].examples[0]
    assert tests[4].examples == ["edit db/schema.sql"]


def test_the_commands_list_and_try_notes_and_proposals(kiln, shop, cli):
    write_note(kiln, "push.md", "Lint first", "Always.", guard={"command": ["git push"]})
    write_note(kiln, "typo.md", "Typo", "Always.", guard={"comand": ["ls"]})
    write_proposal(
        kiln, "abc", "Do not publish", guard={"command": ["npm publish"]}, project="example.com/acme/shop"
    )
    listed = cli.json("guards", "list", cwd=shop)
    assert [(row["path"], row["in_force"]) for row in listed] == [("push.md", True), ("typo.md", False)]
    assert "comand" in listed[1]["summary"]
    (tried,) = cli.json("guards", "test", cwd=shop)
    assert (tried["title"], tried["sessions"], tried["fired"]) == ("Lint first", 4, 3)
    assert "1 time in this project's last 4 sessions" in cli("guards", "test", "abc").stdout


def test_a_call_that_a_guard_stopped_counts_too(kiln, shop, home):
    denial = "Hook denied this call: <reflect-notes>\nNot run.\n</reflect-notes>"
    write_session(home, "e", shop, "yarn add left-pad", result=denial)
    [tried] = try_guards(kiln, [Guard(command=("yarn",))], shop)
    assert (tried.fired, tried.examples) == (1, ["yarn add left-pad"])
