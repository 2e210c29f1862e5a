"""A made-up secret goes from each of the places in places.txt, whatever kind of password it is."""

import base64
import random
import re
import uuid
from pathlib import Path

import pytest

from reflect.redact import redact

LINES = Path(__file__).with_name("places.txt").read_text(encoding="utf-8").splitlines()
RNG = random.Random(3)
SECRETS = {
    "password": [
        "Harbor" + "4817k",
        "willow" + "94",
        "Canyon" + "2026!",
        "xKXnFWCYt" + "7q3",
        "Tr0ub4dor" + "&3",
    ],
    "hex": [RNG.randbytes(16).hex()],
    "uuid": [str(uuid.UUID(bytes=RNG.randbytes(16)))],
    "base64": [base64.b64encode(RNG.randbytes(32)).decode()],
    "base32": [base64.b32encode(RNG.randbytes(10)).decode()],
}


@pytest.mark.parametrize("line", [line for line in LINES if not line.startswith("# ")])
def test_it_goes(line):
    place = line.replace("\\n", "\n").replace("\\t", "\t")
    slot = re.search(rf"\{{({'|'.join(SECRETS)})\}}", place)
    for secret in SECRETS[slot[1]]:
        assert secret not in redact(f"Like this:\n{place.replace(slot[0], secret)}")
