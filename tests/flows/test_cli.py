"""The command line, as a user's shell runs it."""

import select
import shlex
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from flows.retrain import retrain
from flows.screen import show_run
from tests.flows.serving import free_port
from tests.running import QUICK, firmcast, query


def test_two_runs_at_once_take_turns_and_report_to_no_server_of_the_users(folder, warehouse, tmp_path):
    """Their current folder has modules named like ours, and everything of Prefect's names a decoy server."""
    for name in "tasks.py", "flows.py":
        (tmp_path / name).write_text("raise SystemExit('the user has a module of this name')")
    (folder / "firmcast.toml").write_text('label = "Synthetic [red]data\\u001b[2J"')
    (scratch := tmp_path / "tmp").mkdir()
    with socket.create_server(("127.0.0.1", 0)) as decoy, ThreadPoolExecutor() as threads:
        url = f"http://127.0.0.1:{decoy.getsockname()[1]}"
        (tmp_path / "profiles.toml").write_text(
            f"active = 'work'\n[profiles.work]\nPREFECT_API_URL = '{url}/api'"
        )
        (tmp_path / ".env").write_text(f"PREFECT_API_URL={url}/api")
        variables = {"PREFECT_HOME": tmp_path, "PREFECT_PROFILE": "work", "TMPDIR": scratch}
        variables |= {"http_proxy": url, "https_proxy": url, "no_proxy": "", "NO_PROXY": ""}
        arguments = ["run", "in", "--warehouse", warehouse.name, *QUICK]
        runs = list(threads.map(lambda _: firmcast(*arguments, cwd=tmp_path, **variables), range(2)))
        assert select.select([decoy], [], [], 0)[0] == []
    assert [run.returncode for run in runs] == [0, 0], runs
    assert query(warehouse, "SELECT run_id, is_current FROM runs ORDER BY 1") == [(1, False), (2, True)]
    assert not list(scratch.iterdir())

    ours = ("Building", "Fitted", "Found", "Storing", "Writing", "Waiting", "Reading", "Loading")
    assert all(line.startswith(ours) for run in runs for line in run.stderr.splitlines()), runs
    screen = runs[0].stdout
    [(mae,)] = query(warehouse, "SELECT mae FROM accuracy WHERE method = 'mean_reversion'")
    assert screen.startswith("Synthetic [red]data") and "\x1b" not in screen
    assert (
        "Origin year 2025" in screen
        and f"{mae:.3f}" in screen
        and f"Report: {warehouse}.report.html" in screen
    )
    suggested = firmcast(*shlex.split(screen.splitlines()[-1])[2:], cwd=tmp_path)
    assert "mean_reversion" in suggested.stdout


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ("run absent", "no such folder"),
        ("load in/statements.csv", "this is a file"),
        ("run in --methods lstn", 'Did you mean "lstm"'),
        ("run in --targets roi", "'roa', 'roe' or 'failure'"),
        ("run in --backtest-years -1", "backtest_years"),
        ("run in --config absent.toml", "absent.toml"),
        ("study retail", "no warehouse here"),
        ("promote 1", "no warehouse here"),
        ("forget 1", "no warehouse here"),
        ("report", "no warehouse here"),
    ],
)
def test_a_cheap_mistake_is_found_before_prefect_loads(folder, warehouse, arguments, advice):
    done = firmcast(
        *arguments.split(), "--warehouse", warehouse, cwd=folder.parent, PYTHONPROFILEIMPORTTIME=1
    )
    assert done.returncode == 2 and advice in done.stderr and "Traceback" not in done.stderr
    assert " prefect.flows\n" not in done.stderr and " flows.commands\n" in done.stderr
    assert list(folder.parent.iterdir()) == [folder]


def test_a_server_that_does_not_answer_is_a_clear_error(folder, warehouse, tmp_path):
    url = f"http://127.0.0.1:{free_port()}/api"
    done = firmcast("run", folder, "--warehouse", warehouse, PREFECT_API_URL=url, PREFECT_HOME=tmp_path)
    assert done.returncode == 2
    assert done.stderr.startswith(f"firmcast: PREFECT_API_URL is {url}") and done.stderr.count("\n") == 1


def test_a_run_reports_to_the_server_that_is_named_and_a_mistake_is_one_line(up, folder, warehouse, tmp_path):
    done = firmcast(
        "run",
        folder,
        "--warehouse",
        warehouse,
        "--as-of",
        1990,
        PREFECT_API_URL=up.api,
        PREFECT_HOME=tmp_path,
    )
    assert done.returncode == 2
    assert done.stderr.splitlines()[-1].startswith("firmcast: --as-of 1990") and "Error" not in done.stderr
    [run] = [run for run in up.ask("POST", "/flow_runs/filter") if run["parameters"].get("as_of") == 1990]
    assert run["state_type"] == "FAILED"


def test_help_and_sql_load_no_heavy_library(warehouse):
    from warehouse.atomic import writing

    with writing(warehouse):
        pass
    code = f"""
import sys
from flows.cli import main
main(["sql", "from forecasts", "--warehouse", {str(warehouse)!r}])
print({{"prefect", "polars", "numpy", "pandas", "pyarrow", "pydantic", "rich"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("set()\n")


def test_a_draft_has_its_own_report_and_a_report_that_fails_is_no_failed_run(
    in_prefect, folder, warehouse, capsys
):
    options = {"methods": ["mean_reversion"], "targets": ["roa"], "backtest_years": 0}
    published, draft = (warehouse.with_suffix(f".duckdb.{kind}.html") for kind in ("report", "draft"))
    published.mkdir()
    show_run(retrain(folder, warehouse, **options))
    screen = capsys.readouterr().out
    assert "Run 1 is published" in screen and "The run is stored, but its report is missing" in screen

    published.rmdir()
    published.write_text("the published run's")
    show_run(retrain(folder, warehouse, draft=True, **options))
    assert "Publish it: firmcast promote 2" in capsys.readouterr().out
    assert published.read_text() == "the published run's"
    assert "Draft forecasts for 2026" in draft.read_text()


@pytest.mark.slow
def test_the_demo_fits_a_screen_and_its_rerun_takes_under_a_fifth_of_the_time(tmp_path):
    for _ in range(2):
        done = firmcast("demo", cwd=tmp_path, COLUMNS=80)
        assert done.returncode == 0, done.stderr
        assert done.stdout.startswith("Synthetic data") and len(done.stdout.splitlines()) <= 35
    warehouse = tmp_path / "firmcast-demo/synthetic.duckdb"
    [(first,), (second,)] = query(warehouse, "SELECT seconds FROM runs ORDER BY run_id")
    assert second < first / 5
    same = "SELECT * EXCLUDE (run_id) FROM forecast_history WHERE run_id = ? ORDER BY ALL"
    assert query(warehouse, same, 1) == query(warehouse, same, 2)
