"""Registering the deployments of prefect.yaml, and keeping the yearly one on time."""

import time
from datetime import UTC, datetime
from pathlib import Path
from pkgutil import resolve_name

import yaml
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType
from prefect.workers.process import ProcessWorker

POOL = "firmcast"
YEARLY = "retrain/yearly"
SCHEDULER_PATIENCE_SECONDS = 90
UNDER_WAY = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING]


def definitions_file() -> Path:
    """A wheel has prefect.yaml inside this package; a checkout has it at the top."""
    packaged = Path(__file__).with_name("prefect.yaml")
    return packaged if packaged.exists() else Path(__file__).parents[1] / packaged.name


def register(client: SyncPrefectClient, extracts: Path, warehouse: Path) -> None:
    """Create or update every deployment. A schedule that the user changed in the UI stays as it is."""
    template = ProcessWorker.get_default_base_job_template()
    client.create_work_pool(WorkPoolCreate(name=POOL, type="process", base_job_template=template), True)
    paths = {"extracts": str(extracts), "warehouse": str(warehouse)}
    for given in yaml.safe_load(definitions_file().read_text(encoding="utf-8"))["deployments"]:
        deployment = resolve_name(given["entrypoint"]).to_deployment(
            given["name"],
            description=given["description"],
            parameters={name: paths.get(name, value) for name, value in given["parameters"].items()},
            work_pool_name=POOL,
            job_variables=given["work_pool"]["job_variables"],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        schedules = [{"slug": each.pop("slug"), "schedule": each} for each in given.get("schedules", [])]
        deployment.apply(schedules=None if _find(client, deployment.full_name) else schedules)


def clear_missed_runs(client: SyncPrefectClient) -> datetime | None:
    """Close the runs that the last stop left open. Gives when a yearly run was due, if it is still owed.

    Call this before a worker starts, and before `register`, which has the server drop its scheduled runs.
    """
    for run in client.read_flow_runs(flow_run_filter=_in_state(UNDER_WAY)):
        _close(client, run, "firmcast up stopped during this run.")
    if not (yearly := _find(client, YEARLY)):
        return None
    due = [run for run in _runs(client, yearly) if _due_at(run) <= datetime.now(UTC)]
    for run in due:
        if run.state_type == StateType.SCHEDULED:
            _close(client, run, "This run was due while firmcast up was down.")
    owed = due and due[0].state_type in (StateType.SCHEDULED, StateType.CRASHED)
    return _due_at(due[0]) if owed else None


def start_yearly_run(client: SyncPrefectClient) -> None:
    client.create_flow_run_from_deployment(client.read_deployment_by_name(YEARLY).id)


def next_yearly_run(client: SyncPrefectClient) -> datetime | None:
    """When the server has the next run planned. Its scheduler needs some seconds after a registration."""
    yearly = client.read_deployment_by_name(YEARLY)
    deadline = time.monotonic() + SCHEDULER_PATIENCE_SECONDS
    while not yearly.paused and any(each.active for each in yearly.schedules) and time.monotonic() < deadline:
        planned = [run for run in _runs(client, yearly) if run.auto_scheduled]
        if times := [_due_at(run) for run in planned if run.state_type == StateType.SCHEDULED]:
            return min(times)
        time.sleep(0.5)
    return None


def _close(client: SyncPrefectClient, run: FlowRun, why: str) -> None:
    client.set_flow_run_state(run.id, Crashed(message=why), force=True)


def _find(client: SyncPrefectClient, name: str) -> DeploymentResponse | None:
    try:
        return client.read_deployment_by_name(name)
    except ObjectNotFound:
        return None


def _runs(client: SyncPrefectClient, deployment: DeploymentResponse) -> list[FlowRun]:
    """The latest first."""
    own = filters.DeploymentFilter(id=filters.DeploymentFilterId(any_=[deployment.id]))
    return client.read_flow_runs(deployment_filter=own, sort=FlowRunSort.EXPECTED_START_TIME_DESC)


def _in_state(types: list[StateType]) -> filters.FlowRunFilter:
    state = filters.FlowRunFilterState(type=filters.FlowRunFilterStateType(any_=types))
    return filters.FlowRunFilter(state=state)


def _due_at(run: FlowRun) -> datetime:
    assert run.expected_start_time
    return run.expected_start_time
