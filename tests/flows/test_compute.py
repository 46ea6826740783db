"""Jobs on real worker processes. Standard functions stand for methods, since workers must import them."""

import operator
import os
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
from prefect import flow

from firmcast.jobs import Job
from schemas.errors import UserError
from schemas.settings import ComputeSettings
from tasks import compute
from tests.flows.serving import free_port
from tests.running import environment, firmcast, query, statements, write_folder


@pytest.fixture
def run_jobs(in_prefect, warehouse):
    def run_jobs(*jobs, **settings):
        @flow
        def fitting():
            with compute.computing(warehouse, ComputeSettings(**settings)) as run:
                return run(jobs)

        return fitting()

    return run_jobs


def test_results_keep_their_order_and_a_rerun_fits_only_what_is_new(run_jobs):
    jobs = [Job("clock", time.time_ns, ()), Job("dear", operator.mul, (2, 3), 9), Job("pid", os.getpid, ())]
    clock, product, pid = run_jobs(*jobs)
    assert product == 6 and pid != os.getpid()
    assert run_jobs(Job("new", operator.mul, (2, 4)), *jobs) == [8, clock, 6, pid]
    assert run_jobs(jobs[0], cache_gb=0) > [clock]


def test_the_pool_is_sized_for_the_largest_job(run_jobs, monkeypatch):
    asked = []
    monkeypatch.setattr(compute, "affordable_workers", lambda size: asked.append(size) or 1)
    assert run_jobs(Job("small", len, (b"",)), Job("large", len, (bytes(10**6),))) == [0, 10**6]
    assert asked == [pytest.approx(10**6, rel=0.01)]


def test_a_crash_fails_the_run_without_waiting_for_other_jobs(run_jobs):
    started = time.monotonic()
    with pytest.raises(ZeroDivisionError, match="while fitting bad"):
        run_jobs(Job("bad", operator.truediv, (1, 0)), Job("slow", time.sleep, (600,)), workers=2)
    assert time.monotonic() - started < 300


def test_a_killed_worker_is_explained_and_finished_folds_are_kept(run_jobs, warehouse):
    first, killer = (
        Job("first", time.time_ns, (), 9),
        Job("killer", exec, ("import os, time; time.sleep(2); os.kill(os.getpid(), 9)",)),
    )
    with pytest.raises(UserError, match="worker process died while fitting killer"):
        run_jobs(first, killer, workers=2)
    failed_at = time.time_ns()
    assert run_jobs(first) < [failed_at]


@pytest.mark.slow
def test_a_dask_scheduler_that_is_down_is_explained(run_jobs, monkeypatch):
    monkeypatch.setattr(compute, "DASK_PATIENCE_SECONDS", 1)
    with pytest.raises(UserError, match="Start the cluster"):
        run_jobs(dask_scheduler=f"tcp://127.0.0.1:{free_port()}")


@pytest.mark.slow
def test_two_dask_workers_give_the_same_numbers_as_a_local_run(tmp_path):
    from distributed import Client

    address = f"tcp://127.0.0.1:{(port := free_port())}"
    folder = write_folder(tmp_path / "in", statements(150))
    (config := tmp_path / "dask.toml").write_text(f"[compute]\ndask_scheduler = '{address}'\n")
    methods = [
        "--methods",
        "catboost,dnn,portfolio_1,boosted",
        "--targets",
        "roa,failure",
        "--backtest-years",
        1,
    ]
    quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
    with ExitStack() as cluster:
        for arguments in ["scheduler", "--port", str(port)], worker, worker:
            command = [sys.executable, "-m", "dask", *arguments, *quiet]
            process = cluster.enter_context(subprocess.Popen(command, cwd=tmp_path, env=environment()))
            cluster.callback(process.kill)
        client = cluster.enter_context(Client(address, timeout=120))
        client.wait_for_workers(2, timeout=120)
        remote = firmcast(
            "run", folder, "--warehouse", tmp_path / "remote.duckdb", *methods, "--config", config
        )
        assert remote.returncode == 0, remote.stderr
        loaded = client.run(eval, "{'firmcast', 'duckdb', 'prefect'} & set(__import__('sys').modules)")
        assert list(loaded.values()) == [{"firmcast"}] * 2
    assert firmcast("run", folder, "--warehouse", tmp_path / "local.duckdb", *methods).returncode == 0
    for view in "method_forecasts", "backtests", "failure_risk":
        here, there = (
            query(tmp_path / f"{name}.duckdb", f"FROM {view} ORDER BY ALL") for name in ("local", "remote")
        )
        assert here and here == there
