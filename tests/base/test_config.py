import pytest

from reflect import locations, routing
from reflect.config import KILN_CONFIG
from reflect.errors import KilnError, SettingError
from reflect.kiln.create import init_kiln, store_setting
from reflect.kiln.kiln import open_kiln
from tests.support.builders import git, make_repository, write, write_user_config


def kiln_config(kiln, lines, encoding="utf-8"):
    write(kiln.root / KILN_CONFIG, f"[plugins.reflection]\n{lines}\n".encode(encoding))


def test_flags_beat_variables_which_beat_the_kiln_which_beats_the_user(kiln, monkeypatch):
    write_user_config("min_turns = 1")
    assert open_kiln().settings.min_turns == 1
    kiln_config(kiln, "min_turns = 2")
    assert open_kiln().settings.min_turns == 2
    monkeypatch.setenv("REFLECT_MIN_TURNS", "4")
    assert open_kiln().settings.min_turns == 4
    assert open_kiln(min_turns=5).settings.min_turns == 5


def test_a_model_makes_anthropic_the_provider(kiln):
    assert kiln.settings.reviewer == "builtin"
    assert open_kiln(model="claude-haiku-4-5").settings.reviewer == "anthropic"


def test_a_pasted_crucible_config_loads_quietly(kiln):
    write(
        locations.user_config_file(),
        '[llm]\ndefault = "x"\n[plugins.reflection]\nmax_proposals = 2\nmax_iterations_cap = 3\n',
    )
    assert (open_kiln().settings.max_proposals, open_kiln().notices) == (2, [])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "latin-1"])
def test_a_config_loads_however_it_was_saved(kiln, encoding):
    kiln_config(kiln, 'notes_dir =\xa0"leçons"\r', encoding)
    assert open_kiln().settings.notes_dir == "leçons"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[plugins.reflection]\nmax_proposal = 2", "Did you mean `max_proposals`"),
        ("[plugins.reflection]\nmin_turns = -1", "`min_turns`.*greater than or equal to 0"),
        ('[plugins.reflection]\nprovider = "ollama"', "`provider`.*'openai'"),
        ("[plugins.reflection]\nmodel = haiku", "not valid TOML.*line 2"),
        ("min_turns = 1", r"Put it under \[plugins.reflection\]"),
        ("[plugins.reflect]\nmin_turns = 1", r"Put it under \[plugins.reflection\]"),
    ],
)
def test_a_bad_setting_names_its_cause(kiln, content, message):
    write(kiln.root / KILN_CONFIG, content)
    with pytest.raises(SettingError, match=message):
        open_kiln()


def test_a_mistyped_variable_names_the_nearest(kiln, monkeypatch):
    monkeypatch.setenv("REFLECT_MIN_TURN", "1")
    assert "REFLECT_MIN_TURNS" in open_kiln().notices[0]


def test_exclusions_add_up_across_layers(kiln, monkeypatch):
    write_user_config('ignore = ["journal"]')
    kiln_config(kiln, "ignore = []")
    monkeypatch.setenv("REFLECT_IGNORE", "a, b")
    assert open_kiln().settings.ignore == ["journal", "a", "b"]


def test_the_kiln_is_the_named_then_the_nearest_then_the_routed_then_the_default(kiln, tmp_path, monkeypatch):
    near, routed, named = (init_kiln(tmp_path / name).kiln.root for name in ("near", "routed", "named"))
    assert routing.find_kiln(str(tmp_path / "work/app")) == str(kiln.root)
    write_user_config(f'[[plugins.reflection.routes]]\npath = "{tmp_path}/work"\nkiln = "{routed}"')
    assert routing.find_kiln(str(tmp_path / "work/app")) == str(routed)
    assert routing.find_kiln(str(tmp_path / "workshop")) == str(kiln.root)
    assert routing.find_kiln(str(near / "a/b")) == str(near)
    monkeypatch.setenv("CRUCIBLE_KILN", str(named))
    assert routing.find_kiln(str(near)) == str(named)


def test_crucibles_data_folder_in_the_home_folder_is_no_kiln(home, monkeypatch):
    (home / ".crucible").mkdir()
    monkeypatch.chdir(home)
    with pytest.raises(KilnError, match="reflect init"):
        open_kiln()


def test_a_route_chooses_the_reviewer_for_its_projects(kiln, tmp_path):
    route = f'[[plugins.reflection.routes]]\npath = "{tmp_path}/work"\nprovider = "builtin"'
    write_user_config(f'model = "claude-haiku-4-5"\n{route}')
    assert kiln.for_folder(str(tmp_path / "work/app")).settings.reviewer == "builtin"
    assert kiln.for_folder(str(tmp_path / "play")).settings.reviewer == "anthropic"


def test_storing_a_setting_keeps_the_other_lines(tmp_path):
    path = write(
        tmp_path / "c.toml",
        '# mine\n[plugins.reflection]\nshare = [\n "a]", # x\n] # why\n[llm]\nshare = 1\n',
    )
    store_setting(path, "share", ["b"])
    assert path.read_text() == '# mine\n[plugins.reflection]\nshare = [\n "b",\n] # why\n[llm]\nshare = 1\n'


def test_a_worktree_elsewhere_follows_its_repositorys_route(kiln, tmp_path):
    git(make_repository(tmp_path / "work/app"), "worktree", "add", "-q", tmp_path / "feature")
    write_user_config(
        f'[[plugins.reflection.routes]]\npath = "{tmp_path}/work"\nkiln = "/team"\nmin_turns = 9'
    )
    assert routing.find_kiln(str(tmp_path / "feature")) == "/team"
    assert kiln.for_folder(str(tmp_path / "feature")).settings.min_turns == 9
