"""Each analysis through Python, the command line, the app and a notebook, on synthetic tables.

Every time runs from the request to the result, with default settings and compiled kernels. The command's
includes its start-up.
"""

import shutil
import tempfile
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import nbformat
import numpy as np
import pandas as pd
from browser_driver import Tab, run_lmp_serve
from measurement import measure_command, measure_seconds, print_result
from nbclient import NotebookClient
from playwright.sync_api import Browser, sync_playwright

import lmpcore as lmp
from lmpcore.model.observations import Observations
from lmpcore.model.structures import STRUCTURES

ROW_COUNTS = (120, 4000)
COVARIATES = [f"x{number}" for number in range(1, 7)]
NOTEBOOK_SETUP = """
import time, lmpcore as lmp
from lmpapp.components.check_view import CheckView
from lmpapp.components.comparison_view import ComparisonView
from lmpapp.components.sweep_view import SweepView
from lmpapp.settings.analysis import OWN_DATA
data = lmp.select(lmp.read_table({path!r}), **{columns!r})
view = {view_class}(data=OWN_DATA, upload=(data, None), **{settings!r})
view
"""
NOTEBOOK_RUN = """
start = time.perf_counter()
view.start_run()
view.controller.wait_for_result()
assert not view.controller.error, view.controller.error
print(time.perf_counter() - start)
"""


class Action(NamedTuple):
    function: Any
    command: str
    button_label: str
    view_class: str


class Case(NamedTuple):
    action: Action
    columns: dict[str, Any]  # keywords of `select`
    dirichlet_concentration: float | None = None

    @property
    def headings(self) -> list[str]:
        return np.hstack([self.columns.get(role, []) for role in ("group", "x", "y")]).tolist()

    @property
    def settings(self) -> dict[str, Any]:
        settings = {"likelihood": self.columns.get("likelihood", "normal")}
        if self.dirichlet_concentration:
            settings |= {"process": "finite-mixture", "dirichlet_concentration": self.dirichlet_concentration}
        return settings


def compute_verdict(data: Observations, prior: lmp.Prior) -> str:
    return lmp.compare(data, prior, structures=tuple(STRUCTURES)).verdict()


CHECK = Action(lmp.check_prior, "check", "Check the prior", "CheckView")
SWEEP = Action(lmp.sweep, "sweep", "Sweep", "SweepView")
COMPARE = Action(compute_verdict, "compare", "Compare the structures", "ComparisonView")
CASES = {
    "Check": Case(CHECK, {"y": "y"}),
    "Sweep": Case(SWEEP, {"y": "y"}),
    "Compare, finite mixture": Case(COMPARE, {"y": "y"}, dirichlet_concentration=1),
    "Compare, six covariates": Case(COMPARE, {"y": "response", "x": COVARIATES}),
    "Compare, counts in groups": Case(
        COMPARE, {"y": "count", "x": ["x1"], "group": "subject", "likelihood": "poisson"}
    ),
}


def simulate_table(row_count: int) -> pd.DataFrame:
    """Return rows in groups of 10. Each response has three clusters."""
    rng = np.random.default_rng(row_count)
    table = pd.DataFrame(rng.normal(size=(row_count, len(COVARIATES))), columns=COVARIATES)
    table["subject"] = np.arange(row_count) // 10
    log_rates = rng.choice([0.5, 1.5, 3], row_count // 10)[table["subject"]] + 0.3 * table["x1"]
    table["count"] = rng.poisson(np.exp(log_rates))
    table["y"] = rng.normal(rng.choice([0, 4, 11], row_count, p=[0.45, 0.4, 0.15]))
    table["response"] = table["y"] + table[COVARIATES] @ rng.normal(size=len(COVARIATES))
    return table.round(4)


def time_python(case: Case, path: Path) -> float:
    data = lmp.select(lmp.read_table(path), **case.columns).observations
    calibrate = partial(lmp.calibrate, data, dirichlet_concentration=case.dirichlet_concentration)
    lmp.sample(data, calibrate(), draws=8).best_partition  # noqa: B018 - loads the kernels
    return measure_seconds(lambda: case.action.function(data, calibrate()))


def time_command(case: Case, path: Path) -> float:
    options = case.columns | {"dirichlet-concentration": case.dirichlet_concentration}
    arguments = [
        f"--{name}={value}" for name, values in options.items() if values for value in np.ravel(values)
    ]
    return measure_seconds(lambda: measure_command(case.action.command, path, *arguments))


def time_app(browser: Browser, url: str, case: Case, path: Path) -> float:
    tab = Tab(browser, f"{url}?page=data&" + urlencode({f"fit.{k}": v for k, v in case.settings.items()}))
    tab.page.locator("input[type=file]").set_input_files(path)
    tab.select_option("Response y", case.columns["y"])
    for index, column in enumerate(case.columns.get("x", [])):
        tab.select_option(f"Covariate {index + 1 if index else 'x'}", column)
    if "group" in case.columns:
        tab.select_option("Group", case.columns["group"])
    tab.page.wait_for_timeout(3000)  # for the preview, which is not timed
    tab.click_button(case.action.button_label)
    seconds = measure_seconds(tab.page.locator(".summary tbody tr:visible").first.wait_for)
    tab.close()
    return seconds


def time_notebook(case: Case, path: Path) -> float:
    setup = NOTEBOOK_SETUP.format(
        path=str(path), columns=case.columns, view_class=case.action.view_class, settings=case.settings
    )
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, (setup, NOTEBOOK_RUN))])
    NotebookClient(notebook).execute()
    return float(notebook.cells[-1].outputs[-1].text)


def time_prediction(path: Path) -> None:
    table = lmp.read_table(path)
    data = lmp.select(table, "response", COVARIATES)
    fit = lmp.sample(data.observations, lmp.calibrate(data.observations))
    seconds = measure_seconds(lambda: (fit.predict_response(data.x), fit.predict_clusters(data.y, data.x)))
    options = [f"--x={column}" for column in COVARIATES]
    command_result = measure_command("predict", path, path, "--y=response", *options)
    print_result("  Predict every row: Python; command, with the fit", f"{seconds:.1f} s; {command_result}")


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as directory,
        run_lmp_serve() as server,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        timers = (time_python, time_command, partial(time_app, browser, server.url), time_notebook)
        path = Path(directory) / "table.csv"
        for row_count in ROW_COUNTS:
            table = simulate_table(row_count)
            print_result(f"{row_count:,} rows", "Python, command, app, notebook")
            for name, case in CASES.items():
                table[case.headings].to_csv(path, index=False)
                print_result(f"  {name}", ", ".join(f"{timer(case, path):.1f} s" for timer in timers))
            table[[*COVARIATES, "response"]].to_csv(path, index=False)
            time_prediction(path)
