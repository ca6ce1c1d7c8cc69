"""Validation, coding and default calibration of counts, groups and several covariates. Nothing is sampled."""

import pickle

import numpy as np
import pandas as pd
import pytest
from planted_problems import make_problem
from scipy import special

import lmpcore as lmp
from lmpcore.errors import CountDataError
from lmpcore.model.covariates import encode_covariates
from lmpcore.model.heterogeneity import compute_required_cluster_mean
from lmpcore.model.observations import validate_observations

COUNTS = [0, 3, 1, 7, 2, 5, 4, 9]
Y = [0.3, 1.9, 1.1, 4.2, 2.0, 6.8, 3.1, 2.2]
X = np.array([[0, 1], [1, 0], [2, 1], [3, 0], [4, 3], [5, 1], [2, 2], [1, 7.0]])
GROUPS = list("aabbccdd")
BINOMIAL = lmp.Prior(likelihood="binomial", theta=1, tau2=lmp.InverseGamma(1, 1), v2=None)
LINE = (lmp.Normal(0, 1),) * 2

REFUSALS = {
    "y is -1 at position 0": lambda: lmp.calibrate([-1, 2], likelihood="poisson"),
    "y is 2.5 at position 1, but a count must be a whole": lambda: lmp.calibrate([1, 2.5], trials=5),
    "y is 9 at position 7, but that row has only 8 trials": lambda: lmp.calibrate(COUNTS, trials=8),
    "trials is 0 at position 1": lambda: lmp.calibrate([1, 0], trials=[3, 0]),
    "trials has 2 values and y has 8": lambda: lmp.calibrate(COUNTS, trials=[9, 9]),
    "counts are limited": lambda: lmp.calibrate([1, 1e13], likelihood="poisson"),
    "exposure is 0 at position 0": lambda: lmp.calibrate([1, 2], exposure=[0, 1]),
    "needs trials": lambda: lmp.sample(COUNTS, BINOMIAL),
    "Leave out trials": lambda: lmp.calibrate(COUNTS, likelihood="poisson", trials=10),
    "Leave out se": lambda: lmp.calibrate(COUNTS, se=Y, exposure=1),
    "'gamma', which is unknown": lambda: lmp.calibrate(COUNTS, likelihood="gamma"),
    "cannot identify a mixture": lambda: lmp.calibrate([0, 1, 1, 0], trials=1),
    "x3 is a linear function of x1 and x2": lambda: lmp.calibrate(Y, np.c_[X, 1 + X @ [2, -1]]),
    "b is constant": lambda: lmp.calibrate(Y, {"a": X[:, 0], "b": np.ones(8)}),
    "x has 31 columns": lambda: lmp.calibrate(np.arange(40), np.eye(40)[:, :31]),
    "x has 7 columns and only 8 rows": lambda: lmp.calibrate(Y, np.eye(8)[:, :7]),
    "id is a factor with 40 levels": lambda: lmp.calibrate(np.arange(40), {"id": np.arange(40).astype(str)}),
    "arm is missing at position 1": lambda: lmp.calibrate(Y, {"arm": ["a", None, *"ababab"]}),
    "exact linear function": lambda: lmp.calibrate(X @ [1, 2], X),
    "the one group 'a'": lambda: lmp.calibrate(Y, groups=["a"] * 8),
    "groups is missing at position 2": lambda: lmp.calibrate(Y, groups=[1, 1, np.nan, 2, 2, 3, 3, 3]),
    "random slopes": lambda: lmp.calibrate(Y, groups=X),
    "determine all 4 group effects": lambda: lmp.calibrate(Y, {"site": GROUPS}, groups=GROUPS),
    "does not vary within the groups": lambda: lmp.calibrate(np.repeat(Y[:4], 2), groups=GROUPS),
    "Groups cannot be fitted in 2 dimensions": lambda: lmp.calibrate(X, groups=GROUPS),
    "Counts cannot be fitted in 2 dimensions": lambda: lmp.calibrate(X, likelihood="poisson"),
    "own spread cannot be fitted with counts, groups": lambda: lmp.calibrate(Y, groups=GROUPS, spread="own"),
    "paper's calibrations": lambda: lmp.calibrate(Y, X, recipe="paper-location"),
    "Give v2=None": lambda: lmp.calibrate(COUNTS, trials=10, v2=1),
    "x has 2 columns and the prior has 2 coefficients": lambda: lmp.sample(
        Y, lmp.Prior(theta=1, tau2=1, v2=1, coefficients=LINE), X
    ),
    "the prior has the binomial": lambda: lmp.sample(validate_observations(COUNTS), BINOMIAL),
    "2 of the 8 groups have no successes or no failures": lambda: lmp.sample(
        COUNTS, BINOMIAL.with_structure("tilted"), trials=9
    ),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_invalid_input_names_its_cause(cause):
    with pytest.raises(lmp.InputError, match=cause):
        REFUSALS[cause]()


def test_low_counts_under_the_normal_model_name_the_likelihoods_for_them():
    counts = np.random.default_rng(0).poisson(0.7, 200)
    for y, expected in ((counts, ("poisson", "binomial")), (np.minimum(counts, 1), ("binomial",))):
        with pytest.raises(CountDataError) as caught:
            lmp.calibrate(y)
        assert pickle.loads(pickle.dumps(caught.value)).likelihoods == expected
    with pytest.raises(lmp.InputError, match="Choose a continuous column"):
        lmp.calibrate(counts - 0.5)


def test_factors_are_coded_against_their_first_level():
    arm = pd.Categorical(["high", "none", "low", "none"], ["unused", "none", "low", "high"])
    x, coding = encode_covariates(pd.DataFrame({"arm": arm, "sex": list("mffm"), "age": [30, 40, 50, 60]}))
    assert coding.terms == ("arm: low vs none", "arm: high vs none", "sex: m vs f", "age")
    assert x.tolist() == [[0, 1, 1, 30], [0, 0, 0, 40], [1, 0, 0, 50], [0, 0, 1, 60]]
    assert coding.encode_rows({"age": 20, "sex": "f", "arm": "low"}).tolist() == [[1, 0, 0, 20]]
    with pytest.raises(lmp.InputError, match="level 'medium', which the fit has not seen"):
        coding.encode_rows({"age": 20, "sex": "f", "arm": "medium"})


def test_the_default_for_counts_is_that_of_known_errors_on_the_link_scale():
    rats = lmp.load_dataset("rats")
    successes, failures = rats.y + 0.5, rats.trials - rats.y + 0.5
    se = np.sqrt(1 / successes + 1 / failures)
    expected = lmp.calibrate(np.log(successes / failures), se=se, keep_outliers=True)
    assert (rats.prior.mu, rats.prior.tau2.scale) == pytest.approx((expected.mu, expected.tau2.scale))
    assert rats.prior.theta == expected.theta


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("likelihood", ["normal", "binomial", "poisson"])
def test_the_quick_fit_finds_planted_slopes_and_group_effects(likelihood, seed):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.arange(600) % 60)
    x = np.c_[rng.normal(size=600), rng.normal(size=60)[groups]]
    effects = rng.normal(size=60) * 0.3
    eta = x @ [0.8, -0.5] + effects[groups]
    y, sizes = {
        "normal": (rng.normal(eta, 0.2), {}),
        "binomial": (rng.binomial(100, special.expit(eta)), {"trials": 100}),
        "poisson": (rng.poisson(30 * np.exp(eta)), {"exposure": 30}),
    }[likelihood]
    data = validate_observations(y, x * [1e-3, 1e4] + 50, groups=groups, **sizes)
    assert np.all(np.abs(data.slopes * [1e-3, 1e4] - [0.8, -0.5]) < [0.04, 0.16])
    assert data.group_names.astype(int).tolist() == pd.unique(groups).tolist()
    # An error in the slope of the group-level covariate moves into the effects.
    identified = effects[groups] + x @ ([0.8, -0.5] - data.slopes * [1e-3, 1e4])
    assert np.corrcoef(data.group_effects.y, identified[data.first_rows])[0, 1] > 0.95


def test_the_pilot_finds_clusters_that_differ_in_two_covariates():
    problems = [make_problem("covariates", seed) for seed in range(100, 120)]
    pilots = [validate_observations(one.y, one.x).group_effects.pilot for one in problems]
    assert sum(one.is_recovered(pilot.labels) for one, pilot in zip(problems, pilots, strict=True)) >= 19


@pytest.mark.parametrize("name", ["rats", "sleep", "epilepsy"])
def test_only_a_group_level_covariate_raises_the_prior_mean_of_k(name):
    data = lmp.load_dataset(name)
    pmf = lmp.cluster_count_pmf(data.observations.group_count, data.prior.theta)
    expected = compute_required_cluster_mean(data.observations.group_effects) if name == "epilepsy" else 4
    assert lmp.count_moments(pmf)[0] == pytest.approx(expected, rel=1e-3)


def test_equal_raw_arrays_share_one_pilot():
    first, second, other = (validate_observations(y).pilot for y in (Y, np.array(Y), Y[::-1]))
    assert first is second is not other


def test_a_subsample_keeps_groups_whole():
    sleep = lmp.load_dataset("sleep")
    subset = sleep.subsampled(55, seed=3)
    assert np.bincount(subset.observations.group_indices).tolist() == [10] * 5
    assert subset.y.tolist() == sleep.y[np.isin(sleep.groups, subset.groups)].tolist()
    assert str(subset.subsample) == "a random subsample of 50 of the 180 rows"


def test_the_bundled_data_match_their_sources():
    rats, sleep, epilepsy = (lmp.load_dataset(name).observations for name in ("rats", "sleep", "epilepsy"))
    assert (rats.n, rats.boundary_group_count) == (71, 14)
    assert (sleep.n, sleep.group_count, epilepsy.n, epilepsy.group_count) == (180, 18, 236, 59)
    assert epilepsy.x_names[0] == "treatment: progabide vs placebo"
