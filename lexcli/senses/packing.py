"""Joining consecutive sentences of a document into one input sequence of the encoder."""

from collections.abc import Callable, Iterable, Iterator


def pack_balanced[T](
    items: Iterable[T], get_size: Callable[[T], int], capacity: int
) -> Iterator[list[T]]:
    """Yield runs of consecutive items whose sizes sum to at most `capacity`.

    Runs are filled greedily, and one that is less than half full is evened out with the preceding
    run. An item that exceeds `capacity` forms a separate run. Two runs are held in memory.
    """
    previous_run: list[T] = []
    for run in pack_greedily(items, get_size, capacity):
        size = sum(map(get_size, run))
        if 2 * size < capacity:
            previous_size = sum(map(get_size, previous_run))
            while previous_run and size + get_size(previous_run[-1]) < previous_size:
                run.insert(0, previous_run.pop())
                size += get_size(run[0])
                previous_size -= get_size(run[0])
        if previous_run:
            yield previous_run
        previous_run = run
    if previous_run:
        yield previous_run


def pack_greedily[T](
    items: Iterable[T], get_size: Callable[[T], int], capacity: int
) -> Iterator[list[T]]:
    """Yield the runs of `pack_balanced` as they are before they are evened out."""
    run: list[T] = []
    size = 0
    for item in items:
        size += get_size(item)
        if run and size > capacity:
            yield run
            run = []
            size = get_size(item)
        run.append(item)
    if run:
        yield run
