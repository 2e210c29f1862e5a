"""The training data, and the shipped weights against sessions that they never saw."""

from training.evaluate import load_cases, measure
from training.examples import load_examples, parse_example


def test_a_line_gives_sentences_labels_and_context():
    example = parse_example("[rs] hm. | c: never do that | w: it breaks")
    assert example.sentences == ("hm.", "never do that", "it breaks")
    assert example.labels == ("", "correction", "reason")
    assert example.context == {"refused", "conceded"}


def test_the_held_out_turns_are_not_in_the_training_data():
    trained = {sentence for example in load_examples() for sentence in example.sentences}
    held_out = {message.text for case in load_cases() for message in case.messages if message.role == "human"}
    assert not {turn for turn in held_out & trained if len(turn.split()) > 5}


def test_the_shipped_weights_do_well_on_the_held_out_sessions():
    figures = measure(load_cases())
    assert figures["precision"] >= 0.85
    assert figures["recall"] >= 0.75
    assert figures["quiet"] >= 0.85
