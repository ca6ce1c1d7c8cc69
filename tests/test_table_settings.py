"""Which choices persist from one table to the next, and how options reach the app and the commands."""

import json
import shlex

import pandas as pd
import pytest
from table_helpers import TABLE_DIRECTORY, make_workbook

import lmpcore as lmp
from lmpapp.cli import main
from lmpapp.export.script import generate_comparison_script
from lmpapp.settings.analysis import AnalysisSettings
from lmpapp.settings.catalog import _read_datasets
from lmpapp.settings.query_string import encode_query
from lmpapp.widgets.data_import.data_picker import READING_MESSAGE, DataPicker

ANIMALS = b"body,brain\n3.5,44\n465,423\n27,115\n1,5.5\n"


def load_table(picker, content):
    picker.load_file("", content)
    picker.controller.wait_for_result()


def make_picker(content, **values):
    picker = DataPicker(AnalysisSettings(**values))
    load_table(picker, content)
    return picker


def get_data(picker):
    picker.controller.wait_for_result()
    return picker.settings.get_dataset_and_source()[0]


def click_answer(picker, answer):
    picker.preview._handle_msg({"question": picker.preview.question.text, "answer": answer})
    picker.controller.wait_for_result()


def test_unit_dependent_settings_are_reset_for_another_data_set():
    settings = AnalysisSettings(known_noise=0.2, clusters=6)
    settings.data = "galaxies"
    assert settings.get_changed_values() == {"data": "galaxies", "clusters": 6}


def test_unit_dependent_settings_persist_while_the_values_do():
    def make_upload(*y, name="y"):
        return lmp.select(pd.DataFrame({name: y})), None

    settings = AnalysisSettings(data="own", known_noise=4)
    for upload in (make_upload(1, 2, 4), "an error", make_upload(1, 2), make_upload(1, 2, 4, 8)):
        settings.upload = upload
        assert settings.known_noise == 4
    for upload in (make_upload(100, 200, 400), make_upload(100, 200, 400, name="another score")):
        settings.known_noise = 4
        settings.upload = upload
        assert settings.known_noise is None


def test_link_settings_apply_to_the_first_table_only_and_are_announced():
    picker = make_picker(b"1,5\n2,25\n3,5", data="own", decimal="comma", log_y=True, mu=3, clusters=2)
    assert (get_data(picker).y.size, picker.settings.log_y, picker.settings.mu) == (3, True, 3)
    assert "log of the response: yes" in picker.notice.object.text
    load_table(picker, b"y\n1.505\n2.505")
    assert get_data(picker).y.tolist() == [1.505, 2.505]
    assert picker.settings.get_changed_values() == {"data": "own", "clusters": 2}
    assert "your choices were cleared" in picker.notice.object.text


def test_settings_of_an_uploaded_table_are_not_written_to_the_link():
    picker = make_picker(ANIMALS)
    picker.update_options({"decimal": "comma"})
    picker.settings.param.update(log_y=True, mu=3, subsample=3, clusters=2)
    picker.controller.wait_for_result()
    code = picker.columns.get_code(ANIMALS)
    assert encode_query({"": picker.settings}) == f"data=own&columns={code}&clusters=2"
    picker.settings.data = "galaxies"
    assert "log_y" not in encode_query({"": picker.settings})


def test_corrected_file_keeps_the_whole_model():
    picker = make_picker(ANIMALS)
    picker.columns.covariates.menus[0].value = 0
    picker.settings.param.update(log_y=True, log_x=True)
    picker.settings.slope_mean = 0.75
    load_table(picker, b"\n")  # a rejected file in between changes nothing
    load_table(picker, ANIMALS.replace(b"115", b"119"))
    data = get_data(picker)
    assert (data.y_label, data.x_label, picker.settings.slope_mean) == ("log brain", "log body", 0.75)
    assert "your model is kept" in picker.notice.object.text


def test_another_sheet_clears_the_line_numbers():
    picker = make_picker(make_workbook(A=[["y"], [1], [2], [7], [4]], B=[["title"], ["y"], [5], [6], [9]]))
    picker.update_options({"header_row": 1, "last_row": 4})
    picker.set_line_used(3, False)
    assert get_data(picker).y.tolist() == [1, 7]
    picker.option_controls.widgets["sheet"].value = "B"
    assert get_data(picker).y.tolist() == [5, 6, 9]
    picker.undo_change()
    assert get_data(picker).y.tolist() == [1, 7]


def test_row_count_follows_the_subsample():
    picker = make_picker(ANIMALS)
    picker.settings.subsample = 3
    expected = lmp.describe_rows(get_data(picker).subsampled(3))
    assert expected.startswith("Only") and picker.controller.status.paragraphs == (expected,)


def test_meta_analysis_starts_with_its_estimates_and_variances():
    picker = make_picker((TABLE_DIRECTORY / "variance_as_se.csv").read_bytes())
    assert get_data(picker).y_label == "yi"
    assert get_data(picker).se.mean() == pytest.approx(0.253332, abs=1e-6)
    picker.columns.error_kind.value = "se"
    assert picker.settings.get_dataset_or_none() is None
    click_answer(picker, "It holds standard errors")
    assert get_data(picker).se[0] == 0.119


def test_confidence_limits_of_ratios_in_the_app():
    picker = make_picker(b"ratio,lower,upper\n2,1,4\n0.5,0.125,2\n3,1,9")
    picker.columns.errors.value = 1
    click_answer(picker, "Take logs, as of ratios")
    assert get_data(picker).se[0] == pytest.approx(0.693147 / 1.959964)


def test_exported_script_repeats_an_answer_of_false():
    picker = make_picker((TABLE_DIRECTORY / "hidden_rows.xlsx").read_bytes())
    click_answer(picker, "Leave them out")
    script = generate_comparison_script(picker.settings.build_analysis())
    exec(script[: script.index("prior = ")], variables := {})
    assert variables["data"].y.tolist() == get_data(picker).y.tolist() and len(get_data(picker).y) == 10


def test_no_setting_restores_a_table_that_an_oversized_one_replaced():
    picker = make_picker(b"y\n1\n2")
    picker.upload._handle_msg({"name": "large.csv", "size": 10**8})
    picker.settings.log_y = True
    picker.update_options({"decimal": "comma"})
    picker.controller.wait_for_result()
    assert "the limit is 12 MB" in picker.settings.upload


def test_previous_table_is_unavailable_while_the_next_is_read():
    picker = make_picker(b"y\n1\n2")
    uploads = []
    picker.settings.param.watch(lambda event: uploads.append(event.new), "upload")
    picker.load_file("", b"y\n3\n4")
    assert uploads[0] == READING_MESSAGE
    picker.settings.data = "galaxies"
    picker.controller.wait_for_result()
    assert picker.settings.data == "galaxies"


def test_served_file_skips_a_constant_column(tmp_path):
    path = tmp_path / "survey.csv"
    path.write_text("year,height\n2020,1.5\n2020,1.9\n2020,1.6\n")
    datasets, problems = _read_datasets(path)
    assert [data.name for data, _ in datasets] == ["survey: height"]
    assert len(problems) == 1 and "'year' is constant" in problems[0]


def run_compare(capsys, *arguments):
    main(["compare", *map(str, arguments), "--draws", "8", "--chains", "1", "--no-tilted", "--json"])
    return json.loads(capsys.readouterr().out)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "column", "row_count"),
    [
        ("total_then_scratch.csv", "All", 14),
        ("hidden_rows.xlsx", "length", 10),
        ("accounting_minus.csv", "profit", 14),
        ("two_codes.csv", "weight_lb", 14),
        ("variables_in_rows.csv", "Price", 14),
    ],
)
def test_first_answer_can_be_pasted_on_the_command_line(capsys, name, column, row_count):
    arguments = [TABLE_DIRECTORY / name, "--y", column]
    with pytest.raises(SystemExit) as raised:
        run_compare(capsys, *arguments)
    flags = shlex.split(raised.value.code.splitlines()[1].partition(": ")[2])
    assert run_compare(capsys, *arguments, *flags)["n"] == row_count


@pytest.mark.slow
def test_missing_codes_and_variances_on_the_command_line(capsys, tmp_path):
    path = tmp_path / "trials.csv"
    path.write_text("yi,vi\n0.4,0.1\n-99,0.2\n1.5,0.3\n-999,0.1\n2.9,0.2\n0.1,0.15\n")
    arguments = [path, "--y", "yi", "--missing", "-99,-999"]
    with pytest.raises(SystemExit, match=r"--variance=vi \(without --se\)"):
        run_compare(capsys, *arguments, "--se", "vi")
    output = run_compare(capsys, *arguments, "--variance", "vi")
    assert (output["n"], output["columns"]["se"]) == (4, "square root of vi")
