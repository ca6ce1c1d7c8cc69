"""Latencies of the app in a real browser.

With LMP_OTHER set to the `lmp` command of another installed version, the Prior slider is measured on both
in alternation.
"""

import itertools
import os
import shutil
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from browser_driver import Tab, find_free_port, run_lmp_serve, run_server
from measurement import print_result
from playwright.sync_api import sync_playwright

import lmpcore as lmp

MOVE_COUNT = 9
# Odd slider positions, which the drag does not visit. Each is used once, so no figure is in a cache.
_FIRST_POSITIONS = itertools.count(101, 2 * MOVE_COUNT)
# The scripts return milliseconds, measured inside the page.
HELPERS = (
    f"const MOVE_COUNT = {MOVE_COUNT};"
    + """
const getModels = () => Bokeh.documents.flatMap((document) => [...document.all_models]);
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const waitForChange = (source) => new Promise((resolve) => {
  const listener = () => { source.properties.data.change.disconnect(listener); resolve(performance.now()); };
  source.properties.data.change.connect(listener);
});
const findByName = (items, name) => items.find((item) => item.name === name);
const getSource = (plot, layer) => findByName(findByName(getModels(), plot).renderers, layer).data_source;
const moveSlider = (slider, position) => {
  slider.value = position;
  slider.dispatchEvent(new Event("input"));
};
const timeMoves = async (moveTo, sources, delayMs) => {
  const times = [];
  for (let i = 0; i < MOVE_COUNT; i++) {
    await sleep(delayMs);
    const start = performance.now();
    const done = Promise.all(sources.map(waitForChange));
    moveTo(i);
    times.push(Math.max(...(await done)) - start);
  }
  return times;
};
"""
)
PRIOR_SLIDER_SCRIPT = """(slider, firstPosition) => { HELPERS
  const curves = [getSource("mean", "baseline"), getSource("law", "baseline")];
  return timeMoves((i) => moveSlider(slider, firstPosition + 2 * i), curves, 200); }"""
EXPLORER_SLIDER_SCRIPT = """(slider) => { HELPERS
  const curves = ["local-mass", "independence"].flatMap((structure) => [
    getSource(`clusters-${structure}`, "density"), getSource(`k-${structure}`, "posterior")]);
  return timeMoves((i) => moveSlider(slider, 210 + 3 * i), curves, 200); }"""
DYNAMIC_MAP_SLIDER_SCRIPT = """() => { HELPERS
  const isCurve = (model) => model.type === "ColumnDataSource" && model.get_length() > 100;
  const curves = getModels().filter(isCurve).slice(0, 3);
  const slider = getModels().find((model) => model.type.endsWith("Slider"));
  return timeMoves((i) => (slider.value = 1.16 + 0.07 * i), curves, 500); }"""
DRAG_SCRIPT = """async (slider) => { HELPERS
  const curve = getSource("mean", "baseline");
  let latest = 0;
  curve.properties.data.change.connect(() => (latest = performance.now()));
  for (let i = 0; i <= 120; i++) { moveSlider(slider, 100 + 2 * i); await sleep(i < 120 ? 8 : 0); }
  const stopped = performance.now();
  slider.dispatchEvent(new Event("change"));
  await sleep(2000);
  return latest - stopped; }"""
INFLATION_SLIDER_SCRIPT = """(slider) => { HELPERS
  const curves = [getSource("k-independence", "inflated")];
  return timeMoves((i) => moveSlider(slider, 150 + 15 * i), curves, 1000); }"""

# Playwright's search for text would take the browser's time from the page that it is timing.
CLICK_TO_RESULTS_SCRIPT = """async (button, [panels, status]) => {
  const waitForFrame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  const statusRoot = status.getRootNode();
  const times = [];
  button.click();
  for (const isShown of [
    () => panels.querySelector(".count b")?.checkVisibility(),
    () => statusRoot.textContent.includes("the clustering changes"),
  ]) {
    do await waitForFrame();
    while (!isShown() && performance.now() - start < 120000);
    await scheduler.postTask(() => {}, { priority: "user-blocking" }); // once that frame is painted
    times.push(performance.now() - start);
  }
  return times; }"""


def evaluate_script(target: Any, script: str, argument: Any = None) -> Any:
    return target.evaluate(script.replace("HELPERS", HELPERS), argument)


def measure_prior_slider(tab: Tab) -> list[float]:
    tab.get_layer_y("law", "baseline")  # waits for the plots
    return evaluate_script(tab.get_input("Mass M slider"), PRIOR_SLIDER_SCRIPT, next(_FIRST_POSITIONS))


def benchmark_startup(browser: Any) -> None:
    """Print the time to the first plot with an empty kernel cache and a full one, and latencies meanwhile."""
    with tempfile.TemporaryDirectory() as cache_directory:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache_directory}
        start = time.perf_counter()
        with run_lmp_serve(env=environment) as server:
            tab = Tab(browser, server.url)
            tab.wait_for_text("the baseline expects")
            print_result("Start to first plot, the very first time", f"{time.perf_counter() - start:.1f} s")
            tab.page.wait_for_timeout(1500)  # the sampler's compilation begins
            print_result("  Prior slider while compiling", f"{np.median(measure_prior_slider(tab)):.0f} ms")
            lesson_start = time.perf_counter()
            tab.click_button("Lessons")
            tab.wait_for_text("1 customer at")
            print_result("  Open a lesson while compiling", f"{time.perf_counter() - lesson_start:.1f} s")
            print_result("  Start to that lesson", f"{time.perf_counter() - start:.1f} s")
            tab.page.goto(server.url + "?page=compare&compare.run=true")
            tab.wait_for_text("more stable here")
            print_result("  Start to the first verdict", f"{time.perf_counter() - start:.1f} s")
            tab.close()
        start = time.perf_counter()
        with run_lmp_serve(env=environment) as server:
            tab = Tab(browser, server.url)
            tab.wait_for_text("the baseline expects")
            print_result("Start to first plot, later", f"{time.perf_counter() - start:.1f} s")
            tab.close()


def benchmark_prior_slider(browser: Any, rounds: int = 2) -> None:
    """Print the latency from a slider move to new plot data, and the server's CPU time per move."""
    with ExitStack() as exit_stack:
        servers = {"this version": exit_stack.enter_context(run_lmp_serve())}
        if other_command := os.environ.get("LMP_OTHER"):
            port = find_free_port()
            command = [other_command, "serve", "--port", str(port), "--no-browser"]
            servers["the other"] = exit_stack.enter_context(run_server(command, port))
        tabs = {name: Tab(browser, server.url) for name, server in servers.items()}
        latencies: dict[str, list[float]] = {name: [] for name in servers}
        cpu_seconds = dict.fromkeys(servers, 0.0)
        for round_index in range(rounds + 1):
            for name, tab in tabs.items():
                tab.get_layer_y("law", "baseline")
                process = psutil.Process(servers[name].process.pid)
                initial_cpu_seconds = sum(process.cpu_times()[:2])
                times = measure_prior_slider(tab)
                if round_index > 0:  # round 0 is a warm-up
                    latencies[name] += times
                    cpu_seconds[name] += sum(process.cpu_times()[:2]) - initial_cpu_seconds
        for name, tab in tabs.items():
            cpu = 1000 * cpu_seconds[name] / len(latencies[name])
            print_result(
                f"Prior slider, {name}",
                f"{np.median(latencies[name]):.0f} ms; {cpu:.1f} ms of server CPU a move",
            )
            tab.close()


def benchmark_explorer_sliders(browser: Any, url: str, rounds: int = 1) -> None:
    """Print the latency of the explorer's sliders, measured in alternation with the Prior page's."""
    prior_tab = Tab(browser, url)
    for name in ("mammals", "galaxies"):
        tab = Tab(browser, f"{url}?page=sensitivity&fit.data={name}")
        tab.wait_for_text("Click to go there")
        tab.wait_for_plots()
        for label in ("Mass M or θ (mean)", "Noise prior, times"):
            latencies = []
            prior_latencies = []
            for _ in range(rounds + 1):
                latencies.append(evaluate_script(tab.get_input(f"{label} slider"), EXPLORER_SLIDER_SCRIPT))
                tab.page.wait_for_timeout(2000)  # lets the maps finish
                prior_latencies.append(measure_prior_slider(prior_tab))
            explorer_ms = np.median(latencies[1:])  # round 0 is a warm-up
            prior_ms = np.median(prior_latencies[1:])
            print_result(
                f"Explorer, {name}: {label}",
                f"{explorer_ms:.0f} ms; Prior {prior_ms:.0f} ms ({explorer_ms / prior_ms:.1f} ×)",
            )
        tab.close()
    prior_tab.close()


def benchmark_other_models(tab: Tab, url: str) -> None:
    for name in ("schools", "penguins"):
        times = []
        for seed in range(3):  # the first loads the sampler
            tab.page.goto(f"{url}?page=compare&fit.data={name}&fit.seed={seed}")
            tab.wait_for_text("Press Compare")
            tab.page.wait_for_timeout(1000)  # lets the data be drawn before the click
            button = tab.page.get_by_role("button", name="Compare", exact=True).last.element_handle()
            elements = [
                tab.page.locator(selector).first.element_handle()
                for selector in (".panels", ".verdict:visible")
            ]
            times.append(button.evaluate(CLICK_TO_RESULTS_SCRIPT, elements))
        picture_seconds, verdict_seconds = np.median(times[1:], axis=0) / 1000
        print_result(
            f"{name}: click to first picture, and to verdict",
            f"{picture_seconds:.2f} s, {verdict_seconds:.2f} s",
        )


def main() -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        benchmark_startup(browser)
        benchmark_prior_slider(browser)
        with run_lmp_serve() as server:
            tab = Tab(browser, server.url)
            tab.wait_for_text("the baseline expects")
            tab.page.wait_for_timeout(3000)
            live_plot_ms = np.median(measure_prior_slider(tab))
            settling_ms = evaluate_script(tab.get_input("Mass M slider"), DRAG_SCRIPT)
            mass = float(tab.get_input("Mass M").input_value())
            middle_prob = lmp.BaseMeasure().probability((-1, 1))
            expected = lmp.prior_curves(500, mass, 0, middle_prob, 1)["mean_baseline"]
            shows_last_value = np.allclose(tab.get_layer_y("mean", "baseline")[-1], expected[500])
            print_result(
                "A fast drag settles after",
                f"{settling_ms:.0f} ms, {'on' if shows_last_value else 'NOT on'} the last value",
            )

            for page, expected_text in {
                "Compare": "Press Compare",
                "Sensitivity": "mean number of clusters",
                "Your data": "Bring a table",
                "Paper": "Figure 1",
                "Lessons": "restaurant",
            }.items():
                start = time.perf_counter()
                tab.click_button(page)
                tab.wait_for_text(expected_text)
                print_result(f"Open the {page} page", f"{time.perf_counter() - start:.2f} s")
            tab.page.goto(server.url + "?page=compare")
            tab.wait_for_text("Press Compare")
            start = time.perf_counter()
            tab.click_button("Compare")
            tab.wait_for_text("more stable here")
            print_result("Mammals: click to verdict", f"{time.perf_counter() - start:.2f} s")
            tab.wait_for_plots()
            preview_ms = np.median(
                evaluate_script(tab.get_input("Inflation slider"), INFLATION_SLIDER_SCRIPT)
            )
            print_result("Mammals: slider move to first posterior picture", f"{preview_ms:.0f} ms")
            benchmark_other_models(tab, server.url)
            tab.close()
            benchmark_explorer_sliders(browser, server.url)

        port = find_free_port()
        script = str(Path(__file__).with_name("dynamic_map.py"))
        command = [sys.executable, "-m", "panel", "serve", script, "--port", str(port)]
        with run_server([*command, "--address", "127.0.0.1", "--log-level", "warning"], port):
            tab = Tab(browser, f"http://localhost:{port}/dynamic_map")
            tab.wait_for_text("Mass M")
            tab.page.wait_for_timeout(3000)
            dynamic_map_ms = np.median(evaluate_script(tab.page, DYNAMIC_MAP_SLIDER_SCRIPT))
        speedup = dynamic_map_ms / live_plot_ms
        print_result(
            "Prior slider to new data",
            f"{live_plot_ms:.0f} ms; DynamicMap {dynamic_map_ms:.0f} ms ({speedup:.1f} ×)",
        )
