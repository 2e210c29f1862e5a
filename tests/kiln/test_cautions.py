import pytest

from tests.support.builders import write_proposal


@pytest.mark.parametrize(
    ("body", "fields", "words"),
    [
        ("This codebase has no default exports.", {}, "This codebase"),
        ("Only in this\nproject: use tabs.", {}, "this project"),
        ("Use tabs in this repository.", {"project": "a.io/shop"}, None),
        ("Use tabs in this repository.", {"kind": "update", "target": "tabs.md"}, None),
        ("Use tabs everywhere, not just in this repo.", {}, None),
        ("Use tabs in this report.", {}, None),
    ],
)
def test_only_a_global_note_that_speaks_of_one_project_is_flagged(kiln, body, fields, words):
    expected = [f"says “{words}” but is global, so it would be recalled in every project"] if words else []
    assert write_proposal(kiln, "a", "A rule", body, **fields).warnings == expected
