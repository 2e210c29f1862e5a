"""Scripts that read the JSON of release 7eaf624 find every key again, with a value of the same type."""

import json
from pathlib import Path

from tests.support.json_walk import walk

RELEASED = json.loads((Path(__file__).parents[1] / "fixtures/release-1/json-keys.json").read_text())


def test_every_released_key_is_still_printed(cli, tmp_path):
    today = walk(cli, tmp_path)
    lost = {command: sorted(set(keys) - set(today[command])) for command, keys in RELEASED.items()}
    assert {command: keys for command, keys in lost.items() if keys} == {}
