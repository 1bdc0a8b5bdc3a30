"""A real browser, for the tests of the report and the workbench."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    playwright, program = pytest.importorskip("playwright.sync_api"), shutil.which("chromium")
    if not program:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)
