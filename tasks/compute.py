"""Running the science's jobs as Prefect tasks, on local processes or a Dask cluster, through the cache."""

import logging
import pickle
import queue
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.task_runners import ThreadPoolTaskRunner

from firmcast.jobs import Job, Runner
from schemas.errors import UserError
from schemas.settings import ComputeSettings
from tasks.cache import Cache, code_digest, key_and_size
from tasks.workers import Pool, affordable_workers, run_remotely
from warehouse.atomic import beside

log = logging.getLogger("firmcast")

DASK_PATIENCE_SECONDS = 30
KEPT = "Nothing was published, and finished folds are kept."


class Sealed[T]:
    """Hides a value from Prefect, which would otherwise walk through every cell of its frames."""

    def __init__(self, value: T) -> None:
        self.value = value


@task(name="fit", task_run_name="{name}", cache_policy=NO_CACHE, persist_result=False)
def fit(name: str, job: Sealed[Job], execute: Sealed[Callable[[Job], Any]]) -> Sealed[Any]:
    """The task only waits for its worker, which therefore needs no way to reach Prefect."""
    try:
        return Sealed(execute.value(job.value))
    except Exception as error:
        error.add_note(f"This happened while fitting {name}. {KEPT}")
        raise


@dataclass(frozen=True)
class Workers:
    execute: Callable[[Job], Any]
    # Given the bytes of the largest job to come, gets ready and says how many jobs may be under way at once.
    prepare: Callable[[int], int]
    # Ends the jobs that are under way.
    stop: Callable[[], None]


@dataclass(frozen=True)
class Compute:
    """A `Runner`."""

    workers: Workers
    cache: Cache | None

    def __call__(self, jobs: Sequence[Job]) -> list[Any]:
        described = [key_and_size(job) for job in jobs]
        results = [self.cache.get(key) if self.cache else None for key, _ in described]
        waiting = [index for index, result in enumerate(results) if result is None]
        if done := len(jobs) - len(waiting):
            log.info("Found %d of %d folds already fitted", done, len(jobs))
        if waiting:
            slots = self.workers.prepare(max(described[index][1] for index in waiting))
            for index, result in self._fit({index: jobs[index] for index in waiting}, slots):
                results[index] = result
                if self.cache:
                    self.cache.put(described[index][0], result)
                log.info("Fitted %d of %d: %s", done := done + 1, len(jobs), jobs[index].name)
        return results

    def _fit(self, jobs: dict[int, Job], slots: int) -> Iterator[tuple[int, Any]]:
        """Start the dearest jobs first, and give each result as it comes."""
        waiting = sorted(jobs, key=lambda index: jobs[index].cost)
        finished: queue.SimpleQueue[int] = queue.SimpleQueue()
        running: dict[int, Any] = {}
        execute = Sealed(self.workers.execute)
        with ThreadPoolTaskRunner[Any](max_workers=slots) as tasks:
            try:
                while waiting or running:
                    while waiting and len(running) < slots:
                        job = jobs[index := waiting.pop()]
                        parameters = {"name": job.name, "job": Sealed(job), "execute": execute}
                        running[index] = tasks.submit(fit, parameters)
                        running[index].add_done_callback(lambda _, index=index: finished.put(index))
                    index = finished.get()
                    yield index, running.pop(index).result().value
            except BaseException:
                self.workers.stop()  # Or the task runner would wait for the other jobs.
                raise


@contextmanager
def computing(warehouse: Path, settings: ComputeSettings) -> Iterator[Runner]:
    """A runner for use inside a flow."""
    cache = Cache(beside(warehouse, ".cache"), int(settings.cache_gb * 1e9)) if settings.cache_gb else None
    address = settings.dask_scheduler
    with _on_dask(address) if address else _on_this_machine(settings.workers) as workers:
        yield Compute(workers, cache)


@contextmanager
def _on_this_machine(workers: int | None) -> Iterator[Workers]:
    pool = Pool()

    def prepare(job_bytes: int) -> int:
        pool.resize(workers or affordable_workers(job_bytes))
        return pool.size + 1  # One job waits, so that no worker idles while Prefect records a task.

    def execute(job: Job) -> Any:
        try:
            return pool.run(job)
        except BrokenProcessPool:
            raise UserError(
                f"A worker process died while fitting {job.name}, most likely for lack of memory. {KEPT} "
                "Run again, with fewer [compute] workers if need be."
            ) from None

    try:
        yield Workers(execute, prepare, pool.stop)
    finally:
        pool.stop()


@contextmanager
def _on_dask(address: str) -> Iterator[Workers]:
    try:
        from distributed import KilledWorker
        from prefect_dask import DaskTaskRunner
    except ImportError:
        raise UserError("compute.dask_scheduler needs firmcast's dask extra: pip install '.[dask]'") from None

    def execute(job: Job) -> Any:
        try:
            return client.submit(run_remotely, code_digest(), pickle.dumps(job), pure=False).result()
        except KilledWorker:
            raise UserError(
                f"Dask workers kept dying while fitting {job.name}. {KEPT} Check their logs and their memory."
            ) from None

    with DaskTaskRunner(address=address, client_kwargs={"timeout": DASK_PATIENCE_SECONDS}) as runner:
        try:
            client = runner.client
            client.wait_for_workers(1, timeout=DASK_PATIENCE_SECONDS)
        except (OSError, ValueError) as error:
            raise UserError(
                f"compute.dask_scheduler is {address}, and no cluster with a worker is there ({error}). "
                "Start the cluster, or remove the setting to fit on this machine."
            ) from None
        yield Workers(execute, lambda _: 2 * max(len(client.nthreads()), 1), client.close)
