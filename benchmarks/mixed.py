"""The mixed model compared with NIMBLE, and the CPU time of its default comparison."""

import time
from dataclasses import replace

import numpy as np
from arviz_stats.base import array_stats
from measurement import print_result
from peers import run_peer
from scipy import special

import lmpcore as lmp
from lmpcore.model.observations import Observations, validate_observations

PEER_ROW_ITERATIONS = 4_000_000  # rows × iterations
SEEDS = range(1, 6)


def simulate_groups(likelihood: str, group_count: int, rows_per_group: int) -> Observations:
    """Return rows with intercepts from 0.6 N(−1, 0.3²) + 0.4 N(1, 0.3²). One of three x is by group."""
    rng = np.random.default_rng(24)
    groups = np.repeat(np.arange(group_count), rows_per_group)
    x = np.column_stack([rng.integers(0, 2, group_count)[groups], rng.normal(size=(groups.size, 2))])
    intercepts = rng.normal(rng.choice([-1, 1], group_count, p=[0.6, 0.4]), 0.3)
    predictors = intercepts[groups] + x @ [0.5, 0.3, -0.2]
    if likelihood == "binomial":
        trials = rng.integers(4, 13, groups.size)
        return validate_observations(
            rng.binomial(trials, special.expit(predictors)), x, trials=trials, groups=groups
        )
    y = rng.poisson(np.exp(predictors)) if likelihood == "poisson" else rng.normal(predictors)
    return validate_observations(y, x, likelihood=likelihood, groups=groups)


def measure_lmpcore(data: Observations, prior: lmp.Prior) -> tuple[np.ndarray, np.ndarray]:
    """Return, for K and each coefficient, the ESS per CPU second of all of `sample`, and the mean."""
    names = ["k", "intercept", *data.slope_names][: 1 + len(prior.coefficients)]
    start = time.process_time()
    fits = [lmp.sample(data, prior, seed=seed, threads=1) for seed in SEEDS]
    cpu_seconds = time.process_time() - start
    ess = sum(fit.diagnostics.loc[names, "ess"].to_numpy() for fit in fits)
    return ess / cpu_seconds, np.mean([fit.draws[names].mean() for fit in fits], axis=0)


def compare_with_nimble(name: str, data: Observations) -> None:
    prior = replace(lmp.calibrate(data), structure="independence", theta=1)
    v2 = prior.v2 or prior.tau2  # unused for counts
    numbers = [prior.base_mean, prior.tau2.shape, prior.tau2.scale, v2.shape, v2.scale]
    numbers += [value for normal in prior.coefficients for value in (normal.mean, normal.var)]
    options = [data.likelihood, str(data.n // data.group_count), ",".join(map(str, numbers))]
    columns = np.column_stack([data.y, data.sizes, data.design])[
        np.argsort(data.group_indices, kind="stable")
    ]
    iterations = PEER_ROW_ITERATIONS // data.n
    peer = run_peer("nimble", "peers_mixed.R", options, columns, iterations)
    rates, means = measure_lmpcore(data, prior)
    print_result(f"{name}: ESS/s of K and each coefficient", f"{rates.round()}, means {means.round(3)}")
    if peer is None:
        print_result("  NIMBLE", "not run")
        return
    draws = peer.draws.reshape(iterations, -1).T
    peer_rates = np.array([array_stats.ess(values[None]) for values in draws]) / peer.cpu_seconds
    label = f"  NIMBLE, in {peer.cpu_seconds:.1f} s"
    print_result(label, f"{peer_rates.round(1)}, means {draws.mean(axis=1).round(3)}")
    errors = draws.std(axis=1) / np.sqrt(peer_rates * peer.cpu_seconds)
    print_result("  Its means less ours, in its MCSEs", f"{((draws.mean(axis=1) - means) / errors).round(1)}")
    print_result("  Lead for K", f"{rates[0] / peer_rates[0]:.0f} ×")
    if prior.coefficients:
        print_result("  Lead for the slowest coefficient", f"{rates[1:].min() / peer_rates[1:].min():.0f} ×")


def time_comparison(name: str, data: Observations) -> None:
    start = time.process_time()
    comparison = lmp.compare(data)
    verdict = comparison.verdict()
    cpu_seconds = time.process_time() - start
    converged_count = sum(fit.converged for fit in comparison.fits.values())
    summary = f"{cpu_seconds:.1f} CPU s; {converged_count} of {len(comparison.fits)} fits converged"
    print_result(f"{name}: the default comparison", f"{summary}. {verdict}")


def main() -> None:
    bundled = {name: lmp.load_dataset(name).observations for name in ("rats", "sleep", "epilepsy")}
    time_comparison("rats, including compilation", bundled["rats"])
    for name, data in bundled.items():
        time_comparison(name, data)
    for likelihood in ("normal", "poisson", "binomial"):
        time_comparison(f"Synthetic {likelihood}, 500 groups of 20", simulate_groups(likelihood, 500, 20))
    for name, data in (bundled | {"Synthetic binomial": simulate_groups("binomial", 80, 5)}).items():
        compare_with_nimble(name, data)
