"""The processes that fit folds. They import neither Prefect nor DuckDB."""

import multiprocessing
import os
import pickle
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from schemas.errors import UserError

# TensorFlow takes about 900 MB, and a fold some more.
BYTES_PER_WORKER = 3 << 29
# A job's frames are copied on their way to the worker, and again into the arrays that a library wants.
COPIES_PER_JOB = 6
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")

QUIET_AND_SINGLE_THREADED = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "POLARS_MAX_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_CPP_MIN_LOG_LEVEL": "3",
}

# Seeds and thread limits belong to a whole process, so a Dask worker with threads fits one job at a time.
_one_at_a_time = threading.Lock()


def affordable_workers(job_bytes: int) -> int:
    """One for each core, as far as memory allows when each holds a job whose frames take `job_bytes`."""
    return max(
        1, min(os.process_cpu_count() or 1, free_bytes() // (BYTES_PER_WORKER + COPIES_PER_JOB * job_bytes))
    )


def free_bytes() -> int:
    """The machine's free memory within any container's limit, and what our workers already hold."""
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # There is no such file, or it says "max".
        free = min(free, int(CONTAINER_LIMIT.read_text()) - psutil.Process().memory_info().rss - _held())
    return free + _held()


def _held() -> int:
    total = 0
    for worker in multiprocessing.active_children():
        with suppress(psutil.Error):
            total += psutil.Process(worker.pid).memory_info().rss
    return total


class Pool:
    """Worker processes, which start when they are first needed."""

    def __init__(self) -> None:
        self.size = 0
        self._executor: ProcessPoolExecutor | None = None

    def resize(self, size: int) -> None:
        """Call this between batches of jobs. Workers keep their imports unless the size changes."""
        if size != self.size:
            self.stop()
            self.size = size
            self._executor = ProcessPoolExecutor(size, multiprocessing.get_context("spawn"), _prepare)

    def run(self, job: Any) -> Any:
        assert self._executor
        return self._executor.submit(run_single_threaded, job).result()

    def stop(self) -> None:
        if self._executor:
            self._executor.kill_workers()


def run_single_threaded(job: Any) -> Any:
    from threadpoolctl import threadpool_limits

    with _one_at_a_time, threadpool_limits(1):
        return job()


def run_remotely(digest: bytes, pickled_job: bytes) -> Any:
    """Run a job on a Dask worker. It comes as bytes, so that its libraries load after the limits are set."""
    os.environ.update(QUIET_AND_SINGLE_THREADED)
    from tasks.cache import code_digest

    if digest != code_digest():
        raise UserError(
            "A Dask worker has another version of firmcast, Python or a library than this machine, and would "
            "give other numbers. Install the same versions on every worker, and restart the workers."
        )
    return run_single_threaded(pickle.loads(pickled_job))


def _prepare() -> None:
    os.environ.update(QUIET_AND_SINGLE_THREADED)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
