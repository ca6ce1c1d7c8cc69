"""Predictions for new rows and replicates of y under the normal models, against closed forms."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import lmpcore as lmp

ONE_CLUSTER = 1e-12  # a mass at which the mixture is one normal
RNG = np.random.default_rng(0)
X = RNG.normal(5, 2, 12)
Y = 1 + 0.7 * X + RNG.normal(size=12)
SE = RNG.uniform(0.5, 2, 12)


@pytest.fixture(scope="module")
def penguins():
    data = lmp.load_dataset("penguins")
    return lmp.sample(data.observations, data.prior, draws=1200)


@pytest.fixture(scope="module")
def regression():
    x = pd.DataFrame({"dose": X})
    return lmp.sample(Y, lmp.calibrate(Y, x), x, draws=50)


@pytest.mark.parametrize("se", [None, SE])
def test_one_cluster_predicts_as_bayesian_linear_regression(se):
    line = lmp.Normal(0, 9), lmp.Normal(0, 4)
    v2 = 1.5 if se is None else None
    prior = lmp.Prior(structure="independence", theta=ONE_CLUSTER, tau2=2, v2=v2, coefficients=line)
    fit = lmp.sample(Y, prior, X, draws=1000, se=se)

    design = np.c_[np.ones(12), X - X.mean()]
    weights = np.full(12, 1 / 1.5) if se is None else se**-2
    covariance = np.linalg.inv((design.T * weights) @ design + np.diag([1 / 11, 1 / 4]))
    mean = covariance @ design.T @ (weights * Y)
    new_x = np.array([0.0, 5.0, 9.0])
    new_se = None if se is None else np.array([0.3, 1.0, 2.0])
    new_design = np.c_[np.ones(3), new_x - X.mean()]
    variances = np.sum(new_design @ covariance * new_design, axis=1) + (1.5 if se is None else new_se**2)
    expected = stats.norm(new_design @ mean, np.sqrt(variances))

    table = fit.predict_response(new_x, se=new_se, probability=0.9)
    expected_table = np.c_[expected.mean(), *expected.interval(0.9)]
    assert np.all(np.abs(table.to_numpy() - expected_table) < 0.15 * expected.std()[:, None])
    new_y = expected.ppf(0.6)
    assert fit.predict_density(new_y, new_x, se=new_se) == pytest.approx(expected.pdf(new_y), rel=0.07)
    slope = fit.coefficients.loc["x"]
    slope_sd = covariance[1, 1] ** 0.5
    expected_slope = [mean[1], slope_sd, *stats.norm.interval(0.95, mean[1], slope_sd)]
    assert slope.tolist() == pytest.approx(expected_slope, abs=0.2 * slope_sd)


def test_cluster_probabilities_follow_the_urn():
    y = np.array([-5.0, -5.1, -4.9, 5.0, 5.1])
    fit = lmp.sample(y, lmp.Prior(structure="independence", theta=0.05, tau2=25, v2=0.01), draws=500)
    new_y = np.array([-4.6, 0.0, 5.5])
    terms = []
    for members in (y[:3], y[3:], y[:0]):
        variance = 1 / (1 / 25 + members.size / 0.01)
        density = stats.norm.pdf(new_y, variance * members.sum() / 0.01, np.sqrt(variance + 0.01))
        terms.append((members.size or 0.05) * density)
    table = fit.predict_clusters(new_y)
    assert table.columns.tolist() == [1, 2, "new"]
    assert table.to_numpy() == pytest.approx((terms / np.sum(terms, axis=0)).T, abs=0.01)
    assert fit.predict_density(new_y) == pytest.approx(np.sum(terms, axis=0) / 5.05, rel=0.05)


def test_new_points_in_the_plane_join_the_cluster_of_their_neighbours(penguins):
    is_certain = penguins.certainty > 0.95
    table = penguins.predict_clusters(penguins.y[is_certain])
    assert table.idxmax(axis=1).tolist() == penguins.best_partition[is_certain].tolist()
    assert penguins.predict_clusters([200, 20]).idxmax(axis=1).item() == "new"
    assert penguins.predict_response()["mean"].tolist() == pytest.approx(penguins.y.mean(axis=0), rel=0.005)


def test_replicates_have_each_clusters_covariance(penguins):
    replicates = penguins.draw_replicates(2400)  # rare wide clusters make a covariance noisy
    assert replicates.shape == (2400, *penguins.y.shape)
    members = penguins.best_partition == np.bincount(penguins.best_partition).argmax()
    pooled = replicates[:, members & (penguins.certainty > 0.9)].reshape(-1, 2)
    assert np.cov(pooled.T) == pytest.approx(np.cov(penguins.y[members].T), rel=0.25)


def test_rows_outside_the_mixture_do_not_move_predictions():
    x, y = np.append(X, 1e6), np.append(Y, 3)
    fit = lmp.sample(y, lmp.calibrate(y, x), x, draws=100)
    alone = lmp.sample(Y, lmp.calibrate(Y, X), X, draws=100)
    assert fit.excluded[-1] == "outlier"
    pd.testing.assert_frame_equal(fit.predict_response([2, 8]), alone.predict_response([2, 8]))
    assert fit.draw_replicates(8).tolist() == np.c_[alone.draw_replicates(8), np.full(8, 3)].tolist()
    assert fit.group_estimates.iloc[-1].tolist() == [3, 3, 3, 3, fit.best_partition.max()]


def test_the_export_has_replicates_at_the_posterior_draws(regression):
    tree = regression.to_arviz()
    replicates = tree["posterior_predictive"]["y"]
    assert replicates.dims == ("chain", "draw", "row")
    slopes = np.polyfit(X, replicates.to_numpy().reshape(-1, 12).T, 1)[0]
    assert np.corrcoef(slopes, tree["posterior"]["slope"].to_numpy().ravel())[0, 1] > 0.4


@pytest.mark.parametrize(
    ("cause", "call"),
    [
        ("no column 'dose'", lambda fit: fit.predict_response({"age": 3})),
        ("x has 2 columns", lambda fit: fit.predict_response([[1, 2]])),
        ("x has 2 rows and y_new has 3", lambda fit: fit.predict_clusters([1, 2, 3], [1, 2])),
        ("y_new is nan", lambda fit: fit.predict_clusters([np.nan])),
        ("Leave out se", lambda fit: fit.predict_response(se=1)),
        ("Leave out trials", lambda fit: fit.predict_response(trials=10)),
        ("Leave out groups", lambda fit: fit.predict_response(groups="a")),
        ("probability is 2", lambda fit: fit.predict_response(probability=2)),
    ],
)
def test_invalid_new_rows_are_refused(regression, cause, call):
    with pytest.raises(lmp.InputError, match=cause):
        call(regression)
