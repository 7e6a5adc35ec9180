"""Running batches on a Dask cluster. The scheduler resubmits the tasks of a lost worker."""

import logging
import os
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lexcli.errors import LexcliError, MissingExtraError
from lexcli.runtime.bundles import FileBundle, create_bundle, create_model_bundle
from lexcli.runtime.predictor import Predictor, Stateful
from lexcli.version import __version__

if TYPE_CHECKING:
    from distributed import Client, Future

_CONNECT_TIMEOUT_SECONDS = 10
_MAX_CACHED_MODEL_COUNT = 2  # per worker: one of each family
_STATE_FILE = "state.json"
_MODEL_CACHE_LOCK = threading.Lock()
_models_by_digest: dict[str, Predictor] = {}  # a worker's tasks share only process-level state


@contextmanager
def connect_to_cluster(address: str) -> Iterator[Client]:
    """Yield a client of the scheduler at `address`, once the cluster has a worker.

    Raises:
        MissingExtraError: The `cluster` extra is not installed.
        LexcliError: The connection fails or is lost, a worker lacks this version of lexcli, or a
            task kills several workers.
    """
    try:
        import distributed
    except ModuleNotFoundError as error:
        raise MissingExtraError("distributed", "cluster") from error
    for logger_name in ("distributed", "distributed.client"):  # Dask sets a level on each
        logging.getLogger(logger_name).setLevel(logging.CRITICAL)
    try:
        client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise LexcliError(_describe_connection_error(address, error)) from error
    with client:
        try:
            _check_workers(client)
            yield client
        except distributed.KilledWorker as error:
            raise LexcliError("a batch killed several workers: give them more memory") from error
        except LexcliError:
            raise
        except Exception as error:
            # The exception type of a lost connection depends on the client method.
            is_disconnect = isinstance(error, CancelledError | distributed.comm.CommClosedError)
            if is_disconnect or client.status != "running":
                raise LexcliError(
                    f"lost the connection to the scheduler at {address}: run the command again"
                ) from error
            raise


def _describe_connection_error(address: str, error: BaseException) -> str:
    if isinstance(error, TypeError) and "ssl_context" in str(error):
        return (
            f"--cluster {address} needs TLS settings: set distributed.comm.tls.ca-file, "
            "client.cert and client.key in Dask's configuration"
        )
    cause = error
    while cause.__cause__:
        cause = cause.__cause__
    if "Timed out" in str(error):
        return (
            f"no Dask scheduler responds at --cluster {address} ({str(cause) or 'timeout'}): "
            "give an address such as tcp://127.0.0.1:8786"
        )
    return f"cannot connect to --cluster {address}: {cause}"


def _check_workers(client: Client) -> None:
    def get_version() -> str | None:  # nested, so pickled by value for a worker without lexcli
        try:
            return str(__import__("lexcli").__version__)
        except ImportError:
            return None

    if not client.nthreads():
        logging.getLogger("lexcli").info("waiting for the cluster to have a worker")
        client.wait_for_workers(1)
    for worker, worker_version in client.run(get_version, on_error="ignore").items():
        if worker_version != __version__:
            raise LexcliError(f"the worker {worker} lacks lexcli {__version__}: install it there")


class _OpaqueCall:
    """A partial application whose bound arguments Dask does not search for dependencies."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        self._function = function
        self._arguments = arguments

    def __call__(self, *dependencies: object) -> object:
        return self._function(*self._arguments, *dependencies)


def share_bundle(client: Client, bundle: FileBundle) -> Future:
    """Return a future of `bundle`. Unlike scattered data, a task result survives a lost worker."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Dask warns about the size of the graph
        key = f"lexcli-bundle-{os.urandom(8).hex()}"
        return client.submit(_OpaqueCall(FileBundle, *bundle), key=key)


def _load_model(model_class: type[Predictor], bundle: FileBundle) -> Predictor:
    """Return the bundle's model from this worker's cache, or verify its files and load it."""
    with _MODEL_CACHE_LOCK:
        if bundle.digest not in _models_by_digest:
            if len(_models_by_digest) == _MAX_CACHED_MODEL_COUNT:
                del _models_by_digest[next(iter(_models_by_digest))]
            model = model_class.load(bundle.unpack())
            if isinstance(model, Stateful):
                model.__setstate__(bundle.files[_STATE_FILE].decode())
            _models_by_digest[bundle.digest] = model
        return _models_by_digest[bundle.digest]


def _run_batch(
    model_class: type[Predictor],
    predict: Callable[..., object],
    arguments: tuple[object, ...],
    bundle: FileBundle,
) -> object:
    result = predict(_load_model(model_class, bundle), *arguments)
    return list(result) if isinstance(result, Iterator) else result


@contextmanager
def open_cluster_executor(
    address: str, model: Predictor, predict: Callable[..., object]
) -> Iterator[tuple[Callable[..., Future], Callable[[], int]]]:
    """Send `model` to the cluster at `address`, whose workers each load it once.

    Yields:
        A function that submits `predict(model, *arguments)`, and a function that returns the
        current limit on pending batches.
    """
    with connect_to_cluster(address) as client:
        bundle = create_model_bundle(model.directory)
        if isinstance(model, Stateful):
            bundle = create_bundle(bundle.files | {_STATE_FILE: model.__getstate__().encode()})
        bundle_future = share_bundle(client, bundle)

        def submit_batch(*arguments: object) -> Future:
            task = _OpaqueCall(_run_batch, type(model), predict, arguments)
            return client.submit(task, bundle_future, key=f"lexcli-batch-{os.urandom(8).hex()}")

        yield submit_batch, lambda: 2 * sum(client.nthreads().values())
