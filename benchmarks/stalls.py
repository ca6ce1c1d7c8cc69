"""The longest time for which each user action blocks the server's event loop.

The server is `lmp serve` with a heartbeat on its event loop. A stall is the time between two heartbeats:
as wall time, which includes waiting for the GIL or for a core, and as the CPU time of that thread.
"""

import asyncio
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from measurement import print_result, simulate_mixture

Actions = Iterator[tuple[str, Callable[[], object]]]
VERDICT = "the clustering changes"


def serve_with_heartbeat(log_path: str, *arguments: str) -> None:
    from lmpapp.cli import main

    loop = asyncio.new_event_loop()
    log_descriptor = os.open(log_path, os.O_WRONLY | os.O_APPEND)

    def record_heartbeat(previous_wall: float, previous_cpu: float) -> None:
        wall = time.perf_counter()
        cpu = time.thread_time()
        if wall - previous_wall > 0.005:
            os.write(log_descriptor, f"{wall - previous_wall} {cpu - previous_cpu}\n".encode())
        loop.call_later(0.002, record_heartbeat, wall, cpu)

    asyncio.set_event_loop(loop)
    loop.call_soon(lambda: record_heartbeat(time.perf_counter(), time.thread_time()))
    main(list(arguments))


def make_action(tab: Any, action: Callable[[], object], text: str) -> Callable[[], object]:
    return lambda: (action(), tab.wait_for_text(text))


def make_navigation(tab: Any, url: str, text: str) -> Callable[[], object]:
    return make_action(tab, partial(tab.page.goto, url), text)


def iterate_prior_actions(tab: Any, url: str) -> Actions:
    yield "Open Prior", make_navigation(tab, url, "the baseline expects")
    yield "  More settings", partial(tab.click_button, "More settings")
    yield "  n = 5,000", lambda: [tab.enter_value(box, 5000) for box in ("Largest n", "n for the law of K")]
    yield "  and Pitman–Yor", partial(tab.click_button, "Figure 2: Pitman–Yor")
    yield "  and σ = 0.95", partial(tab.enter_value, "Discount σ", 0.95)
    yield "  and tilted", lambda: tab.page.get_by_label("Add our tilted prior").check()
    yield "  and Student-t", partial(tab.select_option, "Base measure", "Student-t, 3 df")
    yield "  and 20 dimensions", partial(tab.enter_value, "Dimensions d", 20)
    yield "  and θ = 20", partial(tab.enter_value, "Strength θ", 20)
    yield "Close the tab", lambda: (tab.page.goto("about:blank"), time.sleep(24))


def iterate_compare_actions(tab: Any, url: str) -> Actions:
    yield "Open Compare", make_navigation(tab, url + "?page=compare", "Press Compare")
    yield "  run it", make_action(tab, lambda: tab.click_button("Compare"), VERDICT)
    for section in (
        "Estimates and intervals",
        "Trace plots",
        "Every choice of the prior",
    ):
        yield f"  unfold {section.split(' (')[0]}", lambda section=section: tab.wait_for_text(section).click()
    for file in ("Report (HTML)", "Tables (CSV)", "Figures (PNG)", "Draws (ArviZ)"):
        yield f"  download {file}", partial(tab.download_file, file)
    yield "  Pitman–Yor", make_action(tab, lambda: tab.select_option("Process", "Pitman–Yor"), VERDICT)
    penguins_url = url + "?page=compare&fit.data=penguins-all&fit.draws=200"
    tab.page.goto(penguins_url)
    tab.wait_for_text("Press Compare")  # until then, the only “Compare” button is the page's tab
    yield "  run the penguins", make_action(tab, lambda: tab.click_button("Compare"), "No verdict")
    yield "  another plane", partial(tab.select_option, "Up", "body mass (g)")
    # With the default data: the maps of the penguins would keep the server busy for minutes.
    yield "Open Sensitivity", make_navigation(tab, url + "?page=sensitivity", "mean number of clusters")
    tab.page.goto(url + "?page=sensitivity&sweep.points=5")
    yield "  run the sweep", make_action(tab, lambda: tab.click_button("Run the sweep"), "The numbers")


def iterate_own_data_actions(tab: Any, url: str) -> Actions:
    yield "Open Your data", make_navigation(tab, url + "?page=data", "Bring a table")
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "large.csv")
        columns = [simulate_mixture(200_000, seed) for seed in range(3)]
        np.savetxt(path, np.column_stack(columns), "%.17g", ",", header="a,b,c", comments="")
        upload = partial(tab.page.locator("input[type=file]").set_input_files, path)
        yield f"  upload {path.stat().st_size / 1e6:.0f} MB", make_action(tab, upload, "among 200,000 values")
    yield (
        "  expect 10 clusters",
        make_action(tab, partial(tab.enter_value, "About this many clusters", 10), "Asked: 10"),
    )
    yield "  Pitman–Yor", partial(tab.select_option, "Process", "Pitman–Yor")
    tab.select_option("Process", "Dirichlet")
    yield "  a covariate", partial(tab.select_option, "Covariate x", "a")

    def compare_and_cancel() -> None:
        tab.click_button("Compare the structures")
        tab.page.wait_for_timeout(5000)
        tab.click_button("Cancel")

    yield "  compare 200,000 rows, and cancel", compare_and_cancel


def iterate_paper_actions(tab: Any, url: str) -> Actions:
    from lmpapp.settings.paper_settings import ITEM_TITLES

    yield "Open Paper", make_navigation(tab, url + "?page=paper", "Take it with you")
    for item in ("figure-2", "conditional", "figure-6", "slips", "figure-4"):
        yield f"  {ITEM_TITLES[item]}", partial(tab.select_option, "Figure or table", ITEM_TITLES[item])


def iterate_lessons_actions(tab: Any, url: str) -> Actions:
    from lmpapp.settings.lesson_settings import LessonSettings

    yield "Open Lessons", make_navigation(tab, url + "?page=lessons", "1 customer at")
    for title in list(LessonSettings.param.number.names)[2::3]:
        yield f"  open {title}", partial(tab.select_option, "Lesson", title)


def iterate_whole_lessons_actions(tab: Any, url: str) -> Actions:
    from lmpapp.settings.lesson_settings import LessonSettings

    tab.page.goto(url + "?page=lessons&lessons.whole=true&lessons.number=notation")
    for title in list(LessonSettings.param.number.names)[4:7]:
        yield f"The whole of {title}", partial(tab.select_option, "Lesson", title)
        if title.startswith("5"):
            yield "  100 iterations", partial(tab.click_button, "100 iterations")


SCENARIOS = (
    iterate_prior_actions,
    iterate_compare_actions,
    iterate_own_data_actions,
    iterate_paper_actions,
    iterate_lessons_actions,
    iterate_whole_lessons_actions,
)


def wait_until_idle(server: psutil.Process) -> None:
    """Block until three consecutive samples of the server's CPU use are below 20%."""
    idle_sample_count = 0
    while idle_sample_count < 3:
        idle_sample_count = idle_sample_count + 1 if server.cpu_percent(0.1) < 20 else 0


def main(*scenarios: Callable[[Any, str], Actions]) -> None:
    from browser_driver import Tab, find_free_port, run_server
    from playwright.sync_api import sync_playwright

    port = find_free_port()
    with tempfile.NamedTemporaryFile("r") as log, sync_playwright() as playwright:
        command = [sys.executable, __file__, log.name, "serve", "--no-browser", "--port", str(port)]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        with run_server(command, port) as server:
            tab = Tab(browser, server.url)
            process = psutil.Process(server.process.pid)
            tab.wait_for_text("the baseline expects")
            time.sleep(1)  # the warm-up begins
            for scenario in scenarios or SCENARIOS:
                for name, action in scenario(tab, server.url):
                    wait_until_idle(process)
                    log.read()
                    action()
                    wait_until_idle(process)
                    stalls = np.array(log.read().split(), float).reshape(-1, 2)
                    wall_ms, cpu_ms = 1000 * stalls.max(axis=0, initial=0)
                    print_result(name, f"{wall_ms:5.0f} ms by the clock, {cpu_ms:5.0f} ms of CPU")


if __name__ == "__main__":
    serve_with_heartbeat(*sys.argv[1:])
