"""lexcli as a process in a pipeline."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from subprocess import PIPE
from threading import Timer

import pytest


@contextmanager
def start_process(*arguments):
    command = [sys.executable, "-m", "lexcli", *map(str, arguments)]
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, bufsize=0) as process:
        watchdog = Timer(120, process.kill)  # turns a hang into a failure
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


@pytest.mark.parametrize(
    "command, line, expected",
    [
        ("classify", b"hot\tcold\n\n", b"antonym"),
        ("wsd", b"giraffes\n", b"giraffe%1"),
        ("antonyms --top 1", b"hot\n", b"cold"),
    ],
)
def test_output_is_flushed_while_input_stays_open(command, line, expected):
    with start_process(*command.split()) as process:
        for _ in range(2):
            process.stdin.write(line)
            assert expected in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")


def test_broken_pipe_exits_silently(write_file):
    with start_process("classify", "-i", write_file("hot\tcold\n" * 50_000)) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.wait(), process.stderr.read()) == (-signal.SIGPIPE, b"")


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_interrupted_run_preserves_previous_output(write_file, tmp_path, signal_number):
    output = write_file("old", "out.tsv")
    with start_process("classify", "-o", output) as process:
        process.stdin.write(b"hot\tcold\nlonely\n")
        assert b":2: " in process.stderr.readline()
        process.send_signal(signal_number)
        assert process.wait() == 128 + signal_number
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_output_never_replaces_its_input(run_cli, write_file, tmp_path):
    path = write_file("hot\tcold\n")
    (tmp_path / "link").symlink_to(path)
    result = run_cli("classify", "-i", path, "-o", tmp_path / "link")
    assert (result.status, path.read_text()) == (2, "hot\tcold\n")


@pytest.mark.parametrize("command", ["classify", "wsd", "antonyms"])
@pytest.mark.parametrize("output_name", ["inputs/a.tsv", "inputs/nested/b.tsv", "link.tsv"])
def test_output_never_replaces_a_file_in_an_input_directory(
    run_cli, write_file, tmp_path, command, output_name
):
    (tmp_path / "inputs/nested").mkdir(parents=True)
    paths = [write_file("hot\tcold\n", name) for name in ("inputs/a.tsv", "inputs/nested/b.tsv")]
    (tmp_path / "link.tsv").symlink_to(paths[0])
    result = run_cli(command, "-i", tmp_path / "inputs", "-o", tmp_path / output_name)
    assert result.status == 2 and "is also the input" in result.err
    assert [path.read_text() for path in paths] == ["hot\tcold\n"] * 2


def test_new_or_redirected_output_in_an_input_directory_is_not_read(write_file, tmp_path):
    write_file("hot\tcold\n")
    script = "lexcli classify -i . -o out.tsv && cat out.tsv && rm out.tsv"
    script += " && lexcli classify -i . > out.tsv && cat out.tsv"
    result = run_in_shell(script, tmp_path)
    assert result.returncode == 0
    assert [line.split("\t")[2] for line in result.stdout.splitlines()] == ["antonym"] * 2


def test_output_suffix_sets_the_format(run_cli, tmp_path):
    run_cli("classify", "hot", "cold", "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().startswith("word1,word2,label,")


@pytest.mark.parametrize(
    "arguments, status, message",
    [
        (["classify", "-i", "absent.tsv"], 1, "cannot read absent.tsv"),
        (["classify", "one"], 2, "give two words"),
        (["classify", "a", "b", "--pos", "x"], 2, "noun"),
        (["classify", "--encoding", "rot13"], 2, "not an encoding"),
        (["wsd", "a", "--model", "absent"], 1, "there is no model 'absent'"),
        (["compare", "default", "default", "-i", "a", "--data=b"], 2, "takes one value"),
        (["wsd", "a bank", "--word", "a", "--word", "bank"], 2, "--word takes one value"),
        (["eval", "pairs", "a", "--model", "b", "--model", "c"], 2, "--model takes one value"),
        (["train", "pairs", "--config", "a", "--config", "b"], 2, "--config takes one value"),
        (["wsd", "a bank", "--text-column", "1"], 2, "not to TEXT"),
        (["synonyms", "big", "--word-column", "1"], 2, "not to WORD"),
        (["data", "fetch", "absent"], 1, "set 'absent'"),
    ],
)
def test_invalid_arguments_print_one_error_line(run_cli, arguments, status, message):
    result = run_cli(*arguments)
    assert (result.status, result.out, result.err.count("\n")) == (status, "", 1)
    assert message in result.err


def test_train_without_its_extra_prints_install_command():
    script = "import sys; sys.modules.update(torch=None, onnx=None)\n"
    script += "from lexcli.__main__ import main; main()"
    command = [sys.executable, "-c", script, "train", "senses", "-o", "x"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert 'pip install ".[train]"' in result.stderr


def run_in_shell(script, directory, **environment):
    """Run a shell script in which `lexcli` is the command under test."""
    return subprocess.run(
        ["sh", "-c", f'lexcli() {{ "$0" -m lexcli "$@"; }}; {script}', sys.executable],
        cwd=directory,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )


def test_repeated_numbers_and_choices_override(run_cli):
    result = run_cli("antonyms", "hot", "--top", 5, "--top", 1, "-f", "csv", "-f", "jsonl")
    assert [record["candidate"] for record in result.records] == ["cold"]


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_unwritable_standard_output_prints_one_error_line(tmp_path, redirection):
    result = run_in_shell(f"lexcli classify hot cold {redirection}", tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert result.stderr.startswith("lexcli: standard output: ")


def test_closed_streams_do_not_affect_file_output(tmp_path):
    result = run_in_shell("lexcli classify hot cold -o out.tsv <&- >&- 2>&-", tmp_path)
    assert result.returncode == 0
    assert (tmp_path / "out.tsv").read_text().startswith("hot\tcold\tantonym")


def test_closed_standard_error_keeps_messages_out_of_the_records(tmp_path):
    result = run_in_shell(r"printf 'hot\tcold\nlonely\n' | lexcli classify 2>&-", tmp_path)
    assert result.returncode == 1
    assert [line.split("\t")[0] for line in result.stdout.splitlines()] == ["hot", "lonely"]


def test_standard_output_path_appends(tmp_path):
    run_in_shell("echo keep > log; lexcli classify hot cold -o /dev/stdout >> log", tmp_path)
    assert (tmp_path / "log").read_text().startswith("keep\nhot\tcold\t")


@pytest.mark.parametrize("module_name", ["click", "numpy"])
def test_interrupt_during_import_is_silent(module_name):
    script = f"""
import signal, sys
def interrupt_import(event, arguments):
    if event == "import" and arguments[0] == {module_name!r}:
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            raise ImportError("initialization failed")
sys.addaudithook(interrupt_import)
from lexcli.__main__ import main
main()
"""
    command = [sys.executable, "-c", script, "classify", "hot", "cold"]
    result = subprocess.run(command, capture_output=True)
    assert (result.returncode, result.stderr) == (130, b"")


def test_rerun_removes_temporary_files_of_killed_run(run_cli, tmp_path):
    output = tmp_path / "out[1].tsv"
    with start_process("classify", "-o", output) as process:
        process.stdin.write(b"hot\tcold\nlonely\n")
        process.stderr.readline()
        process.kill()
        process.wait()
    assert list(tmp_path.glob(".*.part"))
    run_cli("classify", "hot", "cold", "-o", output)
    assert list(tmp_path.iterdir()) == [output]


def test_failed_cache_write_names_the_cache_file(tmp_path):
    script = (
        "import resource, sys; from lexcli.runtime import bundles; from lexcli.cli import app;"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100));"
        "bundle = bundles.create_bundle({'model.bin': bytes(1000)});"
        "from lexcli.cli import models; models.list_models = lambda: bundle.unpack();"
        "sys.exit(app.run_command(['models']))"
    )
    result = run_in_shell(f'"$0" -B -c "{script}"', tmp_path, LEXCLI_CACHE=str(tmp_path))
    assert result.stderr.startswith(f"lexcli: {tmp_path}/parcels/")
    assert result.stderr.endswith("/model.bin: File too large\n")


@pytest.mark.parametrize("command", ["", "wsd", "eval pairs"])
def test_short_help_option_works_at_every_level(run_cli, command):
    result = run_cli(*command.split(), "-h")
    assert result.status == 0 and result.out.startswith(f"Usage: lexcli {command}")
