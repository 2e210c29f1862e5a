import pytest

from reflect.kiln.notes import parse_note
from reflect.kiln.targets import slug


@pytest.mark.parametrize(
    ("title", "name"),
    [
        (
            "Never edit the schema dump by hand, always migrate",
            "never-edit-the-schema-dump-by-hand-always-migrate",
        ),
        ("Ask before logging in", "ask-before-logging-in"),
        (
            "Run the database migrations before the tests, because the fixtures need the newest columns",
            "run-the-database-migrations-before-the-tests",
        ),
        ("Keep the generated client in step with the…", "keep-the-generated-client-in-step"),
        ("依" * 100, "依" * 66),
        ("x" * 100, "x" * 72),
    ],
)
def test_a_file_name_ends_on_a_whole_word(title, name):
    assert slug(title) == name


@pytest.mark.parametrize("line", ["aliases: [Pager rota, On call]", "alias: Pager rota, On call"])
def test_aliases_may_hold_spaces(line):
    assert parse_note("a.md", f"---\n{line}\nsaid_in: ²\n---\n".encode()).aliases == ["Pager rota", "On call"]


def test_a_drawing_is_titled_by_its_file_name():
    assert parse_note("Plan.md", b"---\nexcalidraw-plugin: parsed\n---\n# Excalidraw Data\n").title == "Plan"
