"""Fits of counts, groups and several covariates through the public functions, under default priors."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from naive import assert_within_error
from normal_mixed_model import fit_normal_mixed_model
from planted_problems import MIXED_MODELS, make_problem
from scipy import optimize, special, stats

import lmpcore as lmp
from lmpcore.model.structures import STRUCTURES
from lmpcore.posterior.arviz_export import encode_netcdf
from lmpcore.posterior.credible_intervals import summarize_effects

NAMES = ("rats", "sleep", "epilepsy")
GRID = np.linspace(-25, 25, 20_001)
SIZES = np.array([4.0, 9, 2, 12, 6])
COUNTS = np.array([0.0, 1, 0, 2, 0])


@cache
def fit_bundled(name):
    data = lmp.load_dataset(name)
    return lmp.sample(data.observations, data.prior, draws=1000)


def compute_count_pmf(likelihood, y, size):
    """Return p(y | η) at each η of `GRID`."""
    if likelihood == "binomial":
        return stats.binom.pmf(y, size, special.expit(GRID))
    return stats.poisson.pmf(y, size * np.exp(GRID))


@pytest.mark.parametrize("name", ["sleep", "epilepsy"])
def test_coefficients_are_close_to_a_normal_mixed_models(name):
    fit = fit_bundled(name)
    means, sds = fit_normal_mixed_model(fit.data)
    slopes = fit.coefficients.iloc[1:]
    assert slopes.index.tolist() == list(fit.data.x_names)
    assert np.all(np.abs(slopes["mean"] - means[1:]) < sds[1:])
    assert slopes["sd"].iloc[-1] == pytest.approx(sds[-1], rel=0.1)  # of the covariate within subjects
    population = summarize_effects(fit).loc["pooled_effect"]
    assert abs(population["median"] - means[0]) < sds[0] / 2
    assert population["sd"] == pytest.approx(sds[0], rel=0.3)


def test_group_level_slopes_have_a_normal_mixed_models_sds_where_the_effects_are_normal():
    data = fit_bundled("epilepsy").data
    means, sds = fit_normal_mixed_model(data)
    rng = np.random.default_rng(0)
    posterior_sds = []
    for _ in range(8):
        effects = rng.normal(means[0], 0.5, data.group_count)  # that model's estimate of their sd
        simulated = replace(
            data, y=rng.poisson(np.exp(data.design @ means[1:] + effects[data.group_indices]))
        )
        fit = lmp.sample(simulated, lmp.calibrate(simulated), draws=300, chains=2)
        posterior_sds.append(fit.coefficients["sd"].iloc[1:])
    assert np.mean(posterior_sds, axis=0) == pytest.approx(sds[1:], rel=0.2)


def test_an_experiment_without_tumours_is_shrunk_as_by_a_beta_binomial():
    fit = fit_bundled("rats")
    y, trials = fit.y, fit.data.trials
    result = optimize.minimize(lambda logs: -stats.betabinom.logpmf(y, trials, *np.exp(logs)).sum(), [0, 2])
    a, b = np.exp(result.x)
    table = fit.group_estimates
    assert table["observed"].tolist() == pytest.approx(y / trials)
    assert table["mean"][y == 0].to_numpy() == pytest.approx(a / (a + b + trials[y == 0]), abs=0.015)


@pytest.mark.parametrize("likelihood", ["binomial", "poisson"])
def test_one_cluster_of_counts_predicts_as_by_quadrature(likelihood):
    size_name = "trials" if likelihood == "binomial" else "exposure"
    prior = lmp.Prior(likelihood=likelihood, structure="independence", theta=1e-12, tau2=4, v2=None)
    fit = lmp.sample(COUNTS, prior, draws=5000, **{size_name: SIZES})
    base = stats.norm.pdf(GRID, 0, 2) / stats.norm.pdf(GRID, 0, 2).sum()
    likelihoods = np.array([compute_count_pmf(likelihood, *row) for row in zip(COUNTS, SIZES, strict=True)])
    posterior = base * likelihoods.prod(axis=0)
    pmf = np.array([compute_count_pmf(likelihood, y, 30) @ posterior for y in range(31)]) / posterior.sum()

    assert fit.predict_density(np.arange(6), **{size_name: 30}) == pytest.approx(pmf[:6], rel=0.08)
    mean, low, high = fit.predict_response(probability=0.8, **{size_name: 30}).iloc[0]
    assert mean == pytest.approx(pmf @ np.arange(31), rel=0.05)
    assert [low, high] == pytest.approx(np.searchsorted(pmf.cumsum(), [0.1, 0.9]), abs=1)
    assert fit.draw_replicates(2000).mean(axis=0) == pytest.approx(SIZES * mean / 30, rel=0.2)
    others = [np.delete(likelihoods, row, axis=0).prod(axis=0) @ base for row in range(5)]
    assert fit.loo.pointwise == pytest.approx(np.log(posterior.sum() / others), abs=0.05)


@pytest.mark.parametrize("likelihood", ["binomial", "poisson"])
def test_a_new_cluster_of_counts_has_the_prior_predictive_probability(likelihood):
    size_name = "trials" if likelihood == "binomial" else "exposure"
    prior = lmp.Prior(likelihood=likelihood, structure="independence", theta=1e9, mu=-1, tau2=16, v2=None)
    fit = lmp.sample([0, 1, 5, 2], prior, draws=8, groups=[1, 1, 2, 2], **{size_name: 5})
    new_y, sizes = [0, 0, 7, 3, 400], [3, 8, 20, 20, 1000]
    pmfs = [compute_count_pmf(likelihood, *row) for row in zip(new_y, sizes, strict=True)]
    joint_pmfs = np.array([pmfs[0] * pmfs[1], pmfs[2] * pmfs[3], pmfs[4]])
    expected = np.trapezoid(joint_pmfs * stats.norm.pdf(GRID, -1, 4), GRID)
    actual = fit.predict_density(new_y, groups=list("aabbc"), **{size_name: sizes})
    assert actual == pytest.approx(expected, rel=1e-3)


def test_a_fitted_subject_is_predicted_from_its_own_rows():
    fit = fit_bundled("sleep")
    estimates = fit.group_estimates
    own = fit.predict_response({"days": 4.5}, groups=estimates.index)
    assert own["mean"].to_numpy() == pytest.approx(estimates["mean"].to_numpy(), abs=2)
    new = fit.predict_response({"days": [0, 9]})
    assert np.diff(new["mean"]) == pytest.approx(9 * fit.coefficients["mean"]["days"], rel=0.01)
    assert (own["high"] - own["low"]).max() < (new["high"] - new["low"]).min()
    clusters = fit.predict_clusters(fit.y, fit.x, groups=fit.data.groups)
    assert clusters.index.tolist() == estimates.index.tolist()
    assert np.mean(clusters.idxmax(axis=1) == estimates["cluster"]) > 0.8
    with pytest.raises(lmp.InputError, match="label '1', which the fit has not seen"):
        fit.predict_response(groups=1)


@pytest.mark.parametrize("name", ["sleep", "epilepsy"])
def test_a_groups_score_is_its_density_under_a_refit_without_it(name):
    fit = fit_bundled(name)
    data = fit.data
    is_held_out = data.group_indices == 2
    keywords = {key: values[~is_held_out] for key, values in data.arrays.items()}
    refit = lmp.sample(prior=fit.prior, draws=500, **keywords)
    density = refit.predict_density(data.y[is_held_out], data.x[is_held_out], groups="new")
    assert fit.loo.pointwise[2] == pytest.approx(np.log(density.item()), abs=0.2)


@pytest.mark.parametrize("name", NAMES)
def test_results_are_by_group_and_replicates_by_row(name):
    fit = fit_bundled(name)
    count = fit.data.group_count
    assert fit.coclustering.shape == (count, count)
    for values in (fit.latent_mean, *fit.latent_interval(), fit.certainty, fit.positions, fit.loo.pointwise):
        assert values.shape == (count,)
    tree = fit.to_arviz()
    assert tree["log_likelihood"]["y"].shape[-1] == count
    totals = tree["posterior_predictive"]["y"].sum("row")
    assert totals.quantile(0.1) < fit.y.sum() < totals.quantile(0.9)
    assert encode_netcdf(tree)


@pytest.mark.parametrize(
    ("name", "process", "changes"),
    [
        ("rats", {}, {"structure": "tilted"}),
        ("sleep", {"sigma": 0.2}, {"structure": "independence"}),
        ("epilepsy", {}, {"sigma": 0.1}),
        ("rats", {"dirichlet_concentration": 1}, {"structure": "independence"}),
        ("sleep", {"dirichlet_concentration": 1}, {"structure": "tilted"}),
    ],
)
def test_reweighting_agrees_with_a_direct_fit(name, process, changes):
    data = lmp.load_dataset(name)
    prior = lmp.calibrate(data.observations, **process)
    target = replace(prior.inflated(3), **changes)
    family = lmp.sample_family(data.observations, prior, targets=[prior, target])
    estimate = family.reweight(target)
    direct = lmp.sample(data.observations, target, draws=1000)
    for parameter, expected in direct.parameter_diagnostics.items():
        actual = estimate.parameter_diagnostics[parameter]
        assert_within_error(actual.mean, expected.mean, np.hypot(actual.mcse, expected.mcse), parameter)
    assert np.abs(estimate.coclustering - direct.coclustering).mean() < 0.02


def test_an_improper_tilted_prior_is_left_out_with_the_reason():
    keywords = {"likelihood": "poisson", "structures": list(STRUCTURES), "draws": 50}
    y = [0] * 20 + [3, 5, 9, 4]
    result = lmp.compare(y, **keywords)
    table = lmp.sweep(y, values=[1, 4], **keywords)
    assert result.structures == ("local-mass", "independence")
    assert "tilted" not in table.index.unique("curve")
    assert "20 of the 24 groups have no events" in result.notes[0] == table.attrs["notes"][0]
    assert "tilted" in lmp.compare(y[1:], **keywords).structures


def test_the_check_speaks_of_groups_and_terms():
    check = lmp.check_prior(lmp.load_dataset("epilepsy").observations, draws=100)
    text = " ".join(str(check).split())
    assert "noise" not in check.table.index
    assert check.clusters["size"].sum() == 59
    assert "236 rows in 59 groups" in text
    assert "Slope of log baseline" in text


def test_counts_in_the_millions_keep_their_own_rates():
    rates = np.repeat([2e6, 2.01e6, 5e7], 8)
    y = np.random.default_rng(0).poisson(rates)
    fit = lmp.sample(y, lmp.calibrate(y, likelihood="poisson"), draws=200)
    scores = np.abs(fit.group_estimates["mean"] - rates) / np.sqrt(rates)  # in sds of one count
    assert scores.max() < 4
    assert scores.median() < 1


def test_a_separating_covariate_has_a_finite_slope_of_the_right_sign():
    x = pd.DataFrame({"arm": ["control", "vaccine"] * 10})
    y = np.where(x["arm"] == "control", np.random.default_rng(0).binomial(20, 0.4, 20), 0)
    fit = lmp.sample(y, lmp.calibrate(y, x, trials=20), x, trials=20, draws=300)
    slope = fit.coefficients.loc["arm: vaccine vs control"]
    assert -40 < slope["low"] < slope["high"] < -2
    proportions = fit.group_estimates["mean"].to_numpy()
    assert proportions[::2].mean() == pytest.approx(y[::2].mean() / 20, abs=0.02)
    assert proportions[1::2].max() < 1 / 200  # the vaccine arm has no event in 200 trials


def test_groups_of_one_row_give_the_ungrouped_posterior():
    data = lmp.load_dataset("schools")
    plain = lmp.sample(data.y, data.prior, se=data.se, draws=1000)
    grouped = lmp.sample(data.y, data.prior, se=data.se, groups=data.labels, draws=1000)
    assert grouped.coclustering == pytest.approx(plain.coclustering, abs=0.03)
    assert grouped.loo.pointwise == pytest.approx(plain.loo.pointwise, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize("model", MIXED_MODELS)
def test_planted_mixed_problems_are_recovered(model):
    problems = [make_problem(model, seed, one_population) for seed in range(4) for one_population in (0, 1)]
    assert sum(not one.is_recovered(one.fit(draws=150, chains=2).best_partition) for one in problems) <= 1
