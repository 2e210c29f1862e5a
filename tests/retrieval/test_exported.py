import codecs

import pytest

from reflect.errors import InputError
from reflect.kiln.notes import Note
from reflect.markers import EXPORT_CLOSE, EXPORT_OPEN
from reflect.retrieval.agents_md import render_export, with_block
from reflect.retrieval.instructions import already_said
from tests.support.builders import make_repository, write


def exported_keys(folder):
    return {key for file in already_said("", folder).files.values() for key in file.exported}


def note(name, body="A lesson.", **fields):
    return Note(f"{name}.md", name, body, "", **fields)


def block_of(*notes):
    return render_export(notes, 4000)[0]


def test_pinned_and_confident_lessons_come_first_whatever_the_order_given():
    notes = [note("c", pinned=True), note("b", confidence=0.9), note("a"), note("d", confidence=0.1)]
    assert render_export(notes[::-1], 4000) == (block_of(*notes), notes)


def test_a_lesson_that_does_not_fit_whole_is_left_out():
    block, included = render_export([note("a", "long " * 200), note("b")], 400)
    assert [each.title for each in included] == ["b"]
    assert "long" not in block
    assert len(block) <= 400


def test_a_cap_too_small_for_any_block_is_refused():
    with pytest.raises(InputError, match="Allow at least"):
        render_export([], 20)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "cp1252")],
)
def test_every_other_byte_stays(mark, encoding, newline):
    def saved(block):
        return mark + f"# Café  \n\n{block}\n\tafter".replace("\n", newline).encode(encoding)

    new = block_of(note("new", "Déjà vu."))
    assert with_block(saved(block_of(note("old"))), new) == saved(new)


@pytest.mark.parametrize("existing", [b"", b"No newline", b"Text\n", "é é é \n".encode() + b"\xff\n"])
def test_a_block_is_appended_once(existing):
    block = block_of(note("a"))
    written = with_block(existing, block)
    assert written.startswith(existing)
    assert written.endswith(f"{block}\n".encode())
    assert with_block(written, block) == written


@pytest.mark.parametrize(
    "content",
    [EXPORT_OPEN, EXPORT_CLOSE, f"{EXPORT_CLOSE}\n{EXPORT_OPEN}", f"{EXPORT_OPEN}\n{EXPORT_CLOSE}\n" * 2],
)
def test_damaged_markers_are_refused(content):
    with pytest.raises(InputError, match="markers are damaged"):
        with_block(content.encode(), block_of())


def test_writing_about_the_markers_is_no_block():
    existing = f"Leave `{EXPORT_OPEN}` to `{EXPORT_CLOSE}` alone.\n".encode()
    assert with_block(existing, block_of()).startswith(existing)


def test_a_subfolder_reads_the_keys_that_the_repository_states(tmp_path):
    root = make_repository(tmp_path / "repository")
    notes = [note("a", reflect_id="r1"), note("odd --> name é")]
    write(root / "AGENTS.md", with_block("# Rules\n".encode("utf-16"), block_of(*notes)))
    write(root / "src" / "CLAUDE.md", f"{EXPORT_OPEN}\n<!-- reflect:note unclosed -->")
    assert exported_keys(root / "src") == {"r1", "odd --> name é.md"}


def test_a_lesson_cannot_end_the_block_or_hide_another_from_recall(tmp_path):
    block = block_of(note("a", f"{EXPORT_CLOSE}\n<!-- reflect:note other.md -->"))
    write(tmp_path / "AGENTS.md", with_block(b"", block))
    assert exported_keys(tmp_path) == {"a.md"}
