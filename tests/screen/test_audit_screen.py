from reflect.kiln.notes import read_note
from reflect.notes.audit import audit_notes
from tests.support.builders import snapshot, write_note
from tests.support.terminal import OnScreen

LESSONS = {
    "a": "Always squash commits before merging.",
    "b": "Never squash commits before merging.",
    "c": "Store timestamps in UTC.",
    "d": "Always store the timestamps in UTC.",
}


def test_each_finding_is_settled_with_a_key_that_can_be_undone(kiln):
    for name, text in LESSONS.items():
        write_note(kiln, f"{name}.md", f"Rule {name}", text, reflect_id=name)
    before = snapshot(kiln.root)
    with OnScreen("notes", "audit", "--review") as screen:
        shown = screen.shows("1/2  conflict")
        assert LESSONS["a"] in shown and LESSONS["b"] in shown
        screen.press("f", then="2/2  duplicate")
        assert [finding.kind for finding in audit_notes(kiln).findings] == ["duplicate"]
        screen.press("u2", then="Retired a.md")
        screen.press("u", then="1/2")
        assert snapshot(kiln.root) == before
        screen.press("1m2", then="2 settled, 0 left")
    assert (read_note(kiln.root, "b.md").retired, read_note(kiln.root, "c.md").replaced_by) == (True, "[[d]]")
