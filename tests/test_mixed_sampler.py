"""The mixed model's sampler against reference posteriors, quadrature and planted problems."""

from dataclasses import replace

import naive
import numpy as np
import pytest
from reference_models import assert_parameters_match, build_reference_prior
from scipy import integrate, special, stats

import lmpcore as lmp
from lmpcore.posterior.summaries import compute_pointwise_log_likelihood

pytestmark = pytest.mark.slow
KINDS = ("binomial", "poisson", "covariates", "groups", "count-groups")
CASES = [case for case in naive.load_reference("mixed_posteriors") if case["kind"] in KINDS]
TWO_GROUPS = {  # y, and trials or exposure
    "ordinary": ([3, 8], [20, 20]),
    "no events": ([0, 2], [20, 15]),
    "nothing but boundaries": ([0, 5], [2, 5]),
    "millions": ([3_000_000, 3_002_500], [9_000_000, 9_000_000]),
    "no events in millions": ([0, 4_000_000], [9_000_000, 9_000_000]),
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['kind']}, {case['model']['structure']}")
def test_reference_posteriors(case):
    model = case["model"]
    expected = case["posterior"]
    coefficients = tuple(lmp.Normal(*pair) for pair in model.get("coefficients", []))
    prior = build_reference_prior(model, likelihood=model["likelihood"], coefficients=coefficients)
    columns = {name: model[name] for name in ("x", "trials", "exposure", "groups") if name in model}
    fit = lmp.sample(model["y"], prior, **columns, draws=1000, chains=48)

    names = ["intercept", *fit.data.slope_names]
    expected = expected | dict(zip(names, expected.get("coefficients", []), strict=False))
    assert_parameters_match(fit, expected)
    parts = fit.mixture_fit.summarize_chains()
    naive.assert_mean([part.latent_mean for part in parts], expected["x"], "latent_mean")
    # A pair's probability may come from events too rare for the chains' spread to show their error.
    pairs = np.array(expected["coclustering"])
    min_error = np.sqrt(pairs * (1 - pairs) / len(fit.draws))
    naive.assert_mean([part.coclustering for part in parts], pairs, "coclustering", min_error)


def integrate_atom(likelihood, y, sizes, prior):
    """Return the marginal likelihood of rows that share one atom, and the atom's posterior mean."""
    sd = prior.tau2**0.5
    events = y.sum() + 0.5
    peak = np.log(events / (sizes.sum() if likelihood == "poisson" else sizes.sum() + 1 - events))
    near_peak = peak + np.sinh(np.linspace(-1, 1, 20_001) * 12) * 1e-4 * 4
    atoms = np.union1d(prior.mu + sd * np.linspace(-9, 9, 20_001), near_peak)
    column = atoms.clip(max=30)[:, None]
    if likelihood == "poisson":
        log_density = stats.poisson.logpmf(y, sizes * np.exp(column)).sum(axis=1)
    else:
        log_density = stats.binom.logpmf(y, sizes, special.expit(column)).sum(axis=1)
    log_density += stats.norm.logpdf(atoms, prior.mu, sd)
    density = np.exp(log_density - log_density.max())
    mass = integrate.trapezoid(density, atoms)
    return log_density.max() + np.log(mass), integrate.trapezoid(atoms * density, atoms) / mass


@pytest.mark.parametrize("tau2", [16.0, 1e6])
@pytest.mark.parametrize("name", TWO_GROUPS)
@pytest.mark.parametrize("likelihood", ["binomial", "poisson"])
def test_two_groups_against_quadrature(likelihood, name, tau2):
    y, sizes = np.array(TWO_GROUPS[name], float)
    prior = lmp.Prior(
        likelihood=likelihood, structure="independence", theta=tau2**0.5, mu=-1.0, tau2=tau2, v2=None
    )
    columns = {"trials" if likelihood == "binomial" else "exposure": sizes}
    fit = lmp.sample(y, prior, **columns, draws=200, chains=32).mixture_fit

    log_joint, joint_mean = integrate_atom(likelihood, y, sizes, prior)
    log_marginals, means = np.transpose(
        [integrate_atom(likelihood, y[[i]], sizes[[i]], prior) for i in (0, 1)]
    )
    log_weights = np.array([log_joint, np.log(prior.theta) + log_marginals.sum()]) - np.log1p(prior.theta)
    together, apart = special.softmax(log_weights)
    min_error = np.sqrt(together * apart / len(fit.draws))
    naive.assert_mean(fit.by_chain["k"].mean(axis=1), 1 + apart, "K", min_error)
    latent_means = [part.latent_mean for part in fit.summarize_chains()]
    expected_means = together * joint_mean + apart * means
    naive.assert_mean(latent_means, expected_means, "latent_mean", min_error * np.abs(joint_mean - means))

    # The harmonic mean of a group's densities is its density given the other group.
    log_predictives = special.logsumexp(log_weights) - log_marginals[::-1]
    log_densities = np.array([compute_pointwise_log_likelihood(fit.sampler, chain) for chain in fit.chains])
    ratios = np.exp(log_predictives - log_densities).mean(axis=1)
    naive.assert_mean(ratios, 1, "the leave-one-out terms", min_error=2e-3)


@pytest.mark.parametrize("has_known_errors", [False, True])
def test_groups_of_one_row_agree_with_the_location_model(has_known_errors):
    rng = np.random.default_rng(0)
    x = rng.normal(size=12)
    y = 50 + 10 * (x + rng.choice([-2, 2], 12) + rng.normal(size=12))
    se = rng.uniform(6, 15, 12) if has_known_errors else None
    prior = lmp.calibrate(y, x, se=se)
    rows, groups = (
        lmp.sample(y, prior, x, se=se, groups=labels, draws=400, chains=32).mixture_fit
        for labels in (None, np.arange(12))
    )
    for name in rows.by_chain:
        naive.assert_mean((rows.by_chain[name] - groups.by_chain[name]).mean(axis=1), 0, name)
    row_terms, group_terms = (
        np.array(
            [
                np.exp(-compute_pointwise_log_likelihood(fit.sampler, chain)).mean(axis=0)
                for chain in fit.chains
            ]
        )
        for fit in (rows, groups)
    )
    naive.assert_mean(row_terms - group_terms, 0, "the leave-one-out terms")


@pytest.mark.parametrize("likelihood", ["normal", "binomial", "poisson"])
def test_leave_one_group_out_terms_have_every_constant(likelihood):
    """With β and a new cluster's atom all but fixed, a group's term is a product of its rows' densities."""
    groups = np.array([0, 1, 0, 2, 1, 0, 1])
    x = np.array([0.0, 1, 0, 2, 3, 1, 1])
    y = np.array([2.0, 5, 3, 0, 7, 4, 1])
    sizes = np.array([8.0, 9, 7, 5, 9, 6, 4])
    predictors = 0.3 + 0.2 * (x - x.mean())
    columns, v2, distribution = {
        "normal": ({}, 9.0, stats.norm(predictors, 3).logpdf),
        "binomial": ({"trials": sizes}, None, stats.binom(sizes, special.expit(predictors)).logpmf),
        "poisson": ({"exposure": sizes}, None, stats.poisson(sizes * np.exp(predictors)).logpmf),
    }[likelihood]
    line = (lmp.Normal(0.3, 1e-12), lmp.Normal(0.2, 1e-12))
    prior = lmp.Prior(
        likelihood=likelihood, structure="independence", theta=1, tau2=1e-12, v2=v2, coefficients=line
    )
    fit = lmp.sample(y, prior, x, groups=groups, **columns, draws=50)
    np.testing.assert_allclose(fit.loo.pointwise, np.bincount(groups, distribution(y)), atol=1e-3)


@pytest.mark.parametrize("prior_sd", [5.0, 1000.0])
@pytest.mark.parametrize("likelihood", ["binomial", "poisson"])
def test_a_separated_covariate_has_the_posterior_of_quadrature(likelihood, prior_sd):
    """No treated row has an event. The base is all but a point, so the posterior has two dimensions."""
    x = np.tile([0.0, 1.0], 6)
    y = np.array([3.0, 0, 5, 0, 4, 0, 2, 0, 6, 0, 4, 0])
    sizes = np.full(12, 10.0)
    line = (lmp.Normal(0, prior_sd**2), lmp.Normal(0, prior_sd**2))
    prior = lmp.Prior(
        likelihood=likelihood, structure="independence", theta=1, tau2=1e-8, v2=None, coefficients=line
    )
    columns = {"trials" if likelihood == "binomial" else "exposure": sizes}
    fit = lmp.sample(y, prior, x, groups=np.arange(12) // 2, **columns, draws=1000, chains=32)

    untreated, slope = np.meshgrid(np.linspace(-3, 2, 200), np.linspace(-6 * prior_sd, 2, 4000))
    cumulant = np.exp if likelihood == "poisson" else lambda predictor: np.logaddexp(0, predictor)
    log_density = y.sum() * untreated - 60 * (cumulant(untreated) + cumulant(untreated + slope))
    log_density -= ((untreated + slope / 2) ** 2 + slope**2) / (2 * prior_sd**2)
    naive.assert_mean(
        fit.by_chain["slope"].mean(axis=1), np.sum(special.softmax(log_density) * slope), "slope"
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("likelihood", ["normal", "poisson"])
def test_hidden_groups_that_differ_in_two_covariates_are_recovered(likelihood, seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 3, 150)
    x = rng.normal(size=(150, 2)) + np.array([[0, 0], [3, 1], [1, 4]])[labels]
    slopes = np.array([0.2, -0.2])
    predictors = 5 + x @ slopes + np.array([0, -1.4, 1.6])[labels]
    y = rng.normal(predictors, 0.1) if likelihood == "normal" else rng.poisson(np.exp(predictors))
    least_squares = np.linalg.lstsq(x - x.mean(axis=0), predictors)[0]
    assert (least_squares * slopes < 0).all()

    fit = lmp.sample(y, lmp.calibrate(y, x, likelihood=likelihood), x, seed=seed)
    assert fit.converged
    estimates = fit.coefficients.iloc[1:]
    naive.assert_within_error(estimates["mean"].to_numpy(), slopes, estimates["sd"].to_numpy(), "the slopes")
    assert (estimates["sd"] < 0.02).all()
    # A row that is over three noise sds from its plane may form a cluster of its own.
    noise_scores = (
        (y - predictors) / 0.1
        if likelihood == "normal"
        else y / np.exp(predictors / 2) - np.exp(predictors / 2)
    )
    is_typical = np.abs(noise_scores) < 3
    found = fit.best_partition[is_typical]
    assert len(set(zip(labels[is_typical], found, strict=True))) == len(set(found)) == 3


def test_a_covariate_that_is_constant_in_groups_is_found_among_counts_in_the_millions():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(30), 3)
    labels = rng.integers(0, 3, 30)
    x = np.column_stack([rng.normal(size=30)[groups], rng.normal(size=90)])
    y = rng.poisson(3e6 * np.exp(labels[groups] + x @ [0.3, 0.1]))
    prior = replace(lmp.calibrate(y, x, likelihood="poisson", groups=groups), structure="independence")
    fit = lmp.sample(y, prior, x, groups=groups)
    assert fit.converged
    np.testing.assert_allclose(fit.coefficients["mean"].iloc[1:], [0.3, 0.1], atol=2e-4)
    np.testing.assert_array_equal(fit.best_partition, labels + 1)


def test_a_finite_mixture_with_a_random_base_mean_against_enumeration():
    y = np.array([0, 2, 3, 9, 12])
    prior = lmp.Prior(
        likelihood="binomial",
        structure="independence",
        theta=2.0,
        dirichlet_concentration=0.7,
        mu=lmp.Normal(0.5, 1.5),
        tau2=2.0,
        v2=None,
    )
    fit = lmp.sample(y, prior, trials=np.full(5, 15), draws=1000, chains=32)

    grid = np.linspace(-12, 12, 481)  # of both μ and an atom
    likelihoods = stats.binom.pmf(y[:, None], 15, special.expit(grid))
    base = stats.norm.pdf(grid[:, None], grid, 2**0.5) * (grid[1] - grid[0])
    components = np.arange(1, 40)
    weights = np.zeros((6, grid.size))  # K × μ
    for partition in naive.enumerate_partitions(5):
        labels = np.array(partition)
        sizes = np.bincount(labels)
        ratios = special.perm(components, sizes.size) / special.poch(0.7 * components, 5)
        probability = stats.poisson.pmf(components - 1, 2) @ ratios * special.poch(0.7, sizes).prod()
        marginals = [base @ likelihoods[labels == label].prod(axis=0) for label in range(sizes.size)]
        weights[sizes.size] += probability * np.prod(marginals, axis=0) * stats.norm.pdf(grid, 0.5, 1.5**0.5)
    weights /= weights.sum()
    naive.assert_mean(fit.by_chain["k"].mean(axis=1), np.arange(6) @ weights.sum(axis=1), "K")
    naive.assert_mean(fit.by_chain["mu"].mean(axis=1), weights.sum(axis=0) @ grid, "mu")
