"""Settings: what they are, where they come from, and which a kiln may not set."""

import json
import os
import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import get_close_matches
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, NamedTuple, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from reflect import files, globs, locations, markers, text
from reflect.errors import ReflectError, SettingError

KILN_CONFIG = f"{locations.KILN_FOLDER}/reflect.toml"
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"

Provider = Literal["builtin", "anthropic", "openai", "command"]
Origin = Literal["default", "user", "kiln", "route", "environment", "flag"]
Fraction = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Names = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
CollectionName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{1,62}[A-Za-z0-9]$")]


class Route(BaseModel):
    """Sends the projects under `path` to their own kiln. Any other key is a setting for their sessions."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    path: str = Field(min_length=1)
    kiln: str | None = None
    personal: bool | None = (
        None  # also recall the default kiln? A route to another kiln does not, unless told
    )


class Settings(BaseModel):
    """docs/settings.md describes each."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    enabled: bool = True
    model: str | None = None
    provider: Provider | None = None
    base_url: str | None = None
    command: str | list[str] | None = None
    preset: str | None = None
    api_key_env: str | None = None
    api_key_file: str | None = None
    context_tokens: int | None = Field(None, ge=1024)
    price_in: Amount | None = None
    price_out: Amount | None = None
    min_turns: int = Field(3, ge=0)
    max_proposals: int = Field(5, ge=0)
    min_confidence: Fraction | None = None  # None: the fitted floor
    timeout: float = Field(120, gt=0, le=86400)

    eval_model: str | None = None
    eval_provider: Provider | None = None
    eval_base_url: str | None = None
    eval_command: str | list[str] | None = None
    eval_preset: str | None = None
    eval_threshold: Fraction = 0.6
    traces: bool = False
    trace_threshold: Fraction = 0.6

    notes_dir: str = "."
    skills_dir: str = f"{locations.KILN_FOLDER}/skills"
    share: Names = []
    ignore: Names = []

    recall_chars: int = Field(2000, ge=400, le=9000)
    briefing_chars: int = Field(5000, ge=0)
    auto_watch: bool = True
    watch_idle: float = Field(1800, gt=0)
    embedder: str = DEFAULT_EMBEDDER
    embedder_url: str | None = None
    embedder_key_env: str | None = None
    store: Literal["chroma", "qdrant", "milvus", "memory"] = "chroma"
    store_url: str | None = None
    store_key_env: str | None = None
    collection: CollectionName = "notes"
    trace_collection: CollectionName = "reasoning"

    daily_calls: int = Field(100, ge=0)
    daily_spend: Amount = 1.0
    max_pending: int = Field(30, ge=1)
    idle_minutes: Amount = 120
    sweep_days: Amount = 30
    never_read: Names = []
    default_kiln: str | None = None
    routes: list[Route] = []

    @property
    def reviewer(self) -> Provider:
        """The provider in effect."""
        return self.provider or ("command" if self.preset else "anthropic" if self.model else "builtin")

    @property
    def reviewer_name(self) -> str:
        if self.reviewer == "builtin":
            return self.reviewer
        return self.model or (self.preset if self.reviewer == "command" else None) or self.reviewer


# A kiln may come from a stranger, so it chooses no command, endpoint, key, cap or outside folder.
USER_ONLY = frozenset(
    {"base_url", "command", "api_key_env", "api_key_file", "eval_base_url", "eval_command"}
    | {"preset", "eval_preset"}
    | {"embedder_url", "embedder_key_env", "store_url", "store_key_env", "price_in", "price_out"}
    | {"daily_calls", "daily_spend", "never_read", "default_kiln", "routes"}
)
# Exclusions add up, so that no layer can expose what another has hidden.
ADDED_UP = ("ignore", "never_read")
_FOLDERS = ("notes_dir", "skills_dir", "embedder")
_CRUCIBLE_ONLY = ("max_iterations_cap",)
_NOT_SETTINGS = ("REFLECT_KILN", markers.OWN_RUN_VARIABLE)


def user_settings() -> Settings:
    """The user's config file alone."""
    return Settings.model_construct(**_read_table(Path(locations.user_config_file()), []))


class Layer(NamedTuple):
    """The values that one place gives."""

    origin: Origin
    values: dict[str, Any]


def load_settings(
    root: Path, *, trusted: bool, flags: Mapping[str, object] | None = None, folder: str | None = None
) -> tuple[Settings, list[str]]:
    """The settings for the kiln at `root` and for work in `folder`, with notices for the person."""
    layers, notices = load_layers(root, trusted=trusted, flags=flags, folder=folder)
    settings = merged(layers)
    ignored = [meaning for pattern in settings.ignore for meaning in globs.meanings(pattern, str(root))]
    return settings.model_copy(update={"ignore": ignored}), notices


def load_layers(
    root: Path | None, *, trusted: bool, flags: Mapping[str, object] | None = None, folder: str | None = None
) -> tuple[list[Layer], list[str]]:
    """Each place that settings come from, the weakest first, and notices for the person."""
    notices: list[str] = []
    user = _read_table(Path(locations.user_config_file()), notices)
    given = {key: value for key, value in (flags or {}).items() if value is not None}
    layers = [Layer("user", user)]
    if root:
        layers.append(Layer("kiln", _kiln_table(root, notices) if trusted else _exclusions(root)))
    layers += [
        Layer("route", _route_table(user.get("routes", []), folder, notices)),
        Layer("environment", checked(_environment_table(notices), "the REFLECT_ variables", notices)),
        Layer("flag", checked(given, "the options", notices)),
    ]
    return layers, notices


def merged(layers: Sequence[Layer]) -> Settings:
    """The settings in effect, from checked layers. A later layer overrides an earlier one."""
    values = {key: value for layer in layers for key, value in layer.values.items()}
    for key in ADDED_UP:
        values[key] = [pattern for layer in layers for pattern in layer.values.get(key, [])]
    return Settings.model_construct(**values)


def kiln_may_set(root: Path, key: str, value: Any) -> bool:
    """Whether the kiln's own file is believed when it gives this value."""
    return key not in USER_ONLY and not (key in _FOLDERS and _leaves(root, value))


def from_text(key: str, value: str) -> object:
    """A value as it is typed in a variable or on the command line. A list takes commas, or JSON."""
    if get_origin(Settings.model_fields[key].annotation) is not list:
        return value
    try:
        return json.loads(value) if value.startswith("[") else [part.strip() for part in value.split(",")]
    except ValueError:
        return [value]


def _kiln_table(root: Path, notices: list[str]) -> dict[str, Any]:
    table = _read_table(root / KILN_CONFIG, notices)
    for key in list(table):
        if not kiln_may_set(root, key, table[key]):
            del table[key]
            notices.append(
                f"Ignored `{key}` in {KILN_CONFIG}: commands, endpoints, keys, caps and folders outside "
                f"the kiln come only from you. Set it in {locations.user_config_file()}."
            )
    return table


def _exclusions(root: Path) -> dict[str, Any]:
    """All that is taken from a kiln that is not trusted: `ignore` can only narrow what is shared."""
    try:
        table = _parse_toml(text.decode(files.read_bytes(root / KILN_CONFIG)))["plugins"]["reflection"]
        return checked({"ignore": table["ignore"]}, KILN_CONFIG, [])
    except (OSError, ValueError, LookupError, TypeError, RecursionError, ReflectError):
        return {}


def _leaves(root: Path, folder: str) -> bool:
    if folder.startswith("~") or ".git" in PurePosixPath(folder.lower()).parts:
        return True
    return not locations.is_within(os.path.realpath(root / folder), str(root))


def _route_table(routes: Iterable[Route], folder: str | None, notices: list[str]) -> dict[str, Any]:
    tables = {
        locations.absolute(route.path): checked(
            route.model_extra or {}, f"the route for {route.path}", notices
        )
        for route in routes
    }
    covering = locations.routes_over(folder or "", list(tables))
    return {key: value for path in covering for key, value in tables[path].items()}


def _environment_table(notices: list[str]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for name, value in os.environ.items():
        if not name.startswith("REFLECT_") or name in _NOT_SETTINGS or not value:
            continue
        key = name.removeprefix("REFLECT_").lower()
        if key not in Settings.model_fields:
            if nearest := nearest_setting(key):
                notices.append(f"Ignored {name}: no such setting. Did you mean REFLECT_{nearest.upper()}?")
        else:
            table[key] = from_text(key, value)
    return table


def _read_table(path: Path, notices: list[str]) -> dict[str, Any]:
    try:
        document = _parse_toml(text.decode(files.read_bytes(path)))
    except FileNotFoundError:
        return {}
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise SettingError(f"{path} is not valid TOML: {error}.", remedy="Correct that line.") from None
    plugins = document.get("plugins", {})
    table = plugins.get("reflection", {}) if isinstance(plugins, dict) else None
    if not isinstance(table, dict):
        raise SettingError(
            f"{path}: `plugins.reflection` must be a table.", remedy="Write [plugins.reflection]."
        )
    # A misplaced exclusion would expose what it is meant to hide, so it is never passed over.
    if stray := _stray_setting(document, ADDED_UP if table else Settings.model_fields, table):
        raise SettingError(
            f"{path}: `{stray}` is outside our table.", remedy="Put it under [plugins.reflection]."
        )
    return checked(table, str(path), notices)


def _parse_toml(content: str) -> dict[str, Any]:
    content = content.replace("\r\n", "\n").replace("\r", "\n")
    try:
        return tomllib.loads(content)
    except tomllib.TOMLDecodeError:  # text copied from a web page brings no-break spaces
        return tomllib.loads(content.replace("\xa0", " "))


def _stray_setting(document: Mapping[str, Any], keys: Collection[str], ours: object) -> str | None:
    """A setting at the top level, or in a table whose name is nearly ours."""
    tables = [document] + [
        table
        for parent in (document, *document.values())
        if isinstance(parent, dict)
        for name, table in parent.items()
        if name.lower().startswith("ref") and isinstance(table, dict) and table is not ours
    ]
    return next((key for table in tables for key in table if key in keys), None)


def checked(table: Mapping[str, Any], origin: str, notices: list[str]) -> dict[str, Any]:
    """The known settings in `table`, with their proper types. Raises `SettingError` for a bad one."""
    known = {key: value for key, value in table.items() if key in Settings.model_fields}
    for key in sorted(table.keys() - known.keys() - set(_CRUCIBLE_ONLY)):
        if nearest := nearest_setting(key):
            raise SettingError(f"Unknown setting `{key}` in {origin}.", remedy=f"Did you mean `{nearest}`?")
        notices.append(f"Ignored the unknown setting `{key}` in {origin}. See docs/settings.md.")
    if key_with_nul := next((key for key, value in known.items() if _holds_nul(value)), None):
        raise SettingError(f"`{key_with_nul}` in {origin} holds a NUL character.", remedy="Remove it.")
    return {key: _typed(key, value, origin) for key, value in known.items()}


def _typed(key: str, value: object, origin: str) -> Any:
    try:
        return _validator(key).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        raise SettingError(
            f"Bad value {text.clip(repr(first['input']), 60)} for `{key}` in {origin}.",
            remedy=f"{first['msg']}.",
        ) from None


@cache
def _validator(key: str) -> TypeAdapter[Any]:
    """One for each setting that is given, since building one for them all would slow every command."""
    return TypeAdapter(Settings.model_fields[key].rebuild_annotation())


def _holds_nul(value: object) -> bool:
    """No path, command or address can hold one."""
    if isinstance(value, dict | list):
        return any(map(_holds_nul, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and "\0" in value


def nearest_setting(key: str) -> str | None:
    """The setting that `key` may be a misspelling of."""
    return next(iter(get_close_matches(key.lower(), Settings.model_fields, n=1, cutoff=0.75)), None)
