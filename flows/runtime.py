"""Choosing the Prefect server that a command reports to. This happens before Prefect is imported."""

import atexit
import os
import socket
import subprocess
import tempfile
from pathlib import Path

from flows.children import start_child
from schemas.errors import UserError

LOOPBACK = "127.0.0.1"


def isolate_prefect(home: Path, port: int) -> None:
    """Point this process and its children at a loopback server, whatever the user's Prefect profile names."""
    for name in [name for name in os.environ if name.upper().startswith("PREFECT_")]:
        del os.environ[name]
    direct = ",".join(filter(None, (os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), LOOPBACK)))
    os.environ |= {
        "PREFECT_HOME": str(home),
        "PREFECT_PROFILES_PATH": str(home / "profiles.toml"),
        "PREFECT_API_URL": f"http://{LOOPBACK}:{port}/api",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "NO_PROXY": direct,
        "no_proxy": direct,
    }


def silence_prefect() -> None:
    """Keep Prefect's own messages off the screen. A server still gets the run's logs."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    os.environ.setdefault("PREFECT_INTERNAL_LOGGING_LEVEL", "CRITICAL")
    os.environ["PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY"] = "false"


def start_temporary_server() -> None:
    """Start a server of this process's own, which ends with it.

    Its socket listens at once, so nothing polls: the server loads while this process does, and the first
    request waits for it.
    """
    home = Path(tempfile.mkdtemp(prefix="firmcast-prefect-"))
    with socket.create_server((LOOPBACK, 0)) as listener:
        isolate_prefect(home, listener.getsockname()[1])
        os.environ |= {
            "PREFECT_API_REQUEST_TIMEOUT": "300",
            "PREFECT_CLIENT_CSRF_SUPPORT_ENABLED": "false",
            "PREFECT_LOGGING_TO_API_ENABLED": "false",
        }
        descriptor = listener.fileno()
        server = start_child(
            "flows.temporary_server",
            *(str(descriptor), str(home)),
            stdout=subprocess.DEVNULL,
            cwd=home,
            pass_fds=[descriptor],
        )
    # Prefect sends its last events at exit, and what is registered first runs last.
    atexit.register(server.communicate)


def require_server() -> None:
    """Check that the server in PREFECT_API_URL answers."""
    import httpx
    from prefect import get_client

    try:
        with get_client(sync_client=True) as client:
            client.hello().json()
    except (httpx.HTTPError, httpx.InvalidURL, RuntimeError, ValueError) as error:
        found = str(error.__cause__ or error).partition("\n")[0] or type(error).__name__
        raise UserError(
            f"PREFECT_API_URL is {os.environ['PREFECT_API_URL']}, and no Prefect server answers there "
            f"({found}). Start that server, correct the address (it ends in /api), or unset PREFECT_API_URL "
            "to run without one."
        ) from None
