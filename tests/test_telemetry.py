"""No library reports usage or stores a device id."""

import os
import subprocess
import sys

import pytest

_TELEMETRY_VARIABLES = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY")


def run_python(arguments, home):
    """Run Python with all user and temporary directories set to `home`, and return its output."""
    environment = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    for name in ("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"):
        environment[name] = str(home)
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, cwd=home, env=environment, text=True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["-m", "lexcli", "synonyms", "bank", "--context", "a river bank"],
        ["-c", "import lexcli; print(lexcli.classify('happy', 'sad'), lexcli.wsd('a river bank'))"],
    ],
)
def test_prediction_writes_no_file(tmp_path, arguments):
    assert "bank" in run_python(arguments, tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_importing_the_package_disables_telemetry(tmp_path):
    """Training and worker processes import the package before they import onnxruntime."""
    script = f"import os, lexcli; print(*map(os.environ.get, {_TELEMETRY_VARIABLES}))"
    assert run_python(["-c", script], tmp_path) == "1 1\n"


def test_telemetry_is_disabled_in_previously_imported_libraries(tmp_path):
    pytest.importorskip("huggingface_hub")
    script = """
import sys, types
from huggingface_hub import constants
sys.modules["onnxruntime"] = types.SimpleNamespace(disable_telemetry_events=lambda: print("off"))
import lexcli
print(constants.HF_HUB_DISABLE_TELEMETRY)
"""
    assert run_python(["-c", script], tmp_path) == "off\nTrue\n"
