"""Our draws in the ArviZ that pip installs."""

import json
from pathlib import Path

import numpy as np
import pytest
import xarray

import lmpcore as lmp
from lmpapp.export.analysis_report import generate_draws_files
from lmpcore.posterior import arviz_export
from lmpcore.posterior.diagnostics import ParameterDiagnostics

pytestmark = pytest.mark.slow
REFERENCE = Path(__file__).parent / "reference"


@pytest.fixture(scope="module")
def az():
    import arviz  # here, since collecting the quick tests should not wait for it

    return arviz


@pytest.fixture(scope="module")
def result():
    mammals = lmp.load_dataset("mammals")
    return lmp.compare(mammals.y, mammals.prior, mammals.x, draws=200, chains=3, seed=0)


def assert_summarises(az, opened, fit):
    summary = az.summary(opened, round_to="none")
    for name in ("k", "theta", "tau2", "v2", "slope"):
        ours, theirs = fit.diagnostics.loc[name], summary.loc[name]
        assert theirs["mean"] == pytest.approx(fit.draws[name].mean())
        assert (theirs["ess_bulk"], theirs["r_hat"]) == pytest.approx((ours["ess"], ours["rhat"]), rel=0.01)
    np.testing.assert_array_equal(opened.observed_data["y"], fit.y)


def test_arviz_summarises_a_fit(az, result):
    for fit in result.fits.values():
        assert_summarises(az, fit.to_arviz(), fit)
        assert isinstance(fit.to_arviz(), xarray.DataTree)


def test_arviz_opens_the_exported_draws(az, result, tmp_path):
    files = dict(generate_draws_files(result))
    assert files == dict(generate_draws_files(result))
    for (structure, setting), fit in result.fits.items():
        path = tmp_path / f"draws-{structure}-{setting}.nc"
        path.write_bytes(files[path.name])
        assert_summarises(az, az.from_netcdf(path), fit)


def test_arviz_opens_draws_exported_by_version_0_1_and_ours_keep_their_layout(az, result):
    """The file holds 2 × 20 draws for the mammals, and the JSON the means that version 0.1.0 reported."""
    opened = az.from_netcdf(REFERENCE / "draws-0.1.0.nc")
    means = json.loads((REFERENCE / "draws-0.1.0.json").read_text())
    assert az.summary(opened, round_to="none")["mean"].to_dict() == pytest.approx(means)
    current = next(iter(result.fits.values())).to_arviz()
    for group in ("posterior", "observed_data"):
        for name, array in opened[group].data_vars.items():
            assert current[group][name].dims == array.dims


def test_a_thinned_log_likelihood_has_the_posterior_at_the_same_draws(az, tmp_path):
    y = np.random.default_rng(0).normal(size=(300, 2))
    fit = lmp.sample(y, lmp.calibrate(y), draws=1000)
    tree = fit.to_arviz()
    (tmp_path / "draws.nc").write_bytes(arviz_export.encode_netcdf(tree))
    for opened in (tree, az.from_netcdf(tmp_path / "draws.nc")):
        assert opened.observed_data["y"].dims == ("row", "coordinate")
        assert opened.posterior.sizes["draw"] == opened.log_likelihood.sizes["draw"] < 1000
        np.testing.assert_array_equal(opened.full_posterior["v2"], fit.by_chain["v2"])
        assert np.isfinite(az.psense(opened, var_names=["v2"], group="likelihood")["v2"])
        assert np.isfinite(az.loo_expectations(opened, var_name="v2", group="posterior")[0]).all()
    loo = az.loo(tree)
    assert (loo.elpd, loo.se) == pytest.approx((fit.loo.elpd, fit.loo.se), rel=1e-3)


@pytest.mark.parametrize("draws", [200, 201])
@pytest.mark.parametrize("ties", [False, True])
def test_our_rank_normalisation_is_that_of_arviz(draws, ties):
    from arviz_stats.base import array_stats

    walks = np.random.default_rng(0).normal(size=(4, draws)).cumsum(axis=1)
    for values in (walks, np.diff(walks, prepend=0) * [[1], [1], [2], [5]]):  # apart in place, then in spread
        values = values.round() if ties else values
        ours = ParameterDiagnostics(values)
        np.testing.assert_allclose([ours.ess, ours.rhat], [array_stats.ess(values), array_stats.rhat(values)])
