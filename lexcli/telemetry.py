"""Opting out of the telemetry that onnxruntime and the Hugging Face hub enable by default."""

import os
import sys


def disable_telemetry() -> None:
    """Disable both libraries' telemetry in this process and in its child processes.

    Each library reads its environment variable once, on import. If the host program has already
    imported one, its runtime switch is used. That stops onnxruntime's later events, but cannot
    undo its initialization event or its device id.
    """
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    # The attribute is missing while another thread is still importing the module.
    if disable_events := getattr(sys.modules.get("onnxruntime"), "disable_telemetry_events", None):
        disable_events()
    if hub_constants := sys.modules.get("huggingface_hub.constants"):
        vars(hub_constants)["HF_HUB_DISABLE_TELEMETRY"] = True
