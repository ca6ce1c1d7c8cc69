"""Every other feature, on a small and a large input, from Python and from the command line."""

# ruff: noqa: B023 - each lambda is called before its loop moves on
import tempfile
from itertools import count
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
from measurement import measure_command, measure_seconds, print_result, simulate_mixture
from nbclient import NotebookClient

import lmpcore as lmp
from lmpapp import lessons
from lmpapp.export import analysis_report
from lmpapp.settings.analysis import OWN_DATA, AnalysisSettings


def benchmark_library() -> None:
    seeds = count(1)
    mammals = lmp.load_dataset("mammals")
    lmp.compare(mammals.y).summary  # noqa: B018 - compiles
    lmp.compare(lmp.load_dataset("penguins").y, draws=8)
    for n in (500, 5000):
        durations = (
            measure_seconds(lambda: lmp.prior_curves(n, 1, sigma, 0.68, 0.26), 21) for sigma in (0, 0.5)
        )
        print_result(
            f"Prior curves to n = {n:,}, σ = 0 and 0.5",
            ", ".join(f"{1000 * seconds:.1f} ms" for seconds in durations),
        )
    for n in (31, 100_000):
        print_result(
            f"Elicitation, n = {n:,}", f"{1000 * measure_seconds(lambda: lmp.elicit_gamma(n, 6, 9)):.0f} ms"
        )
    for name in lmp.DATASETS:
        data = lmp.load_dataset(name)
        seconds = measure_seconds(
            lambda: lmp.compare(data.observations, data.prior, seed=next(seeds)).summary, 3
        )
        print_result(f"compare, to convergence: {name}", f"{seconds:.2f} s")
    print_result(
        "Nine-point sweep: galaxies",
        f"{measure_seconds(lambda: lmp.sweep(lmp.load_dataset('galaxies').y, seed=next(seeds)), 3):.1f} s",
    )

    for n in (100, 2000):
        data = lmp.select(pd.DataFrame({"y": simulate_mixture(n, seed=2)}))
        analysis = AnalysisSettings(data=OWN_DATA, upload=(data, None)).build_analysis()
        comparisons = []
        seconds = measure_seconds(lambda: comparisons.append(lmp.compare(data.y)))
        report_seconds = measure_seconds(
            lambda: analysis_report.build_comparison_report(analysis, comparisons[0]).render_files()
        )
        draws_seconds = measure_seconds(lambda: dict(analysis_report.generate_draws_files(comparisons[0])))
        print_result(
            f"Synthetic n = {n:,}: compare, report, draws",
            f"{seconds:.1f} s, {report_seconds:.1f} s, {draws_seconds:.1f} s",
        )


def benchmark_files_and_commands(directory: Path) -> None:
    for n in (100, 100_000):
        path = directory / f"{n}.csv"
        pd.DataFrame(
            {"name": [f"r{i}" for i in range(n)], "x": np.arange(n) / 7, "y": simulate_mixture(n, seed=3)}
        ).to_csv(path, index=False)
        print_result(
            f"read_table and select, {n:,} rows",
            f"{measure_seconds(lambda: lmp.select(lmp.read_table(path), 'y')):.2f} s",
        )
        print_result(f"lmp compare FILE, {n:,} rows", measure_command("compare", path, "--y", "y"))
        print_result(
            "  with --out", measure_command("compare", path, "--y", "y", "--out", directory / str(n))
        )
    print_result("lmp --help", measure_command("--help"))
    print_result("lmp compare mammals", measure_command("compare", "mammals"))
    print_result("lmp sweep galaxies", measure_command("sweep", "galaxies"))
    print_result("lmp reproduce", measure_command("reproduce", "--out", directory / "paper"))
    print_result("lmp lessons", measure_command("lessons", directory / "lessons"))


def main() -> None:
    benchmark_library()
    with tempfile.TemporaryDirectory() as directory:
        benchmark_files_and_commands(Path(directory))
    for path in sorted(Path(lessons.__file__).parent.glob("*.ipynb")):
        print_result(
            f"Fresh kernel: {path.name}",
            f"{measure_seconds(NotebookClient(nbformat.read(path, 4)).execute):.1f} s",
        )
