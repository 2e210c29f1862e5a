import json
import os
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from reflect.config import DEFAULT_EMBEDDER
from reflect.errors import EmbedderError
from reflect.index.local_embedder import OnnxEmbedder, local_embedder
from reflect.index.model_files import find_model
from reflect.index.server_embedder import EndpointEmbedder
from reflect.kiln.kiln import open_kiln
from reflect.retrieval import client
from tests.support.builders import write, write_note
from tests.support.index_servers import EmbeddingServer, free_port, model_mirror
from tests.support.indexing import found, write_three


@pytest.fixture
def server():
    with EmbeddingServer() as running:
        yield running


@pytest.fixture
def remote(kiln, server):
    return open_kiln(kiln.root, embedder="bag", embedder_url=server.url)


@pytest.fixture
def model_folder(tmp_path):
    model, folder = find_model(DEFAULT_EMBEDDER), tmp_path / "model"
    folder.mkdir()
    (folder / "model.onnx").symlink_to(os.path.realpath(model.weights))
    (folder / "tokenizer.json").symlink_to(os.path.realpath(model.tokenizer))
    return folder


def protobuf(*fields):
    """A message from (number, value) pairs."""

    def varint(number):
        return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

    return b"".join(
        varint(key << 3) + varint(value)
        if isinstance(value, int)
        else varint(key << 3 | 2) + varint(len(value)) + value
        for key, value in fields
    )


def lookup_model(table):
    """An ONNX model whose only input is `input_ids`, and which looks each token up in `table`."""
    floats, integers = 1, 7

    def tensor(name, kind):
        return protobuf((1, name), (2, protobuf((1, protobuf((1, kind))))))

    node = protobuf((1, b"table"), (1, b"input_ids"), (2, b"tokens"), (4, b"Gather"))
    weights = protobuf(*((1, size) for size in table.shape), (2, floats), (8, b"table"), (9, table.tobytes()))
    graph = protobuf(
        (1, node),
        (2, b"lookup"),
        (5, weights),
        (11, tensor(b"input_ids", integers)),
        (12, tensor(b"tokens", floats)),
    )
    return protobuf((1, 8), (7, graph), (8, protobuf((2, 13))))


@pytest.mark.parametrize(
    ("flag", "expected"),
    [
        ("mean_tokens", [1, 1, 0]),
        ("cls_token", [1, 0, 0]),
        ("lasttoken", [0, 1, 0]),
        ("max_tokens", [1, 1, 1]),
    ],
)
def test_a_model_without_token_types_is_pooled_as_its_config_says(model_folder, flag, expected):
    table = np.zeros((30522, 3), dtype=np.float32)
    table[101], table[102], table[4937] = [1, 0, 0], [0, 1, 0], [0, 0, 1]  # [CLS], [SEP] and "cat"
    table[3899] = [0, 0, -1]  # "dog"
    write(model_folder / "onnx/model.onnx", lookup_model(table))
    write(model_folder / "1_Pooling/config.json", json.dumps({f"pooling_mode_{flag}": True}))
    (vector,) = OnnxEmbedder(str(model_folder)).embed(["cat dog"])
    assert vector == pytest.approx(expected / np.linalg.norm(expected))


def test_a_vector_does_not_depend_on_its_company():
    alone, together = local_embedder().embed(["a cat"]), local_embedder().embed(["a cat", "dogs " * 900, ""])
    assert np.array_equal(alone[0], together[0])
    assert np.linalg.norm(together, axis=1) == pytest.approx(1, abs=1e-5)


def test_a_folder_is_a_model_and_changing_its_pooling_embeds_again(kiln, model_folder):
    write_three(kiln)
    kiln = open_kiln(kiln.root, embedder=str(model_folder))
    mean = client.embed(kiln, ["a cat"])
    assert np.array_equal(mean, local_embedder().embed(["a cat"]))
    assert client.sync(kiln).embedded == 3
    write(model_folder / "1_Pooling/config.json", json.dumps({"pooling_mode_cls_token": True}))
    assert client.sync(kiln).embedded == 3
    assert not np.allclose(client.embed(kiln, ["a cat"]), mean)


@pytest.mark.parametrize("file", ["model.onnx", "tokenizer.json"])
def test_a_missing_or_broken_model_file_is_explained(model_folder, file):
    (model_folder / file).unlink()
    with pytest.raises(EmbedderError, match="Cannot find"):
        OnnxEmbedder(str(model_folder))
    write(model_folder / file, "rubbish")
    with pytest.raises(EmbedderError, match="Cannot run"):
        OnnxEmbedder(str(model_folder))


@pytest.mark.parametrize("cut", ["offline mode", "no connection"])
def test_without_the_model_keywords_answer_and_say_why(kiln, cli, tmp_path, cut):
    """chroma-core/chroma#2910"""
    write_three(kiln)
    offline = {"HF_HOME": str(tmp_path / "empty"), "HF_ENDPOINT": f"http://127.0.0.1:{free_port()}"}
    offline["HF_HUB_OFFLINE"] = "1" if cut == "offline mode" else "0"
    done = cli("search", "bowline", "--json", env=offline)
    assert [row["path"] for row in json.loads(done.stdout)] == ["boats.md"]
    assert "Cannot download the embedding model" in done.stderr
    assert "Retrying" not in done.stderr
    assert ("HF_HUB_OFFLINE is set" in done.stderr) == (cut == "offline mode")
    assert "keywords only" in cli("index", env=offline).stderr
    assert client.sync(kiln).embedded == 3


def test_the_first_download_says_so_and_is_the_last(kiln, cli, tmp_path, model_folder):
    write_three(kiln)
    with model_mirror(model_folder) as url:
        env = {"HF_HOME": str(tmp_path / "hub"), "HF_ENDPOINT": url, "HF_HUB_OFFLINE": "0"}
        done = cli("index", "--json", env=env)
    assert f"Downloading the embedding model {DEFAULT_EMBEDDER}" in done.stderr
    assert json.loads(done.stdout)["embedded"] == 3
    assert cli("search", "cooking", env=env).stderr == ""


@pytest.mark.parametrize("scheme", ["socks5", "socks"])
def test_a_download_goes_through_a_socks_proxy(kiln, cli, tmp_path, scheme):
    write_three(kiln)
    with ThreadPoolExecutor() as pool, socket.create_server(("127.0.0.1", 0)) as proxy:
        address = f"127.0.0.1:{proxy.getsockname()[1]}"
        env = {name: "" for name in os.environ if name.lower().endswith("_proxy")}
        env |= {"all_proxy": f"{scheme}://{address}", "HF_ENDPOINT": f"http://{address}"}
        env |= {"HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "0", "HF_HUB_ETAG_TIMEOUT": "4"}
        pool.submit(cli, "index", env=env)
        proxy.settimeout(120)
        with proxy.accept()[0] as caller:
            assert caller.recv(1) == b"\x05"


def test_the_runtime_keeps_no_telemetry(kiln, cli, home, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    write_three(kiln)
    cli("index")
    assert [path.name for path in (home / ".cache").iterdir()] == ["reflect"]


def test_an_endpoint_gets_its_key_and_no_secret_or_unshared_note(kiln, server, monkeypatch):
    """supermemoryai/claude-supermemory#122"""
    monkeypatch.setenv("EMBEDDING_KEY", "open-sesame")
    settings = {"embedder_url": server.url, "embedder_key_env": "EMBEDDING_KEY", "ignore": ["food"]}
    kiln, secret = open_kiln(kiln.root, **settings), "ghp_" + "a1B2c3D4e" * 4
    write_three(kiln)
    write_note(kiln, "diary.md", "Diary", "I dreamt of a zeppelin.", private=True)
    write_note(kiln, "token.md", "Deploying", f"The token is {secret}")
    assert client.sync(kiln).embedded == 3
    assert not any(word in " ".join(server.texts) for word in ("zeppelin", "goose"))
    assert found(kiln, f"zeppelin {secret}").count("diary.md") == 1
    assert secret not in " ".join(server.texts)
    assert set(server.keys) == {"Bearer open-sesame"}
    assert client.index_status(kiln).unindexed == 0


def test_a_repeated_query_is_not_embedded_again(remote, server):
    write_three(remote)
    assert found(remote, "goose fat") == found(remote, "goose fat")
    assert server.texts.count("goose fat") == 1


def test_a_long_queue_is_embedded_once(remote, server):
    texts = [f"proposal {number}" for number in range(1000)]
    first = client.embed(remote, texts)
    write_three(remote)
    client.sync(remote)
    sent = len(server.texts)
    assert np.array_equal(client.embed(remote, texts), first)
    assert (len(server.texts), first.shape) == (sent, (1000, 64))


def test_changing_the_embedder_and_back_is_safe(kiln, remote):
    write_three(kiln)
    assert [client.sync(each).embedded for each in (kiln, remote, kiln)] == [3, 3, 0]
    assert found(remote, "goose fat")[0] == found(kiln, "cooking vegetables")[0] == "food/potatoes.md"


def test_another_model_behind_the_same_name_is_noticed(remote, server):
    write_three(remote)
    found(remote, "goose fat")
    server.width = 32
    assert found(remote, "the jetty")[0] == "boats.md"
    assert client.sync(remote).notices == []
    with_vectors = client.search(remote, "goose fat")
    assert (with_vectors.hits[0].path, client.embed(remote, ["goose fat"]).shape) == (
        "food/potatoes.md",
        (1, 32),
    )


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        ((401, "bad key"), "401 bad key"),
        ((200, "<html>"), "no embeddings"),
        ((200, '{"data": []}'), "one vector"),
    ],
)
def test_an_endpoints_failure_is_explained(server, failure, cause):
    server.failures.append(failure)
    with pytest.raises(EmbedderError, match=cause):
        EndpointEmbedder("bag", server.url, None).embed(["a"])


def test_a_busy_endpoint_is_asked_again(server):
    server.failures.append((429, ""))
    assert EndpointEmbedder("bag", server.url.removesuffix("/v1"), None).embed(["a", "b"]).shape == (2, 64)
