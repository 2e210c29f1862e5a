import random
import string
import subprocess
import sys
from importlib.util import find_spec

from hypothesis import given, settings
from hypothesis import strategies as st

from reflect.redact import redact, secrets_in

ALPHANUMERIC = string.ascii_letters + string.digits
PIECES = [
    *("password", "PASSWORD", "the password is ", "token", "api key", "log in with ", "Bearer ", "cookie: "),
    *("=", ": ", " ", "\n", "\\n", '"', "'", "`", "/", " / ", "@", "://", ".", "-", "[", "]", "$", "--", ";"),
    *(
        "<private>",
        "</private>",
        "[redacted:token]",
        "-----BEGIN PRIVATE" + " KEY-----",
        "mysql -p",
        "curl -u ",
    ),
    *(
        "hunter" + "2x",
        "admin",
        "a@b.example",
        "415-555-0123",
        "ghp_" + "a1B2" * 9,
        "xQ7zK2" + "vW9pL4mZ8qJ3",
        "é",
    ),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=14).map("".join)


@settings(max_examples=600)
@given(texts)
def test_a_second_pass_changes_nothing(text):
    once = redact(text)
    assert redact(once) == once


@given(texts, texts, st.randoms(use_true_random=True))
def test_a_planted_token_goes_whatever_surrounds_it(before, after, rng):
    """supermemoryai/claude-supermemory#122"""
    tail = "".join(rng.choices(ALPHANUMERIC, k=36))
    assert tail not in redact(f"{before}ghp_{tail}{after}")


@given(texts)
def test_no_value_that_was_found_is_left(text):
    assert not any(value in redact(f"{text}\n\n{value}", {value}).split("\n") for value in secrets_in(text))


def test_nearly_every_bare_random_password_goes():
    rng = random.Random(1)
    passwords = ["".join(rng.choices(ALPHANUMERIC, k=20)) for _ in range(1000)]
    assert sum(password in redact(f"try {password} now") for password in passwords) <= 10


def test_every_labelled_random_password_goes():
    rng = random.Random(2)
    for _ in range(300):
        password = "".join(rng.choices(ALPHANUMERIC, k=rng.randrange(8, 24))) + "7q"
        for setting in ("the password is {} ok", "password: {}", "login is app / {} and"):
            assert password not in redact(setting.format(password))


def test_importing_compiles_no_rules():
    rules = "reflect.redact._rules"
    assert find_spec(rules)
    probe = f"import sys, reflect.redact; print({rules!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", probe], text=True).strip() == "False"
