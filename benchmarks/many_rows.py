"""`lmp compare FILE` with its defaults on many rows, from its start to the verdict.

`python benchmarks/many_rows.py FILE [OPTION ...]` times one table instead of the synthetic cases.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measurement import measure_command, print_result, simulate_mixture

import lmpcore as lmp


def simulate_tables() -> dict[str, pd.DataFrame]:
    """Return synthetic tables by name. A column `se` has standard errors, and any other is a response."""
    rng = np.random.default_rng(11)
    se = rng.uniform(0.2, 1, 10_000)
    groups = rng.choice(3, 10_000, p=[0.5, 0.3, 0.2])
    centers = np.array([[-2, 0], [1, 1.5], [5, -1]])
    sds = np.array([[1, 0.6], [0.8, 1.2], [1, 1]])
    return {
        "own spread, three groups": pd.DataFrame(
            rng.normal(centers[groups], sds[groups]), columns=["a", "b"]
        ),
        "known errors, skewed": pd.DataFrame({"y": rng.normal(rng.gamma(3, size=se.size), se), "se": se}),
        "overlapping groups": pd.DataFrame({"y": simulate_mixture(30_000, seed=11)}),
        "rounded": pd.DataFrame({"y": np.round(rng.normal(rng.choice([164, 177], 30_000), 7))}),
        "skewed": pd.DataFrame({"y": rng.gamma(3, size=30_000)}),
    }


def compile_kernels() -> None:
    for y in (simulate_mixture(1000), simulate_mixture(2000).reshape(-1, 2)):
        lmp.compare(y, draws=8).has_cluster_structure  # noqa: B018


def main() -> None:
    compile_kernels()
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "table.csv"
        for name, table in simulate_tables().items():
            table.to_csv(path, index=False)
            options = [f"--se={column}" if column == "se" else f"--y={column}" for column in table]
            print_result(
                f"Synthetic, {len(table):,} rows: {name}", measure_command("compare", path, *options)
            )


if __name__ == "__main__":
    if arguments := sys.argv[1:]:
        compile_kernels()
        print_result(" ".join(arguments), measure_command("compare", *arguments))
    else:
        main()
