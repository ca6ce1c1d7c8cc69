"""The kernels' own numerical routines, against library results."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from scipy import stats

import lmpcore as lmp
from lmpcore.base_measures.fixed_mean import make_fixed_mean_base
from lmpcore.mcmc.interfaces.base_measure import compute_middle_probability
from lmpcore.mcmc.interfaces.partition_prior import apply_middle_probability
from lmpcore.mcmc.numerics import fast_exp, fast_log
from lmpcore.mcmc.random_variates import fill_uniforms
from lmpcore.model.structures import STRUCTURES
from lmpcore.partition_priors.pitman_yor import make_pitman_yor
from lmpcore.posterior.predictive import compute_t_cdf
from lmpcore.textbook.sampler import compute_strength_and_tilt

deterministic = settings(derandomize=True, deadline=None, database=None, max_examples=100)


@njit
def compute_exp_and_log(x):
    return fast_exp(x), fast_log(np.exp(x))


@njit
def compute_derived_parameters(partition_prior, base, parameters):
    apply_middle_probability(partition_prior, parameters[0], compute_middle_probability(base, parameters[0]))
    return parameters[0].theta, parameters[0].cluster_factor


@deterministic
@given(st.floats(-700, 700))
def test_exp_and_log_have_eleven_digits(x):
    exponential, logarithm = compute_exp_and_log(x)
    assert exponential == pytest.approx(np.exp(x), rel=1e-11, abs=0)
    assert logarithm == pytest.approx(x, abs=1e-11)


@deterministic
@given(st.sampled_from(list(STRUCTURES)), st.integers(0, 10), st.floats(-8, 16), st.floats(-6, 6))
def test_p0_table_gives_each_structure_its_factors(structure, d, log10_tau2, log10_unit):
    options = {"spread": "own", "mu": (0,) * d} if d else {"middle": (-0.5, 2)}
    prior = lmp.Prior(structure=structure, theta=1.5, tau2=lmp.InverseGamma(3, 2), v2=1, **options)
    partition_prior = make_pitman_yor(prior, 20)
    base = make_fixed_mean_base(prior, 0.0, 10**log10_unit, partition_prior.depends_on_middle_probability)
    parameters = np.zeros(1, [(name, float) for name in partition_prior.trace_fields + base.trace_fields])
    parameters["tau2"] = 10 ** (log10_tau2 - log10_unit)
    expected = compute_strength_and_tilt(prior, 20, 1.5, 10**log10_tau2)
    assert compute_derived_parameters(partition_prior, base, parameters) == pytest.approx(expected, rel=1e-4)


def test_vectorized_uniforms_are_uniform_and_independent():
    fill_block = njit(lambda out, rng: fill_uniforms(out, rng))
    rng = np.random.default_rng(0)
    blocks = np.empty((2000, 96))
    for block in blocks:
        fill_block(block, rng)
    assert stats.kstest(blocks.ravel(), "uniform").pvalue > 1e-3
    for later, earlier in ((blocks[1:], blocks[:-1]), (blocks[:, 1:], blocks[:, :-1])):
        assert stats.pearsonr(later.ravel(), earlier.ravel()).pvalue > 1e-3


@pytest.mark.parametrize("df", [2.01, 4.99, 5, 5.5, 12, 300, 1e6])
def test_t_distribution_function_matches_scipy(df):
    magnitudes = np.concatenate([np.linspace(0, 10, 201), np.geomspace(10, 1e300, 200), [np.inf]])
    scores = np.concatenate([-magnitudes[::-1], magnitudes])
    probabilities = compute_t_cdf(np.full(scores.size, df), scores)
    expected = stats.t.cdf(scores, df)
    np.testing.assert_allclose(probabilities, expected, rtol=0, atol=2e-7)
    np.testing.assert_allclose(probabilities[expected > 1e-5], expected[expected > 1e-5], rtol=2e-3)
