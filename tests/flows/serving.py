"""A real `firmcast up`, and its server's API as a user's script would call it."""

import signal
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import httpx

from tests.running import FIRMCAST, environment, wait_for

SETTINGS = "label = 'Synthetic <b>data</b>'\nmethods = ['mean_reversion']\nbacktest_years = 1\n"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@dataclass
class Up:
    process: subprocess.Popen
    address: str
    # What it printed while starting.
    screen: str
    warehouse: Path

    @property
    def api(self):
        return f"{self.address}/api"

    def ask(self, method, path, **body):
        response = httpx.request(method, self.api + path, json=body or None, timeout=60, trust_env=False)
        return response.raise_for_status().json() if response.content else None

    def deployment(self, name):
        return self.ask("GET", f"/deployments/name/{name}")

    def trigger(self, name, **parameters):
        path = f"/deployments/{self.deployment(name)['id']}/create_flow_run"
        return self.ask("POST", path, parameters=parameters)["id"]

    def finished(self, run_id):
        def state():
            now = self.ask("GET", f"/flow_runs/{run_id}")["state"]
            return now["type"] in ("COMPLETED", "FAILED", "CRASHED", "CANCELLED") and now

        return wait_for(state, step=1)

    def runs_of(self, name):
        return self.ask(
            "POST", "/flow_runs/filter", deployments={"id": {"any_": [self.deployment(name)["id"]]}}
        )

    def artifacts(self, run_id):
        found = self.ask("POST", "/artifacts/filter", artifacts={"flow_run_id": {"any_": [run_id]}})
        return {artifact["key"]: artifact for artifact in found}

    def log(self, run_id):
        found = self.ask("POST", "/logs/filter", logs={"flow_run_id": {"any_": [run_id]}})
        return "\n".join(line["message"] for line in found)


@contextmanager
def serving(folder, command=FIRMCAST):
    """`up` on folder/in and folder/firms.duckdb, given as relative paths."""
    port = free_port()
    arguments = [command, "up", "in", "--warehouse", "firms.duckdb", "--port", str(port)]
    with subprocess.Popen(
        arguments, cwd=folder, env=environment(TZ="UTC"), stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            screen = ""
            while "Ctrl-C" not in screen:
                screen += (line := process.stdout.readline())
                assert line, f"up ended after printing: {screen}"
            yield Up(process, f"http://127.0.0.1:{port}", screen, folder / "firms.duckdb")
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate(timeout=60)
