"""firmcast as others install it: with no checkout at hand and no constraints file."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.flows.serving import serving
from tests.running import ROOT, environment, query, statements, write_folder

UV = Path(sys.executable).with_name("uv")


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_runs_from_another_folder(tmp_path, source):
    if source == "wheel":
        subprocess.run([UV, "build", "-q", "--wheel", "-p", sys.executable, "-o", tmp_path, ROOT], check=True)
        [package] = tmp_path.glob("*.whl")
    else:
        package = f"git+{ROOT.as_uri()}"
    venv, work = tmp_path / "venv", tmp_path / "work"
    subprocess.run([UV, "venv", "-q", "-p", sys.executable, venv], check=True)
    subprocess.run([UV, "pip", "install", "-q", "-p", venv, package], cwd=tmp_path, check=True)

    write_folder(work / "in", statements(120))
    command = [venv / "bin/firmcast", "run", "in", "--warehouse", "firms.duckdb", "--backtest-years", "0"]
    # Both get the same libraries, so only one need try them all.
    command += [] if source == "wheel" else ["--methods", "blend,boosted"]
    variables = environment()
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    subprocess.run(command, cwd=work, env=variables, check=True)
    published = query(work / "firms.duckdb", "SELECT DISTINCT target FROM publications ORDER BY 1")
    assert published == [("failure",), ("roa",), ("roe",)]
    assert "Forecasts for 2026" in (work / "firms.duckdb.report.html").read_text()
    if source == "wheel":
        with serving(work, venv / "bin/firmcast") as up:
            assert up.finished(up.trigger("retrain/ad-hoc", methods=["last_year"]))["type"] == "COMPLETED"
    shutil.rmtree(venv)
