"""Executing training runs in parallel, locally or on a cluster."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Generator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed
from contextlib import closing, suppress
from contextvars import ContextVar
from functools import partial
from multiprocessing.sharedctypes import Synchronized
from pathlib import Path

from lexcli.errors import LexcliError
from lexcli.experiments.job import Job
from lexcli.experiments.remote import run_on_cluster
from lexcli.experiments.run_store import load_result, save_result
from lexcli.nn.devices import count_gpus, report_out_of_memory, select_gpu
from lexcli.progress import track_progress
from lexcli.runtime.session import count_cores
from lexcli.training.cache import DatasetCache
from lexcli.training.config import Recipe
from lexcli.training.identity import identify_run
from lexcli.training.pairs.recipe import PairRecipe
from lexcli.training.pairs.run import run_pair_recipe
from lexcli.training.result import RunResult
from lexcli.training.senses.recipe import SenseRecipe
from lexcli.training.threads import limit_threads

_MAX_WINDOWS_WORKER_COUNT = 61  # ProcessPoolExecutor refuses more

# Bound once in each worker process, by the pool's initializer.
_WORKER_CACHE = ContextVar[DatasetCache]("worker_cache")

logger = logging.getLogger("lexcli")


def _run_job(job: Job, cache: DatasetCache, thread_count: int | None = None) -> RunResult:
    with limit_threads(thread_count), report_out_of_memory():
        if isinstance(job.recipe, PairRecipe):
            return run_pair_recipe(job.recipe, job.output_directory, force=job.force, cache=cache)
        from lexcli.training.senses.run import run_sense_recipe  # imports transformers

        assert isinstance(job.recipe, SenseRecipe)
        return run_sense_recipe(job.recipe, job.output_directory, force=job.force, cache=cache)


def _run_job_in_worker(job: Job, thread_count: int) -> RunResult:
    return _run_job(job, _WORKER_CACHE.get(), thread_count)


def _initialize_worker(next_gpu_index: Synchronized[int] | None) -> None:
    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    logger.addHandler(logging.NullHandler())
    threading.Thread(target=exit_with_parent, daemon=True).start()
    _WORKER_CACHE.set(DatasetCache())
    if next_gpu_index is not None:
        with next_gpu_index.get_lock():
            select_gpu(next_gpu_index.value)
            next_gpu_index.value += 1


def count_workers(job_count: int, core_count: int, gpu_count: int | None) -> int:
    """Return how many runs may train at once: one for each core, and one for each GPU in use."""
    platform_limit = _MAX_WINDOWS_WORKER_COUNT if sys.platform == "win32" else job_count
    return min(job_count, core_count, gpu_count or job_count, platform_limit)


def _run_locally(jobs: dict[int, Job], core_count: int | None) -> Generator[tuple[int, RunResult]]:
    gpu_count = count_gpus({job.recipe.device for job in jobs.values()})
    worker_count = count_workers(len(jobs), core_count or count_cores(), gpu_count)
    if worker_count <= 1:
        thread_count = core_count and min(core_count, count_cores())
        cache = DatasetCache()
        for index, job in jobs.items():
            yield index, _run_job(job, cache, thread_count)
        return
    thread_count = max(1, min(core_count or count_cores(), count_cores()) // worker_count)
    other_processes = set(multiprocessing.active_children())
    context = multiprocessing.get_context("spawn")
    initializer = partial(_initialize_worker, context.Value("i", 0) if gpu_count else None)
    with ProcessPoolExecutor(worker_count, context, initializer) as pool:
        try:
            indices = {
                pool.submit(_run_job_in_worker, job, thread_count): index
                for index, job in jobs.items()
            }
            for future in as_completed(indices):
                yield indices[future], future.result()
        except BaseException as error:
            for worker in set(multiprocessing.active_children()) - other_processes:
                worker.terminate()
            if isinstance(error, BrokenExecutor):
                raise LexcliError(
                    "a run was killed, perhaps out of memory: try --jobs 1"
                ) from error
            raise


def _has_identity(recipe: Recipe, identity: str) -> bool:
    with suppress(LexcliError, OSError):
        return identify_run(recipe) == identity
    return False


def run_jobs(
    jobs: Sequence[Job], core_count: int | None, run_directory: Path | None, cluster: str | None
) -> list[RunResult]:
    """Return each job's result, in order. Equal jobs are run once.

    Args:
        jobs: The runs, with hub names pinned.
        core_count: The maximum number of cores, or None for all.
        run_directory: If given, indexed_results runs are stored there and are not repeated.
        cluster: The address of a Dask scheduler, or None to train on this machine.
    """
    distinct_jobs = list(dict.fromkeys(jobs))
    identities: list[str] = []
    results: dict[Job, RunResult] = {}
    if run_directory:
        identities = [identify_run(job.recipe) for job in distinct_jobs]
        for job, identity in zip(distinct_jobs, identities, strict=True):
            if result := load_result(run_directory, identity, job.recipe):
                results[job] = result
    if results:
        logger.info("%d of %d runs are already done", len(results), len(distinct_jobs))
    pending_jobs = {index: job for index, job in enumerate(distinct_jobs) if job not in results}
    if cluster and pending_jobs:
        indexed_results = run_on_cluster(cluster, _run_job, pending_jobs)
    else:
        indexed_results = _run_locally(pending_jobs, core_count)
    with closing(indexed_results):
        tracked_results = (
            track_progress(indexed_results, "Runs", len(pending_jobs))
            if len(pending_jobs) > 1
            else indexed_results
        )
        for index, result in tracked_results:
            job = pending_jobs[index]
            results[job] = result
            if run_directory:
                if not _has_identity(job.recipe, identities[index]):
                    raise LexcliError(
                        "an input file or model changed during the experiment: run it again"
                    )
                save_result(run_directory, identities[index], job.recipe, result)
    return [results[job] for job in jobs]
