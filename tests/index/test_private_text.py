"""Private spans and secrets stay out of passages, and away from an embedding endpoint."""

import base64
import random

import pytest

from reflect.index.corpus import Filter
from reflect.kiln.kiln import open_kiln
from reflect.retrieval import client
from tests.support.builders import write, write_note
from tests.support.index_servers import EmbeddingServer
from tests.support.indexing import found, recalled

FILLER = "We talked this over at some length on Friday. " * 30


@pytest.fixture
def endpoint(kiln):
    with EmbeddingServer() as server:
        yield open_kiln(kiln.root, embedder_url=server.url), server


@pytest.mark.parametrize("span", [f"{FILLER}The narwhal left. {FILLER}", "\n\n## Narwhal\nIt left.\n\n"])
def test_a_span_is_found_by_the_person_and_reaches_no_endpoint_or_agent(endpoint, span):
    kiln, server = endpoint
    write(kiln.root / "a.md", f"# Releasing\nTag each release. <private>{span}</private> Then announce it.")
    client.sync(kiln)
    assert "announce" in " ".join(server.texts) and "narwhal" not in " ".join(server.texts).lower()
    (own,) = client.search(kiln, "narwhal").hits
    (agents,) = client.search(kiln, "narwhal", where=Filter(shared_only=True)).hits
    assert (own.why["keywords"], agents.why["keywords"]) == (1, 0)
    assert "narwhal" not in agents.snippet.lower()


def test_a_secret_that_passages_would_split_reaches_no_endpoint(endpoint):
    kiln, server = endpoint
    key = base64.b64encode(random.Random(3).randbytes(1200)).decode()
    lines = [key[start : start + 50] for start in range(0, len(key), 50)]
    armour = "-----{} RSA PRIVATE KEY-----"
    body = "\n".join(["Sign with this.", armour.format("BEGIN"), *lines, armour.format("END")])
    write_note(kiln, "key.md", "Signing", body)
    assert found(kiln, "signing") == ["key.md"]
    assert not any(line[:12] in text for line in lines for text in server.texts)
    assert client.index_status(kiln).unindexed == 0


def test_a_prompt_is_cleared_before_it_is_taken_apart(endpoint):
    kiln, server = endpoint
    write_note(kiln, "a.md", "Deploying", "Deploy from main.")
    token = "a1B2c3D4e" * 4
    recalled(kiln, f"Deploy with ghp_{token} today. <private>Hush. The narwhal left. Hush.</private>")
    heard = " ".join(server.texts).lower()
    assert "today" in heard and "narwhal" not in heard and token.lower()[:9] not in heard
