import asyncio

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import Response

from flows import service


@pytest.mark.parametrize(("refusals", "status", "calls"), [(0, 200, 1), (2, 200, 3), (99, 503, 3)])
def test_a_busy_request_is_repeated_with_its_body_but_not_for_ever(monkeypatch, refusals, status, calls):
    monkeypatch.setattr(service, "ATTEMPTS", 3)
    bodies = []

    async def app(scope, receive, send):
        bodies.append(await Request(scope, receive).body())
        await Response(status_code=503 if len(bodies) <= refusals else 200)(scope, receive, send)

    client = httpx.AsyncClient(transport=httpx.ASGITransport(service.retrying(app)))
    assert asyncio.run(client.post("http://127.0.0.1/", content=b"the form")).status_code == status
    assert bodies == [b"the form"] * calls
