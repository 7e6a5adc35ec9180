"""Running batches in this thread, in a thread pool or on a cluster, with results in order."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from lexcli.runtime.predictor import Predictor
from lexcli.runtime.session import count_cores


class OrderedExecutor[Batch, Result]:
    """Keeps up to `get_capacity()` batches in flight, and yields results in submission order."""

    def __init__(
        self, start_batch: Callable[[Batch], Future[Result]], get_capacity: Callable[[], int]
    ) -> None:
        self._start_batch = start_batch
        self._get_capacity = get_capacity
        self._futures: deque[Future[Result]] = deque()

    def submit(self, batch: Batch) -> None:
        """Start `batch`. Call `collect_results` next, to stay within the capacity."""
        self._futures.append(self._start_batch(batch))

    def collect_results(self, *, wait: bool) -> Iterator[Result]:
        """Yield the results that are ready or exceed the capacity; with `wait`, all results."""
        futures = self._futures
        while futures and (wait or futures[0].done() or len(futures) > self._get_capacity()):
            yield futures.popleft().result()


def create_serial_executor[Batch, Result](
    predict: Callable[[Batch], Result],
) -> OrderedExecutor[Batch, Result]:
    """Return an executor that calls `predict` in the submitting thread."""

    def run_batch(batch: Batch) -> Future[Result]:
        future = Future[Result]()
        future.set_result(predict(batch))
        return future

    return OrderedExecutor(run_batch, lambda: 0)


@contextmanager
def open_executor[Model: Predictor, Batch, Result](
    model: Model, predict: Callable[[Model, Batch], Result], jobs: int | None, cluster: str | None
) -> Iterator[OrderedExecutor[Batch, Result]]:
    """Yield an executor that calls `predict(model, batch)`.

    Args:
        model: The loaded model.
        predict: Predicts one batch. For a cluster, it must be picklable.
        jobs: The number of threads; by default, one per core.
        cluster: The address of a Dask scheduler, to use in place of threads.
    """
    thread_count = jobs or count_cores()
    if cluster:
        from lexcli.runtime.cluster import open_cluster_executor

        with open_cluster_executor(cluster, model, predict) as (start_batch, get_capacity):
            yield OrderedExecutor(start_batch, get_capacity)
    elif thread_count == 1:
        yield create_serial_executor(partial(predict, model))
    else:
        pool = ThreadPoolExecutor(thread_count)
        try:
            yield OrderedExecutor(
                lambda batch: pool.submit(predict, model, batch), lambda: thread_count
            )
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
