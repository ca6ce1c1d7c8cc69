"""The joint-distribution test of `test_joint_distribution.py`, for the mixed model."""

from copy import copy
from dataclasses import replace
from typing import NamedTuple

import naive
import numpy as np
import pytest
from scipy import special

import lmpcore as lmp
from lmpcore.likelihoods.mixed import working_model
from lmpcore.likelihoods.mixed.cells import Cells
from lmpcore.mcmc.metropolis import compute_acceptance_rates
from lmpcore.mcmc.state import TILE_SIZE, InitialState
from lmpcore.model.observations import validate_observations
from lmpcore.posterior.assembly import build_sampler

pytestmark = pytest.mark.slow

BASE = lmp.Prior(
    theta=lmp.Gamma(8, 0.15), tau2=lmp.InverseGamma(2.5, 3), v2=lmp.InverseGamma(4, 2), middle=(-1, 1)
)
COEFFICIENTS = (lmp.Normal(0.3, 0.5), lmp.Normal(-0.3, 0.5), lmp.Normal(0.2, 0.3))
REPLICATE_COUNT = 2000
DRAW_COUNT = 4
MANY_GROUPS = TILE_SIZE + 34


class Design(NamedTuple):
    """Rows that are already in the sampler's units. One covariate is constant within groups."""

    family: str
    groups: np.ndarray
    x: np.ndarray  # coefficients × rows
    sizes: np.ndarray  # trials, exposure or precision


def make_design(variant, group_count, has_covariates, max_rows, rng):
    row_counts = np.resize(np.arange(1, max_rows + 1), group_count)
    row_counts[-1] += row_counts.sum() % 2
    groups = np.repeat(np.arange(group_count), row_counts)
    x = np.array([rng.normal(size=group_count)[groups], rng.integers(0, 3, groups.size)])
    x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
    x = np.vstack([np.ones(groups.size), x])[: 3 * has_covariates]
    sizes = {
        "binomial": rng.integers(1, 9, groups.size).astype(float),
        "poisson": rng.uniform(0.3, 3, groups.size),
        "known errors": np.resize([1, 4, 1, 1.5, 1], groups.size),
    }.get(variant, np.ones(groups.size))
    return Design(
        {"single trials": "binomial", "known errors": "normal"}.get(variant, variant), groups, x, sizes
    )


def build_design_sampler(design, prior):
    """Return a sampler for placeholder responses, whose units are the model's."""
    y = np.resize([-1.0, 1.0] if design.family == "normal" else [0.0, 1.0], design.groups.size)
    columns = {"binomial": {"trials": design.sizes}, "poisson": {"exposure": design.sizes}}.get(
        design.family, {}
    )
    if design.family == "normal" and prior.v2 is None:
        columns = {"se": design.sizes**-0.5}
    x = design.x[1:].T if design.x.size else None
    data = validate_observations(y, x, groups=design.groups, **columns)
    sampler = build_sampler(data.get_mixture_data(True), prior)
    assert sampler.likelihood.units.scale == 1
    assert sampler.likelihood.units.center == 0
    return sampler


def compute_predictors(design, draws):
    return draws["coefficients"] @ design.x + draws["effects"][:, design.groups]


def draw_joint(design, prior, rng):
    group_count = design.groups[-1] + 1
    normal_prior = replace(prior, likelihood="normal", v2=prior.v2 or 1.0)
    draws = naive.draw_joint(normal_prior, group_count, None, REPLICATE_COUNT, rng)
    atoms = rng.normal(0, np.sqrt(draws["tau2"])[:, None], draws["labels"].shape)
    draws["effects"] = np.take_along_axis(atoms, draws["labels"], axis=1)
    means, variances = np.reshape([(normal.mean, normal.var) for normal in prior.coefficients], (-1, 2)).T
    draws["coefficients"] = rng.normal(means, np.sqrt(variances), (REPLICATE_COUNT, means.size))
    predictors = compute_predictors(design, draws)
    if design.family == "normal":
        y = rng.normal(predictors, np.sqrt(draws["v2"][:, None] / design.sizes))
    elif design.family == "poisson":
        y = rng.poisson(design.sizes * np.exp(predictors))
    else:
        y = rng.binomial(design.sizes.astype(int), special.expit(predictors))
    return draws | {"y": y.astype(float)}


def make_arbitrary_modes(sampler, group_count, rng):
    records = np.zeros(3, sampler.modes.records.dtype)
    for name in records.dtype.names:
        if name != "log_v2" or sampler.likelihood.data.v2_prior.shape:
            records[name] = rng.normal(0, 0.2, records[name].shape)
    partitions = np.zeros((3, group_count), np.uint32)
    return sampler.modes._replace(records=records, reference_partitions=partitions, jump_probability=1.0)


def advance_replicates(design, prior, before, has_jumps, rng):
    """Return the state after a few draws from each replicate, and the acceptance rates."""
    sampler = build_design_sampler(design, prior)
    labels = before["labels"].copy()
    effects = np.empty(labels.shape)
    modes = make_arbitrary_modes(sampler, labels.shape[1], rng) if has_jumps else sampler.modes
    parameters = np.zeros(REPLICATE_COUNT, sampler.trace_dtype)
    for name in ("k", "theta", "tau2", "v2"):
        parameters[name] = before[name]
    parameters["log_u"] = np.log(before["unscaled"] / prior.theta.scale)
    if prior.coefficients:
        parameters["intercept"] = before["coefficients"][:, 0]
        parameters["slopes"][:, :2] = before["coefficients"][:, 1:]

    trace = np.empty(DRAW_COUNT, sampler.trace_dtype)
    partitions = np.empty((DRAW_COUNT, labels.shape[1]), np.uint32)
    counters = sampler.make_move_counters()
    for i, y in enumerate(before["y"]):
        likelihood = copy(sampler.likelihood)
        likelihood.set_rows(
            Cells(design.family, y, design.x, design.groups, design.sizes), likelihood.data.v2_prior
        )
        state = sampler.make_state(InitialState(parameters[i : i + 1], labels[i]), counters)
        model = sampler.model._replace(likelihood=likelihood.data)
        sampler.transition.run_block(model, modes, state, rng, trace, partitions)
        parameters[i] = trace[-1]
        labels[i] = partitions[-1]
        effects[i] = state.workspace.atoms[labels[i]]
    coefficients = np.column_stack([parameters["intercept"], parameters["slopes"]])[:, : len(design.x)]
    after = {name: parameters[name] for name in ("k", "theta", "tau2", "v2")}
    after |= {"y": before["y"], "labels": labels, "effects": effects, "coefficients": coefficients}
    return after, compute_acceptance_rates([counters])


def compute_test_statistics(design, draws):
    labels = draws["labels"]
    y = draws["y"]
    sizes = np.array([np.bincount(row, minlength=labels.shape[1]) for row in labels])
    assert ((sizes > 0).sum(axis=1) == draws["k"]).all()
    predictors = compute_predictors(design, draws)
    if design.family == "normal":
        deviances = design.sizes * (y - predictors) ** 2 / draws["v2"][:, None]
    elif design.family == "poisson":
        deviances = special.kl_div(y, design.sizes * np.exp(predictors))
    else:
        deviances = design.sizes * np.logaddexp(0, predictors) - y * predictors
    atom_squares = (draws["effects"] ** 2 / np.take_along_axis(sizes, labels, axis=1)).sum(axis=1)
    log_k = np.log(draws["k"])
    return {
        "K": draws["k"],
        "theta": np.log1p(draws["theta"]),
        "tau2": np.log(draws["tau2"]),
        "v2": np.log(draws["v2"]),
        "K with tau2": (log_k - log_k.mean()) * np.log(draws["tau2"]),
        "singletons": (sizes == 1).sum(axis=1),
        "co-clustered pairs": (sizes**2).sum(axis=1),
        "first with last": (labels[:, 0] == labels[:, -1]).astype(float),
        "coefficients": draws["coefficients"].sum(axis=1),
        "coefficients squared": (draws["coefficients"] ** 2).sum(axis=1),
        "atoms": draws["effects"].mean(axis=1),
        "atoms squared": atom_squares / draws["tau2"],
        "deviance": deviances.sum(axis=1),
    }


@pytest.mark.parametrize(
    ("variant", "group_count", "has_covariates", "max_rows", "structure", "sigma", "has_jumps"),
    [
        ("normal", 10, True, 3, "local-mass", 0.0, True),
        ("normal", MANY_GROUPS, True, 3, "independence", 0.4, False),
        ("known errors", 10, True, 3, "local-mass", 0.25, True),
        ("poisson", 10, True, 3, "independence", 0.4, True),
        ("poisson", MANY_GROUPS, True, 3, "local-mass", 0.0, False),
        ("binomial", 10, True, 3, "local-mass", 0.0, True),
        ("binomial", MANY_GROUPS, False, 1, "local-mass", 0.25, False),
        ("single trials", MANY_GROUPS, True, 3, "independence", 0.0, False),
    ],
)
def test_iterations_preserve_the_joint_distribution(
    variant, group_count, has_covariates, max_rows, structure, sigma, has_jumps, monkeypatch
):
    # This saves time. With so poor a working model, only the Metropolis tests keep the moves exact.
    monkeypatch.setattr(working_model, "_MAX_ITERATIONS", 1)
    rng = np.random.Generator(np.random.SFC64(0))
    design = make_design(variant, group_count, has_covariates, max_rows, rng)
    prior = replace(
        BASE,
        likelihood=design.family,
        v2=BASE.v2 if variant == "normal" else None,
        structure=structure,
        sigma=sigma,
        coefficients=COEFFICIENTS if has_covariates else (),
    )
    before = draw_joint(design, prior, rng)
    after, acceptance_rates = advance_replicates(design, prior, before, has_jumps, rng)

    # A sampler that never moved would pass the remaining assertions.
    assert (after["k"] != before["k"]).mean() > 0.5
    assert all(rate > 0.01 for rate in acceptance_rates.values()), acceptance_rates
    assert ("mode_jump" in acceptance_rates) == has_jumps
    old = compute_test_statistics(design, before)
    new = compute_test_statistics(design, after)
    for name in old:
        naive.assert_mean(new[name] - old[name], 0, name)
