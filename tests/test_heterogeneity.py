"""The default prior and the reported clusters where the groups' true effects vary smoothly."""

import numpy as np
import pytest
from scipy import stats

import lmpcore as lmp
from lmpcore.experiments.check.answer import describe_clusters
from lmpcore.model.calibration import DEFAULT_CLUSTERS_MEAN, choose_default_cluster_mean
from lmpcore.model.heterogeneity import estimate_heterogeneity_ratio
from lmpcore.model.observations import validate_observations

ROWS_PER_GROUP = 4  # with a noise sd of 2, a group's standard error is 1


def simulate_groups(effects, rng, slope_count=2):
    """Return rows whose covariates are constant within groups, and have slopes of 0."""
    groups = np.repeat(np.arange(effects.size), ROWS_PER_GROUP)
    x = rng.normal(size=(effects.size, slope_count))[groups] if slope_count else None
    return validate_observations(rng.normal(effects[groups], 2), x, groups=groups)


def fit_default(data):
    return lmp.sample(data, lmp.calibrate(data), draws=200, chains=2)


def test_slopes_between_precisely_measured_groups_agree_with_least_squares():
    """With balanced groups, least squares on their means is the normal mixed model's exact answer."""
    rng = np.random.default_rng(0)
    shifts = []
    width_ratios = []
    for _ in range(15):
        data = simulate_groups(rng.normal(0, 8, 30), rng)
        design = np.c_[np.ones(30), data.design[data.first_rows]]
        estimates, squares = np.linalg.lstsq(design, data.observed_by_group)[:2]
        se = np.sqrt(squares / 27 * np.linalg.inv(design.T @ design).diagonal())[1:]
        slopes = fit_default(data).coefficients.iloc[1:]
        shifts += list((slopes["mean"] - estimates[1:]) / se)
        width_ratios += list((slopes["high"] - slopes["low"]) / (2 * stats.t.ppf(0.975, 27) * se))
    assert np.sqrt(np.mean(np.square(shifts))) < 0.4
    assert np.quantile(width_ratios, 0.1) > 0.9 and np.mean(width_ratios) < 1.35


def test_heterogeneity_ratio_is_just_below_the_planted_one():
    rng = np.random.default_rng(0)
    effects = rng.normal(0, 3, 400)
    data = simulate_groups(effects + 100 * (np.arange(400) % 2), rng, 0)
    assert 0.8 < estimate_heterogeneity_ratio(data.group_effects) / effects.std() < 1


def test_more_atoms_need_both_heterogeneity_and_a_covariate_between_groups():
    rng = np.random.default_rng(0)
    for data in (simulate_groups(20.0 * (np.arange(60) % 3), rng), lmp.load_dataset("sleep").observations):
        assert choose_default_cluster_mean(data.group_effects) == DEFAULT_CLUSTERS_MEAN


def test_one_normal_population_is_not_reported_as_clusters():
    rng = np.random.default_rng(0)
    for data in (simulate_groups(rng.normal(0, 5, 60), rng, 0), lmp.load_dataset("sleep").observations):
        fit = fit_default(data)
        assert fit.best_partition.max() > 2 and not fit.has_cluster_structure
        assert describe_clusters(fit).endswith("as those of one normal population would.")


@pytest.mark.parametrize(("gap", "sd"), [(5, 0), (40, 3)])
def test_two_populations_are_reported_as_clusters(gap, sd):
    rng = np.random.default_rng(0)
    assert fit_default(
        simulate_groups(rng.normal(gap * (np.arange(60) % 2), sd), rng, 0)
    ).has_cluster_structure
