"""Promise 4, with real runs that are killed."""

import random
import signal
import subprocess
import time
from pathlib import Path

import polars as pl
import psutil
import pytest

from tests.running import (
    FIRMCAST,
    change,
    environment,
    firmcast,
    query,
    run,
    statements,
    wait_for,
    write_folder,
)

pytestmark = pytest.mark.slow

KILLS = 20
COUNTS = """
    SELECT (SELECT count(*) FROM forecasts), (SELECT count(*) FROM backtests),
        (SELECT count(*) FROM features), (SELECT count(*) FROM accuracy),
        (SELECT count(*) FROM statements), (SELECT sum(amount) FROM lent)
"""


def start(folder, warehouse):
    command = [FIRMCAST, "run", folder, "--warehouse", warehouse, "--methods", "mean_reversion"]
    return subprocess.Popen(
        command, env=environment(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )


def read_until(process, words):
    assert any(words in line for line in process.stderr), f'the run never said "{words}"'


def stop(process, number):
    """Signal the run, and check that none of its processes outlives it."""
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    errors = process.communicate(timeout=120)[1]
    wait_for(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family), 30)
    return errors


def test_twenty_kills_leave_the_warehouse_whole(tmp_path, warehouse):
    rows, rng = statements(400), random.Random(7)
    folder = write_folder(tmp_path / "in", rows)
    run(folder, warehouse)
    change(warehouse, "CREATE TABLE loans AS SELECT 500 AS amount; CREATE VIEW lent AS FROM loans")
    whole, copy = query(warehouse, COUNTS), Path(f"{warehouse}.writing")
    moments = ["start", "load", "fit", "publish", "publish"] * (KILLS // 5)
    during_a_write = 0
    for number, moment in enumerate(moments, 1):
        # Each run has a restatement to load, and so folds to fit.
        write_folder(folder, rows.with_columns(pl.col("net_profit") + number), "restated.csv")
        copy.unlink(missing_ok=True)
        with start(folder, warehouse) as process:
            if moment in ("fit", "publish"):
                read_until(process, "Fitted 1 of" if moment == "fit" else "Storing")
            if moment in ("load", "publish"):
                wait_for(copy.exists, step=0.002)
            time.sleep(rng.uniform(0, 4 if moment == "start" else 0.6))
            stop(process, signal.SIGKILL)
        during_a_write += copy.exists()
        assert query(warehouse, COUNTS) == whole, moment
        assert query(warehouse, "SELECT DISTINCT run_id FROM forecasts") == query(
            warehouse, "SELECT max(run_id) FROM runs"
        )
        added = query(warehouse, "SELECT sum(net_profit) FROM statements")[0][0] - rows["net_profit"].sum()
        assert added % rows.height == 0, "a load was stored in part"
    assert during_a_write >= 4
    done = firmcast("run", folder, "--warehouse", warehouse, "--methods", "mean_reversion")
    assert done.returncode == 0 and "Found 16 of 16 folds already fitted" in done.stderr
    assert not copy.exists()


def test_ctrl_c_is_quiet_and_the_next_run_resumes(folder, warehouse):
    with start(folder, warehouse) as process:
        read_until(process, "Fitted 3 of")
        errors = stop(process, signal.SIGINT)
    assert process.returncode == 130 and "Traceback" not in errors
    assert query(warehouse, "FROM runs") == []
    assert (
        "already fitted"
        in firmcast("run", folder, "--warehouse", warehouse, "--methods", "mean_reversion").stderr
    )
