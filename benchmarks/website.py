"""The static site: its build, its size, each lesson's first screen, and a slider of each kind."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import numpy as np
from measurement import measure_seconds, print_result
from playwright.sync_api import Browser, sync_playwright

SLIDERS = {
    "Prior, four plots": ("index.html", "Widened base variance"),
    "the restaurant": ("exhibit-1-cell-4.html", "Mass M"),
    "a lesson's two plots": ("exhibit-2-cell-12.html", "Mass M"),
    "the cluster player": ("exhibit-9-player.html", "Inflation"),
    "Compare, galaxies": ("compare-galaxies.html", "Inflation"),
    "Compare, penguins": ("compare-penguins.html", "Inflation"),
}
# Resolves when the title, and every formula and picture in the viewport, has been painted.
_FIRST_SCREEN_SCRIPT = """
const getElements = (root) =>
  [...root.querySelectorAll("*")].flatMap((element) =>
    element.shadowRoot ? [element, ...getElements(element.shadowRoot)] : [element]);
const isInViewport = (element) =>
  element.checkVisibility() && element.getBoundingClientRect().top < innerHeight;
const isBlank = (element) =>
  element.matches(".math, .panel > svg, .caption") && !element.firstElementChild && isInViewport(element);
window.firstScreenTime = new Promise((resolve) => {
  const poll = () => {
    const elements = getElements(document);
    const done = elements.some((element) => element.matches("article h1")) && !elements.some(isBlank);
    requestAnimationFrame(done ? () => resolve(performance.now()) : poll);
  };
  poll();
});
"""
# Returns the time from the input event to the end of the frame that paints it, for each slider step.
_SLIDER_SCRIPT = """async (slider) => {
  const waitForPaint = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  const times = [];
  for (let i = 0; i < 11; i++) {
    await new Promise((resolve) => setTimeout(resolve, 250));
    await waitForPaint();
    const start = performance.now();
    slider.value = (slider.valueAsNumber + 1) % (Number(slider.max) + 1);
    slider.dispatchEvent(new Event("input"));
    await waitForPaint();
    times.push(performance.now() - start);
  }
  return times;
}"""


def benchmark_build(directory: Path) -> None:
    """Build the site in `directory`. Any kernels that are not cached add their compile time."""
    command = [sys.executable, "-m", "lmpapp", "site", str(directory)]
    initial_cpu_seconds = sum(os.times()[2:4])
    seconds = measure_seconds(lambda: subprocess.run(command, check=True))
    cpu_seconds = sum(os.times()[2:4]) - initial_cpu_seconds
    print_result("Build (target 120 s)", f"{seconds:.0f} s; {cpu_seconds:.0f} s of CPU")
    sizes = [path.stat().st_size for path in directory.rglob("*") if path.is_file()]
    print_result("Size (target 50 MB)", f"{sum(sizes) / 1e6:.1f} MB in {len(sizes)} files")


def measure_first_screen(browser: Browser, file: Path) -> tuple[float, float]:
    """Return the megabytes loaded and the seconds to the first screen, with an empty cache."""
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    requested_urls = []
    page.on("request", lambda request: requested_urls.append(urlsplit(request.url)))
    page.add_init_script(_FIRST_SCREEN_SCRIPT)
    page.goto(file.as_uri())
    milliseconds = page.evaluate("window.firstScreenTime")
    page.wait_for_timeout(500)
    page.close()
    size = sum(Path(unquote(url.path)).stat().st_size for url in requested_urls if url.scheme == "file")
    return size / 1e6, milliseconds / 1000


def benchmark_pages(directory: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        measure_first_screen(browser, directory / "lesson-1.html")  # a warm-up of the browser
        for file in sorted(directory.glob("lesson-*.html")):
            size, seconds = measure_first_screen(browser, file)
            print_result(
                f"First screen of {file.name} (targets 3 MB, 1 s)", f"{size:.2f} MB, {seconds:.2f} s"
            )
        for name, (file, label) in SLIDERS.items():
            page = browser.new_page(viewport={"width": 1280, "height": 720})
            page.goto((directory / file).as_uri())
            page.wait_for_timeout(2000)
            times = page.get_by_label(f"{label} slider").first.evaluate(_SLIDER_SCRIPT)
            print_result(
                f"Slider to paint, {name} (target 33 ms)",
                f"median {np.median(times):.0f} ms, worst {max(times):.0f}",
            )
            page.close()


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        benchmark_build(Path(directory))
        benchmark_pages(Path(directory))
