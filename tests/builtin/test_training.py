"""The training data, and the shipped weights against sessions that they never saw."""

import numpy as np

from reflect.review.builtin.classifier import NO_HABIT
from reflect.review.builtin.habits import RULES
from scripts.generate import ROOT
from training.evaluate import load_cases, measure
from training.examples import load_examples, load_requests, parse_example

WEIGHTS = ROOT / "reflect/review/builtin/weights.npz"
NUMBERS = ("float16", "float32", "uint32")


def test_a_line_gives_sentences_labels_and_context():
    example = parse_example("[rs] hm. | c: never do that | w: it breaks")
    assert example.sentences == ("hm.", "never do that", "it breaks")
    assert example.labels == ("", "correction", "reason")
    assert example.context == {"refused", "conceded"}


def test_the_held_out_turns_are_not_in_the_training_data():
    trained = {sentence for example in load_examples() for sentence in example.sentences}
    held_out = {message.text for case in load_cases() for message in case.messages if message.role == "human"}
    assert not {turn for turn in held_out & trained if len(turn.split()) > 5}


def test_every_habit_has_a_rule_examples_and_weights():
    with np.load(WEIGHTS) as weights:
        assert set(weights["habits_outputs"]) == {habit for _, habit in load_requests()} == {*RULES, NO_HABIT}


def test_the_weights_hold_no_text_but_their_outputs_names():
    with np.load(WEIGHTS) as weights:
        assert all(weights[name].dtype.name in NUMBERS for name in weights if not name.endswith("_outputs"))


def test_the_shipped_weights_do_well_on_the_held_out_sessions():
    figures = measure(load_cases())
    assert figures["precision"] >= 0.85
    assert figures["recall"] >= 0.7
    assert figures["quiet"] >= 0.85
