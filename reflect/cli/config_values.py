"""Values of the right type that would still break a later command.

Only `config set` refuses them: a file that holds one must still open, so that it can be mended.
"""

import os
import re
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

from reflect import locations
from reflect.errors import SettingError, TargetError
from reflect.kiln import targets
from reflect.kiln.kiln import current_folder

KEY_VARIABLES = ("api_key_env", "embedder_key_env", "store_key_env")


def require_usable(key: str, value: object, root: Path | None) -> None:
    """Raise `SettingError` if the value cannot work. `root` is the kiln here, if there is one."""
    if not isinstance(value, str):
        return
    if key in ("preset", "eval_preset"):
        from reflect.models import presets

        presets.chosen(value, [], None)
    elif key in KEY_VARIABLES and not is_variable_name(value):
        raise SettingError(
            f"`{key}` takes the name of a variable, and not the key itself.",
            remedy="Export the key in a variable such as MY_API_KEY, and give that name.",
        )
    elif key in ("base_url", "eval_base_url", "embedder_url", "store_url"):
        _require_url(key, value)
    elif key in ("default_kiln", "api_key_file"):
        _require_place(key, value)
    elif key == "notes_dir":
        _require_notes_folder(value, root)
    elif key == "skills_dir" and os.path.normpath(value).split(os.sep)[0] == os.pardir:
        raise SettingError("That `skills_dir` leaves the kiln.", remedy="Give the folder's full path.")


def is_variable_name(value: str) -> bool:
    """Some keys are valid names too. They show by a long run that mixes letters and digits, or cases."""
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", value):
        return False
    runs = [run for run in value.split("_") if len(run) >= 20]
    return value in os.environ or all(run.isalpha() and (run.isupper() or run.islower()) for run in runs)


def _require_url(key: str, value: str) -> None:
    """The value is not repeated, since a URL may hold a password."""
    try:
        parts = urlsplit(value.strip())
        has_scheme = parts.scheme in ("http", "https") or (key == "store_url" and bool(parts.scheme))
        if has_scheme and parts.hostname and parts.port != 0:
            return
    except ValueError:
        pass
    example = "http://localhost:6333" if key == "store_url" else "http://localhost:11434/v1"
    raise SettingError(f"That `{key}` is not a URL.", remedy=f"Write it like {example}.")


def _require_place(key: str, value: str) -> None:
    if not os.path.isabs(os.path.expanduser(value)):
        # What was given for a key's file may be the key.
        full = f", such as {locations.absolute(value)}" if os.path.exists(value) else ""
        raise SettingError(
            f"`{key}` needs a full path, since commands and hooks run in any folder.",
            remedy=f"Give one that starts with / or ~{full}.",
        )
    if key == "default_kiln" and not Path(locations.absolute(value), locations.KILN_FOLDER).is_dir():
        raise SettingError(
            f"{value} is not a kiln.", remedy="Check the path, or make it one with `reflect init` first."
        )


def _require_notes_folder(value: str, root: Path | None) -> None:
    if root is None and os.path.isabs(os.path.expanduser(value)):
        return  # it may lie in a kiln that is used elsewhere
    root = root or Path(current_folder())
    try:
        targets.checked_target(root, PurePosixPath(targets.inside(root, value), "note.md").as_posix())
    except TargetError:
        raise SettingError(
            f"No note can land in {value}: it is outside the kiln, hidden or excluded.",
            remedy="Give a visible folder inside the kiln, such as `lessons`.",
        ) from None
