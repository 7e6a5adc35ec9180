"""A real scheduler and worker processes on loopback."""

import os
import random
import shutil
import socket
import subprocess
import sys
from subprocess import DEVNULL, PIPE
from threading import Thread
from typing import NamedTuple

import pytest

from lexcli.runtime import cluster as cluster_module
from lexcli.runtime.bundles import create_bundle
from lexcli.storage.model_directory import SHIPPED_MODELS_PATH

distributed = pytest.importorskip("distributed")


class Cluster(NamedTuple):
    address: str
    workers: list


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Yield a cluster whose two workers have a separate working directory and cache."""
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, silence_logs=50, **options) as scheduler:
        address = scheduler.scheduler_address
        worker_directory = tmp_path_factory.mktemp("worker")
        command = [sys.executable, "-m", "dask", "worker", address, "--host", "127.0.0.1"]
        command += "--no-nanny --nthreads 1 --no-dashboard --dashboard-address 127.0.0.1:0".split()
        environment = os.environ | {"LEXCLI_CACHE": str(worker_directory)}
        workers = [
            subprocess.Popen(command, cwd=worker_directory, env=environment, stderr=DEVNULL)
            for _ in range(2)
        ]
        try:
            with distributed.Client(address) as client:
                client.wait_for_workers(2, timeout=120)
            yield Cluster(address, workers)
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def write_and_close(stream, text):
    with stream:
        stream.write(text)


def test_cluster_wsd_output_equals_local_output(run_cli, cluster):
    text = "She sat on the bank.\nblorft\nHe gave up smoking.\n" * 20
    assert run_cli("wsd", "--cluster", cluster.address, stdin=text) == run_cli("wsd", stdin=text)


def test_workers_receive_the_inventory_options(run_cli, cluster, write_file):
    path = write_file("id,lemma,gloss\nb1,blorft,a kind of tool\n", "glossary.csv")
    command = ["wsd", "--inventory", path, "--wordnet-only"]
    text = "She bought a blorft and took a selfie.\n"
    result = run_cli(*command, "--cluster", cluster.address, stdin=text)
    assert "a kind of tool" in result.out and "modern" not in result.out


@pytest.mark.parametrize("command", ["concordance", "count"])
def test_cluster_search_output_equals_local_output(run_cli, cluster, command):
    text = "She sat on the bank.\nblorft\nTwo banks closed.\n" * 5
    expected = run_cli(command, "bank", stdin=text)
    assert expected.rows
    assert run_cli(command, "bank", "--cluster", cluster.address, stdin=text) == expected


def test_grid_sends_its_input_files_to_workers(
    run_cli, cluster, synthetic_pairs_directory, tmp_path, monkeypatch
):
    monkeypatch.chdir(synthetic_pairs_directory)
    command = (
        "grid pairs --train train.tsv --dev dev.tsv --test test.tsv --vectors words.vec".split()
    )
    command += ["--epochs", 2, "--set", "experts=2"]
    remote_result = run_cli(*command, "--cluster", cluster.address, "-o", tmp_path / "remote")
    assert (
        remote_result.status == 0
        and remote_result.out == run_cli(*command, "-o", tmp_path / "local").out
    )
    assert '"test.tsv": {' in next(tmp_path.glob("remote/runs/*")).read_text()


def test_killed_worker_loses_and_duplicates_no_row(run_cli, cluster, tmp_path):
    shutil.copytree(SHIPPED_MODELS_PATH / "pairs" / "default", tmp_path / "custom")
    words = "hot cold big large happy sad table blorft".split()
    sample_word = random.Random(0).choice
    rows = "".join(
        f"{sample_word(words)}\t{sample_word(words)}\t{index}\n" for index in range(60_000)
    )
    command = [sys.executable, "-m", "lexcli", "classify", "--model", "custom"]
    pipes = {"stdin": PIPE, "stdout": PIPE, "text": True, "cwd": tmp_path}
    with subprocess.Popen([*command, "--cluster", cluster.address], **pipes) as process:
        Thread(target=write_and_close, args=[process.stdin, rows]).start()
        first_line = process.stdout.readline()
        cluster.workers[0].kill()
        output = first_line + process.stdout.read()
    assert output.split("\n") == run_cli("classify", stdin=rows).out.split("\n")
    assert process.returncode == 0


def test_missing_scheduler_prints_one_error_line(run_cli, monkeypatch):
    monkeypatch.setattr(cluster_module, "_CONNECT_TIMEOUT_SECONDS", 0.3)
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{bound_socket.getsockname()[1]}"
        result = run_cli("classify", "--cluster", address, stdin="a\tb\n")
    assert (result.status, result.err.count("\n")) == (1, 1) and "no Dask scheduler" in result.err


@pytest.mark.parametrize("scheme, message", [("tls", "needs TLS settings"), ("htp", "scheme")])
def test_connection_error_names_its_cause(run_cli, cluster, scheme, message):
    result = run_cli(
        "classify", "--cluster", cluster.address.replace("tcp", scheme), stdin="a\tb\n"
    )
    assert (result.status, result.err.count("\n")) == (1, 1) and message in result.err


def test_damaged_files_on_a_worker_are_replaced():
    bundle = create_bundle({"network.onnx": b"weights"})
    path = bundle.unpack() / "network.onnx"
    path.write_bytes(b"damaged")
    bundle.unpack()
    assert path.read_bytes() == b"weights"


def test_lost_scheduler_prints_one_error_line():
    script = (
        "from lexcli.runtime import cluster; cluster._CONNECT_TIMEOUT_SECONDS = 2;"
        "from lexcli.__main__ import main; main()"
    )
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, silence_logs=50, **options) as scheduler:
        command = [sys.executable, "-c", script, "classify", "--cluster"]
        process = subprocess.Popen(
            [*command, scheduler.scheduler_address], stdin=DEVNULL, stderr=PIPE, text=True
        )
        assert "waiting for the cluster" in process.stderr.readline()
    with process:
        (message,) = process.stderr.readlines()
    assert process.returncode == 1 and "lost the connection to the scheduler" in message
