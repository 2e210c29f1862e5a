import pytest

import reflect
from reflect.doctor import privacy, reviewer
from reflect.kiln.notes import parse_note
from tests.support.builders import write, write_user_config


def warnings(checks):
    return [f"{check.detail} {check.remedy}" for check in checks if check.status == "warning"]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("---\nprivate: ture\n---\nText", "`private: ture` may mean `private: true`"),
        ("---\nprivate:\n---\nText", "`private:` may mean"),
        ("---\n{title: Pay, private: maybe}\n---\nText", "neither true nor false"),
        ("---\nis_private: true\n---\nText", "`is_private: true`"),
        ("---\nshare: false\n---\nText", "`share: false`"),
        ("---\ntags: [private/health]\n---\nText", "tagged `private`"),
        ("# Pay\n\nprivate: true\n", "outside its front matter"),
        ("```yaml\n---\nprivate: true\n---\n```\nText", "outside its front matter"),
        ("Text</private>", "never opened"),
        ("<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> other\n", "git conflict"),
    ],
)
def test_a_note_that_is_private_by_doubt_is_named_with_the_reason(kiln, content, reason):
    write(kiln.root / "pay.md", content)
    assert parse_note("pay.md", content.encode()).private
    (warning,) = warnings(privacy.notes(kiln))
    assert warning.startswith("pay.md is kept from agents") and reason in warning


@pytest.mark.parametrize(
    "content",
    [
        "---\nprivate: false\n---\nText",
        "---\nprivate: 'No'  # for now\nproject: shop\npriority: high\npinned: true\n---\nText",
        "---\ntitle: 'Set private: true there'\nprivate_key_path: a.pem\ntags: [private-fields]\n---\n",
        "Set `private: true` there, and use #private fields.\n\nPrivate: only the class sees it.",
        'Like this:\n\n```yaml\nprivate: true\n```\n\n    "private": true,\n\nprivate:\n    int count;',
        "A conflict looks like this:\n\n```\n<<<<<<< HEAD\nOne\n=======\nTwo\n>>>>>>> other\n```\n",
        "Wrap it in `<private>` and `</private>`.\n\nHeading\n=======\n",
    ],
)
def test_a_note_that_only_speaks_of_privacy_is_shared(content):
    assert not parse_note("a.md", content.encode()).private


def test_a_plain_mark_and_a_note_that_is_not_shared_anyway_need_no_warning(kiln):
    write(kiln.root / "plain.md", "---\nprivate: true\n---\nText")
    write(kiln.root / "diary/doubt.md", "---\nprivate: ture\n---\nText")
    assert warnings(privacy.notes(reflect.open_kiln(ignore=["diary"]))) == []


def test_a_pattern_that_hides_nothing_is_named(kiln, tmp_path):
    write(kiln.root / "journal/monday.md", "Text")
    write(kiln.root / "pay.md", "Text")
    patterns = f'["jurnal", "{kiln.root}/journal", "[[pay]]", "journal, old"]'
    write_user_config(f'ignore = {patterns}\nnever_read = ["{tmp_path}/cleints", "{tmp_path}", "diary"]')
    misspelled, missing = warnings(privacy.patterns(reflect.open_kiln()))
    assert "`jurnal` matches no note. Did you mean `journal`?" in misspelled
    assert "cleints, which does not exist" in missing


def test_what_a_preset_cannot_switch_off_is_named(kiln, home, tmp_path, monkeypatch):
    program = write(tmp_path / "bin/codex", "#!/bin/sh\necho ok\n")
    program.chmod(0o755)
    write(home / ".codex/AGENTS.md", "My own rules.")
    monkeypatch.setenv("CODEX_API_KEY", "metered")
    opened = reflect.open_kiln(preset="codex", command=[str(program)])
    (warning,) = warnings(reviewer.models(opened))
    assert "AGENTS.md to each review" in warning
    assert "CODEX_API_KEY is not passed on" in next(reviewer.keys(opened)).detail
    (warning,) = warnings(reviewer.models(reflect.open_kiln(preset="claude", command=[str(program)])))
    assert "`claude` is not used" in warning
