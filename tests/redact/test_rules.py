"""Each rule in the data files finds each of its own examples."""

import random
import re
import string

import pytest

from reflect.redact import _rules, redact

ALPHABETS = {"": string.ascii_letters + string.digits, "x": "0123456789abcdef", "X": "ABCDEFGHJK234567"}
PASSWORD = "Lantern" + "4096k"


def filled(example):
    """The text of an example, and the secret in it."""
    rng = random.Random(example)
    before, secret, after = re.split("[«»]", example)
    secret = re.sub(
        r"\{(\d+)([xX]?)\}", lambda slot: "".join(rng.choices(ALPHABETS[slot[2]], k=int(slot[1]))), secret
    )
    return before + (secret or PASSWORD) + after, secret or PASSWORD


@pytest.mark.parametrize("rule", _rules.rules(), ids=lambda rule: rule.examples[0])
def test_a_rule_finds_its_examples(rule):
    for text, secret in map(filled, rule.examples):
        assert secret in [text[span.start : span.end] for span in rule.find(text)], text
        assert not rule.cues or any(cue in text.lower() for cue in rule.cues), text
        assert secret not in redact(text)
