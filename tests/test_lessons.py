"""The lesson notebooks, the Lessons page, `lmp lessons`, and the links in the teaching guide."""

import json
import re
import threading
import zipfile
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import nbformat
import pytest
from nbclient import NotebookClient

from lmpapp.cli import main
from lmpapp.commands import copy_lessons as command
from lmpapp.components.foundations import DirichletDraws, PolyaUrn, PosteriorMeasure, PriorMeasure
from lmpapp.components.gibbs import GibbsStep
from lmpapp.components.logit_base import LogitBase
from lmpapp.components.paradox import TwoValues
from lmpapp.components.questions import Exercise, Prediction, Question, Task
from lmpapp.components.restaurant import (
    GivingWay,
    LevellingOff,
    Restaurant,
    StickRemainder,
    Sticks,
    TableCount,
)
from lmpapp.course.cell_runner import run_cells
from lmpapp.course.notebooks import NOTEBOOKS, read_cells
from lmpapp.pages.lessons_page import LessonsPage
from lmpapp.pages.shell import Shell
from lmpapp.settings.lesson_settings import LessonSettings
from lmpapp.settings.query_string import apply_query
from lmpapp.widgets.markdown_view import MarkdownView

TEACHING_GUIDE = (Path(__file__).parents[1] / "docs" / "teaching.md").read_text("utf-8")
LESSONS = {number: notebook for number, notebook in NOTEBOOKS.items() if number.isdigit()}
for_each_lesson = pytest.mark.parametrize("notebook", LESSONS.values(), ids=LESSONS)


def collect_outputs(notebook, output_type):
    results = list(run_cells(notebook))
    assert not [result.error for result in results if result.error]
    return [output for result in results for output in result.outputs if isinstance(output, output_type)]


def test_lessons_are_numbered_consecutively_and_end_with_notation():
    numbers = [*map(int, LESSONS)]
    assert list(NOTEBOOKS) == [*map(str, range(numbers[0], numbers[-1] + 1)), "notation"]
    assert numbers[0] <= 1 and numbers[-1] >= 10


@for_each_lesson
@pytest.mark.slow
def test_notebook_runs_in_fresh_kernel(notebook, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    document = nbformat.read(notebook, as_version=4)
    nbformat.validate(document)
    NotebookClient(document, resources={"metadata": {"path": tmp_path}}).execute()
    for cell in filter(lambda cell: cell.cell_type == "code", document.cells):
        assert cell.outputs
        assert not [output for output in cell.outputs if output.get("name") == "stderr"]


@for_each_lesson
def test_notebook_has_no_outputs_and_hides_question_source(notebook):
    for cell in json.loads(notebook.read_text("utf-8"))["cells"]:
        assert not cell.get("outputs") and cell.get("execution_count") is None
        if re.search(r"^(Prediction|Exercise|Task)\(", "".join(cell["source"]), re.MULTILINE):
            assert cell["metadata"]["jupyter"]["source_hidden"]


@for_each_lesson
def test_lesson_has_objectives_predictions_and_exercises(notebook):
    assert "you will be able to" in read_cells(notebook)[0].source
    assert collect_outputs(notebook, Prediction) and collect_outputs(notebook, Exercise)
    assert len(collect_outputs(notebook, Exercise | Task)) >= 3
    assert read_cells(notebook)[-1].source.startswith("## Names and further reading")


@pytest.mark.slow
@pytest.mark.parametrize("number", "1234567")
def test_released_lesson_still_runs(number, tmp_path, monkeypatch):
    with zipfile.ZipFile(Path(__file__).with_name("reference") / "lessons-0.1.0.zip") as archive:
        (name,) = (name for name in archive.namelist() if name.startswith(number))
        notebook = Path(archive.extract(name, tmp_path))
    kinds = [question.to_dict()["kind"] for question in collect_outputs(notebook, Question)]
    assert len(kinds) == len(re.findall(r'"(Prediction|Exercise|Task)\(', notebook.read_text("utf-8"))) > 4
    assert all(isinstance(task.solution(), str) for task in collect_outputs(notebook, Task))
    test_notebook_runs_in_fresh_kernel(notebook, tmp_path, monkeypatch)


def test_whole_lesson_mode_expands_details_exhibits_and_answers():
    page = LessonsPage(LessonSettings(number="2"))
    page.settings.whole = True
    questions = [view for view in page.views if isinstance(view, Question)]
    assert len(questions) == len(collect_outputs(NOTEBOOKS["2"], Question))
    assert all(view.expanded for view in page.views if isinstance(view, MarkdownView))
    assert all(question.box.reveal for question in questions)
    page.settings.answers = False
    assert not any(question.box.reveal for question in questions)
    assert all(len(question.__panel__()) == 2 for question in questions[:2])


def test_page_pauses_at_each_prediction_and_then_shows_every_cell():
    page = LessonsPage(LessonSettings(number="3"))
    answered_count = 0
    while prediction := page.pending_prediction:
        assert len(page.body) == answered_count + 1 and len(prediction.__panel__()) == 1
        prediction.box.answered = True
        assert len(prediction.__panel__()) == 1 + (prediction.then is not None)
        answered_count += 1
    assert answered_count == len(collect_outputs(NOTEBOOKS["3"], Prediction))
    # The imports have no view, two results are preceded by their code, and the footer is one more view.
    assert sum(map(len, page.body)) == len(read_cells(NOTEBOOKS["3"])) - 1 + 2 + 1


@pytest.mark.parametrize(
    "leave_lesson",
    [
        lambda shell: shell.lessons.param.update(number="1"),
        lambda shell: shell.navigation.param.update(page="prior"),
        lambda shell: shell.close_session(None),
    ],
    ids=["another lesson", "another page", "closed tab"],
)
def test_leaving_lesson_cancels_its_runs(leave_lesson):
    shell = Shell({"page": "lessons", "lessons.number": "7"})
    controller = shell.pages["lessons"].pending_prediction.then.controller
    has_left = threading.Event()
    assert controller.job is None  # nothing samples until it is asked to
    controller.start_run(lambda: lambda _: [has_left.wait()], print)
    job = controller.job
    leave_lesson(shell)
    has_left.set()
    assert job.cancelled


@pytest.mark.parametrize(
    "exhibit_class",
    [
        DirichletDraws,
        PriorMeasure,
        PosteriorMeasure,
        PolyaUrn,
        Restaurant,
        TableCount,
        Sticks,
        StickRemainder,
        LevellingOff,
        GivingWay,
        TwoValues,
        LogitBase,
    ],
)
def test_exhibit_accepts_slider_bounds_and_rejects_negative_values(exhibit_class):
    exhibit = exhibit_class()
    for name in set(exhibit.settings.get_control_names()) - {"seed"}:
        for bound in exhibit.settings.param[name].softbounds:
            exhibit.settings.apply_preset(**{name: bound})
            assert not exhibit.error_message.object.text
        exhibit.settings.apply_preset(**{name: -3})
        assert "-3" in exhibit.error_message.object.text


def test_customer_count_does_not_change_trajectory():
    restaurant = Restaurant(mass=3, customers=20)
    initial_trajectory = restaurant.animation.trajectory
    restaurant.settings.customers = 30
    assert restaurant.animation.customer_count == 30 and restaurant.animation.trajectory == initial_trajectory


def test_gibbs_histogram_resets_when_mass_changes():
    (gibbs,) = collect_outputs(NOTEBOOKS["5"], GibbsStep)
    gibbs.run_steps(10 * gibbs.y.size)
    assert gibbs.counts.sum() == 10
    gibbs.settings.mass = 5
    assert gibbs.counts.sum() == 0


def test_lessons_command_writes_writable_copies_and_keeps_existing_files(tmp_path, monkeypatch, capsys):
    installed = tmp_path / "installed"
    output_directory = tmp_path / "my course" / "week 1"
    main(["lessons", str(installed)])
    for notebook in installed.iterdir():
        notebook.chmod(0o444)
    monkeypatch.setattr(command, "NOTEBOOKS", {n: installed / path.name for n, path in NOTEBOOKS.items()})
    main(["lessons", str(output_directory)])
    edited, deleted = (output_directory / NOTEBOOKS[number].name for number in "12")
    assert all(copy.stat().st_mode & 0o200 for copy in output_directory.iterdir())
    edited.write_text("my work")
    deleted.unlink()
    main(["lessons", str(output_directory)])
    assert edited.read_text() == "my work" and deleted.read_bytes() == NOTEBOOKS["2"].read_bytes()
    assert f"Kept your {edited}" in capsys.readouterr().out


def test_lessons_command_reports_invalid_directory_and_missing_jupyterlab(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(SystemExit, match="Name a directory"):
        main(["lessons", str(tmp_path / "file")])
    monkeypatch.setattr(command, "find_spec", lambda _: None)
    with pytest.raises(SystemExit, match="JupyterLab is not installed"):
        main(["lessons", str(tmp_path), "--open"])


@pytest.mark.parametrize(
    "link", sorted(set(re.findall(r"\((http://localhost:5006/[^)]*)\)", TEACHING_GUIDE)))
)
def test_teaching_guide_link_has_valid_settings(link):
    shell = Shell({})
    query = dict(parse_qsl(urlsplit(link).query))
    groups = {"": type(shell.navigation)()} | {
        f"{name}.": type(getattr(shell, name))() for name in ("prior", "fit", "compare", "sweep", "lessons")
    }
    assert apply_query(groups, query) == []
    assert set(query) == {
        prefix + name for prefix, group in groups.items() for name in group.get_changed_values()
    }
    assert groups["fit."].build_analysis().data.y.size and len(groups["prior."].build_widening().curves)
