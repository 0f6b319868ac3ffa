import hashlib
import os
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from math import comb

import pytest

from idmodels import Document, story, write
from idmodels.corpus import datasets, downloads


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """Point downloads at a port of our own on which nothing listens."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setattr(datasets, "SERVER", f"http://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    waits = []
    monkeypatch.setattr(downloads, "sleep", waits.append)
    return waits


@pytest.fixture
def troubles():
    """What the server does before it behaves: a status and a Retry-After, or "cut"."""
    return []


@pytest.fixture
def served(offline, troubles, tmp_path, monkeypatch):
    """A one-story stand-in for GUM on a loopback server, and an empty cache."""
    file = tmp_path / "server" / datasets.SOURCES["gum"] / "one.conllu"
    file.parent.mkdir(parents=True)
    write(story(), file)
    checksum = hashlib.sha256(file.read_bytes()).hexdigest()
    monkeypatch.setattr(datasets, "_read_registry", lambda _: [[file.name, checksum]])
    monkeypatch.setenv("IDMODELS_DATA", str(tmp_path / "cache"))

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            if not troubles:
                return super().do_GET()
            trouble = troubles.pop(0)
            status, asked = (200, None) if trouble == "cut" else trouble
            self.send_response(status)
            self.send_header("Content-Length", "999" if trouble == "cut" else "0")
            if asked:
                self.send_header("Retry-After", asked)
            self.end_headers()

    handler = partial(Handler, directory=tmp_path / "server")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(datasets, "SERVER", f"http://127.0.0.1:{server.server_port}")
        yield file
        server.shutdown()


def test_downloads_once_and_mends_a_damaged_copy(served, tmp_path):
    assert datasets.fetch_gum()[0].gold == story().gold
    (tmp_path / "cache/gum/one.conllu").write_bytes(b"damaged")
    assert datasets.fetch_gum()[0].gold == story().gold
    served.unlink()
    assert datasets.fetch_gum()[0].gold == story().gold


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize(("directory_mode", "file_mode"), [(0o755, 0o644), (0o700, 0o600)])
def test_a_download_is_as_readable_as_its_directory(served, tmp_path, directory_mode, file_mode):
    (tmp_path / "cache/gum").mkdir(parents=True)
    (tmp_path / "cache/gum").chmod(directory_mode)
    datasets.fetch_gum()
    assert (tmp_path / "cache/gum/one.conllu").stat().st_mode & 0o777 == file_mode


def test_an_unreadable_file_is_not_called_unwritable(served):
    error = PermissionError(13, "Permission denied", str(served))
    assert "cannot be read" in downloads.describe_failure(error, "url", served.parent)


def test_a_wrong_checksum_is_refused_and_not_kept(served, tmp_path):
    served.write_bytes(b"something else")
    with pytest.raises(ValueError, match="wrong checksum"):
        datasets.fetch_gum()
    assert not list((tmp_path / "cache/gum").iterdir())


def test_a_missing_file_gives_the_status_at_once(served, waits):
    served.unlink()
    with pytest.raises(ValueError, match="answered 404") as caught:
        datasets.fetch_gum()
    assert not waits and "offline" not in str(caught.value)


def test_a_busy_server_and_a_dropped_line_are_tried_again(served, troubles, waits):
    troubles += ["cut", (429, "30"), (503, "Sat, 02 Jan 2027 15:00:00 GMT")]
    assert datasets.fetch_gum()[0].gold == story().gold
    assert len(waits) == 3 and waits[0] < 2 and 30 < waits[1] < 34


@pytest.mark.parametrize(("asked", "tries", "when"), [(None, 5, "a few"), ("3570", 0, "60")])
def test_too_many_requests_is_not_called_offline(served, troubles, waits, asked, tries, when):
    troubles += [(429, asked)] * 9
    with pytest.raises(ValueError, match=f"429: too many downloads.* in {when} minutes") as caught:
        datasets.fetch_gum()
    assert len(waits) == tries and "offline" not in str(caught.value)


def test_a_cache_that_cannot_be_written(served, tmp_path):
    (tmp_path / "cache").write_bytes(b"a file, not a folder")
    with pytest.raises(ValueError, match=r"cannot be written\. Set IDMODELS_DATA"):
        datasets.fetch_gum()


@pytest.mark.parametrize("name", datasets.SOURCES)
def test_offline_says_what_to_do(name, tmp_path, monkeypatch):
    monkeypatch.setenv("IDMODELS_DATA", str(tmp_path))
    with pytest.raises(ValueError, match=f"cannot fetch {name}: .*offline.*IDMODELS_DATA"):
        getattr(
            datasets, "fetch_" + {"splink": "fake_1000", "abt-buy": "abt_buy"}.get(name, name)
        )()


@pytest.mark.parametrize(
    ("name", "sizes"), [("gum", (96, 25_323, 14_255)), ("litbank", (100, 29_103, 7_927))]
)
@pytest.mark.slow
def test_corpora_have_their_published_sizes(public_data, name, sizes):
    docs = getattr(datasets, f"fetch_{name}")()
    counts = [(1, len(doc.mentions), len(doc.gold.clusters)) for doc in docs]
    assert tuple(map(sum, zip(*counts, strict=True))) == sizes


def test_tables_have_their_published_sizes_and_hide_the_answer(public_data):
    cora, restaurants = datasets.fetch_cora(), datasets.fetch_restaurants()
    assert (len(cora.mentions), len(cora.gold.clusters)) == (1295, 112)
    assert sum(comb(len(cluster), 2) for cluster in cora.gold.clusters) == 17_184
    assert (len(restaurants.mentions), len(restaurants.gold.clusters)) == (864, 752)
    assert list(restaurants.table) == ["name", "address", "city", "cuisine"]
    assert not {"paper", "Entity Id"} & set(cora.table)


def test_frames_have_their_published_sizes_and_one_column_of_truth(public_data):
    frames = [*map(datasets.fetch_febrl, ["1", "4a", "4b"]), datasets.fetch_fake_1000()]
    docs = map(Document.from_table, [*frames, *datasets.fetch_abt_buy()])
    sizes = [(*doc.table.shape, len(doc.gold.clusters)) for doc in docs]
    assert sizes[:4] == [(1000, 10, 500), (5000, 10, 5000), (5000, 10, 5000), (1000, 5, 251)]
    assert [size[:2] for size in sizes[4:]] == [(1081, 3), (1092, 3)]
    assert set(frames[1]["entity"]) == set(frames[2]["entity"])


def test_the_offsets_of_gap_point_at_its_words(public_data):
    gap = datasets.fetch_gap()
    assert (len(gap), gap["A-coref"].dtype) == (2000, bool)
    for word in ("Pronoun", "A", "B"):
        assert all(map(str.startswith, gap["Text"], gap[word], gap[f"{word}-offset"]))


def test_folds_need_no_download(public_data, tmp_path, monkeypatch):
    gathered = datasets.litbank_folds()
    monkeypatch.setenv("IDMODELS_DATA", str(tmp_path))
    assert datasets.litbank_folds() == gathered
    assert len({name for fold in gathered for name in fold}) == 100
