"""The known markers of machine text. They are data, in machine_text.json, which explains each list."""

import json
import os


def _load() -> dict[str, tuple[str, ...]]:
    with open(os.path.join(os.path.dirname(__file__), "machine_text.json"), "rb") as file:
        lists = json.load(file)
    return {
        name: tuple(marker for markers in entry["by"].values() for marker in markers)
        for name, entry in lists.items()
    }


KNOWN = _load()
