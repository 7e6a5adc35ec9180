"""Forked workers, tested in new interpreters because the test process may have threads."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="lexcli forks only on Linux")
CLASSIFY = [sys.executable, "-m", "lexcli", "classify"]
SCRIPT = """
import os
from lexcli.runtime.processes import open_forked_function

def divide(divisor):
    return os.getpid(), 1 / divisor

with open_forked_function(divide, 1) as call:
    assert call(2)[0] != os.getpid()
    try:
        call(0)
    except ZeroDivisionError:
        print(call(4) == (os.getpid(), 0.25))
"""


def start_classify():
    """Return a process that has answered one row, and the ids of its workers."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    process = subprocess.Popen([*CLASSIFY, "--jobs", "2"], **pipes, start_new_session=True)
    process.stdin.write(b"hot\tcold\n")
    process.stdin.flush()
    assert b"antonym" in process.stdout.readline()
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    if not children.exists():
        process.kill()
        pytest.skip("the kernel does not list children")
    return process, list(map(int, children.read_text().split()))


def test_exception_in_a_worker_is_raised_in_the_caller():
    result = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert (result.stdout, result.stderr) == ("True\n", "")


def test_workers_give_the_output_of_one_process(run_cli):
    rows = 'word1,word2,n\nHot,cold,1\nblorft,up,2\n"ice cream",sad,3\nlonely\n'
    rows += "".join(f"big,{word},{n}\n" for n in range(9000) for word in ("Large", "spoon"))
    result = subprocess.run([*CLASSIFY, "--jobs", "2"], input=rows, capture_output=True, text=True)
    expected = run_cli("classify", "--jobs", 1, stdin=rows)
    assert (result.returncode, result.stderr) == (expected.status, expected.err)
    assert result.stdout.split("\n") == expected.out.split("\n")


def test_killed_workers_lose_no_row():
    process, worker_ids = start_classify()
    assert len(worker_ids) == 2
    for worker_id in worker_ids:
        os.kill(worker_id, signal.SIGKILL)
    output, errors = process.communicate(b"big\tlarge\n", timeout=60)
    assert (process.returncode, errors) == (0, b"") and b"synonym" in output


@pytest.mark.parametrize(
    "send_signal, signal_number", [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)]
)
def test_workers_exit_silently_with_their_parent(send_signal, signal_number):
    process, _ = start_classify()
    send_signal(process.pid, signal_number)
    assert process.communicate(timeout=60) == (b"", b"")  # a worker would keep the pipes open
