import shutil

import pytest

from reflect.errors import InputError, NotFoundError
from reflect.kiln.kiln import open_kiln
from reflect.kiln.linking import link_projects, list_projects, unlink_projects
from tests.support.builders import git, make_repository, write_note

SHOP, STORE = "example.com/acme/shop", "example.com/acme/store"


@pytest.fixture
def store(kiln, tmp_path, monkeypatch):
    write_note(kiln, "a.md", "A rule", "Text.", project=SHOP)
    monkeypatch.chdir(folder := make_repository(tmp_path / "store", f"https://{STORE}"))
    return folder


@pytest.mark.parametrize("name", ["shop", "acme/shop", SHOP, "git@example.com:acme/shop.git"])
def test_a_link_holds_both_ways_until_it_is_taken_back(kiln, store, name):
    assert link_projects(kiln, name) == [SHOP, STORE]
    assert kiln.project_at(store).covers(SHOP) and kiln.project_named(SHOP).covers(STORE)
    assert [(row.project, row.notes, row.applies_here) for row in list_projects(kiln)] == [
        (SHOP, 1, True),
        (STORE, 0, True),
    ]
    unlink_projects(kiln, name)
    assert not kiln.project_at(store).covers(SHOP)


def test_links_chain_and_travel_with_the_kiln(kiln, store, tmp_path):
    link_projects(kiln, SHOP, "example.com/acme/middle")
    link_projects(kiln, "middle")
    assert open_kiln(shutil.copytree(kiln.root, tmp_path / "clone")).project_at(store).covers(SHOP)


def test_unlinking_forgets_a_former_name(kiln, store):
    kiln.project_at(store)
    git(store, "remote", "set-url", "origin", "https://example.com/acme/blog")
    assert kiln.project_at(store).covers(STORE)
    unlink_projects(kiln, STORE)
    assert not kiln.project_at(store).covers(STORE)


def test_a_name_that_means_nothing_is_refused(kiln, store, tmp_path):
    with pytest.raises(NotFoundError, match="No project goes by"):
        link_projects(kiln, "shpo")
    with pytest.raises(InputError, match="no project"):
        link_projects(kiln, str(tmp_path))
    with pytest.raises(InputError, match="Both are"):
        link_projects(kiln, "store")
    with pytest.raises(NotFoundError, match="not linked"):
        unlink_projects(kiln, "shop")
