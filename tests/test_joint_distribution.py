"""Geweke's joint-distribution test, in a form with exact standard errors.

Parameters drawn from the prior are also a draw from the posterior of the data drawn with them. A correct
sampler started there preserves their joint distribution, so no function of the two changes on average. The
replicates are independent, unlike the draws of one long chain.
"""

from dataclasses import replace

import naive
import numpy as np
import pytest

import lmpcore as lmp
from lmpcore.likelihoods.normal_inverse_wishart.transition import HeavyAtomTransition
from lmpcore.likelihoods.normal_location.binned.transition import BinnedTransition
from lmpcore.mcmc.metropolis import compute_acceptance_rates
from lmpcore.mcmc.state import TILE_SIZE, InitialState, pad_for_simd
from lmpcore.model.observations import validate_observations
from lmpcore.posterior.assembly import build_sampler

pytestmark = pytest.mark.slow

# Under local mass a vague τ² is strongly coupled to K, which exposes errors in that coupling.
BASE = lmp.Prior(
    theta=lmp.Gamma(8, 0.15), tau2=lmp.InverseGamma(1.5, 2), v2=lmp.InverseGamma(4, 2), middle=(-1, 1)
)
LINE = (lmp.Normal(0.5, 1.0), lmp.Normal(-0.3, 0.5))
REPLICATE_COUNT = 3000
DRAW_COUNT = 4
MODE_FIELDS = ("intercept", "slope", "slope_sd", "log_u", "log_tau2", "log_v2", "mu_offset")
HYPERPARAMETER_MODES = [(0, 0, 0), (0.2, 0.5, -0.4), (0, -0.6, 0.3)]


def make_rng():
    return np.random.Generator(np.random.SFC64(0))


def make_covariate(n, regression):
    return np.resize([-1.0, 1.0], n) if regression else None


def advance_replicates(prior, x, before, rng, se, modes, transition):
    """Return the parameters and labels after a few draws from each replicate, and the acceptance rates."""
    y_shape = before["y"].shape[1:]
    sampler = build_sampler(validate_observations(np.resize([-1.0, 1.0], y_shape[::-1]).T, x, se), prior)
    center, scale, variance = sampler.likelihood.units
    assert prior.spread == "own" or scale == 1  # so the standardized coefficients are the model's
    transition = transition or sampler.transition
    mode_dtype = sampler.modes.records.dtype
    mode_indices = [MODE_FIELDS.index(name) for name in mode_dtype.names]
    arbitrary_modes = sampler.modes._replace(
        records=np.array([tuple(mode[i] for i in mode_indices) for mode in modes], mode_dtype),
        reference_partitions=(np.arange(y_shape[0]) % [[1], [1], [2]]).astype(np.uint32),
        guided_row_count=min(sampler.modes.guided_row_count, 2),
        jump_probability=1.0,
    )

    parameters = np.zeros(REPLICATE_COUNT, sampler.trace_dtype)
    units = {"k": 1, "theta": 1, "tau2": variance, "v2": variance, "intercept": 1, "slope": 1}
    units = {name: unit for name, unit in units.items() if name in parameters.dtype.names}
    for name, unit in units.items():
        parameters[name] = before[name] / unit
    parameters["log_u"] = np.log(before["unscaled"] / prior.theta.scale)
    if isinstance(prior.mu, lmp.Normal):
        parameters["mu_offset"] = before["mu"] - prior.mu.mean
    labels = before["labels"].copy()

    trace = np.empty(DRAW_COUNT, sampler.trace_dtype)
    partitions = np.empty((DRAW_COUNT, y_shape[0]), np.uint32)
    counters = sampler.make_move_counters()
    for i, y in enumerate((before["y"] - center) / scale):
        replicate = sampler.replace_data(
            y=pad_for_simd(np.atleast_2d(y.T).copy(), 0) if prior.spread == "own" else y
        )
        state = replicate.make_state(InitialState(parameters[i : i + 1], labels[i]), counters)
        transition.run_block(replicate.model, arbitrary_modes, state, rng, trace, partitions)
        parameters[i] = trace[-1]
        labels[i] = partitions[-1]
    after = before | {name: parameters[name] * unit for name, unit in units.items()} | {"labels": labels}
    return after | sampler.base_measure.convert_trace(parameters, variance), compute_acceptance_rates(
        [counters]
    )


def compute_centered_log(values):
    return np.log(values) - np.log(values).mean()


def compute_test_statistics(state, y, x):
    labels = state["labels"]
    n = y.shape[1]
    residuals = y - state["intercept"][:, None] - np.outer(state["slope"], np.zeros(n) if x is None else x)
    sizes = np.array([np.bincount(row, minlength=n) for row in labels])
    sums = np.array([np.bincount(row, values, n) for row, values in zip(labels, residuals, strict=True)])
    assert ((sizes > 0).sum(axis=1) == state["k"]).all()
    means = sums / np.maximum(sizes, 1)
    within_squares = ((residuals - np.take_along_axis(means, labels, axis=1)) ** 2).sum(axis=1)
    return {
        "K": state["k"],
        "theta": np.log1p(state["theta"]),
        "tau2": np.log(state["tau2"]),
        "v2": np.log(state["v2"]),
        "K with tau2": compute_centered_log(state["k"]) * compute_centered_log(state["tau2"]),
        "K with theta": compute_centered_log(state["k"]) * compute_centered_log(1 + state["theta"]),
        "mu": state["mu"],
        "K with mu squared": compute_centered_log(state["k"]) * state["mu"] ** 2,
        "mu with y": state["mu"] * y.mean(axis=1),
        "intercept": state["intercept"],
        "intercept squared": state["intercept"] ** 2,
        "slope": state["slope"],
        "slope squared": state["slope"] ** 2,
        "singletons": (sizes == 1).sum(axis=1),
        "co-clustered pairs": (sizes**2).sum(axis=1),
        "first with last": (labels[:, 0] == labels[:, -1]).astype(float),
        "within-cluster squares": within_squares / state["v2"],
        "between-cluster squares": np.log((means**2).sum(axis=1) / state["tau2"]),
    }


def compute_tabulated_factor(prior, n, tau2):
    """Return the package's own factor on θ, which `test_finite_mixture.py` checks."""
    return prior.compute_structure_factors(n, prior.region.compute_probability(tau2))[0]


def assert_preserved(prior, n, x, rng, se=None, modes=(), transition=None):
    """Assert that draws preserve the joint distribution. Each of `modes` has the values of `MODE_FIELDS`."""
    theta_factor = compute_tabulated_factor if prior.dirichlet_concentration else None
    before = naive.draw_joint(prior, n, x, REPLICATE_COUNT, rng, se, theta_factor)
    after, acceptance_rates = advance_replicates(prior, x, before, rng, se, modes, transition)

    # A sampler that never moved would pass the remaining assertions.
    assert (after["k"] != before["k"]).mean() > 0.5
    assert not modes or acceptance_rates["mode_jump"] > 0.05
    for y in np.atleast_3d(before["y"]).transpose(2, 0, 1):
        old = compute_test_statistics(before, y, x)
        new = compute_test_statistics(after, y, x)
        for name in old:
            naive.assert_mean(new[name] - old[name], 0, name)


@pytest.mark.parametrize(
    ("n", "structure", "sigma", "regression"),
    [
        (10, "local-mass", 0.0, False),
        (10, "local-mass", 0.4, True),
        (10, "independence", 0.0, True),
        (10, "independence", 0.4, False),
        (TILE_SIZE + 34, "local-mass", 0.0, True),
        (TILE_SIZE + 34, "local-mass", 0.25, False),
        (TILE_SIZE + 34, "independence", 0.0, False),
        (TILE_SIZE + 34, "independence", 0.4, True),
    ],
)
def test_iterations_preserve_the_joint_distribution(n, structure, sigma, regression):
    prior = replace(BASE, structure=structure, sigma=sigma, coefficients=LINE if regression else ())
    assert_preserved(prior, n, make_covariate(n, regression), make_rng())


@pytest.mark.parametrize(("structure", "sigma"), [("local-mass", 0.0), ("independence", 0.4)])
@pytest.mark.parametrize("regression", [False, True])
def test_jumps_between_arbitrary_modes_preserve_the_joint_distribution(structure, sigma, regression):
    prior = replace(BASE, structure=structure, sigma=sigma, coefficients=LINE if regression else ())
    lines = [(0, 0, 1), (0.4, 0.3, 1.5), (-0.3, -0.2, 0.7)] if regression else [(0, 0, 1)] * 3
    modes = [(*line, *rest) for line, rest in zip(lines, HYPERPARAMETER_MODES, strict=True)]
    assert_preserved(prior, 10, make_covariate(10, regression), make_rng(), modes=modes)


@pytest.mark.parametrize(
    ("n", "d", "structure", "sigma"),
    [(10, 1, "local-mass", 0.0), (10, 3, "independence", 0.4), (40, 2, "local-mass", 0.25)],
)
def test_jumps_with_own_spread_preserve_the_joint_distribution(n, d, structure, sigma):
    middle = {"mu": (0,) * d, "middle": 1.6} if d > 1 else {}
    prior = replace(BASE, spread="own", structure=structure, sigma=sigma, **middle)
    assert_preserved(prior, n, None, make_rng(), modes=[(0, 0, 1, *mode) for mode in HYPERPARAMETER_MODES])


@pytest.mark.parametrize(
    ("n", "structure", "sigma", "regression", "bin_width"),
    [  # with the wider bins, only the surrogate's acceptance test keeps the sampler exact
        (10, "local-mass", 0.4, True, 0.7),
        (10, "independence", 0.0, False, 5.0),
        (300, "local-mass", 0.0, False, 0.7),
        (300, "independence", 0.0, True, 2.5),
        (300, "independence", 0.4, False, 0.7),
        (300, "tilted", 0.2, False, 2.5),
    ],
)
def test_binned_transition_preserves_the_joint_distribution(n, structure, sigma, regression, bin_width):
    prior = replace(BASE, structure=structure, sigma=sigma, coefficients=LINE if regression else ())
    if structure == "tilted":
        prior = replace(prior, tau2=0.6)
    assert_preserved(
        prior, n, make_covariate(n, regression), make_rng(), transition=BinnedTransition(bin_width)
    )


def test_binned_transition_with_known_errors_preserves_the_joint_distribution():
    prior = replace(BASE, v2=None, sigma=0.2, coefficients=LINE)
    se = np.geomspace(0.2, 2, 100)
    x = make_covariate(se.size, regression=True)
    assert_preserved(prior, se.size, x, make_rng(), se, transition=BinnedTransition(2.5))


def test_heavy_atom_transition_with_own_spread_preserves_the_joint_distribution():
    # Splits and merges need clusters that overlap, and that have tens of rows.
    prior = replace(BASE, spread="own", spread_df=20, mu=(0, 0), middle=1.6, tau2=lmp.InverseGamma(5, 0.5))
    assert_preserved(prior, 130, None, make_rng(), transition=HeavyAtomTransition())


@pytest.mark.parametrize(
    ("n", "structure", "a", "theta_scale", "bin_width"),
    [
        (10, "local-mass", 1.0, 0.4, 0.0),
        (10, "tilted", 0.3, 0.6, 0.0),
        (10, "independence", 3.0, 15, 0.0),  # θ on both sides of the limit for strided sums
        (TILE_SIZE + 34, "local-mass", 0.5, 0.4, 0.0),
        (100, "local-mass", 1.0, 0.4, 0.7),
        (30, "independence", 2.0, 0.6, 2.5),
    ],
)
def test_finite_mixture_preserves_the_joint_distribution(n, structure, a, theta_scale, bin_width):
    prior = replace(BASE, structure=structure, theta=lmp.Gamma(8, theta_scale), dirichlet_concentration=a)
    if structure == "tilted":
        prior = replace(prior, tau2=0.6)
    modes = (
        [(0, 0, 1, *mode) for mode in HYPERPARAMETER_MODES] if n == 10 and structure != "tilted" else ()
    )  # which shift τ²
    transition = BinnedTransition(bin_width) if bin_width else None
    assert_preserved(prior, n, None, make_rng(), modes=modes, transition=transition)


@pytest.mark.parametrize("structure", ["local-mass", "independence"])
def test_prior_on_mu_preserves_the_joint_distribution(structure):
    prior = replace(BASE, structure=structure, mu=lmp.Normal(0.5, 2))
    modes = [(0, 0, 1, *mode, mu) for mode, mu in zip(HYPERPARAMETER_MODES, (0, 0.6, -0.4), strict=True)]
    assert_preserved(prior, 10, None, make_rng(), modes=modes)
