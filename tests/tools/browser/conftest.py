"""Chromium, driven by Playwright, in front of a real console. `make test-browser` runs these."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.tools.browser.screen import Screen
from tests.tools.console.running import PATIENCE_SECONDS, running


@pytest.fixture(scope="session")
def game(redis_url, tmp_path_factory):
    with running(redis_url, tmp_path_factory.mktemp("console")) as game:
        yield game


@pytest.fixture(scope="session")
def browser():
    program = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    if not program:
        pytest.exit(
            "These tests need Chromium: run .ci/install-browser, or name one in CHROMIUM.", returncode=1
        )
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as browser:
        yield browser


@pytest.fixture
def window(browser, game):
    """Every test also fails on a script error, a breach of the content policy, or a request to elsewhere."""
    faults = []
    with browser.new_context(viewport={"width": 1440, "height": 1100}) as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        context.on("weberror", lambda error: faults.append(error.error.stack))
        context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
        context.on("request", lambda sent: sent.url.startswith(game.console.url) or faults.append(sent.url))
        yield context
    assert faults == []


@pytest.fixture
def visit(window, game):
    """Opens a tab. The first signs in, and later ones get the token from it. A board is made editable."""

    def open_tab(page, role="game", edits=True, **parameters):
        is_first = not window.pages
        screen = Screen(window.new_page(), game.console.url, page, parameters)
        if is_first and role:
            screen.sign_in(role)
        if edits and role == "game" and page in ("inventory", "zone") and "owner" in parameters:
            screen.switch_editing_on()
        return screen

    return open_tab
