"""Print where the CPU time of `lexcli wsd` goes, with one thread. Run it on an idle machine.

    python benchmarks/wsd_profile.py             ALL as XML, ALL as plain text, and one sentence
    python benchmarks/wsd_profile.py ARGUMENT... one run of `lexcli wsd ARGUMENT...`

Each run is a new process, so its caches are cold. A sample belongs to the innermost stack frame
that has a stage, and is weighted by the CPU time since the previous sample.
"""

import contextlib
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

SAMPLING_INTERVAL = 0.001  # seconds of CPU time
STAGES = {  # by the prefixes of a frame's module and qualified name
    "imports": ("importlib.",),
    "loading the model": ("lexcli.senses.model.SenseModel.load", "lexcli.storage.arrays.ArrayFile"),
    "reading the input": ("lexcli.runtime.input_batches.",),
    "tokenization": ("lexcli.senses.tokenization.WindowTokenizer.split_windows",),
    "encoder": ("lexcli.runtime.session.OnnxSession.__call__",),
    "finding targets": ("lexcli.senses.targets.", "lexcli.senses.exclusion."),
    "scoring senses": ("lexcli.senses.scoring.",),
    "pooling and records": ("lexcli.senses.pipeline.",),
    "writing": ("lexcli.io.writers.",),
}


def find_stage(frame):
    """Return the stage of the innermost frame that has one."""
    while frame:
        name = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}"
        for stage, prefixes in STAGES.items():
            if name.startswith(prefixes):
                return stage
        frame = frame.f_back
    return "other"


def profile_command(arguments):
    """Run `lexcli wsd` in this process, and print the seconds and the share of each stage."""
    seconds = Counter()
    previous_time = time.process_time()

    def record_sample(_signal_number, frame):
        nonlocal previous_time
        elapsed = time.process_time() - previous_time
        seconds[find_stage(frame)] += elapsed
        previous_time = time.process_time()

    signal.signal(signal.SIGPROF, record_sample)
    signal.setitimer(signal.ITIMER_PROF, SAMPLING_INTERVAL, SAMPLING_INTERVAL)
    with open(os.devnull, "w") as output, contextlib.redirect_stdout(output):
        from lexcli.cli.app import run_command

        run_command(["wsd", *arguments, "--jobs", "1"])
    signal.setitimer(signal.ITIMER_PROF, 0)
    for stage in (*STAGES, "other"):
        print(f"  {stage:20}{seconds[stage]:6.2f} s{seconds[stage] / seconds.total():6.0%}")
    print(f"  {'total':20}{seconds.total():6.2f} s")


def profile_standard_inputs(directory):
    """Profile each benchmark input in a separate process."""
    from lexcli.datasets.catalog import resolve_data_path
    from lexcli.datasets.tagged import read_tagged_corpus
    from lexcli.evaluation.plain_text import detokenize_documents

    text_path = directory / "all.txt"
    documents = detokenize_documents(read_tagged_corpus("ALL"))
    text_path.write_text("".join(f"{document.text}\n" for document in documents), encoding="utf-8")
    for name, *arguments in [
        ("ALL as XML", "-i", resolve_data_path("ALL")),
        ("ALL as plain text", "-i", text_path),
        ("one sentence", "review the report", "--word", "review"),
    ]:
        print(name, flush=True)
        subprocess.run([sys.executable, __file__, *arguments], check=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        profile_command(sys.argv[1:])
    else:
        with tempfile.TemporaryDirectory() as temporary_directory:
            profile_standard_inputs(Path(temporary_directory))
