"""Record the README's pictures from the running app: `python docs/make_animation.py`.

It needs the development dependencies, and Chromium on PATH.
"""

import io
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

DOCS_DIRECTORY = Path(__file__).parent
sys.path.insert(0, str(DOCS_DIRECTORY.parent / "tests"))

from browser_driver import Tab, run_lmp_serve  # noqa: E402
from conftest import find_chromium  # noqa: E402

CLUSTERS_QUERY = "?page=compare&fit.data=galaxies&fit.inflation=1&compare.run=true#present=clusters"
DRAW_COUNT_BY_INFLATION = {1: 6, 10: 3, 100: 4, 1000: 8}
EXPLORER_QUERY = "?page=sensitivity&fit.data=galaxies"
EXPLORER_INFLATIONS = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)
EXPLORER_SETTLE_MS = 3000  # for the plots to be redrawn from the full resample
FRAME_DURATION_MS = 650


def capture_frame(tab: Tab) -> Image.Image:
    tab.page.mouse.move(0, 0)
    return Image.open(io.BytesIO(tab.page.screenshot())).convert("RGB")


def capture_prior_page(tab: Tab) -> Image.Image:
    tab.wait_for_text("stays at exactly 0")
    tab.wait_for_plots()
    return capture_frame(tab)


def capture_cluster_frames(tab: Tab) -> list[Image.Image]:
    frames = []
    presenter = tab.page.get_by_role("dialog", name="Presenter view")
    # Reduced motion disables transitions and autoplay, so no frame is captured mid-transition.
    tab.page.emulate_media(reduced_motion="reduce")
    tab.page.reload()
    presenter.wait_for()
    for inflation, draw_count in DRAW_COUNT_BY_INFLATION.items():
        tab.enter_value("Inflation", inflation)
        if inflation > 1:
            presenter.get_by_text(f"Inflated × {inflation:,}").wait_for()
        tab.wait_for_text("the clustering changes")
        tab.wait_until(lambda: not presenter.locator(".status").inner_text())
        for _ in range(draw_count):
            tab.click_button("Next draw")
            frames.append(capture_frame(tab))
    return frames


def capture_explorer_frames(tab: Tab) -> list[Image.Image]:
    """Return one frame for each of EXPLORER_INFLATIONS, upwards and then downwards."""
    frames = []
    tab.wait_for_text("Click to go there")
    for inflation in EXPLORER_INFLATIONS:
        tab.enter_value("Inflation", inflation)
        tab.get_input("Inflation").blur()
        tab.page.wait_for_timeout(EXPLORER_SETTLE_MS)
        tab.wait_for_text("mean number of clusters")
        tab.wait_for_value(tab.page.locator(".stale:visible").count, 0)
        frames.append(capture_frame(tab))
    return frames + frames[-2:0:-1]


def save_animation(name: str, frames: list[Image.Image]) -> None:
    frames[0].save(
        DOCS_DIRECTORY / name, save_all=True, append_images=frames[1:], duration=FRAME_DURATION_MS, loop=0
    )


if __name__ == "__main__":
    with run_lmp_serve() as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=["--disable-gpu"])
        capture_prior_page(Tab(browser, server.url)).save(DOCS_DIRECTORY / "prior-page.png", optimize=True)
        save_animation("explorer.gif", capture_explorer_frames(Tab(browser, server.url + EXPLORER_QUERY)))
        clusters_tab = Tab(browser, server.url + CLUSTERS_QUERY, width=1100, height=600)
        save_animation("clusters.gif", capture_cluster_frames(clusters_tab))
