"""Questions, worksheets, warnings and scroll positions in a browser, in the app and on the static site."""

import json
import re
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple

import nbformat
import pytest
from browser_driver import run_lmp_serve
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from site_helpers import run_lmp_site
from work_helpers import download_answer_file, load_answer_file, parse_answers, set_local_storage

IMPORTS = "from lmpapp.components.questions import Exercise, Prediction, Task"
BECAUSE = "Since $p_0$ is **small**; see [the end](2-second.ipynb#The-last-section)."
MENU_HEIGHT_PX = 45


def make_filler(name):
    return "\n\n".join(f"{name} paragraph {index}." for index in range(40))


# By file stem and cell id. A source that starts with "#" or "*" is Markdown.
LESSONS = {
    "0-before": {"title": "# Before"},
    "1-first": {
        "title": "# First\n\n**Predict.** Does $\\tau^2$ matter?",
        "imports": IMPORTS,
        "prediction": f"Prediction(['More', 'Fewer'], right='Fewer', because={BECAUSE!r})",
        "text": f"## Middle\n\n{make_filler('First')}\n\n**1.** Compute\n\n$$\\frac{{8}}{{13}}.$$",
        "exercise": "Exercise(lambda: 8 / 13, 'Divide by $n$.', mistakes={'That is *half* of $M$.': 0.5})",
        "task": "Task(lambda: 'It is done.', 'Think.')",
    },
    "2-second": {
        "title": f"# Second\n\n{make_filler('Opening')}",
        "imports": IMPORTS,
        "prediction": "Prediction(['Up', 'Down'], right='Up', because='It rises.')",
        "text": f"## The last section\n\n{make_filler('Closing')}",
        "later": "Prediction(['Left', 'Right'], right='Left', because='It turns.')",
        "end": "## After the second prediction",
    },
}


class Course(NamedTuple):
    entry_url: str  # that of “Lessons” in the navigation bar
    lesson_url: str  # a format string


@contextmanager
def serve_directory(directory):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=directory)
    ) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def course_directory(browser, tmp_path_factory):
    directory = tmp_path_factory.mktemp("course")
    for stem, sources in LESSONS.items():
        cells = [
            (new_markdown_cell if source[0] in "#*" else new_code_cell)(source, id=cell_id)
            for cell_id, source in sources.items()
        ]
        nbformat.write(new_notebook(cells=cells), directory / f"{stem}.ipynb")
    return directory


@pytest.fixture(scope="module")
def live_course(course_directory):
    with run_lmp_serve("--lessons", str(course_directory)) as server:
        yield Course(f"{server.url}?page=lessons", server.url + "?page=lessons&lessons.number={}")


@pytest.fixture(scope="module")
def site_course(course_directory):
    site_directory = course_directory / "site"
    options = ["--lessons", course_directory]
    result = run_lmp_site(["0", "1", "2"], site_directory, *options)
    assert result.returncode == 0, result.stderr
    html = (site_directory / "lesson-0.html").read_text("utf-8")
    entry_file = re.search(r'href="([^"]*)"[^>]*>Lessons', html)[1]
    with serve_directory(site_directory) as url:
        yield Course(url + entry_file, url + "lesson-{}.html")


@pytest.fixture(scope="module")
def embedding_page_url(site_course, tmp_path_factory):
    """A page of another origin, with lesson 1 in an iframe."""
    directory = tmp_path_factory.mktemp("embedding")
    iframe = f'<iframe src="{site_course.lesson_url.format(1)}"></iframe>'
    (directory / "index.html").write_text(f'<link rel="icon" href="data:,">{iframe}')
    with serve_directory(directory) as url:
        yield url


@pytest.fixture(params=["live_course", "site_course"])
def course(request):
    return request.getfixturevalue(request.param)


def answer_first_lesson(tab):
    tab.click_button("More")
    tab.enter_value("Your answer", "0.5")
    tab.wait_for_text("Not yet.")
    tab.enter_value("Your answer", "0.62")
    tab.wait_for_text("You answered 0.5 (wrong), then 0.62 (right).")
    tab.get_input("Your answer, in words").fill("My <b>idea</b> costs \\(1\\)")


def get_top(tab, text):
    bounds = tab.wait_for_text(text).bounding_box()
    return bounds and round(bounds["y"])


def scroll_to_text(tab, text):
    """Scroll with the wheel until `text` is near the top, and return its position in the viewport."""
    tab.page.mouse.move(600, 400)
    tab.page.mouse.wheel(0, get_top(tab, text) - 100)
    tab.wait_until(lambda: abs(get_top(tab, text) - 100) < 2)
    return get_top(tab, text)


def test_worksheet_hides_stored_answers_and_keeps_them(course, open_tab):
    tab = open_tab(course.lesson_url.format(1))
    answer_first_lesson(tab)
    tab.page.locator("summary", has_text="Worked solution").last.click()
    tab.click_button("Run the solution")
    tab.wait_for_text("It is done.")
    tab.get_input("Show the whole lesson").check()
    tab.get_input("With the answers").uncheck()
    tab.page.emulate_media(media="print")
    answer_text = re.compile("You chose|You answered|Right:|Since|idea|Divide by|Think|It is done")
    tab.wait_for_value(tab.page.get_by_text(answer_text).locator("visible=true").count, 0)
    assert tab.get_input("Your answer").input_value() == ""
    assert not tab.page.locator(".question :is(.right, .wrong)").count()
    tab.page.emulate_media(media="screen")
    tab.get_input("Show the whole lesson").uncheck()
    tab.wait_for_text("You chose “More”")
    tab.wait_for_text("You answered 0.5 (wrong), then 0.62 (right).")
    assert "idea" in tab.get_input("Your answer, in words").input_value()


def test_markdown_is_rendered_and_link_passes_only_predictions_before_its_anchor(course, open_tab):
    tab = open_tab(course.lesson_url.format(1))
    tab.click_button("More")
    tab.page.locator(".feedback").get_by_role("math", name="p_0").locator("svg").wait_for()
    assert tab.page.locator(".feedback strong").inner_text() == "small"
    tab.wait_for_text("correctly rounded to two or more significant figures")  # before any attempt
    tab.enter_value("Your answer", "0.5")
    tab.page.locator(".feedback em", has_text="half").wait_for()
    tab.page.get_by_role("link", name="the end").click()
    tab.wait_until(lambda: MENU_HEIGHT_PX < (get_top(tab, "The last section") or 0) < 100)
    assert tab.page.get_by_role("button", name="Down", exact=True).is_enabled()
    tab.page.get_by_role("button", name="Left").wait_for()
    assert not tab.page.get_by_text("After the second prediction").count()


def test_returning_student_resumes_where_they_read_with_menu_in_viewport(course, open_tab):
    tab = open_tab(course.entry_url)
    tab.wait_for_text("Does")  # lesson 1, although there is a lesson 0
    answer_first_lesson(tab)
    tab.click_button("Next lesson")
    expected_top = scroll_to_text(tab, "Opening paragraph 15.")
    for return_to_lesson in (tab.page.reload, partial(tab.page.goto, course.entry_url)):
        return_to_lesson()
        tab.wait_for_value(partial(get_top, tab, "Opening paragraph 15."), expected_top)
        assert 0 <= tab.page.get_by_role("combobox", name="Lesson").bounding_box()["y"] < MENU_HEIGHT_PX

    tab.page.goto(course.lesson_url.format(1))
    tab.wait_for_text("0.62 (right)")
    assert tab.page.evaluate("scrollY") == 0
    tab.click_button("Back to “Second”")
    tab.wait_for_value(partial(get_top, tab, "Opening paragraph 15."), expected_top)


def test_download_has_typeset_prompts_and_literal_answers(site_course, open_tab):
    tab = open_tab(site_course.lesson_url.format(1))
    answer_first_lesson(tab)
    tab.wait_for_text("Answers not yet downloaded: 3.")
    file = download_answer_file(tab)
    tab.wait_for_value(tab.page.get_by_text("not yet downloaded").count, 0)
    assert parse_answers(file)["1-first", "exercise"]["prompt"] == "1. Compute\n\\(\\frac{8}{13}.\\)"
    tab.page.goto("about:blank")
    tab.page.set_content(file)
    assert tab.page.get_by_role("math", name="\\tau^2").locator("svg").is_visible()
    assert "tau" not in tab.page.inner_text("body")
    assert "You wrote: My <b>idea</b> costs \\(1\\)" in tab.page.inner_text("body")


def test_reworded_and_deleted_questions_keep_their_answers(site_course, open_tab):
    summary = "You chose “Many”. The answer: “Few”."
    answers = {
        "prediction": {"at": 1, "attempts": ["Many"], "text": "", "summary": summary},
        "deleted": {
            "at": 2,
            "attempts": ["7"],
            "text": "7",
            "prompt": "How many?",
            "summary": "You answered 7.",
        },
        "exercise": {"at": 3, "attempts": ["0.62"], "text": "0.62", "summary": "You answered 0.62 (wrong)."},
    }
    tab = open_tab(site_course.lesson_url.format(0))
    set_local_storage(tab, {"lmp-work-1:1-first": json.dumps({"format": 1, "answers": answers})})
    tab.page.goto(site_course.lesson_url.format(1))
    tab.wait_for_text(summary)
    tab.wait_for_text("The options have been reworded")
    assert not tab.page.locator("button.wrong").count()
    tab.wait_for_text("Right: 0.6154")
    tab.wait_for_text("no longer in this lesson: 1").click()
    tab.wait_for_text("How many?")
    file = download_answer_file(tab)
    summaries = [answer["summary"] for answer in parse_answers(file).values()]
    assert summaries == [summary, "You answered 0.62 (right).", "You answered 7."]
    load_answer_file(tab, file)
    tab.wait_for_text("Answers loaded: 0. Already answered here, and left as they are: 3.")


@pytest.mark.parametrize(
    ("situation", "expected_warning"),
    [
        ("ordinary", None),
        ("file", "This page is a file"),
        ("iframe", "inside another site"),
        ("safari", "seven days"),
        ("full storage", "will not store your answers"),
    ],
)
def test_risk_of_loss_is_shown_below_the_answer(
    situation, expected_warning, site_course, course_directory, embedding_page_url, open_tab
):
    init_scripts = {
        "safari": "Object.defineProperty(navigator, 'vendor', { value: 'Apple Computer, Inc.' })",
        "full storage": "Storage.prototype.setItem = () => { throw new Error('QuotaExceededError'); }",
    }
    urls = {"file": (course_directory / "site" / "lesson-1.html").as_uri(), "iframe": embedding_page_url}
    tab = open_tab("about:blank")
    tab.page.add_init_script(init_scripts.get(situation, ";"))
    tab.page.goto(urls.get(situation, site_course.lesson_url.format(1)))
    frame = tab.page.frame_locator("iframe") if situation == "iframe" else tab.page
    frame.get_by_role("button", name="More").click()
    frame.get_by_text("Answers not yet downloaded: 1.").wait_for()
    warnings = frame.locator(".warning:visible")
    assert warnings.count() == (2 if expected_warning else 0)  # in the toolbar and in the question
    assert all(expected_warning in text for text in warnings.all_inner_texts())
