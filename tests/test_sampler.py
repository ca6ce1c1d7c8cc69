"""The sampler against known posteriors: reference results, and enumeration of small cases."""

from dataclasses import replace

import naive
import numpy as np
import pytest
from reference_models import assert_fit_matches, build_reference_prior
from scipy import stats

import lmpcore as lmp
from lmpcore.likelihoods.normal_location import NormalLocation
from lmpcore.likelihoods.normal_location.binned.transition import BinnedTransition

pytestmark = pytest.mark.slow
CHAIN_COUNT = 64  # enough independent chains for a reliable standard error
Y = np.array([1.1, 1.5, 2.4, 2.6, 5.0])
X = np.array([3.0, 7.0, 4.0, 9.0, 8.0])
POINTS = np.array([-1.0, 1.2, 2.5, 3.8, 5.0, 8.0])
BASE = lmp.Prior(theta=lmp.Gamma(3, 0.4), mu=2.0, tau2=lmp.InverseGamma(4, 12), v2=0.3, middle=(1, 3))
NOISE_PRIOR = lmp.InverseGamma(4, 1)
LINE = (lmp.Normal(1.0, 2.0), lmp.Normal(0.2, 0.1))
ENUMERATED_PRIORS = {
    "fixed theta": replace(BASE, theta=0.8, v2=NOISE_PRIOR),
    "fixed theta, Pitman-Yor": replace(BASE, theta=0.8, sigma=0.3),
    "log-normal theta": replace(BASE, theta=lmp.LogNormal(0.7, 0.8)),
    "log-normal, independence": replace(BASE, theta=lmp.LogNormal(2, 1), sigma=0.4, structure="independence"),
    "fixed base variance": replace(BASE, tau2=9.0, v2=NOISE_PRIOR, sigma=0.2),
    "everything fixed": replace(BASE, theta=1.5, tau2=4.0),
    "off-centre middle": replace(BASE, middle=(1.5, 5), middle_prob=0.5),
    "middle in the upper tail": replace(BASE, middle=(5, 7), middle_prob=0.05, sigma=0.2),
    "middle in the lower tail": replace(BASE, middle=(-3, -1), middle_prob=0.05),
    "regression": replace(BASE, coefficients=LINE, v2=NOISE_PRIOR),
    "regression, Pitman-Yor": replace(BASE, coefficients=LINE, sigma=0.3, structure="independence"),
    "no solution": replace(BASE, theta=lmp.Gamma(5, 0.05), sigma=0.6, middle=(0, 4), middle_prob=0.5),
}


@pytest.mark.parametrize("case", naive.load_reference("small_posteriors"))
def test_small_reference_posteriors(case):
    fit = lmp.sample(case["model"]["y"], build_reference_prior(case["model"]), draws=2000, chains=CHAIN_COUNT)
    assert_fit_matches(fit, case["posterior"])


@pytest.mark.parametrize("name", ENUMERATED_PRIORS)
def test_against_enumeration(name):
    prior = ENUMERATED_PRIORS[name]
    x = X if prior.coefficients else None
    expected = naive.compute_posterior(Y, prior, x, POINTS)
    fit = lmp.sample(Y, prior, x, draws=1500, chains=CHAIN_COUNT)
    assert_fit_matches(fit, expected)

    densities = [part.predictives[0].compute_density(POINTS) for part in fit.summarize_chains()]
    naive.assert_mean(densities, expected["density"], "the predictive density")
    np.testing.assert_allclose(fit.predictive_density(POINTS[::-1]), np.mean(densities, axis=0)[::-1])

    unmatched = (fit.by_chain["theta"] == 0).mean(axis=1)
    assert expected["unmatched"] > 0.1 or name != "no solution"
    min_error = np.sqrt(expected["unmatched"] / len(fit.draws))
    naive.assert_mean(unmatched, expected["unmatched"], "the share without a solution", min_error)
    assert fit.unmatched_share == pytest.approx(unmatched.mean())


@pytest.mark.parametrize("name", ENUMERATED_PRIORS)
def test_binned_transition_against_enumeration(name, monkeypatch):
    # With bins this wide, the surrogate posterior is far from the true one.
    monkeypatch.setattr(NormalLocation, "select_transition", lambda *_: BinnedTransition(bin_width=4.0))
    prior = ENUMERATED_PRIORS[name]
    x = X if prior.coefficients else None
    # A draw is one iteration here. In short chains the far row's rare pairings have skewed means.
    fit = lmp.sample(Y, prior, x, draws=3000, chains=CHAIN_COUNT)
    assert_fit_matches(fit, naive.compute_posterior(Y, prior, x, POINTS))


@pytest.mark.parametrize("case", naive.load_reference("mammals"))
def test_mammals_reference(case):
    data = lmp.load_dataset("mammals")
    prior = build_reference_prior(
        case["model"], coefficients=(lmp.Normal(3.14, 100), lmp.Normal(0.75, 1 / 16))
    )
    draws = lmp.sample(data.y, prior, data.x, draws=500, chains=CHAIN_COUNT).by_chain
    for name, values in (draws | {"k_at_most_2": draws["k"] <= 2}).items():
        if name == "tau2":  # the reference is its median, from a run as long as about 4 of these
            fraction_below = (values < case["tau2_median"]).mean(axis=1)
            error = fraction_below.std(ddof=1) * np.sqrt((1 + 1 / 4) / CHAIN_COUNT)
            naive.assert_within_error(fraction_below.mean(), 0.5, error, name)
        else:
            error = np.hypot(values.mean(axis=1).std(ddof=1) / np.sqrt(CHAIN_COUNT), case["mcse"][name])
            naive.assert_within_error(values.mean(), case["mean"][name], error, name, tolerance=5e-6)


@pytest.mark.parametrize("name", ["fixed theta", "regression", "no solution"])
def test_predictive_density_integrates_to_one(name):
    prior = ENUMERATED_PRIORS[name]
    fit = lmp.sample(Y, prior, X if prior.coefficients else None, draws=200)
    grid = np.linspace(-150, 150, 6001)
    assert np.trapezoid(fit.predictive_density(grid), grid) == pytest.approx(1, abs=1e-8)
    central = np.linspace(*fit.predictive.compute_central_interval(0.9), 1000)
    assert np.trapezoid(fit.predictive_density(central), central) == pytest.approx(0.9, abs=2e-3)


@pytest.mark.parametrize("structure", ["local-mass", "tilted"])
def test_leave_one_out_terms_equal_predictions_from_the_other_rows(structure):
    prior = replace(BASE, structure=structure, tau2=lmp.InverseGamma(4, 120))
    expected = [
        np.log(naive.compute_posterior(np.delete(Y, i), prior, None, Y[[i]])["density"][0])
        for i in range(Y.size)
    ]
    naive.assert_mean(
        [lmp.sample(Y, prior, draws=300, seed=seed).loo.pointwise for seed in range(30)], expected
    )


def test_enumeration_matches_a_reference():
    case = naive.load_reference("small_posteriors")[3]
    expected = naive.compute_posterior(
        np.array(case["model"]["y"]), build_reference_prior(case["model"]), None, POINTS[:1]
    )
    for name, value in case["posterior"].items():
        np.testing.assert_allclose(expected[name], value, rtol=1e-4, atol=1e-6, err_msg=name)


@pytest.mark.parametrize("structure", ["local-mass", "independence"])
def test_gamma_prior_under_which_theta_underflows(structure):
    # Half of this prior lies below the smallest float. With two observations, one integral is enough.
    y = np.array([-2.0, 2.0])
    theta = lmp.Gamma(0.001, 1000)
    p0 = 2 * stats.norm.cdf(0.5) - 1
    prior = lmp.Prior(structure=structure, theta=theta, tau2=4, v2=0.6, middle=(-1, 1), middle_prob=p0)
    two_cluster_probability = naive.compute_two_cluster_probability(theta)
    likelihoods = [stats.multivariate_normal(cov=0.6 * np.eye(2) + 4 * z).pdf(y) for z in (1, np.eye(2))]
    joint = np.array([1 - two_cluster_probability, two_cluster_probability]) * likelihoods
    fit = lmp.sample(y, prior, draws=10_000, chains=CHAIN_COUNT)
    naive.assert_mean((fit.by_chain["k"] == 2).mean(axis=1), joint[1] / joint.sum())
    assert fit.unmatched_share == 0


@pytest.mark.parametrize("sigma", [0, 0.3])
@pytest.mark.parametrize("start", [8, 30])
def test_theta_is_not_rescaled_at_the_reference_p0_even_far_in_the_tail(start, sigma):
    p0 = stats.norm.sf(start) - stats.norm.sf(start + 1)
    prior = lmp.Prior(theta=1.5, sigma=sigma, tau2=1, v2=1, middle=(start, start + 1), middle_prob=p0)
    np.testing.assert_allclose(lmp.sample(Y, prior, draws=8).draws["theta"], 1.5, rtol=1e-5)


@pytest.mark.parametrize(
    ("row_count", "options", "expected_moves"),
    [
        (40, {}, {"theta", "tau2", "v2", "split", "merge"}),
        (40, {"spread": "own"}, {"theta", "tau2", "v2", "split", "merge"}),
        (40, {"structure": "independence", "theta": 1.0, "v2": 1.0}, {"split", "merge"}),
        (1000, {}, {"theta", "tau2", "hmc", "birth_death", "surrogate"}),
        (
            1000,
            {"spread": "own"},
            {"theta", "tau2", "v2", "split", "merge", "birth_death", "moment_matching"},
        ),
    ],
)
def test_each_move_in_use_reports_its_acceptance_rate(row_count, options, expected_moves):
    y = np.random.default_rng(0).normal(2, size=row_count)
    rates = lmp.sample(y, replace(BASE, **{"v2": NOISE_PRIOR} | options), draws=200).acceptance_rates
    assert set(rates) - {"mode_jump"} == expected_moves
    assert all(0 < rates[move] <= 1 for move in expected_moves)


def test_acceptance_rate_of_theta_equals_that_of_its_random_walk():
    # With θ near 0 there is one cluster, and log θ has its normal prior. The step is 2.4 of its sds.
    prior = replace(BASE, structure="independence", theta=lmp.LogNormal(1e-30, 1))
    rates = [lmp.sample(Y, prior, draws=200, seed=seed).acceptance_rates["theta"] for seed in range(20)]
    naive.assert_mean(rates, 2 / np.pi * np.arctan(2 / 2.4))
