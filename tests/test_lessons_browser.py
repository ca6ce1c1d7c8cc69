"""Completing a lesson in a browser, on the Lessons page and in JupyterLab."""

import os
import sys

import pytest
from browser_driver import find_free_port, run_server
from work_helpers import download_answer_file, load_answer_file, parse_answers, read_released_work

import lmpcore as lmp
from lmpapp.course.notebooks import NOTEBOOKS

TASK_ANSWER = "a <b>bad</b> odd idea"  # in JupyterLab, a, b and dd are also keyboard shortcuts


@pytest.fixture(scope="module")
def get_lab_url(browser, tmp_path_factory):
    """A function from a lesson's number to its URL in the JupyterLab of `lmp lessons DIR --open`."""
    home = tmp_path_factory.mktemp("lab")
    port = find_free_port()
    (home / "jupyter_server_config.py").write_text(
        f"c.ServerApp.port = {port}\nc.ServerApp.allow_root = True\nc.IdentityProvider.token = 'test'\n"
        "c.LabApp.open_browser = False\nc.LabApp.expose_app_in_browser = True\n"
    )
    directory_variables = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    command = [sys.executable, "-m", "lmpapp", "lessons", str(home / "course"), "--open"]
    environment = os.environ | dict.fromkeys(directory_variables, str(home))
    environment["VSCODE_PID"] = "1"  # as if started from a terminal in VS Code
    with run_server(command, port, env=environment) as jupyter:
        yield lambda number: f"{jupyter.url}lab/workspaces/{number}/tree/{NOTEBOOKS[number].name}?token=test"


def run_all_cells(tab):
    tab.wait_for_text("| Idle")
    tab.page.evaluate("() => jupyterapp.commands.execute('notebook:run-all-cells').then(() => null)")


def answer_first_prediction(tab, in_notebook=False):
    """Answer lesson 2's first prediction, which reveals a slider. A notebook also shows a later one."""
    tab.wait_for_text("Choose one to go on")
    assert not tab.page.get_by_text("Neither analyst touched").count()
    tab.click_button("The same: M is the same")
    tab.wait_for_text("The answer: “Fewer than the other”")
    tab.wait_for_value(tab.page.get_by_role("slider", name="Widened base variance").count, 1 + in_notebook)


def drag_variance_slider(tab):
    variance = tab.drag_slider("Widened base variance", 0.8)
    p0 = lmp.BaseMeasure(variance).probability((-1, 1))
    mean = lmp.count_moments(lmp.cluster_count_pmf(500, 1, p0=p0))[0]
    tab.wait_for_text(f"clusters, and the wide one {mean:.3g}.")
    assert variance > 100
    has_expected_curve = """(mean) => Bokeh.documents.some((document) => [...document.all_models].some(
        (model) => model.name === "wide base" && Math.abs(model.data_source.data.y.at(-1) - mean) < 1e-9))"""
    tab.page.wait_for_function(has_expected_curve, arg=mean)


def answer_exercise(tab):
    tab.wait_for_text("The worked solution opens once you have tried")
    assert not tab.page.locator("summary:visible", has_text="Worked solution").count()
    tab.get_input("Your answer").click()
    tab.page.keyboard.type("0.261")
    tab.page.locator(".question").get_by_role("button", name="Check").first.click()
    tab.wait_for_text("That is p0.")
    tab.enter_value("Your answer", "1.04")
    tab.wait_for_text("Right: 1.044")
    tab.wait_for_text("You answered 0.261 (wrong), then 1.04 (right).")
    tab.page.locator("summary", has_text="Worked solution").first.click()
    tab.wait_for_text("def solution():\n    return 4 *")


def test_lesson_can_be_completed_on_lessons_page(server, open_tab):
    tab = open_tab(f"{server}?page=lessons&lessons.number=2")
    answer_first_prediction(tab)
    drag_variance_slider(tab)
    tab.click_button("K is very large")
    answer_exercise(tab)
    formulas = tab.page.locator(".math")
    tab.wait_until(lambda: formulas.count() == formulas.filter(has=tab.page.locator("svg")).count() > 20)
    assert not tab.page.locator("[data-mjx-error]").count()
    tab.click_button("Next lesson")
    tab.wait_for_text("Raise the mass")
    tab.wait_until(lambda: "lessons.number=3" in tab.page.url)


@pytest.mark.parametrize("number", NOTEBOOKS)
def test_whole_lesson_is_typeset_and_prints_without_buttons(server, open_tab, number):
    tab = open_tab(f"{server}?page=lessons&lessons.number={number}&lessons.whole=true")
    tab.wait_for_text("The symbols of the course" if number == "notation" else "Every symbol is in")
    formulas = tab.page.locator(".math")
    tab.wait_until(lambda: formulas.count() == formulas.filter(has=tab.page.locator("svg")).count() > 20)
    tab.wait_for_value(tab.page.locator("[data-mjx-error], details:not([open]), .error").count, 0)
    assert "$" not in "".join(tab.page.locator("article").all_inner_texts())
    tab.page.emulate_media(media="print")
    tab.wait_for_value(
        tab.page.locator("nav:visible, .bar:visible, .bk-btn:not(.bk-active):visible").count, 0
    )


def test_formulas_wrap_on_a_phone(server, open_tab):
    tab = open_tab(f"{server}?page=lessons&lessons.number=0&lessons.whole=true", width=390, height=800)
    tab.wait_for_text("Every symbol is in")
    formulas = tab.page.locator("div.math")
    tab.wait_until(lambda: formulas.count() == formulas.filter(has=tab.page.locator("svg")).count() > 5)
    assert formulas.evaluate_all("all => all.every((one) => one.scrollWidth <= one.clientWidth + 1)")


def test_plot_shrinks_to_print_width_without_redraw(server, open_tab):
    tab = open_tab(f"{server}?page=lessons&lessons.number=6")
    tab.get_plot_frame("plot")
    tab.page.emulate_media(media="print")
    canvas = tab.page.locator(".frame canvas").first
    tab.wait_until(lambda: canvas.bounding_box()["width"] > 700)
    narrow_page_and_measure = (
        "canvas => (document.body.style.width = '600px', canvas.getBoundingClientRect().right)"
    )
    assert canvas.evaluate(narrow_page_and_measure) <= 600


def wait_for_saved_answers(tab):
    tab.wait_for_text("You chose “The same: M is the same”")
    tab.wait_for_text("You answered 0.261 (wrong), then 1.04 (right).")
    tab.wait_until(lambda: tab.get_input("Your answer, in words").input_value() == TASK_ANSWER)


def test_answers_survive_reload_navigation_and_file_round_trip(server, open_tab):
    tab = open_tab(f"{server}?page=lessons&lessons.number=2")
    tab.click_button("The same: M is the same")
    assert tab.page.get_by_role("button", name="Fewer than the other").is_disabled()
    tab.click_button("K is very large")
    answer_exercise(tab)
    tab.get_input("Your answer, in words").fill(TASK_ANSWER)
    tab.page.reload()
    wait_for_saved_answers(tab)
    tab.wait_until(lambda: 0 < tab.get_input("Your answer, in words").bounding_box()["y"] < 720)
    tab.page.goto(f"{server}?page=lessons&lessons.number=1")
    tab.click_button("Back to “2. The vague prior that isn't”")
    wait_for_saved_answers(tab)

    tab.page.mouse.wheel(0, -1e5)
    file = tab.download_file("Download my work")
    assert "What would you tell them?" in file.read_text("utf-8") and "<b>bad" not in file.read_text("utf-8")
    tab.page.on("dialog", lambda dialog: dialog.accept())
    tab.click_button("Start this lesson again")
    tab.wait_until(lambda: not tab.page.get_by_text("As vague as possible").count())
    tab.wait_for_text("Choose one to go on")
    file_input = tab.page.locator(".bar input[type=file]")
    file_input.set_input_files({"name": "x.html", "mimeType": "text/html", "buffer": b"<p>other</p>"})
    tab.wait_for_text("nothing was loaded")
    file_input.set_input_files(file)
    wait_for_saved_answers(tab)


def test_lesson_in_jupyterlab_saves_answers_in_notebook(get_lab_url, open_tab):
    tab = open_tab(get_lab_url("2"), height=6000)  # tall enough that the page never scrolls
    run_all_cells(tab)
    answer_first_prediction(tab, in_notebook=True)
    drag_variance_slider(tab)
    answer_exercise(tab)
    tab.wait_until(lambda: tab.page.locator("mjx-container").count() > 20)
    assert not tab.page.locator("mjx-merror").count()
    tab.wait_for_text("Derivation: the normalising constant").click()
    tab.wait_for_text("probabilities add up to 1 for any mass")
    tab.get_input("Your answer, in words").click()
    tab.page.keyboard.type(TASK_ANSWER)
    tab.wait_for_text(f"Kept in this notebook. You wrote: {TASK_ANSWER}")
    tab.page.evaluate("() => jupyterapp.commands.execute('docmanager:save').then(() => null)")
    tab.page.evaluate("() => jupyterapp.commands.execute('notebook:shutdown-kernel').then(() => null)")

    # A new browser context has empty storage, so its answers come from the notebook file.
    other_tab = open_tab(get_lab_url("2").replace("workspaces/2", "workspaces/other"), height=6000)
    other_tab.wait_for_text(f"Kept in this notebook. You wrote: {TASK_ANSWER}")
    # Panel logs an error if an output is cleared while it is rendering.
    unrendered_outputs = other_tab.page.locator(
        ".jp-OutputArea [data-root-id]:not([id$=rendered], :has([id$=rendered]))"
    )
    other_tab.page.locator("[id$=rendered]").first.wait_for(state="attached")
    other_tab.wait_for_value(unrendered_outputs.count, 0)
    run_all_cells(other_tab)
    wait_for_saved_answers(other_tab)
    other_tab.wait_for_text("clusters, and the wide one")


def test_work_moves_between_page_and_jupyterlab(get_lab_url, server, open_tab):
    released_file = read_released_work("page.html")
    summary = parse_answers(released_file)["3-local-mass", "cell-6"]["summary"].partition(" The answer:")[0]
    tab = open_tab(get_lab_url("3"), height=9000)
    run_all_cells(tab)
    tab.get_input("Your answer, in words").fill(TASK_ANSWER)
    load_answer_file(tab, released_file)
    tab.wait_for_text(f"Kept in this notebook. {summary}")
    file = download_answer_file(tab)
    assert all(answer["prompt"] for answer in parse_answers(file).values())
    assert "<svg" in file and ".ipynb" not in file

    page_tab = open_tab(f"{server}?page=lessons&lessons.number=3")
    load_answer_file(page_tab, file)
    page_tab.wait_for_text(summary)
    page_tab.page.get_by_role("checkbox", name="Show the whole lesson").check()
    page_tab.wait_for_value(page_tab.get_input("Your answer, in words").input_value, TASK_ANSWER)


def test_pasted_data_are_read_and_sampled_in_jupyterlab(get_lab_url, open_tab):
    tab = open_tab(get_lab_url("7"), height=6000)
    run_all_cells(tab)
    tab.get_input("Or paste one").fill("\n".join(map(str, [1.1, 1.3, 0.8, 4.9, 5.2, 5.0, 9.4, 1.0, 5.5])))
    tab.wait_for_text("All 9 rows are used")
    tab.click_button("Compare")
    tab.wait_for_text("the clustering changes")


def test_jupyterlab_shows_student_plot_and_presenter_mode(get_lab_url, open_tab):
    tab = open_tab(get_lab_url("4"), height=9000)
    run_all_cells(tab)
    tab.page.locator(".bk-Figure canvas").first.wait_for()
    tab.click_button("It levels off")
    tab.wait_for_text("it tends to")
    tab.click_button("Fill the window")
    dialog = tab.page.get_by_role("dialog", name="Presenter view")
    dialog.get_by_label("Discount σ", exact=True).fill("0.25")
    dialog.get_by_label("Discount σ", exact=True).press("Enter")
    dialog.get_by_text(f"it tends to {lmp.limiting_mean(1, 0.25, 0.68):.3g}").wait_for()
    tab.click_button("Close")
    assert tab.get_input("Discount σ").is_visible() and not dialog.count() and "#" not in tab.page.url
