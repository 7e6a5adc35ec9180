"""Batching of inputs that stall."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from threading import Timer

import pytest

from lexcli.errors import InputError
from lexcli.runtime.input_batches import BatchReader, InputIdle, RowParser

LINE_PARSER = RowParser(read_rows=iter, encoding=None, batch_size=2)


@contextmanager
def start_process(*arguments):
    command = [sys.executable, "-m", "lexcli", *arguments]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        watchdog = Timer(120, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def test_file_is_split_into_full_batches_without_idle_markers(write_file):
    batches = list(BatchReader(write_file("a\nb\nc\n"), LINE_PARSER))
    assert batches == [[(1, "a"), (2, "b")], [(3, "c")]]


def test_parser_error_is_raised_after_the_preceding_rows(write_file):
    def read_rows(reader):
        yield next(iter(reader))
        raise InputError("malformed")

    parser = RowParser(read_rows=read_rows, encoding=None, batch_size=2)
    batches = iter(BatchReader(write_file("a\nb\n"), parser))
    assert next(batches) == [(1, "a")]
    with pytest.raises(InputError, match="malformed"):
        next(batches)


def test_stalled_pipe_yields_its_partial_batch_and_an_idle_marker():
    read_descriptor, write_descriptor = os.pipe()
    os.write(write_descriptor, b"first\nsec")
    batches = iter(BatchReader(Path(f"/dev/fd/{read_descriptor}"), LINE_PARSER))
    assert next(batches) == [(1, "first")]
    assert isinstance(next(batches), InputIdle)
    os.write(write_descriptor, b"ond\n")
    os.close(write_descriptor)
    assert [batch for batch in batches if isinstance(batch, list)] == [[(2, "second")]]
    os.close(read_descriptor)


@pytest.mark.parametrize(
    "command, content, expected",
    [
        ("classify", b'word1,word2,note\nhot,cold,x\nbig,large,"open\nfield', b"antonym"),
        ("wsd", b"# sent_id = 1\n1\tcats\tcat\tNOUN\t_\n\n1\tdogs\tdog\tNOUN\t_\n", b"cat%1"),
        ("wsd", b'<corpus><sentence><instance id="a">cats</instance></sentence>\n<sen', b"cat%1"),
    ],
    ids=["csv", "conllu", "xml"],
)
def test_complete_rows_are_answered_while_the_next_is_incomplete(command, content, expected):
    with start_process(command) as process:
        process.stdin.write(content)
        assert expected in process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")


def test_writer_error_exits_while_input_stays_open():
    row = {"word1": "hot", "word2": "cold"}
    with start_process("classify", "-f", "csv") as process:
        process.stdin.write(f"{json.dumps(row)}\n".encode())
        assert process.stdout.readline().startswith(b"word1,")
        process.stdin.write(f"{json.dumps(row | {'late': 1})}\n".encode())
        assert (process.wait(), process.stderr.read().count(b"\n")) == (2, 1)
