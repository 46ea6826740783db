import pytest

from tests.flows.serving import SETTINGS, serving
from tests.running import statements, write_folder


@pytest.fixture(scope="package")
def up(tmp_path_factory):
    """The one server and worker that these tests share."""
    folder = tmp_path_factory.mktemp("up")
    write_folder(folder / "in", statements(), settings=SETTINGS)
    with serving(folder) as running:
        yield running


@pytest.fixture
def in_prefect(up):
    """Flows that are called in this process report to the shared server."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.settings import temporary_settings

    with temporary_settings({"api.url": up.api}):
        yield
        APILogWorker.drain_all()
        EventsWorker.drain_all()


@pytest.fixture
def folder(tmp_path):
    return write_folder(tmp_path / "in", statements())


@pytest.fixture
def warehouse(tmp_path):
    return tmp_path / "firms.duckdb"
