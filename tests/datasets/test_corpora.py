"""The readers of named corpora, on miniature archives in the real formats."""

import gzip
import json
import shutil

import pytest
from msgspec.structs import replace

from lexcli.datasets import catalog
from lexcli.datasets.tagged import read_tagged_corpus

RIVER_BANK = "bank%1:17:01::"
MONEY_BANK = "bank%1:14:00::"
INVALID_KEY = "bank%1:99:00::"
SATELLITE = "huge%5:00:01:large:00"
SEMCOR_KEYS = ["say%2:32:00::", SATELLITE, "river%1:17:00::", "water%1:27:00::", RIVER_BANK]


@pytest.fixture
def install_archive(tmp_path, monkeypatch):
    """Return a function that replaces a catalog data set with an archive of the given members."""
    monkeypatch.setenv("LEXCLI_DATA", str(tmp_path / "data"))

    def install(name, members):
        for member_name, content in members.items():
            member_path = tmp_path / name / member_name
            member_path.parent.mkdir(parents=True, exist_ok=True)
            compress = gzip.compress if member_name.endswith(".gz") else bytes
            member_path.write_bytes(compress(content.encode()))
        entry = catalog.get_dataset_entry(name)
        (file,) = entry.files
        path = tmp_path / "data" / file.path
        path.parent.mkdir(parents=True)
        archive_format = {".zip": "zip", ".tar": "tar", ".xz": "xztar"}[path.suffix]
        shutil.move(shutil.make_archive(tmp_path / name, archive_format, tmp_path / name), path)
        files = (replace(file, sha256=catalog.compute_checksum(path, file)),)
        monkeypatch.setitem(catalog.load_catalog(), name, replace(entry, files=files))

    return install


def list_targets(passage):
    return [(passage.text[a.start : a.end], *a.sense_keys) for a in passage.annotations]


def read_relabelled(install_archive, gpt_key, gemma_key):
    """Return the annotations of a sentence whose last key, and no other, the models changed."""
    words = "".join(
        '<wf cmd="done" lemma="{0}" lexsn="{1}">{0}</wf>\n'.format(*key.split("%"))
        for key in [*SEMCOR_KEYS, "today%1:28:00::"]  # the release lacks the last instance
    )
    install_archive("semcor", {"brown1/tagfiles/br-a01.xml": f'<s snum="1">\n{words}</s>'})
    documents = {"d000": [MONEY_BANK] * 5, "d001": SEMCOR_KEYS}
    rows = [
        {
            "instance_id": f"{document_id}.s000.t{index:03}",
            "document_id": document_id,
            "gold_sense_keys": [key],
            "gpt55_label": gpt_key if key == RIVER_BANK else key,
        }
        for document_id, keys in documents.items()
        for index, key in enumerate(keys)
    ]
    gemma_lines = f"d001.s000.t001 HUGE%3:00:01:large:00\nd001.s000.t004 {gemma_key}\n"
    members = {
        "data/semcor-gpt55-low-p003-v1/detailed/part-000.jsonl.gz": "\n".join(
            map(json.dumps, rows)
        ),
        "data/semcor-gemma4-31b-reasoning-p003-v1/semcor.gold.key.txt.gz": gemma_lines,
    }
    install_archive("semcor-relabelled", members)
    (passage,) = read_tagged_corpus("semcor-relabelled")
    return passage.annotations


@pytest.mark.parametrize(
    "gpt_key, gemma_key, expected_keys, expected_labels",
    [
        (
            MONEY_BANK,
            RIVER_BANK,
            [MONEY_BANK],
            [(RIVER_BANK, 0.2), (MONEY_BANK, 0.5), (RIVER_BANK, 0.3)],
        ),
        (None, MONEY_BANK, [RIVER_BANK], [(RIVER_BANK, 0.2), (RIVER_BANK, 0.5), (MONEY_BANK, 0.3)]),
        (MONEY_BANK, INVALID_KEY, [MONEY_BANK], [(RIVER_BANK, 2 / 7), (MONEY_BANK, 5 / 7)]),
        (INVALID_KEY, MONEY_BANK, [], []),
    ],
)
def test_relabelled_semcor_has_validated_soft_labels(
    install_archive, gpt_key, gemma_key, expected_keys, expected_labels
):
    annotation = read_relabelled(install_archive, gpt_key, gemma_key)[4]
    assert list(annotation.sense_keys) == expected_keys
    assert list(annotation.soft_labels) == [((k,), pytest.approx(p)) for k, p in expected_labels]


def test_soft_label_keys_are_normalized(install_archive):
    annotation = read_relabelled(install_archive, MONEY_BANK, MONEY_BANK)[1]
    assert [label.sense_keys for label in annotation.soft_labels] == [(SATELLITE,)] * 3


def test_unaligned_annotation_keeps_its_original_key(install_archive):
    annotation = read_relabelled(install_archive, MONEY_BANK, MONEY_BANK)[-1]
    assert (annotation.sense_keys, annotation.soft_labels) == (("today%1:28:00::",), ())


def test_glosstag_joins_collocations_and_skips_examples_and_invalid_lines(install_archive):
    tokens = [
        {"kind": ["def"], "action": "open"},
        {"kind": ["glob", "a"], "senses": ["wear_on%2:30:00::"]},
        {"kind": ["cf", "a"], "form": "wear"},
        {"kind": ["cf", "a"], "form": "on"},
        {"kind": ["wf"], "form": "very", "senses": ["purposefully_ignored%0:00:00::"]},
        {"kind": ["wf"], "form": "slowly", "senses": ["slowly%4:02:02::"]},
        {"kind": ["wf"], "form": ";"},
        {"kind": ["def"], "action": "close"},
        {"kind": ["ex"], "action": "open"},
        {"kind": ["wf"], "form": "bank", "senses": [RIVER_BANK]},
    ]
    line = json.dumps({"type": "v", "ofs": "00432176", "terms": ["drag"], "tokens": tokens})
    install_archive("glosstag", {"data/ann/annotation-aa.jl": f"{line[:-9]}\n{line}\n"})
    (passage,) = read_tagged_corpus("glosstag")
    assert passage.text == "drag : wear on very slowly"
    assert list_targets(passage) == [
        ("wear on", "wear_on%2:30:00::"),
        ("slowly", "slowly%4:02:02::"),
    ]


def test_generated_sentences_are_matched_to_senses_by_definition(install_archive):
    examples_by_definition = {
        "sloping land (especially the slope beside a body of water)": ["Steep banks.", "A shore."],
        "a financial institution that accepts deposits and channels the money": ["The bank shut."],
        "zzz": ["A bank."],
    }
    synsets = [
        {"pos": "n", "source_definition": definition, "examples": examples}
        for definition, examples in examples_by_definition.items()
    ]
    install_archive("generated", {"generated/Bank.json": json.dumps(synsets)})
    targets = list(map(list_targets, read_tagged_corpus("generated")))
    assert targets == [[("banks", RIVER_BANK)], [("bank", MONEY_BANK)]]


def test_relabelled_release_aligns_with_semcor(data_directory):
    passages = read_tagged_corpus("semcor-relabelled")
    tagged = [a for passage in passages for a in passage.annotations if a.sense_keys]
    aligned = [annotation for annotation in tagged if annotation.soft_labels]
    assert len(aligned) > 0.99 * len(tagged) > 200_000
    changed_count = sum(a.sense_keys[0] not in a.soft_labels[0].sense_keys for a in aligned)
    assert changed_count / len(aligned) == pytest.approx(0.21, abs=0.02)
    assert all(a.sense_keys[0].startswith(f"{a.lemma}%") for a in aligned[::100])
