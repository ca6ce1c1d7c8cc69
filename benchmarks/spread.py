"""Clusters with their own spread, compared with each of BNPmix's methods, on standardised data."""

import numpy as np
from measurement import print_result
from peers import format_comparison, measure_lmpcore, measure_peer

import lmpcore as lmp

ITERATIONS = {"ICS": 120_000, "MAR": 20_000, "SLI": 30_000}  # of each of the peer's methods


def load_cases() -> dict[str, np.ndarray]:
    """Return the data by name. The sampler was tuned only on the first five."""
    data = {
        name: lmp.load_dataset(name).y for name in ("galaxies", "faithful-both", "penguins", "penguins-all")
    }
    rng = np.random.default_rng(5)
    groups = rng.integers(0, 5, 600)
    synthetic = (
        3 * rng.normal(size=(5, 3))[groups]
        + rng.normal(size=(600, 3)) * rng.uniform(0.5, 1.5, (5, 3))[groups]
    )
    return data | {
        "acidity": lmp.load_dataset("acidity").y,
        "penguins' bill depth and mass": data["penguins-all"][:, 2:],
        "synthetic, 600 × 3": synthetic,
    }


def make_benchmark_prior(y: np.ndarray) -> lmp.Prior:
    return lmp.Prior(structure="independence", spread="own", theta=1, mu=np.zeros(y[0].size), tau2=2, v2=0.2)


def main() -> None:
    for name, raw_y in load_cases().items():
        y = (raw_y - raw_y.mean(axis=0)) / raw_y.std(axis=0, ddof=1)
        lmp.sample(y, make_benchmark_prior(y), draws=8).converged  # noqa: B018 - compiles
        rate = measure_lmpcore(y, make_benchmark_prior(y), range(1, 6))
        print_result(name, str(rate))
        for method, iterations in ITERATIONS.items():
            print_result(
                f"  BNPmix, {method}",
                format_comparison(rate, measure_peer("bnpmix", "own", method, y, iterations)),
            )
