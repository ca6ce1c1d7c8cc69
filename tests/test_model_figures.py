"""The figures, tables and predictions of models with counts, groups or several covariates."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import special

import lmpcore as lmp
from lmpapp.cli import main
from lmpapp.figures.animation import build_animation
from lmpapp.figures.clusters import ClusterFigures
from lmpapp.figures.groups import plot_best_partition
from lmpapp.figures.model_figures import build_model_figures
from lmpapp.widgets.prediction_form import PredictionForm

pytestmark = pytest.mark.slow
DATA_DIRECTORY = Path(lmp.__file__).with_name("data")


def fit_dataset(name):
    data = lmp.load_dataset(name)
    return data, lmp.sample(data.observations, data.prior, draws=100, chains=2)


def get_layer(figure, label):
    return next(layer for layer in figure.layers if layer.label == label)


def test_rats_are_drawn_as_shrunken_proportions():
    data, fit = fit_dataset("rats")
    figures = build_model_figures(data, fit)
    observed = get_layer(figures["data"], "observed").y
    means = get_layer(figures["data"], "local mass").y
    assert observed == pytest.approx(np.sort(data.y / data.trials))
    assert observed[0] == 0 < means.min() and means.max() < observed[-1]
    assert get_layer(figures["replicates"], "observed").y.sum() == 71
    assert "coefficients" not in figures


@pytest.mark.parametrize(("name", "link"), [("rats", special.logit), ("epilepsy", np.log)])
def test_cluster_pictures_of_counts_are_labeled_on_the_response_scale(name, link):
    data, fit = fit_dataset(name)
    figures = ClusterFigures(data, fit.prior, build_animation({("local-mass", 1): fit}))
    for figure in (figures.figure("local-mass", 1), plot_best_partition(data, fit)):
        positions, labels = zip(*figure.x_ticks, strict=True)
        assert len(positions) > 3 and "log" not in figure.x_label
        assert positions == pytest.approx(link(np.array(labels, dtype=float)))
    payload = json.loads(figures.to_json())
    tick_positions, labels = zip(*payload["x"]["ticks"], strict=True)
    to_canvas = np.polynomial.Polynomial.fit(link(np.array(labels, dtype=float)), tick_positions, 1)
    tooltip_values = np.array(payload["values"], dtype=float)[:, 0]
    assert np.array(payload["points"])[:, 0] == pytest.approx(to_canvas(link(tooltip_values)), abs=2)


def test_predictive_widths_of_counts_are_compared_on_the_response_scale():
    result = lmp.compare(lmp.load_dataset("rats").observations, draws=50, chains=2)
    calibrated, inflated = (
        np.ptp(special.expit(result.fits["local-mass", stage].predictive_interval()))
        for stage in ("calibrated", "inflated")
    )
    assert result.stability.at["local-mass", "interval_ratio"] == pytest.approx(inflated / calibrated)


def test_coefficients_of_counts_are_drawn_as_ratios():
    data, fit = fit_dataset("epilepsy")
    figure = build_model_figures(data, fit)["coefficients"]
    assert (figure.x_label, figure.y_ticks[-1][1]) == ("Rate ratio", "treatment: progabide vs placebo")
    assert get_layer(figure, "local mass").x[0] == pytest.approx(np.exp(fit.draws["slope_1"].mean()))


def test_form_predicts_fitted_and_new_groups_and_names_a_missing_column():
    form = PredictionForm()
    form.set_fit(*fit_dataset("sleep"))
    form.text_area.value = "subject,days\n309,5\n337,5\n1,5"
    form.predict_rows()
    form.controller.wait_for_result()
    fast, slow, new = form.predictions.itertuples()
    assert fast.high < slow.low and new.high - new.low > slow.high - slow.low
    assert form.predictions["group"].tolist() == ["fitted", "fitted", "new"]
    form.text_area.value = "subject,day\n309,5\n337,5"
    form.predict_rows()
    form.controller.wait_for_result()
    assert "need the column 'days'" in form.controller.error


def test_predict_command_applies_logs_and_factors(tmp_path, capsys):
    new_path = tmp_path / "new.csv"
    new_path.write_text("subject,treatment,baseline,seizures\na,placebo,10,2\nb,placebo,100,40\n")
    options = "--y seizures --likelihood poisson --group subject --x treatment --x log(baseline) --draws 100"
    arguments = [str(DATA_DIRECTORY / "epilepsy.csv"), str(new_path), *options.split()]
    main(["predict", *arguments, "--json", "--out", str(tmp_path / "out")])
    predictions = pd.DataFrame(json.loads(capsys.readouterr().out)["predictions"])
    assert 5 < predictions["mean"][1] / predictions["mean"][0] < 20
    assert predictions.filter(like="P(").sum(axis=1).tolist() == pytest.approx([1, 1])
    assert len(pd.read_csv(tmp_path / "out" / "predictions.csv")) == 2
