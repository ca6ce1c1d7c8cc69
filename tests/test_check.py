"""`check_prior`, its credible intervals, `lmp check` and the Check page."""

import json
import re
import runpy
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lmpcore as lmp
from lmpapp.cli import main
from lmpapp.commands.terminal import Terminal
from lmpcore.experiments.change_scale import UNSURE
from lmpcore.experiments.check.answer import format_cluster_table
from lmpcore.experiments.check.choices import list_variants
from lmpcore.experiments.check.recommendation import describe_influence
from lmpcore.experiments.stability import measure_stability
from lmpcore.formatting import format_estimate
from lmpcore.posterior.credible_intervals import summarize_clusters, summarize_effects

MARKUP_LABEL = '<b>x</b> "$a_$" {y}'


@cache
def check_dataset(name):
    data = lmp.load_dataset(name)
    return lmp.check_prior(data.observations, data.prior)


def make_normal_sample(count, mean=0, sd=1):
    return stats.norm.ppf((np.arange(count) + 0.5) / count, mean, sd)


def test_intervals_of_separated_clusters_match_normal_theory():
    y = np.concatenate([make_normal_sample(100, 0), make_normal_sample(300, 20)])
    clusters = summarize_clusters(lmp.sample(y, lmp.calibrate(y)))
    assert clusters["size"].tolist() == [100, 300] and clusters["probability"].tolist() == [1, 1]
    np.testing.assert_allclose(clusters[["centre", "spread"]], [[0, 1], [20, 1]], atol=0.05)
    half_widths = (clusters["centre_high"] - clusters["centre_low"]) / 2
    np.testing.assert_allclose(half_widths, 1.96 / np.sqrt([100, 300]), rtol=0.15)
    share_interval = clusters.loc[1, ["share_low", "share_high"]].to_numpy(float)
    np.testing.assert_allclose(share_interval, stats.beta.interval(0.95, 100, 300), atol=0.01)


def test_coefficients_match_least_squares_without_clusters():
    data = lmp.load_dataset("mammals")
    line = stats.linregress(data.x - data.x.mean(), data.y)
    check = check_dataset("mammals")
    expected = [[line.slope, line.stderr], [line.intercept, line.intercept_stderr]]
    np.testing.assert_allclose(check.effects[["median", "sd"]], expected, rtol=0.15)
    assert str(check).startswith("Under local mass, this fit has no distinct clusters")


def test_pooled_effect_of_one_observed_atom_matches_the_dirichlet_process():
    # G = w·δ(1) + (1 − w)·G′, with w ~ Beta(n, M). The mean of G′ has variance 4 / (M + 1).
    n, mass = 6, 3.0
    prior = lmp.Prior(structure="independence", theta=mass, tau2=4, v2=None)
    effects = summarize_effects(lmp.sample(np.ones(n), prior, se=np.full(n, 1e-4)))
    weight = stats.beta(n, mass)
    variance = weight.var() + stats.beta(mass, n).moment(2) * 4 / (mass + 1)
    assert effects["sd"]["pooled_effect"] == pytest.approx(variance**0.5, rel=0.06)
    assert effects["probability_negative"]["new_effect"] == pytest.approx((1 - weight.mean()) / 2, abs=0.01)


def test_meta_analysis_agrees_with_the_random_effects_estimate():
    check = check_dataset("bcg")
    observations = check.fit.data
    pooled = check.effects.loc["pooled_effect"]
    standard_error = np.sum(1 / (observations.heterogeneity + observations.se**2)) ** -0.5
    assert pooled["median"] == pytest.approx(observations.centre[0], abs=0.05)
    assert pooled["sd"] == pytest.approx(standard_error, rel=0.15)
    heterogeneity = check.effects.loc["heterogeneity"]
    assert heterogeneity["low"] < observations.heterogeneity**0.5 < heterogeneity["high"]
    assert "P(effect < 0) > 0.99" in " ".join(str(check).split()) and "noise" not in check.table.index


@pytest.mark.slow
def test_ranking_agrees_with_direct_fits():
    check = check_dataset("galaxies")
    data = check.fit.data
    assert list(check.table.index[:3]) == ["noise", "concentration", "discount"]
    assert "depend most on the noise prior." in check.recommendation
    assert check.clusters.query("stable")["size"].tolist() == [7, 3]
    for choice, label, prior in list_variants(data, check.fit.prior, 25):
        direct = measure_stability(check.fit, lmp.sample(data, prior, seed=1))
        reweighted = check.variants.loc[choice, label]
        tolerance = 3 * np.hypot(direct["clustering_noise"], reweighted["clustering_noise"])
        assert reweighted["clustering"] == pytest.approx(direct["clustering"], abs=tolerance)


def test_excluded_classes_are_named_and_logs_are_suggested():
    y = np.concatenate([np.exp(make_normal_sample(60, sd=0.8)), np.zeros(25), [900]])
    check = lmp.check_prior(y)
    assert check.clusters["kind"].tolist()[-2:] == ["exactly 0", "outlier"]
    assert check.clusters["size"].tolist() == np.bincount(check.fit.best_partition)[1:].tolist()
    text = " ".join(str(check).split())
    assert "row 86 (900)" in text and "25 of the 86 rows are exactly 0" in text
    assert "analyse its log" in check.recommendation
    assert "The default prior was estimated from the data" in check.methods_text


def test_methods_do_not_claim_that_a_given_prior_was_estimated():
    assert "In place of the default prior" in check_dataset("mammals").methods_text


def test_short_run_recommends_no_fit():
    check = lmp.check_prior(lmp.load_dataset("galaxies").y, draws=20)
    assert str(check).startswith("Provisional") and "Report nothing yet" in check.recommendation
    assert set(format_cluster_table(check.fit, check.clusters)["stable"]) == {"unsure"}
    assert "unsure" in check.table["dependence"].tolist() and "Monte Carlo error" in check.methods_text


def test_invalid_inflation_is_rejected():
    with pytest.raises(lmp.InputError, match="inflation"):
        lmp.check_prior([1, 2, 4], inflation="large")


@pytest.mark.parametrize("name", ["bcg", "mammals"])
def test_terminal_shows_each_headline_with_its_table_in_100_columns(name, capsys):
    check = check_dataset(name)
    Terminal().print_check(check, "Heading", ["y"])
    output = capsys.readouterr().out
    assert max(map(len, (output + str(check)).splitlines())) <= 100
    text = " ".join(output.split())
    assert f"{check.headline} Variant" in text and f"{check.advice} fit best partition" in text
    assert text.endswith(check.methods_text)


@pytest.mark.parametrize(("copy_count", "is_truncated"), [(1, False), (30, True)])
def test_terminal_lists_the_clusters_that_fit_45_lines(copy_count, is_truncated, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    check = check_dataset("bcg")
    Terminal().print_check(
        replace(check, clusters=pd.concat([check.clusters] * copy_count)), "Heading", ["y"]
    )
    output = capsys.readouterr().out
    assert len(output.splitlines()) <= 45 and ("list the other clusters" in output) == is_truncated


@pytest.mark.parametrize(
    ("prediction", "has_same_clusters", "expected"),
    [
        ("better", True, "Refit with σ = 0.25"),
        ("perhaps worse", False, "Report both this fit and the one with σ = 0.25"),
        ("worse", False, "Report this fit, which predicts better"),
        ("about as well", True, "Report this fit: the best partition changes little"),
    ],
)
def test_advice_follows_the_table_of_alternatives(prediction, has_same_clusters, expected):
    row = {
        "name": "σ = 0.25",
        "prediction": prediction,
        "has_same_clusters": has_same_clusters,
        "loo_lead": 5,
    }
    assert replace(check_dataset("bcg"), alternatives=pd.DataFrame([row])).advice.startswith(expected)


def test_intervals_in_one_column_share_their_decimal_places():
    check = check_dataset("bcg")
    clusters = check.clusters.assign(centre_high=check.clusters["centre_high"] + 10.0**check.clusters.index)
    cells = " ".join(format_cluster_table(check.fit, clusters)["centre"])
    assert len({len(decimals) for decimals in re.findall(r"-?[\d,]+\.?(\d*)", cells)}) == 1


@pytest.mark.parametrize(
    ("estimate", "expected"),
    [
        ((10.925, 8.31, 13.52), "10.9 (8.3 to 13.5)"),
        ((20015.8, 19531.2, 21217.8), "20,020 (19,530 to 21,220)"),
        ((-0.0001, -0.2, 0.2), "0.00 (-0.20 to 0.20)"),
        ((1.2341e-9, 1.2e-9, 1.29e-9), "1.23e-09 (1.2e-09 to 1.29e-09)"),
    ],
)
def test_estimates_are_rounded_to_their_interval(estimate, expected):
    assert format_estimate(*estimate) == expected


def test_command_takes_a_gamma_prior(capsys):
    main(["check", "schools", "--theta-shape", "2", "--theta-scale", "0.5"])
    text = capsys.readouterr().out
    assert "M ~ Gamma(shape 2, scale 0.5)" in " ".join(text.split())
    for options, message in [
        (["--theta-shape", "2"], "needs a shape and a scale"),
        (["--theta-shape", "2", "--theta-scale", "1", "--clusters", "3"], "--clusters has no effect"),
        (["--theta-shape", "2", "--theta", "1"], "--theta-shape has no effect"),
    ]:
        with pytest.raises(SystemExit, match=message):
            main(["check", "schools", *options])


@pytest.mark.slow
def test_command_writes_escaped_files_and_a_script_that_repeats_it(capsys, tmp_path):
    y = np.concatenate([make_normal_sample(10), make_normal_sample(10, 12), [5000]])
    pd.DataFrame({"who": [f"=<b>{index}" for index in range(21)], MARKUP_LABEL: y}).to_csv(
        tmp_path / "data.csv", index=False
    )
    main(["check", str(tmp_path / "data.csv"), "--json", "--out", str(tmp_path)])
    output = json.loads(capsys.readouterr().out)
    assert [cluster["size"] for cluster in output["clusters"]] == [10, 10, 1]
    report = (tmp_path / "report.html").read_text("utf-8")
    assert "=&lt;b&gt;20 (5000)" in report and "<b>x" not in report and "estimated from the data" in report
    assert pd.read_csv(tmp_path / "partition.csv")["label"][0] == "'=<b>0"
    repeated = runpy.run_path(str(tmp_path / "repeat_check.py"))["result"]
    assert repeated.table["clustering_per_pair"].tolist() == [
        row["clustering_per_pair"] for row in output["table"]
    ]


def test_your_data_leads_to_a_check_that_follows_the_settings(server, open_tab):
    tab = open_tab(server + "?page=data&fit.data=schools")
    tab.click_button("Check the prior")
    tab.wait_for_text("Pooled effect")
    tab.wait_for_value(tab.page.locator(".summary tbody tr").count, 4)
    tab.wait_for_text("Your usual prior").click()
    tab.enter_value("M or θ: gamma shape", 2)
    tab.wait_for_text("needs a shape and a scale")
    tab.enter_value("M or θ: gamma scale (1 / rate)", 0.5)
    tab.wait_for_text("M ~ Gamma(shape 2, scale 0.5)")
    tab.page.reload()
    tab.wait_for_text("M ~ Gamma(shape 2, scale 0.5)")
    assert "We fitted" in tab.download_file("Report (HTML)").read_text("utf-8")


def test_unjudged_choice_is_not_called_harmless():
    table = pd.DataFrame(
        {"dependence": [UNSURE, "hardly at all"], "estimation": [0.8, 0.0], "interval_ratio": [3.6, 1.0]},
        ["inflation", "middle"],
    )
    text = describe_influence(lmp.Prior(theta=1, tau2=1, v2=1), table)
    assert "too few to judge" in text and "No other choice moves" in text
