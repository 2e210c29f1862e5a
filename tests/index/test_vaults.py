"""Vaults as people keep them."""

import base64
import os
import random

import pytest

from reflect.index.chunk import chunks, prose
from reflect.index.local import Index
from reflect.kiln.kiln import open_kiln
from reflect.kiln.notes import Note
from reflect.retrieval import client
from tests.support.builders import write, write_note
from tests.support.indexing import found, recalled, write_many, write_pnpm, write_three

NOISE = base64.b64encode(random.Random(1).randbytes(3000)).decode()
LINES = "\n".join(NOISE[start : start + 64] for start in range(0, len(NOISE) - 64, 64))
SHAPES = '{"type": "excalidraw", "elements": [' + '{"type": "rectangle", "x": 10},' * 50 + "]}"


def test_a_note_is_found_and_recalled_by_its_alias(kiln):
    write_three(kiln)
    write_note(kiln, "mail.md", "Mail relay", "It is restarted by hand.", aliases=["Albatross", "Postbote"])
    assert found(kiln, "Postbote")[0] == "mail.md"
    assert recalled(kiln, "add a retry to Albatross") == ["mail.md"]


@pytest.mark.parametrize(
    "packed",
    [
        f"%%\n## Drawing\n```compressed-json\n{NOISE[:256]}\n\n{NOISE[256:512]}\n```\n%%",
        f"%%\n# Drawing\n```json\n{SHAPES}\n```\n%%",
        f"![](data:image/png;base64,{NOISE})",
        LINES,
        random.Random(2).randbytes(900).hex(),
    ],
    ids=["excalidraw", "excalidraw as json", "inline image", "base64", "hexadecimal"],
)
def test_packed_data_is_no_prose(packed):
    note = Note("a.md", "Plan", f"The oven goes left.\n\n{packed}\n\nThe sink goes right.", "")
    assert len(chunks(note)) == 1
    assert len(prose(note)) < 60 and "oven" in prose(note) and "sink" in prose(note)


@pytest.mark.parametrize(
    "text", ["-" * 300, "9f86d081884c7d65" * 4 + " is the image. " * 20, "a/long/path/" * 30]
)
def test_what_only_looks_packed_stays(text):
    assert prose(Note("a.md", "Plan", text, "")) == text.strip()


def test_a_linked_folder_is_named(kiln, tmp_path):
    write(tmp_path / "elsewhere/rota.md", "Mondays.")
    (kiln.root / "runbooks").symlink_to(tmp_path / "elsewhere")
    for told in (client.index_status(kiln).problems, client.sync(kiln).warnings):
        assert ["runbooks/" in line for line in told] == [True]


def test_a_folder_that_cannot_be_read_is_named_and_keeps_its_notes(kiln, monkeypatch):
    write_three(kiln)
    client.select(kiln)
    listing = os.scandir

    def refusing(path):  # permissions do not stop root, as whom tests may run
        if str(path).endswith("food"):
            raise PermissionError(13, "Permission denied")
        return listing(path)

    monkeypatch.setattr(os, "scandir", refusing)
    assert "food/potatoes.md" in [note.path for note in client.select(kiln)]
    assert "Cannot read food/" in client.index_status(kiln).problems[0]


def test_only_a_notes_broken_front_matter_is_warned_about(kiln):
    write(kiln.root / "daily.md", "---\ncreated: {{date}} {{time}}: x\n---\n")
    write(kiln.root / "meeting.md", "---\nwhen: <% tp.date.now() %>: x\n---\n")
    write(kiln.root / "Templates/book.md", "---\nauthor: [\n---\n")
    write(kiln.root / "contemplates.md", "---\nauthor: [\n---\nWith {{braces}} in its text.")
    assert len(client.select(kiln)) == 4
    assert [line.split()[0] for line in client.index_status(kiln).problems] == ["contemplates.md"]


@pytest.mark.parametrize("guard", ["2026-01-02", "{1: 2, [a]: b}", "&loop [*loop]", "!!binary aGk="])
def test_any_guard_can_be_indexed(kiln, guard):
    write(kiln.root / "a.md", f"---\nguard: {guard}\n---\nText.")
    assert [note.path for note in client.select(kiln)] == ["a.md"]


def test_a_retired_note_is_still_found(kiln):
    write_pnpm(kiln, retired=True)
    assert (found(kiln, "pnpm"), found(kiln, "pnpm", shared_only=True)) == (["pnpm.md"], [])


def test_a_first_index_reads_and_embeds_lessons_first(kiln):
    write_pnpm(kiln, "lessons/pnpm.md", reflect_id="one")
    write_many(kiln, 120)

    def stop(done, total):
        raise KeyboardInterrupt

    with Index(open_kiln(kiln.root, notes_dir="lessons")) as index:
        with pytest.raises(KeyboardInterrupt):
            index.scan(progress=stop)
        assert "lessons/pnpm.md" in index.waiting_notes()
        index.scan()
        with pytest.raises(KeyboardInterrupt):
            index.embed(stop)
        assert index.waiting_notes() and "lessons/pnpm.md" not in index.waiting_notes()
