"""Clusters with their own spread, in one dimension and in several."""

from dataclasses import replace

import naive
import numpy as np
import pytest
from reference_models import assert_extended_case_matches, load_extended_cases
from scipy import special, stats
from test_joint_distribution import BASE as JOINT
from test_joint_distribution import assert_preserved

import lmpcore as lmp
from lmpcore.likelihoods.normal_inverse_wishart import NormalInverseWishart
from lmpcore.likelihoods.normal_inverse_wishart.transition import HeavyAtomTransition

RNG = np.random.default_rng(0)
GROUPS = np.repeat([1, 2, 3], [40, 25, 15])
PLANE = np.array([[0, 0], [9, 2], [15, -9]])[GROUPS - 1] + RNG.normal(size=(80, 2)) * [1, 0.6]
SMALL = np.array([[-1.4, -0.9], [-1.1, -1.2], [-0.1, 0.4], [0.3, 0.6], [2.9, -1.5]])
FIXED = lmp.Prior(structure="independence", spread="own", theta=0.8, sigma=0.2, mu=(0.2, 0), tau2=3, v2=0.3)


def compute_log_evidence(points, prior, rounding_variance=0.0):
    """Of one cluster, by the matrix-t law that its members have together."""
    (size, d), m = points.shape, prior.spread_df
    offsets, rows = points - prior.mu, np.eye(size) + prior.tau2 / prior.v2
    before = (m - 2) * prior.v2 * np.eye(d)
    after = (
        before
        + offsets.T @ np.linalg.solve(rows, offsets)
        + size * np.diag(np.broadcast_to(rounding_variance, d))
    )

    def compute_log_normalizer(scale, df):
        return special.multigammaln(df / 2, d) - df / 2 * np.linalg.slogdet(scale)[1]

    rest = size * d / 2 * np.log(np.pi) + d / 2 * np.linalg.slogdet(rows)[1]
    return compute_log_normalizer(after, m + d - 1 + size) - compute_log_normalizer(before, m + d - 1) - rest


def compute_joint_by_partition(points, prior, rounding_variance=0.0):
    labels = list(naive.enumerate_partitions(len(points)))
    return labels, np.array(
        [
            naive.compute_partition_probability(p, prior.theta, prior.sigma)
            * np.exp(
                sum(compute_log_evidence(points[np.equal(p, j)], prior, rounding_variance) for j in set(p))
            )
            for p in labels
        ]
    )


def fit_own_spread(y, draws=400, **choices):
    return lmp.sample(y, lmp.calibrate(y, spread="own", **choices), draws=draws)


@pytest.mark.slow
@pytest.mark.parametrize("case", load_extended_cases("own"))
def test_reference_posteriors(case):
    assert_extended_case_matches(case)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("n", "d", "structure", "sigma"),
    [
        (10, 1, "local-mass", 0.4),
        (130, 1, "independence", 0.0),
        (10, 3, "tilted", 0.3),
        (130, 2, "local-mass", 0.0),
    ],
)
def test_the_joint_distribution(n, d, structure, sigma):
    middle = {"mu": (0,) * d, "middle": 1.6} if d > 1 else {}
    prior = replace(JOINT, spread="own", structure=structure, sigma=sigma, **middle)
    # Clusters that overlap are those that the split and merge moves act on.
    prior = replace(prior, tau2=0.6 if structure == "tilted" else lmp.InverseGamma(2.5, 1.5))
    assert_preserved(prior, n, None, np.random.default_rng(0))


@pytest.mark.slow
@pytest.mark.parametrize("rounding", [(), (1.5, 0.5)])
def test_the_partition_against_enumeration_with_and_without_rounding(rounding):
    labels, joint = compute_joint_by_partition(SMALL, FIXED, np.square(rounding or 0) / 12)
    k = lmp.sample(SMALL, replace(FIXED, rounding=rounding), draws=2000, chains=64).by_chain["k"]
    naive.assert_mean(k.mean(axis=1), (np.max(labels, axis=1) + 1) @ joint / joint.sum())


@pytest.mark.slow
def test_births_and_deaths_against_enumeration_with_rounding(monkeypatch):
    monkeypatch.setattr(NormalInverseWishart, "select_transition", lambda *_: HeavyAtomTransition())
    labels, joint = compute_joint_by_partition(SMALL, FIXED, np.square([1.5, 0.5]) / 12)
    fit = lmp.sample(SMALL, replace(FIXED, rounding=(1.5, 0.5)), draws=300, chains=32, threads=1)
    assert fit.acceptance_rates["birth_death"] > 0.05
    naive.assert_mean(fit.by_chain["k"].mean(axis=1), (np.max(labels, axis=1) + 1) @ joint / joint.sum())


@pytest.mark.slow
def test_leaving_one_out_and_predicting_against_enumeration():
    def compute_evidence(points):
        return compute_joint_by_partition(points, FIXED)[1].sum()

    fits = [lmp.sample(SMALL, FIXED, draws=300, seed=seed) for seed in range(30)]
    exact = [np.log(compute_evidence(SMALL) / compute_evidence(np.delete(SMALL, i, 0))) for i in range(5)]
    naive.assert_mean([fit.loo.pointwise for fit in fits], exact)
    scores = np.linspace(-4.5, 4.5, 31)
    joint = [compute_evidence(np.vstack([SMALL, [np.sinh(z), 0.5]])) * np.cosh(z) for z in scores]
    marginal = np.trapezoid(joint, scores) / compute_evidence(SMALL)
    naive.assert_mean([fit.predictive_density([0.5], coordinate=1)[0] for fit in fits], marginal)
    points = np.array([[0.0, 0.5], [2.0, -1.0], [-3.0, 1.0]])
    expected = [compute_evidence(np.vstack([SMALL, point])) / compute_evidence(SMALL) for point in points]
    naive.assert_mean([fit.predictive_density(points) for fit in fits], expected)
    with pytest.raises(lmp.InputError, match="m × 2 points"):
        fits[0].predictive_density(points, coordinate=1)


def test_intervals_and_covariances_of_a_lone_cluster_are_the_conjugate_ones():
    fit = lmp.sample(SMALL, replace(FIXED, theta=1e-9, sigma=0), draws=1000)
    kappa, offsets = 0.1 + 5, SMALL - FIXED.mu
    psi = 0.9 * np.eye(2) + offsets.T @ offsets - np.outer(offsets.sum(0), offsets.sum(0)) / kappa
    law = stats.t(10, FIXED.mu + offsets.sum(0) / kappa, np.sqrt(np.diag(psi) / 10 / kappa))
    levels = law.cdf(np.array(fit.latent_interval(0.8))[:, 0])
    naive.assert_within_error(levels, [[0.1], [0.9]], np.sqrt(0.09 / 4000))
    new = stats.t(10, law.mean(), law.std() * np.sqrt(0.8 * (1 + kappa)))
    np.testing.assert_allclose(fit.predictive_interval(0.9), new.interval(0.9), atol=1e-3)
    naive.assert_mean([one.covariances[0] for one in fit.mixtures(4000)], psi / 8)


def test_the_default_prior():
    prior = lmp.calibrate(PLANE)
    within = sum(np.cov(PLANE[g == GROUPS].T) * (np.sum(g == GROUPS) - 1) for g in (1, 2, 3)) / 77
    assert (prior.spread, prior.tau2) == ("own", lmp.InverseGamma(10, 9))
    assert prior.mu == pytest.approx(PLANE.mean(0))
    assert np.mean(PLANE.var(axis=0, ddof=1) / np.square(prior.scales)) == pytest.approx(1)
    assert prior.scales[0] / prior.scales[1] == pytest.approx(np.sqrt(within[0, 0] / within[1, 1]))
    eigenvalues = np.linalg.eigvalsh(within / np.outer(prior.scales, prior.scales))
    assert prior.v2.scale == pytest.approx(stats.hmean(eigenvalues))
    assert naive.compute_middle_probability(prior, 1.0) == pytest.approx(0.68)
    line = lmp.calibrate(PLANE[:, 0], spread="own")
    assert naive.compute_middle_probability(line, PLANE[:, 0].var(ddof=1)) == pytest.approx(0.68)


def test_rescaling_one_column_changes_no_cluster():
    plain, moved = fit_own_spread(PLANE), fit_own_spread(PLANE * [2**-30, 2**20] + [0, 2**30])
    assert plain.best_partition.tolist() == moved.best_partition.tolist() == GROUPS.tolist()
    assert np.abs(plain.coclustering - moved.coclustering).mean() < 0.01
    assert moved.loo.elpd - 80 * np.log(2**10) == pytest.approx(plain.loo.elpd, abs=0.5)


@pytest.mark.slow
@pytest.mark.parametrize(("d", "groups", "size"), [(2, 12, 25), (5, 6, 40), (10, 4, 60)])
def test_planted_groups_are_found_from_every_start(d, groups, size):
    rng, planted = np.random.default_rng(0), np.repeat(range(groups), size)
    grid = 12 * np.c_[planted % 4, planted // 4]
    y = rng.normal(size=(planted.size, d)) + grid @ rng.normal(size=(2, d))
    fit = fit_own_spread(y, draws=None)
    assert fit.converged
    assert (
        np.unique(np.c_[planted, fit.best_partition], axis=0).shape[0] == fit.best_partition.max() == groups
    )


@pytest.mark.slow
def test_unequal_spreads_need_no_extra_clusters_and_score_better():
    y = stats.norm([[0], [5]], [[0.15], [1.5]]).ppf((np.arange(100) + 0.5) / 100).ravel()
    own, common = fit_own_spread(y), lmp.sample(y, lmp.calibrate(y), draws=400)
    assert own.best_partition.max() == 2 < common.best_partition.max()
    lead = own.loo.minus(common.loo)
    assert lead.elpd > 2 * lead.se


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(1000,), (400, 2)])
def test_rounded_values_are_one_cluster_as_their_source_is(shape):
    fit = fit_own_spread(np.random.default_rng(0).normal(20, 1.5, shape).round())
    assert fit.best_partition.max() == 1 and "rounded" in fit.notes[0]


AWKWARD = {
    "nearly collinear": (np.c_[PLANE[:, 0], 2 * PLANE[:, 0] + 1e-9 * RNG.normal(size=80)], GROUPS),
    "an outlier": (np.vstack([PLANE, [1e9, 1e9]]), np.append(GROUPS, 4)),
    "fewer rows than columns": (RNG.normal(size=(4, 10)), None),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_degenerate_data_give_finite_and_correct_results(name):
    y, groups = AWKWARD[name]
    result = lmp.compare(y, draws=200, structures=["independence", "tilted"])
    assert np.isfinite(result.stability.to_numpy()).all() and np.isfinite(result.summary["loo"]).all()
    for fit in result.fits.values():
        assert fit.latent_mean.shape == y.shape and np.isfinite(fit.latent_interval()).all()
    found = result.fits["independence", "calibrated"].best_partition
    assert groups is None or found.tolist() == groups.tolist()


@pytest.mark.parametrize(
    ("cause", "call"),
    [
        ("with a covariate", lambda: lmp.calibrate(PLANE[:, 0], PLANE[:, 1], spread="own")),
        ("with known standard errors", lambda: lmp.calibrate(PLANE[:, 0], se=GROUPS, spread="own")),
        ("errors cannot be fitted in 2 dimensions", lambda: lmp.compare(PLANE, se=GROUPS)),
        ("covariate cannot be fitted in 2 dimensions", lambda: lmp.compare(PLANE, x=GROUPS)),
        ("its own spread", lambda: lmp.calibrate(PLANE, spread="common")),
        ("Column 2 of y is constant", lambda: lmp.calibrate(PLANE * [1, 0])),
        ("11 columns", lambda: lmp.calibrate(RNG.normal(size=(30, 11)))),
        ("2 dimensions and the centre μ has 1", lambda: lmp.sample(PLANE, lmp.calibrate(PLANE[:, 0]))),
        ("looks like counts", lambda: lmp.calibrate(np.repeat([[0.0, 0], [5, 7]], 30, axis=0))),
        ("radius", lambda: replace(FIXED, middle=(-1, 1))),
        ("scales has 1 entries", lambda: replace(FIXED, scales=(1,))),
        ("degrees of freedom is 2", lambda: replace(FIXED, spread_df=2)),
    ],
)
def test_refusals(cause, call):
    with pytest.raises(lmp.InputError, match=cause):
        call()
