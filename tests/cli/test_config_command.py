import json
import tomllib
from pathlib import Path

import pytest
from typer.testing import CliRunner

from reflect import locations
from reflect.cli.config import config
from reflect.config import KILN_CONFIG
from reflect.config_file import remove_setting, store_setting
from reflect.errors import SettingError
from tests.support.builders import write, write_user_config


def run(*arguments):
    return CliRunner().invoke(config, list(map(str, arguments)), catch_exceptions=False)


def value_of(key):
    return json.loads(run("get", key, "--json").stdout)


def test_each_value_comes_with_its_origin(kiln, monkeypatch):
    user = write_user_config('timeout = 30\nmin_turns = 9\nignore = ["diary"]')
    write(kiln.root / KILN_CONFIG, '[plugins.reflection]\nmin_turns = 2\nignore = ["drafts"]\n')
    monkeypatch.setenv("REFLECT_MAX_PROPOSALS", "1")
    rows = {row["key"]: row for row in json.loads(run("list", "--json").stdout)}
    expected = {"timeout": "user", "min_turns": "kiln", "max_proposals": "environment", "store": "default"}
    assert {key: rows[key]["origin"] for key in expected} == expected
    assert rows["ignore"]["value"] == ["diary", "drafts"]
    assert rows["ignore"]["sources"] == [str(user), str(kiln.root / KILN_CONFIG)]
    assert (run("get", "min_turns").stdout, value_of("provider")) == ("2\n", "builtin")
    assert "store" not in run("list", "--changed").stdout.split()


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("min_turns", "5", 5),
        ("enabled", "false", False),
        ("min_confidence", "0", 0),
        ("model", "1.10", "1.10"),
        ("command", 'llm -s "a \\ b" --日本', 'llm -s "a \\ b" --日本'),
        ("never_read", "~/a, ~/b", ["~/a", "~/b"]),
        ("never_read", "", []),
    ],
)
def test_a_value_is_stored_with_its_type_even_with_no_kiln(key, typed, value):
    run("set", key, typed)
    assert value_of(key) == value
    run("unset", key)
    assert key not in Path(locations.user_config_file()).read_text()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_comments_line_endings_and_other_tables_stay(tmp_path, encoding):
    before = "# mine\r\n[plugins.reflection]\r\nmin_turns = 2  # für mich\r\n\r\n[other]\r\na = 1\r\n"
    path = write(tmp_path / "config.toml", before.encode(encoding))
    store_setting(path, "min_turns", 4)
    store_setting(path, "model", "small")
    assert 'model = "small"\r\n' in path.read_bytes().decode(encoding)
    remove_setting(path, "model")
    assert path.read_bytes() == before.replace("= 2", "= 4").encode(encoding)


@pytest.mark.parametrize(
    "before",
    [
        "",
        "# only a comment",
        "[plugins.other]\na = 1\n[more]\nb = 2",
        '[[plugins.reflection.routes]]\npath = "~/work"\n',
        '[plugins.reflection]\ntimeout = 9\n[more]\nb = 2\n[[plugins.reflection.routes]]\npath = "~/work"\n',
        "plugins.reflection.timeout = 9\n",
        "[plugins]\nreflection = { timeout = 9 }\n",
    ],
)
def test_a_setting_lands_in_our_table_however_the_file_is_laid_out(tmp_path, before):
    path = write(tmp_path / "config.toml", before)
    store_setting(path, "min_turns", 4)
    expected = tomllib.loads(before)
    expected.setdefault("plugins", {}).setdefault("reflection", {})["min_turns"] = 4
    assert tomllib.loads(path.read_text()) == expected


def test_a_value_is_changed_where_it_takes_effect(kiln, monkeypatch):
    run("set", "min_turns", "2", "--in-kiln")
    assert KILN_CONFIG in run("set", "min_turns", "4").stdout
    assert "has no effect here" in run("set", "min_turns", "7", "--user").stderr
    assert "It is now 7" in run("unset", "min_turns").stderr
    assert KILN_CONFIG in run("set", "notes_dir", "lessons").stdout
    assert "# min_turns = 3" in (kiln.root / KILN_CONFIG).read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["min_turn", "2"], "Did you mean `min_turns`"),
        (["min_turns", "-1"], "greater than or equal to 0"),
        (["default_kiln", "a\0b"], "NUL character"),
        (["model", ""], "config unset model"),
        (["command", "sh", "--in-kiln"], "A kiln may not set"),
        (["notes_dir", "../out", "--in-kiln"], "A kiln may not set"),
    ],
)
def test_a_bad_value_is_refused_and_nothing_is_written(kiln, arguments, message):
    before = (kiln.root / KILN_CONFIG).read_bytes()
    with pytest.raises(SettingError, match=message):
        run("set", *arguments)
    assert (kiln.root / KILN_CONFIG).read_bytes() == before
    assert not Path(locations.user_config_file()).exists()


def test_a_config_that_stops_every_other_command_can_be_mended(kiln):
    write_user_config('min_turn = 2\ntimeout = "soon"')
    assert "still wrong" in run("unset", "min_turn").stderr
    run("set", "timeout", "30")
    assert value_of("timeout") == 30


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("preset", "foo", "no preset"),
        ("eval_preset", "foo", "no preset"),
        ("notes_dir", "../out", "outside the kiln"),
        ("notes_dir", ".hidden", "hidden"),
        ("skills_dir", "../out", "leaves the kiln"),
        ("default_kiln", "../km", "full path"),
        ("default_kiln", "/nonexistent", "not a kiln"),
        ("api_key_file", "sk-canary", "full path"),
        ("base_url", "notaurl", "not a URL"),
        ("embedder_url", "me:canary@localhost:9", "not a URL"),
        ("api_key_env", "sk-ant-api03-canary", "name of a variable"),
        ("store_key_env", "gsk_canary0123456789ABCDEFGH", "name of a variable"),
    ],
)
def test_a_value_that_would_break_later_commands_is_refused(kiln, key, value, message):
    with pytest.raises(SettingError, match=message) as refusal:
        run("set", key, value)
    assert "canary" not in str(refusal.value) and not Path(locations.user_config_file()).exists()


def test_sound_values_are_stored(kiln):
    sound = {"preset": "claude", "api_key_env": "MY_KEY_2", "base_url": "http://[::1]:9/v1"}
    for key, value in (sound | {"default_kiln": str(kiln.root), "notes_dir": str(kiln.root / "a")}).items():
        run("set", key, value)
        assert value_of(key) == value


def test_a_config_that_holds_such_values_opens_and_shows_no_key(kiln):
    write_user_config('preset = "foo"\nnotes_dir = "../out"\napi_key_env = "sk-ant-canary"')
    listed = run("list", "--json").stdout
    assert "../out" in listed and "canary" not in listed


@pytest.mark.parametrize("comma", [",", ""])
@pytest.mark.parametrize("wanted", [["journal", "hr", "tax"], ["hr"], ["tax", "journal"], ["tax"], []])
def test_entries_that_stay_in_a_list_keep_their_comments(tmp_path, wanted, comma):
    lines = f'ignore = [\n  "journal", # my diary\n  # "old",\n  "hr"{comma} # people\n]\n'
    path = write(tmp_path / "config.toml", f"[plugins.reflection]\n{lines}")
    store_setting(path, "ignore", wanted)
    after = path.read_text()
    assert sorted(tomllib.loads(after)["plugins"]["reflection"]["ignore"]) == sorted(wanted)
    for entry, comment in (("journal", "# my diary"), ("hr", "# people")):
        assert entry not in wanted or any(entry in line and comment in line for line in after.splitlines())
    assert '# "old",' in after
