"""Running the science's jobs as Prefect tasks, on local processes or a Dask cluster, through the cache."""

import logging
import queue
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from firmcast.jobs import Job, Runner
from schemas.errors import UserError
from schemas.settings import ComputeSettings
from tasks.cache import Cache, job_key
from tasks.workers import affordable_workers, run_single_threaded, start_pool
from warehouse.atomic import beside

log = logging.getLogger("firmcast")


class Sealed[T]:
    """Hides a value from Prefect, which would otherwise walk through every cell of its frames."""

    def __init__(self, value: T) -> None:
        self.value = value


@task(name="fit", task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def fit(name: str, job: Sealed[Job], execute: Sealed[Callable[[Job], Any]]) -> Sealed[Any]:
    return Sealed(execute.value(job.value))


@dataclass(frozen=True)
class Compute:
    """A `Runner`."""

    tasks: TaskRunner[Any]
    execute: Callable[[Job], Any]
    # How many jobs may be under way at once. Each holds a copy of its frames.
    slots: Callable[[Sequence[Job]], int]
    cache: Cache | None

    def __call__(self, jobs: Sequence[Job]) -> list[Any]:
        keys = [job_key(job) for job in jobs] if self.cache else []
        results = [self.cache.get(key) for key in keys] if self.cache else [None] * len(jobs)
        waiting = sorted(
            (i for i, result in enumerate(results) if result is None), key=lambda i: jobs[i].cost
        )
        finished: queue.SimpleQueue[int] = queue.SimpleQueue()
        running: dict[int, Any] = {}
        slots = self.slots(jobs)
        while waiting or running:
            while waiting and len(running) < slots:
                index = waiting.pop()
                job = jobs[index]
                parameters = {"name": job.name, "job": Sealed(job), "execute": Sealed(self.execute)}
                running[index] = self.tasks.submit(fit, parameters)
                running[index].add_done_callback(lambda _, index=index: finished.put(index))
            index = finished.get()
            results[index] = running.pop(index).result().value
            if self.cache:
                self.cache.put(keys[index], results[index])
            log.info(
                "Fitted %d of %d: %s", len(jobs) - len(waiting) - len(running), len(jobs), jobs[index].name
            )
        return results


@contextmanager
def computing(warehouse: Path, settings: ComputeSettings) -> Iterator[Runner]:
    """A runner for use inside a flow."""
    cache = Cache(beside(warehouse, ".cache"), int(settings.cache_gb * 1e9)) if settings.cache_gb else None
    with (
        _on_dask(settings, cache) if settings.dask_scheduler else _on_this_machine(settings, cache) as compute
    ):
        yield compute


@contextmanager
def _on_this_machine(settings: ComputeSettings, cache: Cache | None) -> Iterator[Compute]:
    workers = settings.workers or affordable_workers()
    pool = start_pool(workers)

    def execute(job: Job) -> Any:
        try:
            return pool.submit(run_single_threaded, job).result()
        except BrokenProcessPool:
            raise UserError(
                f"A worker process died while fitting {job.name}, most likely for lack of memory. Nothing was "
                "published, and finished folds are kept. Run again, with fewer [compute] workers if need be."
            ) from None

    # One job more than there are workers, so that none idles while Prefect records a task.
    with ThreadPoolTaskRunner[Any](max_workers=workers + 1) as tasks:
        try:
            yield Compute(tasks, execute, lambda jobs: workers + 1, cache)
        finally:
            pool.kill_workers()


@contextmanager
def _on_dask(settings: ComputeSettings, cache: Cache | None) -> Iterator[Compute]:
    try:
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise UserError("compute.dask_scheduler needs firmcast's dask extra: pip install '.[dask]'") from None
    with DaskTaskRunner(address=settings.dask_scheduler) as tasks:
        yield Compute(
            tasks, run_single_threaded, lambda jobs: 2 * sum(tasks.client.nthreads().values()), cache
        )
