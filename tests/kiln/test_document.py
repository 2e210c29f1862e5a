import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from reflect.errors import InputError
from reflect.kiln.document import Document
from reflect.kiln.notes import parse_note


@given(st.binary(max_size=200).filter(lambda data: b"\0" not in data and data[:1] not in (b"\xff", b"\xfe")))
def test_any_bytes_come_back_unchanged(data):
    for content in (data, b"---\n" + data + b"\n---\nbody"):
        document = Document.parse(content)
        assert isinstance(document.fields, dict)
        assert document.to_bytes() == content


@given(st.text(), st.lists(st.text(), min_size=1, max_size=3))
def test_any_value_reads_back_the_same_in_other_yaml_parsers(title, tags):
    document = Document.parse(Document().with_fields({"title": title, "tags": tags}).to_bytes())
    assert document.fields == yaml.safe_load(document.header) == {"title": title, "tags": tags}


def test_a_change_keeps_comments_quoting_and_line_endings():
    before = (
        b"---\r\n# top\r\nb: no  # why\r\ngone:\r\n- x\r\n\r\n- y\r\n# next\r\na: [1,  2]\r\n---\r\n  text"
    )
    after = Document.parse(before).with_fields({"gone": None, "pinned": True}).to_bytes()
    assert after == b"---\r\n# top\r\nb: no  # why\r\n# next\r\na: [1,  2]\r\npinned: true\r\n---\r\n  text"


def test_a_key_that_only_appears_inside_a_value_is_left_alone():
    document = Document.parse(b"---\nnote: |\n  status: keep\nstatus: drop\n---\nstatus: keep\n")
    assert document.without(["status"]).content == "---\nnote: |\n  status: keep\n---\nstatus: keep\n"


def test_toml_front_matter_stays_toml():
    document = Document.parse(b'+++\ntitle = "T"\nstatus = "x"\n[extra]\nstatus = 1\n+++\nbody')
    changed = document.with_fields({"status": None, "pinned": True})
    assert changed.content == '+++\ntitle = "T"\npinned = true\n[extra]\nstatus = 1\n+++\nbody'


def test_a_header_that_cannot_be_spliced_is_refused():
    with pytest.raises(InputError, match="own line"):
        Document.parse(b"---\n{title: a, status: b}\n---\n").without(["status"])


def test_broken_front_matter_is_read_key_by_key():
    note = parse_note("a.md", b"---\ntitle: a: b\ncreated: {{date}}\ntags: [x, y]\n---\nbody")
    assert (note.title, note.tags, note.body) == ("a: b", ["x", "y"], "body")
    assert "line 2" in note.problem


def test_prose_between_two_rules_is_not_taken_for_front_matter():
    assert "A quotation" in parse_note("a.md", b"---\nA quotation\n---\nbody").body


@pytest.mark.parametrize("nested", ["a: " + "[" * 100_000, "a:\n" + "- " * 100_000 + "x"])
def test_deep_nesting_is_a_problem_and_not_a_crash(nested):
    assert "nests deeper" in Document.parse(f"---\n{nested}\n---\n".encode()).problem


@pytest.mark.parametrize(
    "content",
    [
        "---\nprivate: true\n---\n",
        "---\ntitle: a: b\nprivate: yes\n---\n",
        "---\nPrivate: 'True'\n---\n",
        "---\nprivate: true\nnever closed",
        "+++\nprivate = true\n+++\n",
        "\ufeff---\r\nprivate: true\r\n---\r\n",
    ],
)
def test_a_private_mark_counts_in_any_state_of_the_header(content):
    assert parse_note("a.md", content.encode()).private
