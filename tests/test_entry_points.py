"""Every model and structure through each entry point: settings, links, command options and scripts."""

import json
import runpy
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import param
import pytest
from browser_driver import TIMEOUT_SECONDS

import lmpcore as lmp
from lmpapp.cli import main
from lmpapp.components.comparison_view import ComparisonView
from lmpapp.components.sweep_view import SweepView
from lmpapp.export.script import generate_comparison_script
from lmpapp.pages.paper_page import PaperPage
from lmpapp.settings.analysis import AnalysisSettings, SweepSettings
from lmpapp.settings.query_string import apply_query
from lmpapp.widgets.data_import.data_picker import DataPicker
from lmpcore.paper.printed import TIMES

DATA_DIRECTORY = Path(lmp.__file__).with_name("data")
WITHOUT_TILTED = ("local-mass", "independence")
WITH_TILTED = ("local-mass", "independence", "tilted")
PENGUIN_COLUMNS = "--y bill_length_mm --y flipper_length_mm"
MODELS = [
    "galaxies.csv --y velocity_km_s --theta 1 --tau2 1e8",
    "galaxies.csv --y velocity_km_s --spread own",
    "faithful.csv --y waiting_min --spread own --spread-df 8",  # one rounding step
    "schools.csv --y effect --se se",
    "bcg.csv --y log_risk_ratio --se se --x latitude",
    f"penguins.csv {PENGUIN_COLUMNS} --spread own --middle-radius 1.2",
]


def split_arguments(line):
    name, *options = line.split()
    return [str(DATA_DIRECTORY / name) if name.endswith(".csv") else name, *options]


def run_json(capsys, command, line, *extra_arguments):
    main([command, *split_arguments(line), "--json", *map(str, extra_arguments)])
    return json.loads(capsys.readouterr().out)


def parse_settings(**query):
    settings = AnalysisSettings()
    assert not apply_query({"": settings}, {key: str(value) for key, value in query.items()})
    return settings


def make_picker(content, **values):
    picker = DataPicker(AnalysisSettings(**values))
    picker.load_file("", content)
    picker.controller.wait_for_result()
    return picker


def select_option(menu, label):
    menu.value = menu.options[label]


@pytest.mark.slow
@pytest.mark.parametrize("process", ["", "--sigma 0.2"])
@pytest.mark.parametrize("model", MODELS)
def test_comparison_script_reproduces_result(model, process, capsys, tmp_path, monkeypatch):
    monkeypatch.setattr("lmpapp.export.report.Report.render_files", lambda _: {})  # rendering is slow
    output = run_json(capsys, "compare", f"{model} {process} --draws 20", "--out", tmp_path)
    result = runpy.run_path(str(tmp_path / "repeat_comparison.py"))["result"]
    assert tuple(output["structures"]) == result.structures == WITH_TILTED
    assert result.prior.sigma == (0.2 if process else 0)
    assert [row["clustering"] for row in output["stability"]] == list(result.stability["clustering"])
    assert [row["loo"] for row in output["fits"]] == list(result.summary["loo"])
    assert list(output["more_stable"]) == list(result.measures)
    assert output["notes"] == result.notes and "not been peer reviewed" in output["notes"][-1]


@pytest.mark.slow
@pytest.mark.parametrize("model", [*MODELS, "schools", "faithful-both"])
def test_sweep_script_reproduces_result(model, capsys, tmp_path, monkeypatch):
    monkeypatch.setattr("lmpapp.export.report.Report.render_files", lambda _: {})
    output = run_json(capsys, "sweep", f"{model} --over middle --values 0.5 --draws 20", "--out", tmp_path)
    table = runpy.run_path(str(tmp_path / "repeat_sweep.py"))["result"]
    assert {row["curve"] for row in output["sweep"]} == {*WITH_TILTED, "local-mass-fixed"}
    assert [row["clustering"] for row in output["sweep"]] == list(table["clustering"])
    assert "not been peer reviewed" in output["notes"][-1]


@pytest.mark.parametrize("name", lmp.DATASETS)
def test_script_rebuilds_prior_without_unused_fields(name):
    analysis = AnalysisSettings(data=name).build_analysis()
    script = generate_comparison_script(analysis)
    names = {}
    exec(script.split("result =")[0], names)
    assert names["prior"] == analysis.prior
    assert "=()" not in script and ("spread" in script) == (analysis.data.y.ndim > 1)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bcg.csv --y log_risk_ratio --x latitude --spread own", "own spread cannot be fitted with a cov"),
        ("schools --spread own", "own spread cannot be fitted with known standard errors"),
        (
            f"penguins.csv {PENGUIN_COLUMNS} --se body_mass_g",
            "standard errors cannot be fitted in 2 dimensions",
        ),
        (f"penguins.csv {PENGUIN_COLUMNS} --x body_mass_g", "covariate cannot be fitted in 2 dimensions"),
        ("penguins.csv --y body_mass_g --y body_mass_g", "chosen twice"),
        ("schools.csv --y se --se effect", "must be above zero"),
        ("penguins --spread common", "--spread has no effect in several dimensions"),
        ("penguins --middle-low 0", "--middle-low has no effect in several dimensions"),
        ("penguins --middle-radius 1 --middle-prob 0.5", "by its radius, not both"),
        ("galaxies --middle-radius 1", "no effect in one dimension"),
        ("schools --known-noise 1", "no effect with known standard errors"),
        ("galaxies --theta 1 --clusters 3", "--clusters has no effect when M or θ is fixed"),
        ("galaxies --middle-low 22000 --tilted", "μ inside the middle"),
    ],
)
def test_unsupported_or_ineffective_options_are_rejected(line, message):
    with pytest.raises(SystemExit, match=message):
        main(["compare", *split_arguments(line)])


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, parameter in AnalysisSettings.param.objects().items()
        if isinstance(parameter, param.Number)
        and name not in ("sigma", "clusters", "intercept_mean", "slope_mean")
    ],
)
def test_out_of_range_error_quotes_control_label(name):
    data = {"middle_radius": "penguins", "spread_df": "penguins", "mu_var": "galaxies"}.get(name, "mammals")
    process = {"process": "finite-mixture"} if name == "dirichlet_concentration" else {}
    with pytest.raises(lmp.InputError) as error:
        AnalysisSettings(data=data, **process, **{name: -1e200}).build_analysis()
    assert f"“{AnalysisSettings.param[name].label}”" in str(error.value)


def get_structures(view):
    analysis = view.controls.resolve_settings().analysis
    assert view.controls["tilted"].value == ("tilted" in analysis.structures)
    return analysis.structures


def test_tilted_is_default_for_sweeps_and_uploads_except_in_lessons():
    uploaded = make_picker(b"y\n1\n2\n4\n8").settings
    assert get_structures(ComparisonView()) == WITHOUT_TILTED
    assert get_structures(ComparisonView(parse_settings(tilted="true"))) == WITH_TILTED
    assert get_structures(ComparisonView(uploaded)) == get_structures(SweepView()) == WITH_TILTED
    assert get_structures(SweepView(parse_settings(tilted="false"))) == WITHOUT_TILTED
    assert (
        get_structures(SweepView(sweep=SweepSettings(points=5), controls=[], plots=["k"])) == WITHOUT_TILTED
    )
    assert get_structures(ComparisonView(uploaded, controls=["inflation"], plots=["data"])) == WITHOUT_TILTED


def test_tilted_checkbox_stores_only_non_default_value():
    sweep = SweepView()
    sweep.controls["tilted"].value = False
    assert sweep.settings.get_changed_values() == {"tilted": False}
    sweep.controls["tilted"].value = True
    assert sweep.settings.get_changed_values() == {}


@pytest.mark.parametrize(
    ("over", "low", "expected"),
    [("inflation", 0.2, WITHOUT_TILTED), ("inflation", -0.1, WITH_TILTED), ("middle", -0.1, WITHOUT_TILTED)],
)
def test_tilted_is_omitted_if_middle_excludes_center(over, low, expected):
    """Narrowed to a quarter, the middle (-0.1, 0.68) no longer holds μ = 0."""
    assert get_structures(SweepView(parse_settings(middle_low=low), SweepSettings(over=over))) == expected


def test_fixed_theta_and_tau2_are_used_and_local_mass_is_reported():
    analysis = parse_settings(
        data="galaxies", theta=2, tau2=1e9, mu=0, middle_low=-1e4, middle_high=1e4
    ).build_analysis()
    assert (analysis.prior.theta, analysis.prior.tau2) == (2, 1e9)
    assert "M* = 0.496" in analysis.implied_local_mass  # 2 × (2Φ(1 / √10) − 1)


def test_inapplicable_controls_are_hidden():
    view = ComparisonView()

    def get_visible_controls():
        names = ("spread", "known_noise", "mu", "middle_low", "middle_radius", "slope_var", "recipe")
        return {name for name in names if view.controls[name].visible}

    assert get_visible_controls() == {"known_noise", "mu", "middle_low", "slope_var", "recipe"}
    view.settings.data = "penguins"
    assert get_visible_controls() == {"known_noise", "middle_radius"}
    view.settings.data = "schools"
    assert get_visible_controls() == {"mu", "middle_low"}
    view.settings.param.update(data="galaxies", spread="own")
    assert get_visible_controls() == {"spread", "known_noise", "mu", "middle_low"}


def test_changing_dataset_resets_dependent_settings():
    settings = parse_settings(data="galaxies", spread="own", theta=1, tau2=1e8)
    settings.data = "acidity"
    assert settings.get_changed_values() == {"data": "acidity", "spread": "own", "theta": 1}
    settings.data = "schools"
    assert settings.get_changed_values() == {"data": "schools", "theta": 1}


def test_response_columns_are_editable_and_reset_by_new_table():
    picker = make_picker(b"a,b,c\n1,5,2\n2,3,9\n4,4,1\n8,1,3")
    columns = picker.columns
    select_option(columns.responses[1], "a")
    select_option(columns.responses[2], "b")
    assert picker.settings.get_dataset_and_source()[0].y.tolist()[0] == [2, 1, 5]
    assert (
        len(columns.responses) == 3 and not columns.covariates.menus[0].visible and not columns.errors.visible
    )
    select_option(columns.responses[1], "(no more)")
    assert picker.settings.get_dataset_and_source()[0].y_labels == ("c", "b")
    picker.settings.middle_radius = 1

    picker.load_file("", (DATA_DIRECTORY / "schools.csv").read_bytes())
    picker.controller.wait_for_result()
    assert picker.settings.get_dataset_and_source()[0].y_labels == (
        "effect",
    )  # and not the last column, "se"
    assert picker.settings.get_changed_values() == {"data": "own"}
    select_option(columns.errors, "se")
    assert picker.settings.build_analysis().prior.v2 is None


@pytest.mark.slow
def test_paper_page_reading_options_appear_in_code_snippet(tmp_path, monkeypatch):
    table = pd.DataFrame({f"t = {time}": [*np.linspace(1, 3, 12), -99.99] for time in TIMES})
    content = table.to_csv(index=False).encode()
    page = PaperPage()
    page.table_form.load_file("mine.csv", content)
    page.table_form.controller.wait_for_result()
    page.table_form.apply_answer(page.table_form.preview.question.answers["It means missing"])
    page.table_form.controller.wait_for_result()
    assert page.study.plan.proteins.columns[0].y.size == 12

    page.settings.item = "slips"
    page.controller.wait_for_result()
    snippet = next(section.code for section in page.sections if "proteins.csv" in section.code)
    (tmp_path / "proteins.csv").write_bytes(content)
    monkeypatch.chdir(tmp_path)
    exec(snippet, names := {"lmp": lmp})
    assert names["plan"].proteins.columns[0].y.size == 12

    page.table_form.load_file("next.csv", content)
    assert page.table_form.options == {}
    page.table_form.controller.wait_for_result()


@pytest.mark.slow
def test_default_slope_estimates_within_species_slope(capsys):
    """Over all penguins, bill depth falls with body mass. Within each species it rises."""
    penguins = pd.read_csv(DATA_DIRECTORY / "penguins.csv").dropna(subset="body_mass_g")
    design = pd.get_dummies(penguins["species"], dtype=float).assign(kg=penguins["body_mass_g"] / 1000)
    within_species_slope = np.linalg.lstsq(design, penguins["bill_depth_mm"], rcond=None)[0][-1]
    output = run_json(capsys, "compare", "penguins.csv --y bill_depth_mm --x body_mass_g")
    assert output["converged"] and within_species_slope > 1
    slopes = [1000 * fit["slope"] for fit in output["fits"]]
    assert slopes == pytest.approx([1.46] * 6, abs=0.09)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["compare", "sweep --values 25"])
def test_outlier_is_reported_by_label(command, capsys, tmp_path):
    rows = {f"lake {index}": value for index, value in enumerate(np.linspace(4, 6, 30))}
    rows["lake 12"] = 520
    pd.Series({"dry": None} | rows, name="y").to_csv(path := tmp_path / "lakes.csv")
    main([*command.split(), "--draws", "20", str(path)])
    assert "Far from the rest: lake 12 (520)" in " ".join(capsys.readouterr().out.split())


SAMPLING_NOTIFIER_SCRIPT = """
import signal, sys
from lmpapp.cli import main
from lmpcore.mcmc.chain import Chain

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores SIGINT
original_add_draws = Chain.add_draws

def notify_and_add_draws(*arguments):
    print("sampling", flush=True)
    return original_add_draws(*arguments)

Chain.add_draws = notify_and_add_draws
main(sys.argv[1:])
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="Windows sends Ctrl-C to the whole console")
@pytest.mark.parametrize("command", ["compare", "sweep"])
def test_sigint_stops_long_run(command, tmp_path):
    np.savetxt(path := tmp_path / "large.csv", np.random.default_rng(0).normal(size=20_000))
    line = [
        sys.executable,
        "-c",
        SAMPLING_NOTIFIER_SCRIPT,
        command,
        path,
        "--draws",
        "500000",
        "--out",
        tmp_path / "out",
    ]
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline().startswith("sampling")
            process.send_signal(signal.SIGINT)
            _, stderr = process.communicate(timeout=TIMEOUT_SECONDS)
        finally:
            process.kill()
    assert (process.returncode, stderr) == (130, "")
    assert not list(tmp_path.glob("out/*"))
