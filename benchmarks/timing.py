"""Wall-clock timing of a call or a whole process."""

import subprocess
import sys
import timeit
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

LEXCLI = str(Path(sys.executable).with_name("lexcli"))
# The command runs under a small parent process, because a child inherits its parent's peak memory.
_MEASUREMENT_SCRIPT = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Measurement(NamedTuple):
    """A command's duration, and the peak resident memory of the largest of its processes."""

    seconds: float
    megabytes: float


def time_call(function: Callable[[], object], repeat_count: int = 1) -> float:
    """Return the median duration of `function` in seconds, with garbage collection enabled."""
    return median(timeit.repeat(function, "gc.enable()", repeat=repeat_count, number=1))


def measure_process(*command: object) -> Measurement:
    """Run `command` once, with its output discarded."""
    arguments = [sys.executable, "-c", _MEASUREMENT_SCRIPT, *map(str, command)]
    seconds, kilobytes = map(float, subprocess.check_output(arguments).split())
    return Measurement(seconds, kilobytes / 1024)


def time_process(name: str, *command: object, repeat_count: int = 3) -> float:
    """Print the median duration and peak memory of `command`, and return the duration."""
    runs = [measure_process(*command) for _ in range(repeat_count)]
    seconds, megabytes = map(median, zip(*runs, strict=True))
    print(f"{name}: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)
    return seconds
