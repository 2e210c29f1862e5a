"""Refusing an argument that is out of range, before any work is done."""

from reflect.errors import SettingError

_LONGEST_SECONDS = 7 * 86400


def require_between(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:  # also true of NaN
        raise SettingError(
            f"`{name}` is {value}, which is out of range.", remedy=f"Give a value from {least} to {most}."
        )


def require_seconds(name: str, value: float) -> None:
    require_between(name, value, 0.01, _LONGEST_SECONDS)


def require_text(name: str, value: str) -> None:
    if not value.strip():
        raise SettingError(f"`{name}` is empty.", remedy="Give it a value.")
