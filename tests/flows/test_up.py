"""Deployments, on a real server and a real worker."""

import json
import re
import socket
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import httpx
import psutil
import pytest

from tests.browsing import browser_page
from tests.flows.serving import SETTINGS, serving
from tests.running import ROOT, environment, firmcast, query, statements, wait_for, write_folder

DEPLOYMENTS = [
    "retrain/yearly",
    "retrain/ad-hoc",
    "load/load",
    "study/retail",
    "study/hightech",
    "study/failure",
]


def test_the_next_yearly_run_is_shown_and_planned(up):
    now = datetime.now(UTC)
    due = min(day for year in (0, 1) if (day := datetime(now.year + year, 4, 15, 6, tzinfo=UTC)) > now)
    assert up.address in up.screen
    assert f"Next scheduled run: {due:%Y-%m-%d} 06:00 UTC" in up.screen
    assert due in [datetime.fromisoformat(run["expected_start_time"]) for run in up.runs_of("retrain/yearly")]


def test_the_form_has_choices_and_help_and_defaults_to_a_draft(up):
    deployment = up.deployment("retrain/ad-hoc")
    fields = deployment["parameter_openapi_schema"]["properties"]
    assert all(field["description"] for field in fields.values())
    assert "mean_reversion" in fields["methods"]["anyOf"][0]["items"]["enum"]
    assert fields["targets"]["anyOf"][0]["items"]["enum"] == ["roa", "roe", "failure"]
    assert deployment["parameters"]["draft"] is True
    assert deployment["parameters"]["warehouse"] == str(up.warehouse)


def test_the_yearly_run_publishes_and_then_fails_with_no_new_year(up):
    first = up.trigger("retrain/yearly")
    assert up.finished(first)["type"] == "COMPLETED"
    published = query(up.warehouse, "SELECT DISTINCT run_id, year FROM forecasts")
    assert [year for _, year in published] == [2026]
    assert "mean_reversion roa 2026" in up.log(first)
    own = {"id": {"any_": [first]}}
    wait_for(
        lambda: (
            "mean_reversion roa 2026"
            in [t["name"] for t in up.ask("POST", "/task_runs/filter", flow_runs=own)]
        )
    )

    artifacts = up.artifacts(first)
    assert "statements.csv" in artifacts["load-summary"]["data"]
    assert "is published" in artifacts["run-summary"]["data"]
    assert artifacts["error-chart"]["data"].startswith("data:image/png")
    ranking = [(row["target"], row["method"]) for row in json.loads(artifacts["method-ranking"]["data"])]
    assert ranking == query(up.warehouse, "SELECT target, method FROM accuracy ORDER BY target, mae")
    assert all(r"Synthetic \<b\>data\</b\>" in artifact["description"] for artifact in artifacts.values())

    state = up.finished(second := up.trigger("retrain/yearly"))
    assert state["type"] == "FAILED" and "no new year" in state["message"]
    wait_for(lambda: "no new year" in up.log(second))
    assert "Traceback" not in up.log(second)
    assert query(up.warehouse, "SELECT DISTINCT run_id, year FROM forecasts") == published


def test_a_deployment_refuses_a_relative_path(up):
    state = up.finished(up.trigger("load/load", warehouse="firms.duckdb"))
    assert state["type"] == "FAILED" and "warehouse needs a full path" in state["message"]


def test_the_server_keeps_to_loopback_and_to_its_own_pages(up):
    family = psutil.Process(up.process.pid).children(recursive=True)
    links = [link for process in family if process.is_running() for link in process.net_connections()]
    assert {end.ip for link in links for end in (link.laddr, link.raddr) if end} == {"127.0.0.1"}
    answer = httpx.get(f"{up.api}/hello", headers={"Origin": "http://other.example"}, trust_env=False)
    assert "access-control-allow-origin" not in answer.headers
    assert up.ask("GET", "/admin/settings")["server"]["analytics_enabled"] is False


def test_a_port_or_a_warehouse_that_is_taken_is_refused(up):
    where = ["up", up.warehouse.parent / "in", "--warehouse", up.warehouse, "--port"]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert "Choose another with --port" in firmcast(*where, port).stderr
    assert "already running" in firmcast(*where, port).stderr


@pytest.mark.slow
def test_prefect_deploy_registers_the_same_deployments(tmp_path):
    write_folder(tmp_path / "in", statements(), settings=SETTINGS)
    with serving(tmp_path) as up:

        def registered():
            facts = "entrypoint", "parameters", "description", "work_pool_name", "job_variables"
            found = map(up.deployment, DEPLOYMENTS)
            return [
                ([each[fact] for fact in facts], [s["schedule"] for s in each["schedules"]]) for each in found
            ]

        by_up = registered()
        for name in DEPLOYMENTS:
            up.ask("DELETE", f"/deployments/{up.deployment(name)['id']}")
        variables = environment(
            PREFECT_API_URL=up.api,
            PREFECT_HOME=tmp_path / "home",
            FIRMCAST_EXTRACTS=tmp_path / "in",
            FIRMCAST_WAREHOUSE=up.warehouse,
        )
        deploy = [sys.executable, "-m", "prefect", "deploy", "--all"]
        subprocess.run(deploy, cwd=ROOT, env=variables, stdin=subprocess.DEVNULL, check=True)
        assert registered() == by_up
        assert up.finished(up.trigger("load/load"))["type"] == "COMPLETED"
        assert up.finished(up.trigger("study/retail", methods=["random_effects"]))["type"] == "COMPLETED"
        assert query(up.warehouse, "SELECT DISTINCT study FROM study_accuracy") == [("retail",)]


@pytest.mark.slow
def test_ctrl_c_stops_everything_and_a_missed_run_is_made_up_once(tmp_path):
    write_folder(tmp_path / "in", statements(), settings=SETTINGS)
    with serving(tmp_path) as up:
        yearly = up.deployment("retrain/yearly")
        due = datetime.now(UTC) + timedelta(seconds=60)
        twice = {"rrule": f"DTSTART:{due:%Y%m%dT%H%M%S}\nRRULE:FREQ=SECONDLY;COUNT=2", "timezone": "UTC"}
        up.ask("PATCH", f"/deployments/{yearly['id']}", schedules=[{"slug": "yearly", "schedule": twice}])
        wait_for(
            lambda: (
                sum(f"{due:%Y-%m-%d}" in run["expected_start_time"] for run in up.runs_of("retrain/yearly"))
                == 2
            )
        )
        family = psutil.Process(up.process.pid).children(recursive=True)
    assert up.process.returncode == 0
    assert len(family) >= 2 and not any(process.is_running() for process in family)
    assert not up.warehouse.exists()

    wait_for(lambda: datetime.now(UTC) > due + timedelta(seconds=2))
    with serving(tmp_path) as up:
        assert "was missed" in up.screen
        assert "rrule" in up.deployment("retrain/yearly")["schedules"][0]["schedule"]
        [made_up] = [run for run in up.runs_of("retrain/yearly") if not run["auto_scheduled"]]
        assert up.finished(made_up["id"])["type"] == "COMPLETED"
    with serving(tmp_path) as up:
        assert "was missed" not in up.screen
        family = psutil.Process(up.process.pid).children(recursive=True)
        up.process.kill()
        wait_for(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in family), 30)
    assert query(up.warehouse, "SELECT run_id, was_scheduled FROM runs") == [(1, True)]


@pytest.mark.slow
def test_the_ad_hoc_form_in_a_browser(tmp_path):
    from playwright.sync_api import expect

    write_folder(tmp_path / "in", statements(), "<img src=x onerror=alert(1)> =1+1.csv", SETTINGS)
    with browser_page() as page, serving(tmp_path) as up:
        page.goto(f"{up.address}/deployments/deployment/{up.deployment('retrain/ad-hoc')['id']}/run")
        expect(page.get_by_text("How many past years to score each method on.").first).to_be_visible()
        page.screenshot(path=tmp_path / "form.png", full_page=True)
        with page.expect_response("**/create_flow_run") as answer:
            page.get_by_role("button", name="Submit").click()
        run = answer.value.json()
        assert up.finished(run["id"])["type"] == "COMPLETED"
        assert query(up.warehouse, "SELECT is_current FROM runs") == [(False,)]

        page.goto(f"{up.address}/runs/flow-run/{run['id']}")
        expect(page.get_by_text("Completed").first).to_be_visible()
        page.get_by_role("tab", name="Artifacts").click()
        expect(page.get_by_text("method-ranking").first).to_be_visible()
        page.screenshot(path=tmp_path / "run.png", full_page=True)
        for key, artifact in up.artifacts(run["id"]).items():
            page.goto(f"{up.address}/artifacts/artifact/{artifact['id']}")
            expect(page.get_by_text("Synthetic <b>data</b>").first).to_be_visible()
            if key == "load-summary":
                expect(
                    page.get_by_text(re.compile(r"<img src=x onerror=alert\(1\)> =1\+1")).first
                ).to_be_visible()
            page.screenshot(path=tmp_path / f"{key}.png")
        assert page.outside == []
