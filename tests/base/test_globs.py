import random
import subprocess
import unicodedata
from fnmatch import fnmatchcase

import pytest

from reflect import globs

PIECES = ["a", "b", "ab", "*", "*", "?", "[ab]", "[!a]", "[a-c]", ".go"]


def made_up_pattern(rng):
    def name():
        return (
            "**" if rng.random() < 0.15 else "".join(rng.sample(PIECES[:4] + PIECES[5:], rng.randint(1, 2)))
        )

    return "/" * (rng.random() < 0.2) + "/".join(name() for _ in range(rng.randint(1, 3)))


def made_up_path(rng):
    return "/".join(rng.choice(["a", "b", "c", "ab", "ba", "a.go"]) for _ in range(rng.randint(1, 4)))


def test_it_agrees_with_git(tmp_path):
    rng = random.Random(1)
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    cases = []
    for number in range(150):
        pattern = made_up_pattern(rng) + "/" * (rng.random() < 0.2)
        (tmp_path / str(number)).mkdir()
        (tmp_path / str(number) / ".gitignore").write_text(pattern + "\n")
        cases += [(number, pattern, made_up_path(rng)) for _ in range(20)]
    asked = "".join(f"{number}/{path}\n" for number, _, path in cases)
    command = ["git", "check-ignore", "--stdin"]
    ignored = set(
        subprocess.run(command, cwd=tmp_path, input=asked, text=True, capture_output=True).stdout.split()
    )
    assert len(ignored) > 200
    for number, pattern, path in cases:
        assert globs.matches(pattern, path) == (f"{number}/{path}" in ignored), (pattern, path)


def test_what_hides_covers_both_git_and_the_shell():
    rng = random.Random(2)
    for _ in range(3000):
        pattern, path = made_up_pattern(rng).replace("[!a]", "b").replace("?", "a"), made_up_path(rng)
        if globs.matches(pattern, path) or fnmatchcase(path, pattern):
            assert globs.hides(pattern, path), (pattern, path)


def test_the_caller_chooses_whether_case_counts():
    assert not globs.matches("*.SQL", "db/schema.sql")
    assert globs.matches("*.SQL", "db/schema.sql", fold_case=True)


def test_a_later_pattern_takes_a_path_out():
    assert globs.matches_any(["*.go", "!*_test.go"], "cmd/main.go")
    assert not globs.matches_any(["*.go", "!*_test.go"], "cmd/main_test.go")


@pytest.mark.parametrize(
    ("pattern", "path"),
    [
        ("secret", "Secret/a.md"),
        ("[old]", "x/[old]/a.md"),
        ("Privé", unicodedata.normalize("NFD", "privé/a")),
    ],
)
def test_notes_and_folders_are_hidden_alike(pattern, path):
    assert globs.hides(pattern, path)
    assert globs.hides_folder(pattern, f"/home/me/{path}")


def test_a_full_path_is_anchored():
    assert globs.hides_folder("/work", "/work/shop")
    assert globs.hides_folder("/", "/work/shop")
    assert not globs.hides_folder("/work", "/home/work/shop")


@pytest.mark.parametrize("pattern", ["*a" * 200 + "b", "**/" * 200 + "b", "[" * 5000, "\\", "[!]", "[]"])
def test_no_pattern_backtracks_or_fails(pattern):
    path = "a" * 300 + "/a" * 100
    assert not globs.matches(pattern, path)
    assert not globs.hides(pattern, path)


@pytest.mark.parametrize(
    "pattern",
    ["/home/me/clients", "diary, clients", "{diary,clients}", "me\\clients", "'clients'", "$HOME/clients"],
)
def test_a_pattern_that_is_written_a_little_differently_still_hides(pattern, monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    assert globs.hides_folder(pattern, "/home/me/clients/acme")
    assert any(globs.hides(meaning, "clients/a.md") for meaning in globs.meanings(pattern, "/home/me"))
    assert not any(globs.hides(meaning, "work/a.md") for meaning in globs.meanings(pattern, "/home/me"))
