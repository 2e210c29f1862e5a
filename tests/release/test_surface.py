"""Programs written against release 7eaf624 keep working. A later release may only add."""

import inspect
import json
from pathlib import Path

import pytest

import reflect
from tests.support import surface

RELEASED = json.loads((Path(__file__).parents[1] / "fixtures/release-1/surface.json").read_text())
OPTIONAL_KINDS = ("VAR_POSITIONAL", "VAR_KEYWORD")


def test_the_48_names_are_still_public():
    assert len(RELEASED["names"]) == 48
    assert [name for name in RELEASED["names"] if name not in reflect.__all__] == []


@pytest.mark.parametrize("name", RELEASED["signatures"])
def test_a_released_call_still_binds_the_same_way(name):
    released = RELEASED["signatures"][name]
    today = surface.parameters(getattr(reflect, name))
    positional = [parameter for parameter in released if parameter[1].startswith("POSITIONAL")]
    assert today[: len(positional)] == positional
    assert [parameter for parameter in released if parameter not in today] == []
    added = [parameter for parameter in today if parameter not in released]
    assert [
        name for name, kind, default in added if default == "required" and kind not in OPTIONAL_KINDS
    ] == []


@pytest.mark.parametrize("name", RELEASED["members"])
def test_a_released_type_keeps_its_members(name):
    assert set(RELEASED["members"][name]) <= set(surface.members(getattr(reflect, name)))


def test_each_error_is_still_caught_by_the_same_handlers():
    today = surface.error_bases()
    for name, bases in RELEASED["errors"].items():
        assert set(bases) <= set(today[name]), name


def test_every_command_and_flag_is_still_there():
    today = surface.commands()
    for name, released in RELEASED["commands"].items():
        assert set(released["flags"]) <= set(today[name]["flags"]), name
        assert today[name]["required"] <= released["required"], name
        assert today[name]["arguments"] >= released["arguments"], name


def test_every_public_function_says_what_it_does():
    functions = [getattr(reflect, name) for name in reflect.__all__]
    assert [item.__name__ for item in functions if inspect.isfunction(item) and not item.__doc__] == []
