"""Running a model's ONNX network on all allowed cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from importlib import import_module
from itertools import chain, islice
from pathlib import Path

from lexcli.errors import MissingExtraError, ModelError
from lexcli.storage.arrays import Array
from lexcli.storage.filesystem import get_cache_directory
from lexcli.storage.model_directory import (
    ADAPTER_FILE,
    NETWORK_DATA_FILE,
    ModelDirectory,
    is_shipped,
)
from lexcli.telemetry import disable_telemetry

_PENDING_ITEMS_PER_THREAD = 8  # keeps the threads busy while the caller is slow for a moment
_CORE_LIMIT: ContextVar[int | None] = ContextVar("core_limit", default=None)


class OnnxSession:
    """An ONNX model with one output. Calls are thread-safe, and each uses one core."""

    def __init__(self, path: Path) -> None:
        disable_telemetry()
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Higher levels take longer to load and gain nothing: on x86, their SkipLayerNormalization
        # is five times as slow as the two operators that it replaces.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        data_path = path.with_name(NETWORK_DATA_FILE)
        if data_path.exists() and not is_shipped(path):  # or else onnxruntime maps the file
            data = data_path.read_bytes()
            options.add_external_initializers_from_files_in_memory(
                [data_path.name], [data], [len(data)]
            )
        self._session = onnxruntime.InferenceSession(
            str(path), options, providers=["CPUExecutionProvider"]
        )
        self._input_names = {node.name for node in self._session.get_inputs()}

    def __call__(self, **inputs: Array) -> Array:
        """Return the output for `inputs`. Inputs that the graph does not declare are ignored."""
        input_feed = {name: value for name, value in inputs.items() if name in self._input_names}
        output: Array = self._session.run(None, input_feed)[0]
        return output


@contextmanager
def create_session_in_background(path: Path) -> Iterator[Future[OnnxSession]]:
    """Create the session of `path` in a thread while the block runs, and wait for it on exit."""
    disable_telemetry()
    import_module("onnxruntime")  # unlike creating a session, this holds the GIL
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit(OnnxSession, path)


def resolve_onnx_path(model_directory: ModelDirectory) -> Path:
    """Return the model's verified ONNX file. An adapter is merged and cached on first use.

    Raises:
        ModelError: A file is damaged, or the adapter's base model cannot be loaded.
        MissingExtraError: Merging requires the `train` extra.
    """
    if ADAPTER_FILE not in model_directory.manifest.files:
        return model_directory.get_network_path()
    model_directory.get_verified_path(ADAPTER_FILE)
    checksum = model_directory.manifest.files[ADAPTER_FILE]
    merged_directory = get_cache_directory() / "networks" / checksum[:24]
    with suppress(ModelError):
        return ModelDirectory(merged_directory).get_network_path()
    try:
        from lexcli.nn.merge import build_merged_network
    except ModuleNotFoundError as error:
        raise MissingExtraError(error.name or "torch", "train") from error
    build_merged_network(model_directory, merged_directory)
    return ModelDirectory(merged_directory).get_network_path()


def count_cores() -> int:
    """Return the default thread count: the limit of `limit_cores`, or else all allowed cores."""
    return _CORE_LIMIT.get() or os.process_cpu_count() or 1


@contextmanager
def limit_cores(count: int) -> Iterator[None]:
    """Make `count_cores` return `count` inside the block, in this thread."""
    with _CORE_LIMIT.set(count):
        yield


def iterate_in_threads[T, U](
    function: Callable[[T], U], items: Iterable[T], jobs: int | None
) -> Iterator[U]:
    """Yield `function(item)` for each item, in order, computed on `jobs` threads.

    `items` is consumed in the caller's thread, a bounded number ahead of the results. onnxruntime
    releases the GIL while it runs.
    """
    thread_count = jobs or count_cores()
    iterator = iter(items)
    first_items = list(islice(iterator, 2))
    items = chain(first_items, iterator)
    if thread_count == 1 or len(first_items) < 2:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(thread_count)
    try:
        yield from pool.map(function, items, buffersize=_PENDING_ITEMS_PER_THREAD * thread_count)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def map_in_threads[T, U](
    function: Callable[[T], U], items: Iterable[T], jobs: int | None
) -> list[U]:
    """Return the results of `iterate_in_threads` as a list."""
    return list(iterate_in_threads(function, items, jobs))
