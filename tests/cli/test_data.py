"""The `data` commands and the datasets that they manage."""

import hashlib
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from lexcli.datasets import catalog
from lexcli.datasets.labelled_pairs import load_pairs
from lexcli.datasets.tagged import read_tagged_corpus
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries
from lexcli.wordnet.normalization import normalize_form, normalize_pair

CONTENT = b"hot\tcold\t1\nbig\tlarge\t0\n"


@pytest.fixture
def served_file(tmp_path, monkeypatch):
    """Serve the single file of a dataset named `toy` on loopback, and yield its path."""
    (tmp_path / "toy.tsv").write_bytes(CONTENT)
    monkeypatch.setattr(SimpleHTTPRequestHandler, "log_message", lambda *_: None)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/toy.tsv"
        file = catalog.DatasetFile(
            path="toy/toy.tsv", url=url, sha256=hashlib.sha256(CONTENT).hexdigest()
        )
        monkeypatch.setitem(
            catalog.load_catalog(),
            "toy",
            replace(catalog.get_dataset_entry("nguyen"), files=(file,)),
        )
        monkeypatch.setenv("LEXCLI_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("LEXCLI_DATA", raising=False)
        yield tmp_path / "toy.tsv"
        server.shutdown()


def test_fetched_dataset_is_cached_and_usable_by_name(run_cli, served_file):
    assert "lexcli data fetch toy" in run_cli("eval", "pairs", "toy/toy.tsv").err
    assert run_cli("data", "fetch", "toy").status == 0
    served_file.unlink()
    assert run_cli("data", "fetch", "toy").status == 0
    assert run_cli("data", "stats", "toy", "-f", "jsonl").records[0]["pairs"] == 2
    assert [row[:2] for row in run_cli("data", "list").rows if row[0] == "toy"] == [["toy", "true"]]


@pytest.mark.parametrize("content, message", [(b"<html>", "checksum"), (None, "404")])
def test_failed_download_leaves_no_file(run_cli, served_file, content, message):
    if content:
        served_file.write_bytes(content)
    else:
        served_file.unlink()
    result = run_cli("data", "fetch", "toy")
    assert result.status == 1 and message in result.err
    assert not [path for path in (served_file.parent / "cache").rglob("*") if path.is_file()]


def test_damaged_cached_file_is_detected_and_fetched_again(run_cli, served_file):
    run_cli("data", "fetch", "toy")
    cached_file = served_file.parent / "cache/data/toy/toy.tsv"
    cached_file.write_bytes(CONTENT[:11])
    assert "checksum" in run_cli("data", "stats", "toy").err
    assert run_cli("data", "fetch", "toy").status == 0 and cached_file.read_bytes() == CONTENT


def test_repacked_archive_has_the_same_checksum(tmp_path):
    checksums = set()
    for method, directory in [(zipfile.ZIP_STORED, "a"), (zipfile.ZIP_DEFLATED, "b")]:
        with zipfile.ZipFile(tmp_path / "x.zip", "w", method) as archive:
            archive.writestr(f"{directory}/data.noun", "words")
            archive.writestr(f"{directory}/README", directory)
        checksums.add(
            catalog.compute_checksum(
                tmp_path / "x.zip", catalog.get_dataset_entry("wordnet").files[0]
            )
        )
    assert len(checksums) == 1 and "unreadable" not in checksums


def test_dataset_sizes_match_the_papers(data_directory, run_cli):
    sizes = {
        record["data"]: record
        for record in run_cli("data", "stats", "nguyen", "ALL", "-f", "jsonl").records
    }
    counts = [sizes[f"nguyen/verb-pairs.{split}"]["pairs"] for split in ("train", "val", "test")]
    assert counts == [2534, 182, 908]
    assert sizes["ALL"]["instances"] == 7253


def test_synthetic_annotations_match_the_lemma_of_their_sense():
    wordnet = load_wordnet()
    passages = read_tagged_corpus("written")
    assert len(passages) > 25_000
    for passage in passages[::7]:
        (annotation,) = passage.annotations
        form = normalize_form(passage.text[annotation.start : annotation.end])
        assert wordnet.get_entry(wordnet.find_sense(*annotation.sense_keys)) in find_entries(form)


def test_synthetic_pairs_have_no_conflicting_labels():
    pairs = load_pairs("written-pairs")
    labelled_pairs = {(normalize_pair(pair), pair.label) for pair in pairs}
    assert len(labelled_pairs) == len(set(map(normalize_pair, pairs))) > 50_000
