import shutil

import pytest

from reflect import projects
from reflect.projects import UNKNOWN, normalise_remote, project_at, project_of, project_of_session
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


SHOP = "git@example.com:acme/shop.git"


def lesson_from(folder):
    """The `project` and `root_commit` of a lesson that is learned in `folder` now."""
    return tuple(projects.front_matter(project_of(folder)).values())


def clone(source, folder, remote):
    git(source, "clone", "-q", source, folder)
    git(folder, "remote", "set-url", "origin", remote)
    return folder


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("git@github.com:acme/shop.git", "ssh://git@ssh.github.com:443/acme/shop.git"),
        ("git@github.com:acme/shop.git", "git@github.com-work:acme/shop.git"),
        ("https://www.github.com/acme/shop", "git@work.github.com:acme/shop"),
        ("https://git.example.com/acme/shop", "office:acme/shop.git"),
        ("git@ssh.dev.azure.com:v3/acme/web/shop", "https://me@dev.azure.com/acme/web/_git/shop"),
        ("https://acme.visualstudio.com/web/_git/shop", "acme@vs-ssh.visualstudio.com:v3/acme/web/shop"),
        ("https://code.example.com/scm/web/shop.git", "ssh://git@code.example.com:7999/web/shop.git"),
    ],
)
def test_a_remote_may_be_spelled_another_way(tmp_path, one, other):
    first, second = make_repository(tmp_path / "a", one), make_repository(tmp_path / "b", other)
    assert project_at(first).covers(project_of(second)) and project_at(second).covers(project_of(first))


@pytest.mark.parametrize("other", ["git@example.org:acme/shop.git", "git@example.com:globex/shop.git"])
def test_a_name_alone_does_not_join_two_repositories(tmp_path, other):
    first, second = make_repository(tmp_path / "a/shop", SHOP), make_repository(tmp_path / "b/shop", other)
    assert not project_at(second).covers(*lesson_from(first))


def test_lessons_survive_a_first_push_a_rename_and_a_move(tmp_path):
    shop = make_repository(tmp_path / "shop")
    unpushed = lesson_from(shop)
    git(shop, "remote", "add", "origin", SHOP)
    pushed = lesson_from(shop)
    git(shop, "remote", "set-url", "origin", "git@example.com:acme/storefront.git")
    moved = shop.rename(tmp_path / "storefront")
    assert project_of(moved) == "example.com/acme/storefront"
    assert project_at(moved).covers(*unpushed) and project_at(moved).covers(*pushed)
    second_clone = clone(moved, tmp_path / "again", "git@example.com:acme/storefront.git")
    assert project_at(second_clone).covers(*unpushed)


def test_a_lesson_from_before_the_first_push_holds_on_a_machine_that_never_saw_that(tmp_path):
    shop = make_repository(tmp_path / "shop", SHOP)
    assert project_at(shop).covers(git(shop, "rev-parse", "HEAD"))


def test_a_first_commit_names_a_repository_that_was_seen_empty(tmp_path):
    git(tmp_path, "init", "-q", "new")
    assert project_of(tmp_path / "new") is None
    git(tmp_path / "new", "commit", "-q", "--allow-empty", "-m", "Start")
    assert project_of(tmp_path / "new") == git(tmp_path / "new", "rev-parse", "HEAD")


def test_a_fork_and_its_original_share_lessons_both_ways(tmp_path):
    shop = make_repository(tmp_path / "shop", SHOP)
    fork = clone(shop, tmp_path / "fork", "git@example.com:someone/shop.git")
    assert project_at(fork).covers(*lesson_from(shop)) and project_at(shop).covers(*lesson_from(fork))
    assert not project_at(fork).covers(project_of(shop))
    git(fork, "remote", "add", "upstream", SHOP)
    assert project_at(fork).covers(project_of(shop))


@pytest.mark.parametrize("template_remote", [None, "git@example.com:acme/starter.git"])
def test_copies_of_a_template_stay_apart(tmp_path, template_remote):
    template = make_repository(tmp_path / "starter", template_remote)
    shop = clone(template, tmp_path / "shop", SHOP)
    blog = clone(template, tmp_path / "blog", "git@example.com:acme/blog.git")
    for copy in (shop, blog):
        git(copy, "remote", "add", "template", "git@example.com:acme/starter.git")
    assert not project_at(blog).covers(*lesson_from(shop))
    from_template = lesson_from(template)
    assert not project_at(blog).covers(*from_template)


def test_another_repository_in_the_same_folder_inherits_nothing(tmp_path):
    lesson = lesson_from(make_repository(tmp_path / "work", SHOP))
    shutil.rmtree(tmp_path / "work")
    assert not project_at(make_repository(tmp_path / "work", "git@example.com:acme/blog")).covers(*lesson)


def test_a_submodule_gets_its_parents_lessons_and_a_stray_clone_does_not(tmp_path):
    shop = make_repository(tmp_path / "shop", SHOP)
    library = make_repository(tmp_path / "library")
    git(shop, "-c", "protocol.file.allow=always", "submodule", "add", "-q", library, "libs/my orders")
    inside = project_at(shop / "libs/my orders")
    assert inside.name == project_of(library) and inside.covers(*lesson_from(shop))
    assert not project_at(make_repository(shop / "stray")).covers(*lesson_from(shop))


def test_a_repository_seen_before_needs_no_git(tmp_path, monkeypatch):
    shop = make_repository(tmp_path / "shop", SHOP)
    first = project_at(shop)
    monkeypatch.setenv("PATH", "")
    assert project_at(shop) == first


def test_a_moment_without_git_does_not_rename_a_project(tmp_path, monkeypatch):
    shop = make_repository(tmp_path / "shop", SHOP)
    first = project_at(shop)
    git(shop, "remote", "add", "upstream", "git@example.com:other/store.git")
    with monkeypatch.context() as without_git:
        without_git.setenv("PATH", "")
        assert project_at(shop) == first
    assert project_at(shop).covers("example.com/other/store")


@pytest.mark.parametrize("sign", ["seen", "branch", "not pruned", "none"])
def test_a_session_whose_worktree_is_gone(tmp_path, sign):
    shop = make_repository(tmp_path / "code/shop", SHOP)
    make_repository(tmp_path / "code/blog", "git@example.com:acme/blog.git")
    tree = tmp_path / "code/refunds"
    git(shop, "worktree", "add", "-q", "-b", "fix/refunds", tree)
    if sign == "seen":
        project_at(tree)
    shutil.rmtree(tree)
    if sign != "not pruned":
        git(shop, "worktree", "prune")
    found = project_of_session(str(tree / "src"), branch="fix/refunds" if sign == "branch" else "")
    assert found == (UNKNOWN if sign == "none" else "example.com/acme/shop")


def test_a_deleted_neighbour_with_a_like_name_is_not_taken_for_a_worktree(tmp_path):
    make_repository(tmp_path / "code/shop", SHOP)
    assert project_of_session(str(tmp_path / "code/shop-admin"), branch="main") == UNKNOWN


def test_a_session_that_began_above_its_repository(tmp_path):
    shop, blog = make_repository(tmp_path / "code/shop", SHOP), make_repository(tmp_path / "code/blog")
    above = str(tmp_path / "code")
    assert project_of_session(above, visited=[f"{shop}/new.py", "/tmp/x", "a\0"]) == "example.com/acme/shop"
    assert project_of_session(above, visited=[str(shop), str(blog)]) == project_of_session(above) == UNKNOWN
    assert not any(project_at(folder).covers(UNKNOWN) for folder in (shop, above))


def test_a_session_with_no_sign_of_a_project_has_none(tmp_path):
    assert project_of_session("") is project_of_session(str(tmp_path)) is None
