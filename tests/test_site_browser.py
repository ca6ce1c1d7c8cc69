"""The static site in a browser, without a Python server or a network, and against the live app."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import panel as pn
import pytest
from browser_driver import find_free_port, run_lmp_serve, run_server
from site_helpers import run_lmp_site, write_lesson

import lmpcore as lmp
from lmpapp.components.questions import Exercise
from lmpapp.components.restaurant import Sticks, TableCount
from lmpapp.course.notebooks import NOTEBOOKS
from lmpapp.site import save

PHONE = {"width": 390, "height": 760, "touch": True}
IMPORTS = """
import panel as pn
import lmpcore as lmp
from lmpapp.components.cluster_player import ClusterPlayer
from lmpapp.components.comparison_view import ComparisonView
from lmpapp.components.elicitation import Elicitation
from lmpapp.components.experiments import SamplerCheck
from lmpapp.components.gibbs import GibbsStep
from lmpapp.components.questions import Task
from lmpapp.components.restaurant import Restaurant, TableCount
from lmpapp.components.sweep_view import SweepView
from lmpapp.pages.own_data import OwnDataPage
from lmpapp.settings.analysis import AnalysisSettings, SweepSettings

y = [-1.4, -1.1, 0.3, 2.9]
prior = lmp.Prior(structure="independence", theta=1, tau2=4, v2=0.25)
"""
# One lesson for each kind of exhibit: its code, its slider's label, and a button to click.
EXHIBITS = {
    "exact": ("TableCount().with_stops(mass=[20], n=[])", "Mass M", None),
    "restaurant": ("Restaurant(customers=30).with_stops(mass=[20])", "Mass M", "Another realisation"),
    "gibbs": ("GibbsStep(y, prior).with_stops(mass=[20])", "Mass M", "One step"),
    "error": (
        "Elicitation(data='galaxies').with_stops(clusters=[], give_or_take=[3, 10])",
        "Standard deviation of K",
        None,
    ),
    "experiment": (
        "SamplerCheck(y, prior).with_stops(draws=[10_000], structure=[])",
        "Draws per chain",
        None,
    ),
    "comparison": (
        "ComparisonView(data='heights', controls=['inflation'], plots=['clustering'])",
        "Inflation",
        None,
    ),
    "sweep": (
        "SweepView(data='schools', sweep=SweepSettings(over='middle', points=3), controls=['inflation'], "
        "plots=['k']).with_stops(inflation=[10_000])",
        "Inflation",
        "Run the sweep",
    ),
    "clusters": ("ClusterPlayer('galaxies', inflations=[25, 100])", "Inflation", "Best partition"),
}


class Course(NamedTuple):
    directory: Path
    site_directory: Path
    options: list[str]  # for `lmp serve` and `lmp site`


@pytest.fixture(scope="module")
def course(browser):
    """A `Course` in a world-readable directory, since nginx's workers may run as another user."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o755)
        shutil.copy(NOTEBOOKS["2"], directory)
        for kind, (code, *_) in EXHIBITS.items():
            write_lesson(directory / f"{kind}.ipynb", f"# {kind}", imports=IMPORTS, one=code)
        write_lesson(
            directory / "others.ipynb",
            "# Others &lt;b&gt;\n\nBack to [lesson 2](2-vague-prior.ipynb).",
            imports=IMPORTS,
            task="Task(lambda: f'It is {2**8}.', working='Double it.')",
            own="OwnDataPage(AnalysisSettings(), onward={})",
            slider="pn.Column('**Mine**', pn.widgets.FloatSlider(label='My slider'))",
        )
        heights = np.random.default_rng(0).normal(np.repeat([10, 20], 15))
        (directory / "heights.csv").write_text("height\n" + "\n".join(map(str, heights)))
        options = ["--lessons", directory, "--data", directory / "heights.csv"]
        site_directory = directory / "a b" / "site"
        result = run_lmp_site(["2", *EXHIBITS, "others", "prior", "heights"], site_directory, *options)
        assert result.returncode == 0, result.stderr
        yield Course(directory, site_directory, list(map(str, options)))


@pytest.fixture(scope="module")
def file_url(course):
    return course.site_directory.as_uri() + "/"


@pytest.fixture(scope="module")
def http_url(course, tmp_path_factory):
    if not shutil.which("nginx"):
        pytest.skip("no nginx on PATH")
    port = find_free_port()
    nginx_directory = tmp_path_factory.mktemp("nginx")
    temp_path_types = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temp_paths = "".join(f"{kind}_temp_path {nginx_directory};" for kind in temp_path_types)
    (nginx_directory / "nginx.conf").write_text(
        f"daemon off; pid {nginx_directory}/pid; events {{}} http {{ access_log off; {temp_paths} "
        f"server {{ listen 127.0.0.1:{port}; root {course.directory}; }} }}"
    )
    with run_server(["nginx", "-e", "stderr", "-c", nginx_directory / "nginx.conf"], port) as server:
        yield f"{server.url}a%20b/site/"


@pytest.fixture(params=["file_url", "http_url"])
def site_url(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def open_site_tab(open_tab):
    """A `Tab` factory. Each tab blocks and records requests outside the directory of its first URL."""

    def create_tab(url, **options):
        tab = open_tab("about:blank", **options)
        base_url = url.rpartition("/")[0]

        def block_request(route):
            tab.console_errors.append(f"request to {route.request.url}")
            route.abort()

        tab.page.route(
            lambda requested: not requested.startswith((base_url, "blob:", "data:")), block_request
        )
        tab.page.goto(url)
        return tab

    return create_tab


def compute_mean_clusters(variance, mass=1):
    p0 = lmp.BaseMeasure(variance).probability((-1, 1))
    return lmp.count_moments(lmp.cluster_count_pmf(500, mass, p0=p0))[0]


def complete_lesson_2(page, reload):
    """Answer lesson 2's questions in `page` (or a frame), and reload. Return the last answer's locator."""
    page.locator("[role=math] svg").first.wait_for()
    assert not page.get_by_text("Neither analyst touched").count()
    page.get_by_role("button", name="The same: M is the same").click()
    page.get_by_label("Widened base variance slider").first.press("End")
    page.get_by_text(f"and the wide one {compute_mean_clusters(10_000):.3g}.").first.wait_for()
    assert not page.get_by_label("Your answer", exact=True).count()
    page.get_by_role("button", name="K is nearly sure to be 1").click()
    for typed, feedback in (("0.261", "That is p0."), ("1.04", "Right: 1.044")):
        page.get_by_label("Your answer", exact=True).first.fill(typed)
        page.get_by_role("button", name="Check").first.click()
        page.get_by_text(feedback).wait_for()
    answer = page.get_by_text("You answered 0.261 (wrong), then 1.04 (right).")
    answer.evaluate("(element) => element.scrollIntoView({ block: 'center' })")
    reload()
    answer.wait_for()
    page.get_by_text("You chose “The same: M is the same”").wait_for()
    return answer


def is_in_viewport(element):
    return element.evaluate("""(element) => {
        const { top, bottom } = element.getBoundingClientRect();
        return top > 0 && bottom < innerHeight;
    }""")


def test_lesson_can_be_completed_and_reload_restores_position(site_url, open_site_tab):
    tab = open_site_tab(site_url + "index.html")
    tab.click_button("Start lesson 1")
    answer = complete_lesson_2(tab.page, tab.page.reload)
    tab.wait_until(lambda: is_in_viewport(answer))
    assert "0.261 (wrong)" in tab.download_file("Download my work").read_text("utf-8")
    tab.click_button("Next lesson")
    tab.click_button("Back to “2. The vague prior that isn't”")
    tab.wait_for_text("Right: 1.044")


def test_lesson_works_in_iframe_on_phone(site_url, open_site_tab, course):
    frame = '<iframe src="lesson-2.html" style="border: 0; width: 100%; height: 95vh"></iframe>'
    (course.site_directory / "mine.html").write_text(f'<link rel="icon" href="data:,">{frame}')
    tab = open_site_tab(site_url + "mine.html", **PHONE)
    answer = complete_lesson_2(tab.page.frame_locator("iframe"), tab.page.reload)
    tab.wait_until(lambda: is_in_viewport(answer))
    tab.wait_until(lambda: tab.fits_width(frame=1))


def read_visible_content(page):
    """Return the visible captions, messages and verdicts, and the sorted y values of the visible plots."""
    texts = page.locator(
        ".caption:visible, .verdict:visible, .error:visible, .count:visible"
    ).all_inner_texts()
    y_values = page.locator("body").evaluate(
        """() => [...(window.Bokeh?.index ?? [])].filter((view) => view.el.checkVisibility())
            .flatMap((view) => view.model.renderers ?? [])
            .flatMap((layer) => [...layer.data_source.data.y])"""
    )
    return texts, np.sort(np.array(y_values, dtype=float))


def is_same_content(actual, expected):
    actual_texts, actual_y = actual
    expected_texts, expected_y = expected
    if actual_texts != expected_texts or actual_y.shape != expected_y.shape:
        return False
    return np.allclose(actual_y, expected_y, rtol=1e-6, equal_nan=True)


@pytest.fixture(scope="module")
def live_url(course):
    with run_lmp_serve(*course.options) as server:
        yield server.url


@pytest.mark.parametrize("kind", EXHIBITS)
def test_recorded_exhibit_matches_live_app(kind, file_url, http_url, live_url, open_site_tab, course):
    _, slider, button = EXHIBITS[kind]
    exhibit_tab = open_site_tab(f"{http_url}exhibit-{kind}-one.html")
    embed_snippet = exhibit_tab.page.get_by_label("copy this line")
    exhibit_tab.wait_until(embed_snippet.input_value)
    (course.site_directory / "slide.html").write_text(
        f'<link rel="icon" href="data:,">{embed_snippet.input_value()}'
    )
    tabs = [
        open_site_tab(f"{live_url}?page=lessons&lessons.number={kind}"),
        open_site_tab(f"{file_url}lesson-{kind}.html"),
        open_site_tab(f"{http_url}slide.html", **PHONE),
    ]
    pages = [tabs[0].page, tabs[1].page, tabs[2].page.frame_locator("iframe")]
    for page in pages:
        page.get_by_label(f"{slider} slider").first.wait_for()

    def get_matching_text():
        live_content = read_visible_content(pages[0])
        return all(
            is_same_content(live_content, read_visible_content(page)) for page in pages[1:]
        ) and " ".join(live_content[0])

    initial_texts = tabs[0].wait_until(lambda: read_visible_content(pages[1])[0])
    for page in pages:
        page.get_by_label(f"{slider} slider").first.press("End")
        if button:
            page.get_by_role("button", name=button).click()
    tabs[0].wait_until(lambda: read_visible_content(pages[1])[0] != initial_texts)
    assert re.search(r"\d", tabs[0].wait_until(get_matching_text))
    tabs[2].wait_until(lambda: tabs[2].fits_width(frame=1))


def test_prior_page_switches_process_and_keeps_settings_in_url(site_url, open_site_tab):
    tab = open_site_tab(site_url + "index.html")
    tab.enter_value("Mass M", 5)
    tab.enter_value("Widened base variance", 95)
    assert tab.get_input("Widened base variance").input_value() == "100"
    assert "lmp serve" in tab.get_input("Widened base variance").evaluate(
        "(input) => input.validationMessage"
    )
    tab.wait_for_text(f"independence expects {compute_mean_clusters(100, mass=5):.3g}")
    tab.wait_for_value(tab.page.locator("input[type=range]:visible").count, 3)
    tab.click_button("Figure 2: Pitman–Yor")
    tab.enter_value("Discount σ", 0.25)
    tab.wait_until(lambda: "sigma=0.25" in tab.page.url)
    tab.page.reload()
    p0, p0_wide = (lmp.BaseMeasure(variance).probability((-1, 1)) for variance in (1, 100))
    expected = lmp.prior_curves(500, 1, 0.25, p0, p0_wide).mean_independence.iloc[-1]
    tab.wait_until(lambda: np.isclose(tab.get_layer_y("mean", "independence")[-1], expected))
    tab.wait_for_value(tab.page.locator("input[type=range]:visible").count, 3)
    tab.wait_for_text("“More settings” needs the live app. Start it with lmp serve.")
    tab.click_button("Reset")
    tab.wait_until(lambda: tab.page.url.endswith("?process=pitman-yor"))
    expected = lmp.prior_curves(500, 1, 0.5, p0, lmp.BaseMeasure(9).probability((-1, 1)))
    tab.wait_for_text(f"independence expects {expected.mean_independence.iloc[-1]:.2f}")
    assert tab.get_input("Discount σ").input_value() == "0.5"


def test_custom_data_set_has_compare_page(file_url, open_site_tab, course):
    tab = open_site_tab(file_url + "compare-heights.html")
    tab.get_input("Inflation slider").press("End")
    y = lmp.read_table(course.directory / "heights.csv")["height"].to_numpy(float)
    tab.wait_for_text(lmp.compare(y, inflation=10_000, seed=0).headline)
    tab.wait_for_text("Inflated × 10,000")
    tab.wait_for_text(re.compile(r"Draw ([2-9]|\d\d) of"))
    tab.wait_for_text("“Report (HTML)”")
    tab.wait_for_value(tab.page.locator(".summary tbody tr").count, 2)
    tab.click_button("Every pair")
    tab.wait_for_text("An average pair moves by")


def test_solutions_links_and_live_only_notices(file_url, open_site_tab):
    tab = open_site_tab(file_url + "lesson-others.html")
    tab.wait_for_text("Bringing your own data needs the live app")
    tab.wait_for_text("“My slider” needs the live app")
    assert tab.page.title() == "Others &lt;b&gt;" and tab.page.locator("strong").inner_text() == "Mine"
    tab.get_input("Your answer, in words").fill("Much larger")
    tab.page.locator("summary").click()
    tab.click_button("Run the solution")
    tab.wait_for_text("It is 256.")
    tab.page.get_by_role("link", name="lesson 2").click()
    tab.get_input("Show the whole lesson").check()
    tab.wait_for_text("The answer is 1.044")
    tab.get_input("With the answers").uncheck()
    tab.wait_until(lambda: not tab.page.get_by_text("The answer is 1.044").first.is_visible())
    tab.page.get_by_role("link", name="Exhibits").click()
    tab.page.get_by_role("link", name="Widen the base").click()
    tab.wait_for_text(f"and the wide one {compute_mean_clusters(9):.3g}.")


def test_saved_component_is_one_file_with_working_controls(tmp_path, open_site_tab):
    TableCount().with_stops(mass=[3], n=[]).save(tmp_path / "one.html")
    layout = pn.Column("$x^2$", Sticks().with_stops(mass=[]), Exercise(lambda: 4, "Square 2."))
    save(layout, tmp_path / "several.html")
    assert len(list(tmp_path.iterdir())) == 2
    tab = open_site_tab((tmp_path / "one.html").as_uri())
    tab.get_input("Mass M slider").press("End")
    tab.wait_for_text(f"{lmp.count_moments(lmp.cluster_count_pmf(100, 3))[0]:.3g}")
    tab = open_site_tab((tmp_path / "several.html").as_uri())
    tab.page.locator("[role=math] svg").wait_for()
    tab.get_plot_frame("stick")
    initial_content = read_visible_content(tab.page)
    tab.click_button("Draw another G")
    tab.wait_until(lambda: not is_same_content(initial_content, read_visible_content(tab.page)))
    tab.enter_value("Your answer", 4)
    tab.wait_for_text("Right: 4")
