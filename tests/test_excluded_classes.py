"""Gross outliers and point masses stay out of the mixture, and the other rows get their own answer."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import lmpcore as lmp
from lmpapp.export.result_tables import build_partition_table
from lmpapp.figures.data import data_and_fit
from lmpapp.plots import plots
from lmpcore.model.observations import validate_observations

RNG = np.random.default_rng(0)
TWO_GROUPS = np.repeat([0, 5.7], 10) + RNG.normal(size=20)
GALAXIES = lmp.load_dataset("galaxies").y
X = RNG.uniform(0, 10, 60)
LINE = 2 * X + RNG.normal(size=60)
NORMAL = RNG.normal(1, 1, 200)
PLANE = RNG.normal(size=(50, 2))
SE = RNG.uniform(0.5, 2, 20)
# The clean data, the same with further rows, and the name of those rows' class.
CASES = {
    "outlier": ({"y": TWO_GROUPS}, {"y": np.r_[TWO_GROUPS, 999_999]}, "outlier"),
    "wrong unit": ({"y": GALAXIES}, {"y": np.r_[GALAXIES, 1000 * GALAXIES[40]]}, "outlier"),
    "fill value": ({"y": TWO_GROUPS}, {"y": np.r_[TWO_GROUPS, 9.96921e36]}, "outlier"),
    "12 sds": ({"y": NORMAL}, {"y": np.r_[NORMAL, 13]}, "outlier"),
    "outlier in x": ({"y": LINE, "x": X}, {"y": np.r_[LINE, 10], "x": np.r_[X, 999]}, "outlier"),
    "off the line": ({"y": LINE, "x": X}, {"y": np.r_[LINE, 45], "x": np.r_[X, 1]}, "outlier"),
    "known errors": (
        {"y": TWO_GROUPS, "se": SE},
        {"y": np.r_[TWO_GROUPS, 500], "se": np.r_[SE, 1]},
        "outlier",
    ),
    "plane": ({"y": PLANE}, {"y": np.r_[PLANE, [[0, 1e9]]]}, "outlier"),
    "10% zeros": ({"y": NORMAL}, {"y": np.r_[NORMAL, np.zeros(22)]}, "exactly 0"),
    "60% zeros": ({"y": NORMAL}, {"y": np.r_[NORMAL, np.zeros(300)]}, "exactly 0"),
    "zeros in a column": (
        {"y": PLANE},
        {"y": np.r_[PLANE, np.c_[NORMAL[:10], np.zeros(10)]]},
        "exactly 0 in response 2",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_other_rows_get_the_answer_that_they_would_have_alone(case):
    clean, contaminated, class_name = CASES[case]
    n = len(clean["y"])
    expected, result = (lmp.compare(**data, draws=40, chains=2) for data in (clean, contaminated))
    assert result.prior == expected.prior
    assert result.stability.equals(expected.stability)
    assert result.summary.equals(expected.summary)
    assert "a class of its own" in result.notes[0]
    for fit, alone in zip(result.fits.values(), expected.fits.values(), strict=True):
        assert fit.excluded.tolist() == [""] * n + [class_name] * (len(fit.y) - n)
        for name in ("best_partition", "certainty", "latent_mean", "positions"):
            assert len(getattr(fit, name)) == len(contaminated["y"])
            np.testing.assert_allclose(getattr(fit, name)[:n], getattr(alone, name), atol=1e-9)
        assert set(fit.best_partition[n:]) == {alone.best_partition.max() + 1}
        np.testing.assert_array_equal(fit.coclustering[:n, :n], alone.coclustering)
        assert not fit.coclustering[:n, n:].any() and fit.coclustering[n:, n:].all()
        np.testing.assert_array_equal(fit.loo.pointwise[:n], alone.loo.pointwise)
        assert np.isnan(fit.loo.pointwise[n:]).all() and fit.loo.minus(fit.loo).elpd == 0
        low, high = fit.latent_interval()
        assert np.all((low <= fit.latent_mean)[n:] & (fit.latent_mean <= high)[n:])
        draw = fit.mixtures(2)[0]
        np.testing.assert_allclose(
            draw.atoms[draw.labels[n:], -1], fit.latent_mean.reshape(len(low), -1)[n:, -1]
        )


@pytest.mark.parametrize("case", ["outlier in x", "known errors", "plane", "60% zeros"])
@pytest.mark.slow
def test_every_figure_is_drawn_and_the_partition_table_has_every_row(case):
    _, contaminated, class_name = CASES[case]
    y = contaminated["y"]
    y_labels = ("a", "b")[: y.ndim]
    data = lmp.Dataset("data", y_label="a", labels=np.arange(len(y)), y_labels=y_labels, **contaminated)
    result = lmp.compare(data.observations, draws=40, chains=2)
    assert {"data", "clustering"} <= set(plots(result, data))
    assert {"data", "pairs"} <= set(plots(result.fits["local-mass", "calibrated"], data))
    assert "outside the mixture" in data_and_fit(data, result.prior, result.fits).caption
    table = build_partition_table(data, result)
    assert len(table) == len(y) and table["outside the mixture"].iloc[-1] == class_name


def test_a_prior_built_explicit_prior_and_the_option_keep_every_row():
    y = np.r_[TWO_GROUPS, 999]
    explicit_prior = lmp.Prior(theta=1, tau2=lmp.InverseGamma(2, 20), v2=1)
    for prior in (
        explicit_prior,
        lmp.calibrate(y, keep_outliers=True),
        lmp.calibrate(y, recipe="paper-location"),
    ):
        fit = lmp.sample(y, prior, draws=50)
        assert not fit.excluded.any() and fit.draws["tau2"].median() > 1e4
        assert "row 21 (999)" in fit.notes[0] and "kept in the mixture" in fit.notes[0]


@pytest.mark.parametrize("fill", [1e20, -3.4e38])
@pytest.mark.parametrize("case", ["outlier", "off the line", "outlier in x", "known errors", "plane"])
def test_a_kept_value_that_would_swallow_the_other_rows_digits_is_refused_by_name(case, fill):
    data = {name: values.copy() for name, values in CASES[case][1].items()}
    data["x" if case == "outlier in x" else "y"][-1] = fill
    with pytest.raises(lmp.InputError, match=rf"too far to be fitted with them: row {len(data['y'])} \("):
        lmp.calibrate(**data, keep_outliers=True)


def test_outliers_do_not_mask_one_another_and_are_named_by_their_labels():
    names = np.array([*map(str, range(20)), "a", "b", "c"])
    data = validate_observations([*TWO_GROUPS, 52, 53, 610], names=names)
    assert "a (52), b (53) and c (610)" in lmp.sample(data, lmp.calibrate(data), draws=8).notes[0]


def test_a_small_far_group_is_a_cluster():
    y = np.r_[NORMAL, 500 + NORMAL[:6]]
    fit = lmp.sample(y, lmp.calibrate(y), draws=100)
    assert not fit.excluded.any() and np.bincount(fit.best_partition)[-1] == 6


def test_the_arviz_export_numbers_rows_as_they_were_given():
    y = np.r_[999, TWO_GROUPS]
    tree = lmp.sample(y, lmp.calibrate(y), draws=20).to_arviz()
    assert tree["excluded_data"]["y"].to_series().to_dict() == {0: 999}
    for group in ("observed_data", "log_likelihood"):
        assert tree[group]["row"].to_numpy().tolist() == list(range(1, 21))


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(st.integers(0, 10**6), st.integers(2, 200), st.integers(-18, 18), st.integers(-100, 100))
@example(1588, 153, 0, 0)  # two values lie equally far out, on either side
def test_exclusion_is_idempotent_and_independent_of_units_and_order(seed, n, power, shift):
    rng = np.random.default_rng(seed)
    y = np.r_[(4 * rng.standard_cauchy(n)).round(), -1, 1]
    order = rng.permutation(y.size)
    data = validate_observations(y)
    moved = validate_observations(2.0**power * (y[order] + shift))
    assert sorted(y[data.inlier_rows]) == sorted(y[order][moved.inlier_rows])
    assert data.inliers.excluded_classes == []


@pytest.mark.parametrize("n", [5, 10, 30, 300])
def test_normal_samples_rarely_lose_a_row(n):
    samples = np.random.default_rng(n).normal(size=(500, n))
    assert sum(bool(validate_observations(y).excluded_classes) for y in samples) <= 5


@pytest.mark.slow
@pytest.mark.parametrize("structure", ["local-mass", "independence"])
def test_a_kept_outlier_in_x_leaves_the_slope_and_has_a_repeatable_or_marked_score(structure):
    data = CASES["outlier in x"][1]
    prior = lmp.calibrate(**data, structure=structure, keep_outliers=True)
    fits = [lmp.sample(data["y"], prior, data["x"], seed=seed) for seed in range(3)]
    assert all(fit.draws["slope"].mean() == pytest.approx(2, abs=0.15) for fit in fits)
    unmarked = [fit.loo.pointwise[-1] for fit in fits if not fit.loo.unsure[-1]]
    assert not unmarked or np.ptp(unmarked) < 5
