"""A fit: tables, diagnostics, summaries of large data sets, exports."""

from dataclasses import replace

import naive
import numpy as np
import pytest

import lmpcore as lmp
from lmpcore.mcmc import chain

MAMMALS = lmp.load_dataset("mammals")


@pytest.mark.parametrize("chains", [1, 2, 3, 5])
def test_any_number_of_chains(chains):
    result = lmp.compare(MAMMALS.y, MAMMALS.prior, MAMMALS.x, chains=chains)
    assert result.winner() == "local-mass"
    assert (result.stability > 0).all(axis=None)
    fit = result.fits["local-mass", "calibrated"]
    assert list(fit.draws) == ["chain", "k", "theta", "tau2", "v2", "intercept", "slope"]
    assert fit.draws["chain"].tolist() == np.repeat(range(chains), fit.draws_per_chain).tolist()
    k, expected = fit.diagnostics.loc["k"], naive.load_reference("mammals")[0]
    naive.assert_within_error(k["mean"], expected["mean"]["k"], np.hypot(k["mcse"], expected["mcse"]["k"]))


@pytest.mark.parametrize("draws", [8, 9])
def test_the_shortest_run_of_one_chain(draws):
    result = lmp.compare(MAMMALS.y, draws=draws, chains=1)
    assert not result.converged and np.isfinite(result.stability.to_numpy()).all()


def test_fixed_parameters_stay_fixed_and_do_not_delay_convergence():
    fit = lmp.sample(MAMMALS.y, lmp.calibrate(MAMMALS.y, theta=1, tau2=3, v2=2, structure="independence"))
    assert fit.converged
    np.testing.assert_allclose(fit.draws[["theta", "tau2", "v2"]].drop_duplicates(), [[1, 3, 2]])


def test_to_arviz():
    fit = lmp.sample(MAMMALS.y, MAMMALS.prior, MAMMALS.x, draws=50, chains=3)
    tree = fit.to_arviz()
    assert dict(tree["posterior"].sizes) == {"chain": 3, "draw": 50}
    for name in fit.draws.columns[1:]:
        np.testing.assert_array_equal(tree["posterior"][name].values.ravel(), fit.draws[name])
    np.testing.assert_array_equal(tree["observed_data"]["x"], MAMMALS.x)


def test_a_large_data_set_tracks_a_subset():
    rng = np.random.default_rng(0)
    x = rng.normal(size=700)
    y = rng.choice([-4, 0, 5], 700) + 2 * x + rng.normal(size=700)
    result = lmp.compare(y, x=x, draws=150)
    fit, inflated = (result.fits["independence", setting] for setting in ("calibrated", "inflated"))
    assert np.unique(fit.tracked).size == 300 and "subset" in result.notes[0]
    np.testing.assert_allclose(fit.tracked_coclustering, fit.coclustering[np.ix_(fit.tracked, fit.tracked)])

    whole = np.abs(fit.coclustering - inflated.coclustering)
    error = whole.sum(axis=1).std() * 700 / np.sqrt(300)  # of a random subset; an even one does better
    naive.assert_within_error(result.stability.at["independence", "clustering"], whole.sum() / 2, error)
    # The means follow the data's order, although the tracked observations are summarised first.
    assert np.corrcoef(fit.latent_mean, y - 2 * x)[0, 1] > 0.9


def test_thinned_partitions_belong_with_their_draws(monkeypatch):
    full = lmp.sample(MAMMALS.y, MAMMALS.prior, MAMMALS.x, draws=3001, chains=2)
    monkeypatch.setattr(chain, "_MAX_STORED_LABELS", 60_000)
    thinned = lmp.sample(MAMMALS.y, MAMMALS.prior, MAMMALS.x, draws=3001, chains=2)
    for full_chain, thinned_chain in zip(full.chains, thinned.chains, strict=True):
        assert set(np.diff(thinned_chain.partition_indices)) == {8}
        np.testing.assert_array_equal(
            thinned_chain.partitions, full_chain.partitions[thinned_chain.partition_indices]
        )
        np.testing.assert_array_equal(
            thinned_chain.partitions.max(axis=1) + 1,
            thinned_chain.trace["k"][thinned_chain.partition_indices],
        )
    assert thinned.predictive.weights.sum() == pytest.approx(1)


def test_summaries_of_a_slow_chain_use_fewer_draws_and_keep_their_precision(monkeypatch):
    y = lmp.load_dataset("penguins").y
    fit = lmp.sample(y, lmp.calibrate(y).inflated(25), draws=1000, chains=8)
    thinned = fit.summarize_chains()
    component_count = fit.predictive.weights.size
    monkeypatch.setattr(lmp.Fit, "_compute_summary_stride", lambda _: 1)
    full_fit = replace(fit)
    assert 3 * fit.diagnostics.at["k", "ess"] < component_count / (fit.draws["k"].mean() + 1)
    assert component_count < 0.6 * full_fit.predictive.weights.size
    errors = [
        np.std([chain.coclustering for chain in summaries], axis=0).mean()
        for summaries in (thinned, full_fit.summarize_chains())
    ]
    assert errors[0] < 1.15 * errors[1]


def test_the_full_matrix_of_a_very_large_data_set_is_refused():
    y = np.random.default_rng(0).normal(size=5001)
    with pytest.raises(ValueError, match="tracked_coclustering"):
        _ = lmp.sample(y, lmp.calibrate(y), draws=8, chains=1).coclustering
