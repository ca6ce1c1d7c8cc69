"""From a table to a model with counts, groups or several covariates: in Python, the app and the commands."""

from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest
from table_helpers import get_question, load_source, load_with_answers

import lmpcore as lmp
from lmpapp.cli import main
from lmpapp.export.script import generate_comparison_script
from lmpapp.pages.own_data import OwnDataPage
from lmpapp.settings.analysis import AnalysisSettings
from lmpapp.settings.query_string import apply_query, encode_query
from lmpapp.widgets.data_import.data_picker import DataPicker
from lmpcore.data.new_rows import select_new_rows
from lmpcore.experiments.findings import collect_sweep_notes

DATA_DIRECTORY = Path(lmp.__file__).with_name("data")
PLOTS = (
    "plot,dose,soil,area,seeds,sprouts\n"
    "A,1,sand,2.5,10,0\nA,2,clay,1.5,12,3\nB,4,none,2,9,9\nB,1,clay,1,11,2\n"
    "C,2,sand,3,10,5\nC,4,none,2,14,1\nD,4,sand,1,8,4\nD,1,NA,2,10,6\nNA,2,clay,2,10,7\n"
)


def test_counts_groups_and_covariates_are_taken_from_complete_rows():
    data = load_source(
        PLOTS, y="sprouts", x=["log(dose)", "soil"], likelihood="binomial", trials="seeds", group="plot"
    )
    assert data.y.tolist() == [0, 3, 9, 2, 5, 1, 4]
    assert data.trials.tolist() == [10, 12, 9, 11, 10, 14, 8]
    assert data.groups.tolist() == list("AABBCCD")
    assert data.x_labels == ("log dose", "soil: none vs clay", "soil: sand vs clay")
    expected = [np.log([1, 2, 4, 1, 2, 4, 4]), [0, 0, 1, 0, 0, 1, 0], [1, 0, 0, 0, 1, 0, 1]]
    np.testing.assert_allclose(data.x.T, expected)
    assert [(row.line, row.reason) for row in data.omissions] == [
        (9, "soil is missing"),
        (10, "plot is missing"),
    ]


def test_text_response_with_two_levels_is_binary():
    table = pd.DataFrame({"cured": ["yes", "no", "NA", "no", "yes", "yes", "no"], "ward": list("aaabbcc")})
    options = {"y": "cured", "likelihood": "binomial", "group": "ward"}
    data = lmp.select(table, **options)
    assert (data.y_label, data.y.tolist()) == ("cured = yes", [1, 0, 0, 1, 1, 0])
    assert data.observations.observed_by_group.tolist() == [0.5, 0.5, 0.5]
    assert data.left_out == {"cured is missing": ["row 3"]}
    assert table["cured"][0] == "yes"
    assert lmp.select(table, **options, reference={"cured": "yes"}).y.tolist() == [0, 1, 1, 0, 0, 1]
    assert select_new_rows(table[:1], data).y.tolist() == [1]
    with pytest.raises(lmp.InputError, match="maybe"):
        select_new_rows(pd.DataFrame({"cured": ["maybe"]}), data)
    with pytest.raises(lmp.InputError, match="reference level of 'cured'"):
        lmp.select(table, **options, reference={"cured": "maybe"})


def test_numeric_factor_has_numeric_order_and_the_chosen_reference():
    table = pd.DataFrame({"y": np.arange(6.0) ** 2, "dose": [10.0, 2, 5] * 2})
    assert lmp.select(table, "y", "factor(dose)").x_labels == ("dose: 5 vs 2", "dose: 10 vs 2")
    assert lmp.select(table, "y", "factor(dose)", reference={"DOSE": 10}).x_labels[0] == "dose: 2 vs 10"


def test_log_x_skips_factors_and_a_column_name_overrides_a_function():
    assert load_source(PLOTS, y="area", x=["dose", "soil"], log_x=True).x_label == "log dose and soil"
    table = pd.DataFrame({"y": [1, 2, 4], "a": [1, 2, 3], "log(a)": [7, 8, 5]})
    assert lmp.select(table, "y", "log(a)").x.tolist() == [7, 8, 5]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": "area", "likelihood": "poisson"}, r"'area' holds 2.5 \(row 1\).*integer"),
        ({"y": "seeds", "likelihood": "binomial", "trials": "sprouts"}, "'sprouts' holds 0.*above 0"),
        ({"y": "seeds", "likelihood": "binomial", "trials": "dose"}, "more than the trials in 'dose'"),
        ({"likelihood": "binomial", "trials": "area"}, "trials must be an integer"),
        ({"likelihood": "binomial"}, "no column of trials"),
        ({"y": "seeds", "likelihood": "poisson", "exposure": "sprouts"}, "'sprouts' holds 0.*above 0"),
        ({"trials": "seeds"}, "needs the binomial likelihood"),
        ({"likelihood": "binomial", "exposure": "area"}, "needs the poisson likelihood"),
        ({"likelihood": "poisson", "log_y": True}, "Take no log"),
        ({"likelihood": "poisson", "se": "area"}, "no known errors"),
        ({"likelihood": "poisson", "y": ["seeds", "sprouts"]}, "takes one response"),
        ({"likelihood": "gamma"}, "likelihood"),
        ({"group": ["plot", "soil"]}, "group must be one column"),
        ({"x": "plot", "group": "plot"}, "chosen twice"),
        ({"x": ["dose", "factor(dose)"]}, "chosen twice"),
        ({"x": "soil", "reference": {"soil": "peat"}}, "Choose one of 'clay', 'none', 'sand'"),
        ({"x": "dose", "reference": {"dose": 1}}, r"factor\(dose\)"),
        ({"x": "log(soil)"}, "holds text"),
    ],
)
def test_invalid_model_columns_are_named(options, message):
    with pytest.raises(lmp.InputError, match=message):
        load_source(PLOTS, **{"y": "sprouts"} | options)


def test_repeated_labels_raise_a_question_that_each_answer_settles():
    path = DATA_DIRECTORY / "sleep.csv"
    question = get_question(path, y="reaction", x="days")
    assert "'subject' has 18 labels for 180 rows" in question.text
    assert list(question.lines) == list(range(2, 12))
    grouped = load_with_answers(path, "Group the rows by subject", y="reaction", x="days")
    assert grouped.observations.group_count == 18
    assert load_with_answers(path, "The rows are independent", y="reaction", x="days").groups is None


@pytest.mark.parametrize(
    ("column", "values", "options", "is_asked"),
    [
        ("name", list("abcdefghijklmnoa"), {"label": "name"}, True),
        ("name", list("abcdefghijklmnoa"), {}, False),
        ("patient_id", [1, 2, 3, 4] * 4, {}, True),
        ("id", range(16), {}, False),
        ("Gerät", list("abcdefgh") * 2, {}, True),
        ("Küken", np.repeat(range(8), 2), {}, True),
        ("species", list("abcd") * 4, {}, False),
        ("acid", [1, 2, 3, 4] * 4, {}, False),
        ("age", [20, 20, 20, 21, 22, 22, 23, 23, 23, 24, 25, 25, 26, 26, 26, 27], {}, False),
    ],
)
def test_only_columns_that_identify_groups_raise_the_question(column, values, options, is_asked):
    table = pd.DataFrame({column: values, "y": np.sin(np.arange(16))})
    if is_asked:
        with pytest.raises(lmp.TableQuestion, match="repeated measures"):
            lmp.compare(lmp.select(table, "y", **options).subsampled(12).observations)
    assert lmp.select(table, "y", **options, independent_rows=is_asked).prior.v2


def choose_option(menu, label):
    menu.value = menu.options[label]


def load_file(picker, name):
    picker.load_file(name, (DATA_DIRECTORY / name).read_bytes())
    picker.controller.wait_for_result()


def get_data(picker):
    picker.controller.wait_for_result()
    return picker.settings.get_dataset_and_source()[0]


def test_app_builds_the_model_and_its_script_repeats_it(monkeypatch):
    picker = DataPicker(AnalysisSettings(likelihood="poisson", draws=20))
    load_file(picker, "epilepsy.csv")
    picker.apply_answer(picker.preview.question.answers["Group the rows by subject"])
    covariates = picker.columns.covariates
    for index, label in enumerate(["age", "treatment", "log(baseline)"]):
        choose_option(covariates.menus[index], label)
    covariates.references["treatment"].value = "progabide"
    choose_option(covariates.menus[0], "(none)")
    data = get_data(picker)
    assert data.x_labels == ("treatment: placebo vs progabide", "log baseline")
    assert (data.likelihood, data.group_label) == ("poisson", "subject")

    analysis = picker.settings.build_analysis()
    monkeypatch.chdir(DATA_DIRECTORY)
    namespace = {}
    exec(generate_comparison_script(analysis).partition("result =")[0], namespace)
    assert namespace["prior"] == analysis.prior
    for name in ("y", "x", "groups"):
        np.testing.assert_array_equal(getattr(namespace["data"], name), getattr(data, name))


def test_link_restores_several_covariates_for_the_same_table_only():
    picker = DataPicker(AnalysisSettings())
    load_file(picker, "epilepsy.csv")
    picker.settings.likelihood = "poisson"
    choose_option(picker.columns.group, "subject")
    choose_option(picker.columns.exposure, "baseline")
    for index, label in enumerate(["treatment", "factor(period)", "age"]):
        choose_option(picker.columns.covariates.menus[index], label)
    picker.columns.covariates.references["period"].value = "4"
    picker.settings.log_x = True
    expected = get_data(picker)
    query = encode_query({"fit.": picker.settings})
    assert not any(name in query for name in picker.columns.names)

    def open_link(file_name):
        settings = AnalysisSettings()
        assert apply_query({"fit.": settings}, dict(parse_qsl(query))) == []
        other_picker = DataPicker(settings)
        load_file(other_picker, file_name)
        return other_picker

    restored = open_link("epilepsy.csv")
    assert get_data(restored).x_labels == expected.x_labels and "period: 1 vs 4" in expected.x_labels
    assert restored.columns.get_keywords() == picker.columns.get_keywords()
    assert encode_query({"fit.": restored.settings}) == query
    assert open_link("faithful.csv").columns.get_keywords()["y"] == "waiting_min"


def test_app_keeps_the_model_for_the_same_columns_and_clears_it_for_others():
    picker = DataPicker(AnalysisSettings())
    load_file(picker, "rats.csv")
    choose_option(picker.columns.responses[0], "tumours")
    picker.settings.likelihood = "binomial"
    assert get_data(picker).trials_label == "rats"
    load_file(picker, "rats.csv")
    assert get_data(picker).trials_label == "rats"
    assert "likelihood" not in encode_query({"fit.": picker.settings})
    load_file(picker, "galaxies.csv")
    assert get_data(picker).likelihood == "normal"


def test_refused_counts_lead_to_the_poisson_likelihood_in_one_click():
    page = OwnDataPage(AnalysisSettings(spread="own"), onward={})
    page.picker.load_file("", ("kicks\n" + "\n".join("0001" * 8 + "0120" * 6 + "3")).encode())
    page.picker.controller.wait_for_result()
    page.elicitation.controller.wait_for_result()
    buttons = page.elicitation.controls.likelihood_buttons
    assert buttons.visible and buttons[0].label == "Use the Poisson likelihood"
    buttons[0].clicks += 1
    page.picker.controller.wait_for_result()
    page.elicitation.controller.wait_for_result()
    assert page.settings.build_analysis().prior.likelihood == "poisson"
    assert not page.elicitation.controller.error and not buttons.visible


def test_improper_tilted_posterior_is_refused_on_request_and_omitted_from_a_sweep():
    settings = AnalysisSettings(data="rats", tau2_shape=2)
    analysis = settings.build_analysis().with_tilted_if_supported("inflation", [1])
    assert "tilted" not in analysis.structures
    table = pd.DataFrame(index=pd.MultiIndex.from_product([analysis.structures, [1]]))
    assert "no proper posterior" in collect_sweep_notes(analysis.data.observations, analysis.prior, table)[-1]
    settings.tilted = True
    with pytest.raises(lmp.InputError, match="no proper posterior"):
        settings.build_analysis()


def test_command_errors_name_the_options(tmp_path):
    with pytest.raises(SystemExit, match=r"(?s)--group=subject.*--independent-rows"):
        main(["compare", str(DATA_DIRECTORY / "sleep.csv"), "--y", "reaction"])
    (tmp_path / "kicks.csv").write_text("kicks\n" + "\n".join("0001" * 8 + "0120" * 6 + "3"))
    with pytest.raises(SystemExit, match="--likelihood poisson"):
        main(["check", str(tmp_path / "kicks.csv")])
    with pytest.raises(SystemExit, match="--known-noise has no effect with counts"):
        main(["sweep", str(tmp_path / "kicks.csv"), "--likelihood", "poisson", "--known-noise", "1"])
