"""The processes that fit folds on this machine. They import neither Prefect nor DuckDB."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import psutil

# TensorFlow takes about 900 MB, and a fold some more.
BYTES_PER_WORKER = 3 << 29

QUIET_AND_SINGLE_THREADED = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "POLARS_MAX_THREADS": "1",
    "TF_NUM_INTRAOP_THREADS": "1",
    "TF_NUM_INTEROP_THREADS": "1",
    "TF_CPP_MIN_LOG_LEVEL": "3",
}


def affordable_workers(job_bytes: int = 0) -> int:
    """One for each core, as far as free memory allows. A job needs several times the size of its frames."""
    memory = psutil.virtual_memory().available // (BYTES_PER_WORKER + 6 * job_bytes)
    return max(1, min(os.process_cpu_count() or 1, memory))


def start_pool(workers: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), initializer=_prepare)


def run_single_threaded(job: Any) -> Any:
    """Run a job. The limit also holds on Dask workers, whose environment is not ours to set."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        return job()


def _prepare() -> None:
    os.environ.update(QUIET_AND_SINGLE_THREADED)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
