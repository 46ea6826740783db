"""The children of `firmcast up`. Run as a module, with `server PORT` or `worker POOL`."""

import asyncio
import random
import runpy
import sys
from contextlib import suppress
from http import HTTPStatus

import psutil
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from flows.children import end_with_parent
from flows.runtime import LOOPBACK

STOP_SECONDS = 10
ATTEMPTS = 30


def retrying(app: ASGIApp) -> ASGIApp:
    """Repeat a request that SQLite turned away.

    When two writes meet, Prefect rolls one back and answers 503. Its Python client then tries again, but the
    UI does not, so a submitted form would start nothing.
    """

    async def handle(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or scope["method"] == "GET":
            return await app(scope, receive, send)
        request = [await receive()]
        while request[-1].get("more_body"):
            request.append(await receive())

        async def answered(is_last: bool) -> bool:
            unread, is_busy = list(request), False

            async def replay() -> Message:
                return unread.pop(0) if unread else await receive()

            async def pass_on(message: Message) -> None:
                nonlocal is_busy
                is_busy |= message.get("status") == HTTPStatus.SERVICE_UNAVAILABLE and not is_last
                if not is_busy:
                    await send(message)

            try:
                await app(dict(scope), replay, pass_on)
            except Exception:  # Starlette raises the error again after answering.
                if not is_busy:
                    raise
            return not is_busy

        for attempt in range(1, ATTEMPTS + 1):
            if await answered(attempt == ATTEMPTS):
                return
            await asyncio.sleep(random.uniform(0, 0.5))

    return handle


def _serve(port: int) -> None:
    import uvicorn
    from prefect.server.api.collections import KNOWN_VIEWS
    from prefect.server.api.server import create_app

    # Some pages of the UI have the server download lists. With no address, it serves its own copies.
    KNOWN_VIEWS.update(dict.fromkeys(KNOWN_VIEWS, ""))
    uvicorn.run(retrying(create_app(final=True)), host=LOOPBACK, port=port, log_level="warning")


def _work(pool: str) -> None:
    sys.argv[1:] = ["worker", "start", "--pool", pool, "--type", "process", "--install-policy", "never"]
    runpy.run_module("prefect", run_name="__main__")


def _stop_descendants() -> None:
    descendants = psutil.Process().children(recursive=True)
    for stop in psutil.Process.terminate, psutil.Process.kill:
        for process in descendants:
            with suppress(psutil.Error):
                stop(process)
        _, descendants = psutil.wait_procs(descendants, STOP_SECONDS)


if __name__ == "__main__":
    end_with_parent(_stop_descendants)
    if sys.argv[1] == "server":
        _serve(int(sys.argv[2]))
    else:
        _work(sys.argv[2])
