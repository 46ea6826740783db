"""A real browser that reaches nothing but files and loopback."""

import shutil
from contextlib import contextmanager

import pytest

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def browser_page():
    """A page with two lists: `errors` that its scripts raised, and addresses `outside` that it asked for."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(90_000)
        page.errors, page.outside = [], []
        page.on("pageerror", lambda error: page.errors.append(error))
        page.route(
            lambda url: url.startswith("http") and not url.startswith("http://127.0.0.1:"),
            lambda route: (page.outside.append(route.request.url), route.abort()),
        )
        yield page
        browser.close()
