"""Executing an experiment's runs on a Dask cluster, and sending it their local input files."""

import os
import threading
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from lexcli.experiments.job import Job
from lexcli.io.key_files import list_test_set_files
from lexcli.runtime.bundles import FileBundle, create_bundle
from lexcli.runtime.cluster import connect_to_cluster, share_bundle
from lexcli.training.cache import DatasetCache
from lexcli.training.result import DatasetScores, RunResult

type JobRunner = Callable[[Job, DatasetCache], RunResult]

_MAX_BUNDLE_BYTES = 1 << 29
_TRAINING_LOCK = threading.Lock()  # torch's random generator is global to a process


def _bundle_input(name: str) -> FileBundle | None:
    """Bundle a local file with its gold keys, or a directory; None if absent or too large."""
    path = Path(name).absolute()
    paths = path.rglob("*") if path.is_dir() else map(Path, list_test_set_files(str(path)))
    files = [file for file in paths if file.is_file()]
    if not files or sum(file.stat().st_size for file in files) > _MAX_BUNDLE_BYTES:
        return None
    return create_bundle(
        {file.relative_to(path.parent).as_posix(): file.read_bytes() for file in files}
    )


@dataclass(frozen=True, kw_only=True)
class _RemoteTask:
    """A job whose inputs `bundled_names` are replaced by a worker's unpacked copies."""

    run_job: JobRunner
    job: Job
    bundled_names: list[str]

    def __call__(self, cache: DatasetCache, *bundles: FileBundle) -> RunResult:
        worker_paths = {
            name: str(bundle.unpack() / Path(name).absolute().name)
            for name, bundle in zip(self.bundled_names, bundles, strict=True)
        }
        recipe = self.job.recipe
        changes = recipe.rename_inputs(lambda _, name: worker_paths.get(name, name))
        with _TRAINING_LOCK:
            result = self.run_job(replace(self.job, recipe=replace(recipe, **changes)), cache)
        original_names = {path: name for name, path in worker_paths.items()}

        def restore_names(scores: dict[str, DatasetScores]) -> dict[str, DatasetScores]:
            return {original_names.get(name, name): value for name, value in scores.items()}

        return msgspec.structs.replace(
            result,
            dev_scores=restore_names(result.dev_scores),
            test_scores=restore_names(result.test_scores),
        )


def run_on_cluster(
    address: str, run_job: JobRunner, jobs: Mapping[int, Job]
) -> Generator[tuple[int, RunResult]]:
    """Yield each job's index and result, in the order of completion.

    Workers must be able to resolve by name each input that is not local or is too large to send.
    """
    with connect_to_cluster(address) as client:
        from distributed import as_completed

        bundles = {}
        for name in {name for job in jobs.values() for _, name in job.recipe.list_inputs()}:
            if bundle := _bundle_input(name):
                bundles[name] = share_bundle(client, bundle)
        cache = client.submit(DatasetCache, pure=False)  # each worker receives an empty copy
        indices = {}
        for index, job in jobs.items():
            names = [name for _, name in job.recipe.list_inputs() if name in bundles]
            task = _RemoteTask(run_job=run_job, job=job, bundled_names=names)
            key = f"lexcli-run-{os.urandom(8).hex()}"
            indices[client.submit(task, cache, *map(bundles.get, names), key=key)] = index
        for future in as_completed(indices, loop=client.loop):
            yield indices[future], future.result()
