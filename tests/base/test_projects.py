import pytest

from reflect.projects import normalise_remote, project_of
from tests.support.builders import git, make_repository


@pytest.mark.parametrize(
    "url",
    [
        "git@github.com:Acme/Shop.git",
        "https://github.com/acme/shop",
        "https://ci:hunter2@github.com/acme/shop.git/",
        "ssh://git@github.com:22/acme/shop.git",
    ],
)
def test_every_form_of_a_remote_is_one_project(url):
    assert normalise_remote(url) == "github.com/acme/shop"


def test_folder_names_do_not_make_projects(tmp_path):
    """thedotmack/claude-mem#1939"""
    first, second = make_repository(tmp_path / "a/api"), make_repository(tmp_path / "b/api")
    git(first, "worktree", "add", "-q", tmp_path / "feature")
    (first / "src").mkdir()
    assert project_of(first) == git(first, "rev-parse", "HEAD") != project_of(second)
    assert project_of(tmp_path / "feature") == project_of(first / "src") == project_of(first)


def test_a_git_hooks_variables_do_not_change_the_project(tmp_path, monkeypatch):
    mine = make_repository(tmp_path / "mine", "git@example.com:me/mine")
    monkeypatch.setenv("GIT_DIR", str(make_repository(tmp_path / "other") / ".git"))
    assert project_of(mine) == "example.com/me/mine"


def test_a_folder_outside_git_has_no_project(tmp_path):
    assert project_of(tmp_path) is None
    assert project_of(tmp_path / "gone", "https://example.com/a/b.git") == "example.com/a/b"
