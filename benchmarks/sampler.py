"""The paper's model compared with NIMBLE and BNPmix, and the cost of one iteration."""

import time
from dataclasses import replace

import numpy as np
from measurement import print_result, simulate_mixture
from peers import format_comparison, measure_lmpcore, measure_peer

import lmpcore as lmp
from lmpcore.mcmc.chain import count_warm_up_draws
from lmpcore.mcmc.iteration import ITERATIONS_PER_DRAW

# n: the iterations of NIMBLE and of BNPmix, chosen to give each a few hundred effective samples where it can
PEER_ITERATIONS = {82: (100_000, 100_000), 1000: (20_000, 60_000), 10_000: (0, 20_000)}


def make_benchmark_prior(y: np.ndarray) -> lmp.Prior:
    sample_variance = y.var(ddof=1)
    variances = {
        "tau2": lmp.InverseGamma(10, 9 * sample_variance),
        "v2": lmp.InverseGamma(2, 0.1 * sample_variance),
    }
    return lmp.Prior(structure="independence", theta=1, mu=y.mean(), **variances)


def measure_iteration_microseconds(
    y: np.ndarray, prior: lmp.Prior, x: np.ndarray | None = None, draws: int = 40_000
) -> float:
    lmp.sample(y, prior, x, draws=8)
    start = time.process_time()
    lmp.sample(y, prior, x, draws=draws, chains=1, threads=1)
    return 1e6 * (time.process_time() - start) / (ITERATIONS_PER_DRAW * (draws + count_warm_up_draws(draws)))


def main() -> None:
    galaxies = lmp.load_dataset("galaxies").y / 1000
    mammals = lmp.load_dataset("mammals")
    for y, seed_count in ((galaxies, 20), (simulate_mixture(1000), 5), (simulate_mixture(10_000), 1)):
        lmp.sample(y, make_benchmark_prior(y), draws=8).converged  # noqa: B018 - compiles
        rate = measure_lmpcore(y, make_benchmark_prior(y), range(1, seed_count + 1))
        print_result(f"n = {y.size:,}: sample(y, prior), with its convergence checks", str(rate))
        nimble_iterations, bnpmix_iterations = PEER_ITERATIONS[y.size]
        print_result(
            "  NIMBLE",
            format_comparison(
                rate,
                measure_peer("nimble", "common", "", y, nimble_iterations) if nimble_iterations else None,
            ),
        )
        print_result(
            "  BNPmix, ICS",
            format_comparison(rate, measure_peer("bnpmix", "common", "ICS", y, bnpmix_iterations)),
        )

    print_result(
        "Mammals, the paper's prior",
        f"{1e6 / measure_iteration_microseconds(mammals.y, mammals.prior, mammals.x):,.0f} iterations/s",
    )
    # 800 rows are too few for the binned sampler.
    for y, draws in ((galaxies, 40_000), (simulate_mixture(800), 3000)):
        baseline_prior = make_benchmark_prior(y)
        x = np.random.default_rng(0).normal(size=y.size)
        local_mass_prior = replace(
            baseline_prior,
            structure="local-mass",
            theta=lmp.Gamma(15, 1 / 15),
            middle=lmp.calibrate(y).middle,
        )
        coefficients = (lmp.Normal(0, 100), lmp.Normal(0, 100))
        baseline_microseconds = measure_iteration_microseconds(y, baseline_prior, draws=draws)
        variants = {
            "local mass": (local_mass_prior, None),
            "Pitman–Yor, σ = 0.1": (replace(baseline_prior, sigma=0.1), None),
            "Pitman–Yor, σ = 0.25": (replace(baseline_prior, sigma=0.25), None),
            "regression": (replace(baseline_prior, coefficients=coefficients), x),
        }
        costs = ", ".join(
            f"{name} {measure_iteration_microseconds(y, *arguments, draws) / baseline_microseconds:.2f} ×"
            for name, arguments in variants.items()
        )
        print_result(f"n = {y.size:,}: a plain iteration takes {baseline_microseconds:.1f} µs", costs)
