"""The server or the worker of `firmcast up`. As a module, it takes Prefect's own arguments."""

import runpy
import sys
from contextlib import suppress

import psutil

from flows.children import end_with_parent

STOP_SECONDS = 10


def _stop_descendants() -> None:
    descendants = psutil.Process().children(recursive=True)
    for stop in psutil.Process.terminate, psutil.Process.kill:
        for process in descendants:
            with suppress(psutil.Error):
                stop(process)
        _, descendants = psutil.wait_procs(descendants, STOP_SECONDS)


def _stay_offline() -> None:
    """Some pages of the UI have the server download lists. With no address, it serves its own copies."""
    from prefect.server.api.collections import KNOWN_VIEWS

    KNOWN_VIEWS.update(dict.fromkeys(KNOWN_VIEWS, ""))


if __name__ == "__main__":
    end_with_parent(_stop_descendants)
    if sys.argv[1] == "server":
        _stay_offline()
    runpy.run_module("prefect", run_name="__main__")
