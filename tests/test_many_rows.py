"""Large data: the binned transition, progress estimates, and subsamples."""

import asyncio
import io
import json
import runpy
from concurrent.futures import ThreadPoolExecutor

import naive
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import lmpcore as lmp
from lmpapp.cli import main
from lmpapp.components.comparison_view import ComparisonView
from lmpcore.likelihoods.normal_location import NormalLocation
from lmpcore.likelihoods.normal_location.binned.quadrature import (
    MAX_NODES,
    MOMENT_TABLE_SHAPE,
    WeightedPoints,
    count_bins,
    fill_nodes,
)
from lmpcore.likelihoods.normal_location.binned.transition import BinnedTransition
from lmpcore.mcmc import chain
from lmpcore.mcmc.transition import StandardTransition
from lmpcore.posterior import progress
from lmpcore.posterior.progress import ProgressTracker


def draw_skewed(n):
    return np.random.default_rng(0).gamma(4, size=n)


@pytest.mark.parametrize("precision_range", [1, 20])
def test_nodes_match_the_first_four_weighted_moments_of_the_unmasked_rows(precision_range):
    y = np.append(draw_skewed(1000) - 4, [30.0, 30.0])
    precisions = np.geomspace(1, precision_range, y.size)
    mask = np.arange(y.size) % 7 > 0
    nodes = WeightedPoints(*np.empty((3, MAX_NODES)))
    rows = WeightedPoints(y, mask * 1.0, precisions)
    node_count = fill_nodes.py_func(rows, 0.5, np.empty(MOMENT_TABLE_SHAPE), nodes)
    values, weights, node_precisions = (array[:node_count] for array in nodes)
    assert np.count_nonzero(weights) == 2 * count_bins(y[mask], precisions[mask], 0.5) < y.size / 1.5
    assert weights.sum() == pytest.approx(mask.sum())
    for power in range(4):
        assert (weights * node_precisions) @ values**power == pytest.approx(
            precisions[mask] @ y[mask] ** power
        )


@pytest.mark.slow
def test_known_errors_are_binned_and_most_proposals_are_accepted():
    rng = np.random.default_rng(0)
    se = rng.uniform(20, 100, 2000)
    y = rng.normal(100 * draw_skewed(se.size), se)
    rates = lmp.sample(y, lmp.calibrate(y, se=se), se=se, draws=60, chains=2).acceptance_rates
    assert min(rates["hmc"], rates["surrogate"]) > 0.6  # a wrong gradient or node would lower only these


@pytest.mark.slow
def test_binned_and_standard_transitions_agree(monkeypatch):
    y = np.random.default_rng(0).normal(np.resize([0, 2.5], 1000))
    prior = lmp.calibrate(y, sigma=0.1)
    binned = lmp.sample(y, prior, draws=500, chains=32)
    monkeypatch.setattr(NormalLocation, "select_transition", lambda *_: StandardTransition())
    standard = lmp.sample(y, prior, draws=500, chains=32, seed=1)
    assert isinstance(binned.sampler.transition, BinnedTransition)
    assert isinstance(standard.sampler.transition, StandardTransition)
    for name, draws in binned.by_chain.items():
        naive.assert_mean(draws.mean(axis=1) - standard.by_chain[name].mean(axis=1), 0, name)


@pytest.mark.slow
def test_skewed_data_converge_on_many_rows():
    y = draw_skewed(10_000)
    assert lmp.sample(y, lmp.calibrate(y)).converged


@pytest.mark.slow
def test_threads_blocks_and_progress_do_not_change_the_draws(monkeypatch):
    y = draw_skewed(1500)
    reports = []
    first = lmp.sample(y, lmp.calibrate(y), draws=100, threads=3)
    monkeypatch.setattr(chain, "_BLOCK_COST", 1)
    monkeypatch.setattr(progress, "_MIN_REPORTED_SECONDS", 0)
    second = lmp.sample(y, lmp.calibrate(y), draws=100, threads=1, progress=reports.append)
    assert_frame_equal(first.draws, second.draws, check_exact=True)
    assert reports[0].share < 0.1 and reports[0].seconds_left > 0
    assert reports[-1][:3] == (1, 0, 0)


def test_time_estimate_follows_the_draw_rate_and_excludes_compilation():
    def get_first_report(seconds_per_draw):
        reports = []
        tracker = ProgressTracker(reports.append, row_count=50_000, thread_count=2)
        tracker.set_targets(1010, 6010)
        for seconds in [30, 30] + [seconds_per_draw] * 8:
            tracker.record_block(1, seconds)
        return str(reports[0]) if reports else None

    assert get_first_report(0.001) is None
    assert get_first_report(0.06).startswith("Sampling needs about 30 s more, or up to 3 min")
    assert "subsample" in get_first_report(0.6) and "about 5 min" in get_first_report(0.6)


def test_a_run_without_a_verdict_offers_a_subsample_only_of_many_rows():
    many, few = (lmp.compare(draw_skewed(n), se=np.ones(n), draws=8).verdict() for n in (4000, 50))
    assert many.startswith("No verdict") and "--subsample" in many
    assert few.endswith("Ask for more draws.")


def test_a_subsample_is_seeded_and_its_rows_keep_their_numbers():
    y = draw_skewed(500)
    x = np.arange(500.0)
    first, repeated, other = (lmp.compare(y, x=x, subsample=60, seed=seed, draws=8) for seed in (1, 1, 2))
    assert first.data.n == len(set(first.data.names)) == 60
    np.testing.assert_array_equal(first.data.y, y[first.data.names - 1])
    np.testing.assert_array_equal(first.data.x, x[first.data.names - 1])
    assert_frame_equal(first.stability, repeated.stability)
    assert set(first.data.names) != set(other.data.names)
    assert first.verdict().startswith("From a random subsample of 60 of the 500 rows: ")
    assert "subsample" not in lmp.compare(y[:40], subsample=40, draws=8).verdict()


@pytest.mark.parametrize("rows", [1, -5, 2.5, "many"])
def test_invalid_subsample_size_is_rejected(rows):
    with pytest.raises(lmp.InputError, match="rows in the subsample"):
        lmp.compare(draw_skewed(50), subsample=rows)


@pytest.mark.slow
def test_every_output_reports_the_subsample(tmp_path, capsys):
    table = pd.DataFrame({"name": [f"bird {i}" for i in range(300)], "y": draw_skewed(300).round(6)})
    table.loc[7, "y"] = np.nan
    table.to_csv(tmp_path / "birds.csv", index=False)
    output_directory = tmp_path / "out"
    expected_text = "a random subsample of 40 of the 299 rows"
    options = ["--subsample", "40", "--seed", "3", "--draws", "50", "--json", "--out", str(output_directory)]
    main(["compare", str(tmp_path / "birds.csv"), *options])

    printed = json.loads(capsys.readouterr().out)
    assert printed["subsample"] == {"rows": 40, "total": 299} and expected_text in printed["verdict"]
    for path in [
        output_directory / "report.html",
        output_directory / "repeat_comparison.py",
        *output_directory.glob("*.csv"),
    ]:
        assert expected_text in path.read_text("utf-8") or path.name == "left-out.csv", path.name
    assert all(expected_text.encode() in path.read_bytes() for path in output_directory.glob("*.nc"))
    rows = pd.read_csv(io.BytesIO((output_directory / "partition.csv").read_bytes()))
    np.testing.assert_allclose(rows.iloc[:, 1], table.set_index("name").loc[rows["label"], "y"])
    assert (
        runpy.run_path(str(output_directory / "repeat_comparison.py"))["result"].verdict()
        == printed["verdict"]
    )


@pytest.mark.slow
def test_the_page_shows_the_estimate_and_then_the_verdict_of_its_subsample(monkeypatch):
    monkeypatch.setattr(progress, "_MIN_REPORTED_SECONDS", 0)

    async def wait_for_status(view, expected_text):
        for _ in range(3000):
            if expected_text in view.run_controls.status.object.text:
                return True
            await asyncio.sleep(0.05)

    async def observe_statuses():
        view = ComparisonView(data="faithful", subsample=200, draws=400_000, plots=["clustering"])
        view.start_run()
        assert await wait_for_status(view, "Sampling needs about")
        view.settings.draws = 50
        assert await wait_for_status(view, "From a random subsample of 200 of the 272 rows")

    with ThreadPoolExecutor() as pool:  # Playwright may have a loop on this thread
        pool.submit(asyncio.run, observe_statuses()).result()
