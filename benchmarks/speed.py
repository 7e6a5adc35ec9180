"""Measure the speed of lexcli and its baselines. Run it on an idle machine.

    python benchmarks/speed.py [--rounds N] [NAME ...]

A NAME is a row of the table of speed-ups, or another benchmark; --help lists both. The default is
the whole table. Rows that share a baseline also share its runs, so name them in one command.
It needs the dev extra, the data sets raganato and cogalex, NLTK's WordNet, and the Hugging Face
Hub.
"""

import argparse
import compileall
import json
import random
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import baselines
import torch
from timing import LEXCLI, measure_process, time_call, time_process
from torch import nn

import lexcli
from lexcli.datasets.catalog import resolve_data_path
from lexcli.datasets.examples import read_wordnet_examples
from lexcli.datasets.labelled_pairs import load_pairs
from lexcli.datasets.tagged import read_tagged_corpus
from lexcli.evaluation.metrics import KeysByInstance
from lexcli.evaluation.pairs import predict_probabilities, score_probabilities
from lexcli.evaluation.plain_text import detokenize_documents
from lexcli.evaluation.senses import SenseTestSet
from lexcli.pairs.vocabulary import WORDS_FILE
from lexcli.storage.arrays import ArrayFile, unpack_strings
from lexcli.storage.model_directory import open_model
from lexcli.training.pairs.networks.moe import MixtureOfExperts

_PAIR_COUNT = 500_000
_MAX_MEMORY_GROWTH = 1.25  # at ten times the input; it allows for the bounded caches of words


def _write_lines(path: Path, lines: Iterable[str]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def _sample_pairs(pair_count: int) -> Iterable[tuple[str, str]]:
    """Sample the default model's whole vocabulary, which is the worst case for its caches."""
    arrays = ArrayFile(open_model("pairs", "default").get_verified_path(WORDS_FILE))
    sample_words = partial(random.Random(0).choices, unpack_strings(arrays["words"]), k=pair_count)
    return zip(sample_words(), sample_words(), strict=True)


def _evaluate_on_all(name: str, predict: Callable[[SenseTestSet], KeysByInstance]) -> None:
    test_set = SenseTestSet(read_tagged_corpus("ALL"))
    predictions = {}
    seconds = time_call(lambda: predictions.update(predict(test_set)))
    f1 = test_set.compute_scores(name, predictions)[0]["f1"]
    print(f"{name} on ALL, loaded: {seconds:.2f} s, F1 {f1:.3f}")


def _evaluate_sense_model(name: str) -> None:
    model = lexcli.SenseModel.load(name)
    _evaluate_on_all(name, lambda test_set: test_set.predict_gold_spans(model))


def _evaluate_pair_model(name: str) -> None:
    model = lexcli.PairModel.load(name)
    pairs = load_pairs("cogalex")
    results = []
    seconds = time_call(lambda: results.append(predict_probabilities(model, pairs)))
    _, antonym_scores, synonym_scores, _ = score_probabilities(name, "cogalex", pairs, results[0])
    print(
        f"{name} on CogALex: {len(pairs) / seconds:,.0f} pairs/s, "
        f"F1 {antonym_scores['f1']:.3f} / {synonym_scores['f1']:.3f}"
    )


def _list_documents() -> list[str]:
    return [document.text for document in detokenize_documents(read_tagged_corpus("ALL"))]


def _write_pairs(path: Path, pair_count: int = _PAIR_COUNT) -> Path:
    pairs = _sample_pairs(pair_count)
    if path.suffix == ".jsonl":
        return _write_lines(path, (json.dumps({"word1": a, "word2": b}) for a, b in pairs))
    return _write_lines(path, map("\t".join, pairs))


def _write_documents(path: Path) -> Path:
    texts = _list_documents()
    if path.suffix == ".jsonl":
        return _write_lines(path, (json.dumps({"text": text}) for text in texts))
    return _write_lines(path, texts)


@dataclass(frozen=True, kw_only=True)
class _Row:
    """A command, given a directory for its input, and the baseline that it is compared with."""

    time_baseline: Callable[[], float]
    create_arguments: Callable[[Path], Sequence[object]]


_time_experts = partial(baselines.time_naive_experts, _PAIR_COUNT)
ROWS = {
    "wsd-text": _Row(
        time_baseline=baselines.time_bert,
        create_arguments=lambda directory: ["wsd", "-i", _write_documents(directory / "all.txt")],
    ),
    "wsd-xml": _Row(
        time_baseline=baselines.time_bert,
        create_arguments=lambda _: ["wsd", "-i", resolve_data_path("ALL")],
    ),
    "wsd-jsonl": _Row(
        time_baseline=baselines.time_bert,
        create_arguments=lambda directory: (
            ["wsd", "-f", "jsonl", "-i", _write_documents(directory / "all.jsonl")]
        ),
    ),
    "wsd-accurate": _Row(
        time_baseline=baselines.time_bert,
        create_arguments=lambda _: ["wsd", "--model", "accurate", "-i", resolve_data_path("ALL")],
    ),
    "classify-tsv": _Row(
        time_baseline=_time_experts,
        create_arguments=lambda directory: [
            "classify",
            "-i",
            _write_pairs(directory / "pairs.tsv"),
        ],
    ),
    "classify-jsonl": _Row(
        time_baseline=_time_experts,
        create_arguments=lambda directory: (
            ["classify", "-f", "jsonl", "-i", _write_pairs(directory / "pairs.jsonl")]
        ),
    ),
    "cold-wsd": _Row(
        time_baseline=baselines.time_lesk,
        create_arguments=lambda _: ["wsd", "review the report", "--word", "review"],
    ),
    "cold-classify": _Row(
        time_baseline=baselines.time_lesk, create_arguments=lambda _: ["classify", "happy", "sad"]
    ),
}


def _print_speedups(names: Sequence[str], directory: Path, round_count: int) -> None:
    """Alternate each baseline with its rows, so that changes in machine load affect both."""
    names_by_baseline = defaultdict(list)
    for name in names:
        names_by_baseline[ROWS[name].time_baseline].append(name)
    print("| Row | Baseline | lexcli | Memory | Speed-up (range) |\n|---|---|---|---|---|")
    for time_baseline, row_names in names_by_baseline.items():
        commands = [[LEXCLI, *ROWS[name].create_arguments(directory)] for name in row_names]
        for command in commands:
            measure_process(*command)  # fills the page cache, and merges an adapter
        rounds = [
            (time_baseline(), *(measure_process(*command) for command in commands))
            for _ in range(round_count)
        ]
        baseline_seconds, *runs_by_row = zip(*rounds, strict=True)
        for name, runs in zip(row_names, runs_by_row, strict=True):
            ratios = [b / run.seconds for b, run in zip(baseline_seconds, runs, strict=True)]
            seconds, megabytes = map(median, zip(*runs, strict=True))
            print(
                f"| {name} | {median(baseline_seconds):.2f} s | {seconds:.2f} s | "
                f"{megabytes:.0f} MB | {median(ratios):.1f} "
                f"({min(ratios):.1f} to {max(ratios):.1f}) |",
                flush=True,
            )


def _benchmark_sense_api(_: Path) -> None:
    _evaluate_sense_model("default")
    _evaluate_on_all("NLTK's lesk", baselines.predict_with_lesk)
    texts = [passage.text for passage in read_tagged_corpus("ALL")[:300]]
    lexcli.wsd("warm")
    seconds = time_call(lambda: [lexcli.wsd(text) for text in texts])
    print(f"lexcli.wsd in a loop: {seconds / 0.3:.1f} ms")


def _benchmark_pair_api(_: Path) -> None:
    _evaluate_pair_model("default")
    pairs = list(_sample_pairs(_PAIR_COUNT))
    model = lexcli.PairModel.load()
    seconds = time_call(lambda: sum(1 for _ in model.predict(pairs)))
    print(f"PairModel.predict: {len(pairs) / seconds:,.0f} pairs/s")
    lexcli.classify("warm", "cold")
    seconds = time_call(lambda: [lexcli.classify(*pair) for pair in pairs[:1000]])
    print(f"lexcli.classify in a loop: {seconds:.2f} ms")


def _benchmark_thesaurus(directory: Path) -> None:
    time_process("one antonyms", LEXCLI, "antonyms", "light")
    time_process("  with a context", LEXCLI, "antonyms", "light", "--context", "The bag was light")
    path = _write_lines(directory / "words.txt", (p.word1 for p in load_pairs("cogalex")[:200]))
    time_process("antonyms of 200 words", LEXCLI, "antonyms", "-i", path, repeat_count=1)


def _benchmark_commands(_: Path) -> None:
    for command in [
        "--help",
        "models",
        "data list",
        "senses bank",
        "classify happy table",
        "classify dog animal --fields relation",
        "eval pairs cogalex",
        "eval senses semeval2007",
        "compare default default -i cogalex",
    ]:
        time_process(command, LEXCLI, *command.split())
    python = (sys.executable, "-c")
    time_process("one lexcli.classify", *python, "import lexcli; lexcli.classify('a', 'b')")
    time_process("one lexcli.wsd", *python, "import lexcli; lexcli.wsd('a bank')")
    try:
        if find_spec("pywsd"):
            time_process("one prediction of pywsd", *python, baselines.PYWSD_SCRIPT, repeat_count=1)
    except subprocess.CalledProcessError:
        print("pywsd is installed but does not run: it downloads its data on first use")


def _benchmark_accurate_models(_: Path) -> None:
    _evaluate_sense_model("accurate")
    _evaluate_pair_model("accurate")
    time_process("one accurate wsd", LEXCLI, "wsd", "review the report", "--model", "accurate")
    time_process("one accurate classify", LEXCLI, "classify", "happy", "sad", "--model", "accurate")


def _time_epoch(network: nn.Module, **adam_options: bool) -> float:
    """Time 40 batches of 64 pairs with Adam, which is the size of Nguyen's verb training file."""
    inputs = baselines.create_random_batch(64)
    optimizer = torch.optim.Adam(network.parameters(), 0.01, **adam_options)

    def run_epoch() -> None:
        for _ in range(40):
            nn.functional.softplus(network(*inputs)[:, 0] * inputs[0][:, 0]).mean().backward()
            optimizer.step()
            optimizer.zero_grad()

    return time_call(run_epoch, 3)


def _benchmark_training(_: Path) -> None:
    naive_seconds = _time_epoch(baselines.NaiveMixtureOfExperts())
    network = MixtureOfExperts(
        300, 2, expert_count=256, salient_dimension_count=4, hidden_size=20, excluded_features=()
    )
    seconds = _time_epoch(network, fused=True)
    speedup = naive_seconds / seconds
    print(f"moe epoch: naive {naive_seconds:.2f} s, lexcli {seconds:.2f} s, {speedup:.1f}x")


def _check_memory(directory: Path) -> None:
    """Exit with an error if peak memory grows by much at ten times the input."""
    examples = [passage.text + "." for passage in read_wordnet_examples()]

    def write_sentences(path: Path, count: int, separator: str) -> Path:
        return _write_lines(path, [separator.join(islice(cycle(examples), count))])

    failed_names = []
    for name, command, size, write_input in [
        ("pairs.tsv", "classify", _PAIR_COUNT, _write_pairs),
        ("pairs.jsonl", "classify", _PAIR_COUNT // 2, _write_pairs),
        ("sentences.txt", "wsd", 10_000, partial(write_sentences, separator="\n")),
        ("one-line.txt", "wsd", 5_000, partial(write_sentences, separator=" ")),
    ]:
        small, large = (
            measure_process(LEXCLI, command, "-i", write_input(directory / name, factor * size))
            for factor in (1, 10)
        )
        print(
            f"{name}, {size:,} items: {small.seconds:.1f} s, {small.megabytes:.0f} MB; "
            f"ten times as many: {large.seconds:.1f} s, {large.megabytes:.0f} MB",
            flush=True,
        )
        if large.megabytes > _MAX_MEMORY_GROWTH * small.megabytes:
            failed_names.append(name)
    if failed_names:
        sys.exit(f"peak memory grew more than {_MAX_MEMORY_GROWTH} times for {failed_names}")


BENCHMARKS = {
    "sense-api": _benchmark_sense_api,
    "pair-api": _benchmark_pair_api,
    "thesaurus": _benchmark_thesaurus,
    "commands": _benchmark_commands,
    "accurate": _benchmark_accurate_models,
    "training": _benchmark_training,
    "memory": _check_memory,
}


def main() -> None:
    """Run the rows and benchmarks that the command line names."""
    parser = argparse.ArgumentParser(description="Measure the speed of lexcli and its baselines.")
    parser.add_argument("names", nargs="*", choices=[*ROWS, *BENCHMARKS])
    parser.add_argument("--rounds", type=int, default=5, help="of each row; by default 5")
    arguments = parser.parse_args()
    names = arguments.names or list(ROWS)
    compileall.compile_dir(Path(lexcli.__file__).parent, quiet=1)  # as an installation does
    with tempfile.TemporaryDirectory() as directory:
        if row_names := [name for name in names if name in ROWS]:
            _print_speedups(row_names, Path(directory), arguments.rounds)
        for name in names:
            if name in BENCHMARKS:
                BENCHMARKS[name](Path(directory))


if __name__ == "__main__":
    main()
