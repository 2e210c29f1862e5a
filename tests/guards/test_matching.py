import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reflect.errors import InputError
from reflect.guards.guard import Guard, parse_guard
from reflect.guards.own_commands import decides
from reflect.guards.shell import simple_commands
from reflect.guards.triggers import Call, relative_to


def sets_off(call, trigger):
    """The hook looks only at the triggers whose clue it finds, so every match must have one."""
    matched = call.sets_off(trigger)
    assert not matched or any(clue in call.text for clue in trigger.clues())
    return matched


def matches(pattern, line):
    (trigger,) = Guard(command=(pattern,)).triggers()
    return sets_off(Call(line), trigger)


@pytest.mark.parametrize(
    "line",
    [
        "git commit --amend",
        "git -C sub commit -a --no-edit --amend",
        "/usr/bin/git commit --amend",
        "git add . && git commit --amend || true",
        "true; git commit --amend &",
        "ls\ngit commit --amend",
        "yes | git commit --amend",
        "(cd sub; git commit --amend)",
        "{ git commit --amend; }",
        'echo "$(git commit --amend)"',
        "echo `git commit --amend`",
        "A=1 B='x y' git commit --amend",
        "sudo -u deploy -E git commit --amend",
        "env -i A=1 git commit --amend",
        "timeout -s KILL 30 nice -n 5 git commit --amend",
        "time git commit --amend",
        "ls | xargs -n 1 git commit --amend",
        "bash -c 'git commit --amend'",
        "bash -euo pipefail -c 'git commit --amend'",
        """sudo /bin/zsh -lc "cd x && sh -c 'git commit --amend'" """,
        "eval 'git commit --amend'",
        "if true; then git commit --amend; fi",
        "for f in a b; do git commit $f --amend; done",
        "git commit \\\n  --amend",
        "g\\it 'commit' \"--amend\"",
        "git commit >log --amend",
        "ls && git commit 2>&1 --amend",
        "git commit -F - <<END --amend\nwords\nEND",
        "cat > f <<END && git commit --amend\nwords\nEND",
        "cat <<'END' > f\nit's\nEND\ngit commit --amend",
        "git commit -m \"$(cat <<'END'\nIt's done (really)\nEND\n)\" --amend",
        "git log | grep fix | head -3\ngit commit --amend && echo ok",
        "a | b | c # why\nd | e | f >log\nA=1 git commit --amend 2>&1 | tail -3",
        "echo a\n\\git commit --amend",
        "sudo -iu bob git commit --amend",
        "sudo -uroot git commit --amend",
        "env -S 'git commit --amend'",
    ],
)
def test_a_command_is_found_wherever_it_runs(line):
    assert matches("git commit --amend", line)


@pytest.mark.parametrize(
    "line",
    [
        "git commit",
        "git --amend commit",
        "git commit; echo --amend",
        "git commit -m 'no --amend here'",
        "git commit --amended",
        "legit commit --amend",
        "echo git commit --amend",
        "echo 'git commit --amend'",
        'grep "a; git commit --amend" notes.md',
        "ls # git commit --amend",
        "cat <<END\ngit commit --amend\nEND",
        "git commit -m \"$(cat <<'END'\ngit commit --amend\nEND\n)\"",
        "bash script.sh 'git commit --amend'",
        "command -v git commit --amend",
        "ssh host git commit --amend",
        "echo 'unclosed; git commit --amend",
        "a | b | git commit\necho --amend && true",
    ],
)
def test_words_that_are_not_that_command_pass(line):
    assert not matches("git commit --amend", line)


@pytest.mark.parametrize(
    ("pattern", "line", "expected"),
    [
        ("npm", "pnpm install", False),
        ("pytest", "uv run pytest", False),
        ("sudo", "sudo make", True),
        ("git push --force", "git push --force-with-lease", False),
        ("kubectl --context", "kubectl --context=prod get pods", True),
        ("./deploy.sh", "./deploy.sh prod", True),
        ("deploy.sh", "scripts/deploy.sh", True),
        ("scripts/deploy.sh", "other/deploy.sh", False),
        ("git .*", "git push", False),
        ("rm *", "rm file", False),
        ("git commit -m 'work in progress'", 'git commit -m "work in progress"', True),
        ("export DEBUG=1", "export DEBUG=1", True),
        ("echo it's", 'echo "it\'s"', True),
    ],
)
def test_a_pattern_is_plain_words(pattern, line, expected):
    assert matches(pattern, line) is expected


@settings(max_examples=200)
@given(st.text("ab $(){}`'\"\\\n;&|<>#=-c\ud800", max_size=40))
def test_any_line_can_be_read(line):
    assert all(words for words in simple_commands(f"sh -c {line}"))


@pytest.mark.parametrize(
    ("globs", "path", "expected"),
    [
        (["*_test.go"], "/shop/pkg/cart_test.go", True),
        (["db/schema.sql"], "/shop/db/schema.sql", True),
        (["db/schema.sql"], "../db/schema.sql", True),
        (["db/schema.sql"], "db/schema.sql", False),
        (["./db/"], "/shop/db/old/x.sql", True),
        (["*.sql", "!seed.sql"], "/shop/seed.sql", False),
        (["*.sql"], "/shopping/x.sql", False),
    ],
)
def test_files_match_from_the_projects_root(globs, path, expected):
    (trigger,) = Guard(file=tuple(globs)).triggers()
    call = Call(paths=relative_to("/shop", "/shop/web", [path]))
    assert sets_off(call, trigger) is expected


def test_a_project_is_found_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    assert relative_to(str(tmp_path / "real"), str(tmp_path / "link"), ["a.sql"])[0] == "a.sql"


def test_a_guard_is_read_leniently_and_has_defaults():
    guard = parse_guard({"command": "git push", "file": ["*.sql", " "], "finish": True})
    assert guard.as_fields() == {"command": ["git push"], "file": ["*.sql"], "finish": True}
    assert [trigger.action for trigger in guard.triggers()] == ["pause", "remind", "pause"]
    assert parse_guard({"action": "block"}) is None


@pytest.mark.parametrize(
    "raw",
    [
        "git push",
        {"commands": ["ls"]},
        {"command": [1]},
        {"finish": "soon"},
        {"command": "x", "action": "deny"},
    ],
)
def test_a_malformed_guard_is_explained(raw):
    with pytest.raises(InputError) as raised:
        parse_guard(raw)
    assert raised.value.remedy


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("reflect proposals accept abc", True),
        ("cd x && ~/.local/bin/reflect --kiln k notes pin a.md", True),
        ("python3 -m reflect notes guard a.md --command ls", True),
        ("uvx --from reflect-kiln reflect proposals accept --all", True),
        ("reflect proposals list -f ids | xargs reflect proposals accept", True),
        ("reflect proposals accept abc; reflect proposals accept --help", True),
        ("/opt/bin/reflect uninstall --purge", True),
        ("reflect config set enabled false", True),
        ("reflect config get enabled", False),
        ("reflect proposals accept --help", False),
        ("reflect proposals add --title 'notes pin' --body b", False),
        ("grep 'reflect proposals accept' README.md", False),
        ("echo reflect proposals accept", False),
        ("uvx reflect-kiln notes pin a", True),
        ("uvx --from reflect-kiln reflect --kiln k notes pin a", True),
        ("reflect notes audit --review", True),
        ("reflect notes audit", False),
        ("reflect search notes edit", False),
    ],
)
def test_an_agent_deciding_for_the_person_is_noticed(line, expected):
    assert decides(line) is expected
