"""`firmcast up`: a Prefect server and a worker on this machine, with the deployments, until Ctrl-C."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock, Timeout

from flows.children import start_child
from flows.runtime import LOOPBACK, isolate_prefect
from flows.screen import show_lines
from schemas.errors import UserError
from tasks.settings import run_settings
from warehouse.atomic import beside
from warehouse.connection import is_warehouse

START_SECONDS = 300
PASSWORD = "PREFECT_SERVER_API_AUTH_STRING"


def up(extracts: Path, warehouse: Path, port: int) -> None:
    extracts, warehouse = extracts.absolute(), warehouse.absolute()
    run_settings(extracts, warehouse)
    is_warehouse(warehouse)  # Some other file there is refused now, and not next April.
    _require_free(port)
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as running:
        home = _take_home(warehouse, running)
        _configure(home, port)
        _serve(extracts, warehouse, port, home, running)
    show_lines(["Stopped the worker and the server."])


def _serve(extracts: Path, warehouse: Path, port: int, home: Path, running: ExitStack) -> None:
    def start(name: str, argument: str) -> None:
        with (home / f"{name}.log").open("ab") as log:
            children[name] = start_child(
                "flows.service", name, argument, stdout=log, stderr=subprocess.STDOUT
            )
        running.callback(children[name].communicate)

    def pause() -> None:
        time.sleep(0.5)
        for name, child in children.items():
            if child.poll() is not None:
                raise UserError(f"The Prefect {name} stopped. The reason is at the end of {home / name}.log.")

    children: dict[str, subprocess.Popen[bytes]] = {}
    show_lines([f"Starting Prefect. Its history and logs are in {home}"])
    start("server", str(port))

    from prefect import get_client

    from flows import deployments

    with get_client(sync_client=True) as client:
        deadline = time.monotonic() + START_SECONDS
        while client.api_healthcheck() is not None:
            if time.monotonic() > deadline:
                raise UserError(f"The Prefect server did not start. See {home / 'server.log'}.")
            pause()
        missed = deployments.clear_missed_runs(client)
        deployments.register(client, extracts, warehouse)
        if missed:
            deployments.start_yearly_run(client)
            show_lines([f"The yearly run of {_when(missed)} was missed while up was down. It runs now."])
        start("worker", deployments.POOL)
        planned = deployments.next_yearly_run(client)
    show_lines(
        [
            f"Prefect is at http://{LOOPBACK}:{port}",
            f"Next scheduled run: {_when(planned) if planned else 'none, as the schedule is off'}",
            "Press Ctrl-C to stop.",
        ]
    )
    while True:
        pause()


def _require_free(port: int) -> None:
    try:
        if port == 0:
            raise OverflowError("port must be 1-65535")
        socket.create_server((LOOPBACK, port)).close()
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise UserError(f"Port {port} cannot be used ({reason}). Choose another with --port.") from None


def _take_home(warehouse: Path, running: ExitStack) -> Path:
    """The folder for the server's database, which two servers must not share."""
    home = beside(warehouse, ".prefect")
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        running.enter_context(FileLock(home / "up.lock", blocking=False))
    except Timeout:
        raise UserError(
            f"firmcast up is already running for {warehouse}. Use that one, or stop it."
        ) from None
    except OSError as error:
        raise UserError(
            f"{home} cannot be made ({error.strerror}). Check that its folder is writable."
        ) from None
    return home


def _configure(home: Path, port: int) -> None:
    password = os.environ.get(PASSWORD)
    isolate_prefect(home, port)
    os.chdir(home)  # Prefect reads settings from files in the current folder.
    os.environ |= {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", os.defpath)]),
        # By default the scheduler looks 100 days ahead, and so would never show a yearly run.
        "PREFECT_SERVER_SERVICES_SCHEDULER_MAX_SCHEDULED_TIME": "P400D",
        # By default any web page open in the user's browser could start runs.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": f"http://{LOOPBACK}:{port}",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_WORKER_QUERY_SECONDS": "2",
    }
    if password:
        os.environ |= {PASSWORD: password, "PREFECT_API_AUTH_STRING": password}


def _when(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M %Z}"
