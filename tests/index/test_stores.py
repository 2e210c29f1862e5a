"""One suite for every vector store."""

import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx2
import numpy as np
import pytest

from reflect import files
from reflect.config import Settings
from reflect.errors import StoreError
from reflect.index.corpus import Filter
from reflect.index.local import Index
from reflect.index.stores import open_store
from reflect.index.stores.chroma import ChromaStore
from reflect.kiln.create import init_kiln
from reflect.kiln.kiln import open_kiln
from reflect.retrieval import client
from tests.support.builders import write_note
from tests.support.index_servers import EmbeddingServer, chroma_server, free_port
from tests.support.indexing import found, store_folders, write_many, write_pnpm, write_three

A, B, C = IDS = [files.content_hash(name) for name in "abc"]
VECTORS = np.array([[1, 0, 0, 0], [0.6, 0.8, 0, 0], [0, 0, 1, 0]], dtype=np.float32)
EXTRAS = {"qdrant": "qdrant_client", "milvus": "milvus_lite"}


@pytest.fixture(scope="module")
def server_url(tmp_path_factory):
    with chroma_server(tmp_path_factory.mktemp("chroma")) as url:
        yield url


@pytest.fixture(params=["chroma", "chroma server", "qdrant", "milvus", "memory"])
def choice(request):
    if request.param in EXTRAS:
        pytest.importorskip(EXTRAS[request.param])
    if request.param == "chroma server":
        return {"store_url": request.getfixturevalue("server_url")}
    return {"store": request.param}


@pytest.fixture
def store(choice, tmp_path):
    with closing(open_store(Settings(**choice), files.private_folder(tmp_path / "store"))) as opened:
        opened.upsert("first", IDS, VECTORS)
        yield opened
        opened.drop("first")


def server_counts(url, kiln, prefix):
    """The sizes of the server's collections that were made under this name."""
    with closing(open_store(Settings(store_url=url), kiln.root)) as store:
        names = [collection.name for collection in store._client.list_collections()]
        return sorted(store.count(name) for name in names if name.startswith(prefix))


def test_nearest_gives_cosines_best_first(store):
    nearest = store.nearest("first", VECTORS[0], 10)
    assert list(nearest) == IDS
    assert list(nearest.values()) == pytest.approx([1, 0.6, 0], abs=1e-4)
    assert list(store.nearest("first", VECTORS[1], 1)) == [B]


def test_upsert_replaces_and_delete_removes(store):
    store.upsert("first", [A], VECTORS[2:])
    store.delete("first", [C, files.content_hash("unknown")])
    assert store.count("first") == 2
    assert store.nearest("first", VECTORS[2], 5) == pytest.approx({A: 1, B: 0}, abs=1e-4)


def test_a_missing_collection_is_empty(store):
    store.delete("second", IDS)
    store.drop("second")
    assert (store.count("second"), store.nearest("second", VECTORS[0], 3)) == (0, {})
    assert store.count("first") == 3


def test_a_dropped_collection_takes_another_width(store):
    store.drop("first")
    store.upsert("first", [A], np.array([[0, 1]], dtype=np.float32))
    assert store.count("first") == 1


def test_any_thread_may_ask(store):
    with ThreadPoolExecutor() as pool:
        assert list(pool.submit(store.nearest, "first", VECTORS[0], 1).result()) == [A]


def test_a_kiln_is_indexed_changed_reopened_and_searched(kiln, choice):
    kiln = open_kiln(kiln.root, **choice)
    write_three(kiln)
    write_note(kiln, "trace.md", "Finding the leak", "Bisect, then profile the heap.", type="reasoning")
    client.sync(kiln)
    folders = store_folders(kiln)
    (kiln.root / "boats.md").unlink()
    with Index(kiln) as opened:
        assert opened.catch_up() == []
        opened.store(opened=True)
        with opened.corpus() as corpus:
            vector = corpus.embed(["cooking vegetables"])[0]
            assert next(iter(corpus.nearest(vector, Filter(), 5))) == "food/potatoes.md"
        held = [
            opened._store.nearest(opened.state(), vector, kinds, 9) for kinds in (["note"], ["reasoning"])
        ]
    assert [len(passages) for passages in held] == [2, 1]
    assert store_folders(kiln) == folders


def test_changing_the_store_embeds_nothing(kiln):
    write_three(kiln)
    client.sync(kiln)
    for settings in ({"collection": "other"}, {"store": "memory"}, {}):
        changed = open_kiln(kiln.root, **settings)
        assert client.sync(changed).embedded == 0
        assert found(changed, "cooking vegetables")[0] == "food/potatoes.md"
    assert len(store_folders(kiln)) == 1


def test_two_kilns_share_a_server_and_a_collection_name(tmp_path, server_url):
    roots = [init_kiln(tmp_path / name).kiln.root for name in ("one", "two")]
    one, two = (open_kiln(root, store_url=server_url, collection="team") for root in roots)
    write_three(one)
    write_pnpm(two)
    with ThreadPoolExecutor() as pool:
        list(pool.map(client.sync, [one, two]))
    client.sync(two, rebuild=True)
    assert server_counts(server_url, one, "team_") == [1, 3]
    (two.root / "pnpm.md").unlink()
    client.purge(two)
    assert server_counts(server_url, one, "team_") == [0, 3]
    assert found(one, "javascript dependencies")[0] == "pnpm.md"


def test_an_unshared_note_stays_off_the_server_and_is_still_found(kiln, server_url):
    write_three(kiln)
    settings = {"store_url": server_url, "collection": "hidden"}
    client.sync(open_kiln(kiln.root, **settings))
    hiding = open_kiln(kiln.root, ignore=["food"], **settings)
    assert found(hiding, "cooking vegetables")[0] == "food/potatoes.md"
    assert server_counts(server_url, kiln, "hidden_") == [2]


def test_a_server_that_lost_its_data_is_filled_again(kiln, server_url):
    kiln = open_kiln(kiln.root, store_url=server_url, collection="lost")
    write_three(kiln)
    client.sync(kiln)
    with closing(open_store(kiln.settings, kiln.root)) as store:
        store.drop(next(c.name for c in store._client.list_collections() if c.name.startswith("lost_")))
    assert client.sync(kiln).embedded == 0
    assert server_counts(server_url, kiln, "lost_") == [3]


@pytest.mark.parametrize("name", ["chroma", "qdrant"])
def test_without_its_server_index_fails_and_search_says_so(kiln, name):
    pytest.importorskip(EXTRAS.get(name, "chromadb"))
    kiln = open_kiln(kiln.root, store=name, store_url=f"http://127.0.0.1:{free_port()}")
    write_three(kiln)
    with pytest.raises(StoreError, match="Check `store_url`"):
        client.sync(kiln)
    results = client.search(kiln, "cooking vegetables")
    assert results.hits[0].path == "food/potatoes.md"
    assert "Check `store_url`" in results.notices[0]


@pytest.mark.parametrize(("name", "package"), [("qdrant", "qdrant_client"), ("milvus", "pymilvus")])
def test_a_missing_extra_names_the_install_command(tmp_path, monkeypatch, name, package):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delitem(sys.modules, f"reflect.index.stores.{name}", raising=False)
    with pytest.raises(StoreError, match=rf"pip install 'reflect-kiln\[{name}\]'"):
        open_store(Settings(store=name), tmp_path)


def test_a_server_is_asked_for_no_more_than_chroma_cloud_allows(kiln, server_url, monkeypatch):
    sizes = []
    for name, size in (("upsert", len), ("nearest", int)):
        real = getattr(ChromaStore, name)

        def measured(*arguments, real=real, size=size):
            sizes.append(size(arguments[-1]))
            return real(*arguments)

        monkeypatch.setattr(ChromaStore, name, measured)
    write_many(kiln, 310)
    with EmbeddingServer() as embedder:
        kiln = open_kiln(kiln.root, store_url=server_url, collection="cloud", embedder_url=embedder.url)
        assert len(found(kiln, "reading", limit=305)) == 305
    assert sizes == [300, 10, 300]


def test_a_chroma_address_may_name_its_database(server_url, tmp_path):
    address = f"{server_url}/api/v2/tenants/default_tenant/databases"
    httpx2.post(address, json={"name": "team"}).raise_for_status()
    with closing(open_store(Settings(store_url=f"{server_url}?database=team"), tmp_path)) as store:
        store.upsert("placed", IDS, VECTORS)
    assert [each["name"] for each in httpx2.get(f"{address}/team/collections").json()] == ["placed"]


@pytest.mark.parametrize(
    ("url", "port"),
    [("https://localhost", 443), ("https://localhost:6333", 6333), ("http://localhost", 6333)],
)
def test_qdrants_port_follows_its_address(tmp_path, url, port):
    pytest.importorskip("qdrant_client")
    with closing(open_store(Settings(store="qdrant", store_url=url), tmp_path)) as store:
        assert store._client._client.rest_uri.endswith(f":{port}")


def test_an_unset_key_is_named(tmp_path):
    with pytest.raises(StoreError, match="STORE_KEY, which is not set"):
        open_store(Settings(store_url="http://127.0.0.1:1", store_key_env="STORE_KEY"), tmp_path)


def test_freed_memory_is_not_left_in_the_store(kiln, cli):
    """chroma-core/chroma#7688"""
    marked_memory = {"MALLOC_PERTURB_": str(0xFF ^ ord("Z"))}  # glibc fills each allocation with Z
    for name in ("first", "second"):
        write_note(kiln, f"{name}.md", name, f"The {name} note.")
        cli("index", env=marked_memory)
        [folder] = store_folders(kiln)
        written = {path.name: path.read_bytes() for path in folder.rglob("*.bin")}
        assert "data_level0.bin" in written
        assert [file for file, data in written.items() if b"Z" * 16 in data] == []
