"""Chromium, signed in to the served library."""

import os
import shutil

import pytest


@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import expect, sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("There is no Chromium on PATH.")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--no-proxy-server"]
        yield playwright.chromium.launch(executable_path=path, args=flags)


@pytest.fixture
def page(browser, address):
    """Signed in. A test that provokes a refusal takes the browser's line about it out of `page.errors`."""
    with browser.new_context(base_url=f"{address}/dashboard/") as context:
        page = context.new_page()
        page.errors = []
        page.on("console", lambda line: page.errors.append(line.text) if line.type == "error" else None)
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on(
            "request", lambda sent: None if sent.url.startswith(address) else page.errors.append(sent.url)
        )
        context.request.get("?token=the-token")
        yield page
        assert page.errors == []
