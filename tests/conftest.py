import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from browser_driver import Tab, run_lmp_serve

COMPILE_SCRIPT = """
from dataclasses import replace
import lmpcore as lmp
y = [0, 1, 3]
lmp.prior_curves(5, 1, 0.1, 0.5, 0.2)
lmp.compare({}, draws=8).fits["independence", "inflated"].best_partition
"""
# The arguments of `compare` that select each set of kernels, with the slowest to compile first.
COMPILED_MODELS = [
    "y, likelihood='poisson'",
    "[[0, 1], [1, 3], [3, 0]]",
    "[i**0.5 for i in range(1000)]",
    "y, lmp.calibrate(y, dirichlet_concentration=1)",
    "y, replace(lmp.calibrate(y), mu=lmp.Normal(0, 1))",
]
# The headless shell has the same engine, and needs less CPU time for a page.
CHROMIUM_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
# A test's page closes before V8's optimizing compilers repay their cost.
CHROMIUM_ARGUMENTS = ["--disable-gpu", "--js-flags=--no-opt --no-maglev"]


def compile_model(arguments):
    subprocess.run([sys.executable, "-c", COMPILE_SCRIPT.format(arguments)], check=True)


def pytest_addoption(parser):
    parser.addoption("--lag", action="store_true", help="add random latency to pages, to expose races")


@pytest.hookimpl(tryfirst=True)  # before the workers start
def pytest_sessionstart(session):
    """Compile once for all workers. Two compilations can round differently, and tests compare processes."""
    if worker_count := getattr(session.config.option, "numprocesses", None):
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads spin on the other workers' cores
        with ThreadPoolExecutor(worker_count) as pool:
            list(pool.map(compile_model, COMPILED_MODELS))


@pytest.hookimpl(tryfirst=True)  # before `-m` selects
def pytest_collection_modifyitems(items):
    """Mark each test that depends on the `browser` fixture as `browser` and `slow`."""
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)
            item.add_marker(pytest.mark.slow)


def find_chromium():
    return next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)


@pytest.fixture(scope="session")
def browser():
    chromium = find_chromium()
    if chromium is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("no Chromium on PATH for the browser tests")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_ARGUMENTS)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def server(browser):
    """The URL of a running `lmp serve`."""
    with run_lmp_serve() as server:
        yield server.url


@pytest.fixture
def open_tab(browser, pytestconfig):
    """A `Tab` factory. Teardown fails if a tab logged an error or sent a request to an external host."""
    tabs = []

    def create_tab(url, **options):
        tabs.append(Tab(browser, url, lag=pytestconfig.option.lag, **options))
        return tabs[-1]

    yield create_tab
    errors = [error for tab in tabs for error in tab.console_errors]
    for tab in tabs:
        tab.close()
    assert not errors
