"""Check that the redactor's time and memory grow in line with its input, hostile input included.

Usage: python bench/redaction.py [CHARACTERS]. Exits 1 if ten times the input costs over twenty times as much.
"""

import random
import string
import sys
import time
import tracemalloc

from reflect.redact import redact

WORST_GROWTH = 20
ORDINARY = (
    "No, run the tests with `just test`, and never log the token. See src/auth/session.py, line 120.\n"
    '{"name": "build", "sha": "3f786850e387550fdab836ed7e6dc881de23001b", "ok": true}\n'
)
REPEATED = [
    *(
        "a",
        "aB3",
        "1",
        "1 ",
        "+1 ",
        " ",
        "\n",
        "\\",
        '"',
        "a.",
        "a@",
        "a-",
        "a/",
        "a_",
        "A1",
        "eyJ",
        "sk-",
        "SG.",
    ),
    *(
        "password",
        "password=",
        "password: '",
        'password="\\',
        "token=a(",
        "key=",
        "--password ",
        "password is ",
    ),
    *(
        "password for a ",
        "login a ",
        "login a:",
        "://",
        "://a:",
        "://a:b@",
        "curl ",
        "echo ",
        "username a ",
        "mysql -p",
        "Bearer ",
        "Bearer a.",
    ),
    *(
        "authorization:",
        "cookie: a=",
        "cookie:a=b;",
        "<private>",
        "<private ",
        "machine a ",
        "<password>",
        "AB12 ",
    ),
    *("-----BEGIN PRIVATE" + " KEY-----\n", "415-555-0123", "078-05-1120+", "[redacted:", "密码是"),
]
REPEATED += [
    "| password ",
    "password,",
    "password\n",
    "password  a\n",
    'token "abc123x" ',
    "secret value=",
    "a:1234:a:",
]
REPEATED += [
    " -u a ",
    "<secret>",
    "${PASSWORD:",
    "insert into a (pw) values (",
    "login(",
    "[private]",
    "</private>",
]
OPENED = [("password=", "a"), ("password=", "x"), ("password=", "a."), ("Bearer ", "1"), ("sk-", "a-")]
OPENED += [("-----BEGIN PRIVATE" + " KEY-----", tail) for tail in ("\n", " ", "\n1", "\nab")]


def distinct_secrets(size):
    rng = random.Random(0)
    return " ".join(
        "".join(rng.choices(string.ascii_letters + string.digits, k=24)) for _ in range(size // 25)
    )


def inputs():
    yield "ordinary text", lambda size: ORDINARY * (size // len(ORDINARY))
    yield "distinct secrets", distinct_secrets
    for start, unit in [("", unit) for unit in REPEATED] + OPENED:
        yield (
            f"{start!r} + {unit!r} * n",
            lambda size, start=start, unit=unit: start + unit * (size // len(unit)),
        )


def seconds(text):
    start = time.process_time()
    redact(text)
    return time.process_time() - start


def peak_bytes(text):
    tracemalloc.start()
    redact(text)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main():
    size = int(sys.argv[1]) if sys.argv[1:] else 20_000
    redact(ORDINARY)
    growths = []
    for name, make in inputs():
        small, large = min(seconds(make(size)) for _ in range(2)), seconds(make(10 * size))
        growths.append(large / small)
        print(f"{name:50} time x{large / small:5.1f}   {10 * size / large / 1e6:5.2f} MB/s", flush=True)
    memory = peak_bytes(distinct_secrets(10 * size)) / peak_bytes(distinct_secrets(size))
    print(
        f"ten times the input: at worst {max(growths):.1f} times the time, and {memory:.1f} times the memory"
    )
    sys.exit(max(*growths, memory) > WORST_GROWTH)


if __name__ == "__main__":
    main()
