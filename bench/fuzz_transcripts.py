"""Mutate transcripts, and report any that raise an unexpected error or yield an ill-formed session.

python -m bench.fuzz_transcripts [--seed 1] [--rounds 20000] [MORE_SAMPLES...]
"""

import argparse
import dataclasses
import gzip
import io
import json
import random
import sys
import tempfile
import traceback
import zipfile
from pathlib import Path

import zstandard

from reflect.errors import InputError
from reflect.transcripts import read_sessions
from tests.support.transcript_calls import ERROR, HISTORIES, WRITERS, write_opencode_2_database
from tests.support.transcript_samples import SAMPLES, write_opencode_database

ODD = (
    None,
    True,
    0,
    -1,
    1e308,
    10**30,
    float("nan"),
    "",
    "\ud800",
    "2026-\udc00",
    "\0",
    [],
    {},
    [None],
    [[]],
    [{}],
)
SNIPPETS = (
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"```",
    b"<system-reminder>",
    b"<reflect-notes>",
    b"<feedback>",
    b"\\ud800",
    b"{",
    b"]",
    b'"',
    b"\n---\n",
)


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


def parsed(data):
    for pieces in ([data], data.splitlines()):
        try:
            return [json.loads(piece) for piece in pieces]
        except ValueError:
            continue
    return None


def reshaped(rng, records):
    """Swap a few values for ones of another type or from elsewhere, or drop them."""
    places = list(slots(records))
    for holder, key in rng.choices(places, k=rng.randint(1, 2 + len(places) // 20)):
        other, other_key = rng.choice(places)
        borrowed = other.get(other_key) if isinstance(other, dict) else other[other_key]
        if isinstance(holder, dict) and rng.random() < 0.2:
            holder.pop(key, None)
        else:
            holder[key] = json.loads(json.dumps(borrowed if rng.random() < 0.2 else rng.choice(ODD)))
    return "\n".join(map(json.dumps, records)).encode()


def damaged(rng, data):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        insert = rng.choice(
            [b"", rng.choice(SNIPPETS), rng.randbytes(1), data[rng.randrange(start + 1) :][:200]]
        )
        data = data[:start] + insert + data[start + rng.choice([0, len(insert), rng.randrange(80)]) :]
    return data


def zipped(data):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(zipfile.ZipInfo("conversations.json"), data, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def mutated(rng, data):
    if rng.random() < 0.1:
        return damaged(
            rng, rng.choice([zipped, zstandard.compress, lambda d: gzip.compress(d, mtime=0)])(data)
        )
    records = parsed(data) if rng.random() < 0.8 else None
    return reshaped(rng, records) if records else damaged(rng, data)


def check(path):
    try:
        for session in read_sessions(path):
            json.dumps(dataclasses.asdict(session), ensure_ascii=False).encode()
            for item in (session, *session.messages):
                for field in dataclasses.fields(item):
                    assert field.type not in (str, bool) or isinstance(getattr(item, field.name), field.type)
    except InputError:
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rounds", type=int, default=20_000)
    options = parser.parse_args()
    rng, folder, findings = random.Random(options.seed), Path(tempfile.mkdtemp(prefix="fuzz-")), set()
    samples = [text.encode() for _, text in SAMPLES.values()] + [
        path.read_bytes() for path in options.samples
    ]
    samples.append(write_opencode_database(folder / "opencode.db").read_bytes())
    samples.append(write_opencode_2_database(folder / "opencode-2.db").read_bytes())
    samples += [text.encode() for text in (*(write(ERROR) for write in WRITERS), *HISTORIES)]
    for number in range(options.rounds):
        path = folder / f"case-{number}"
        path.write_bytes(mutated(rng, rng.choice(samples)))
        try:
            check(path)
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (place.filename, place.lineno) not in findings:
                findings.add((place.filename, place.lineno))
                print(f"{path}: {repr(error)[:120]} at {place.filename}:{place.lineno}")
                continue
        for leftover in folder.glob(f"{path.name}*"):
            leftover.unlink()
    print(f"{options.rounds} cases, {len(findings)} findings")
    return bool(findings)


if __name__ == "__main__":
    sys.exit(main())
