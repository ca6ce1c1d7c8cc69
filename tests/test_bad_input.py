"""Bad input to each public function of the core gives a ValueError that names the cause."""

# mypy: disable-error-code="arg-type, list-item"
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import lmpcore as lmp
from lmpcore.exact.restaurant import seat_customers, seating_probabilities, thinned_urn_means
from lmpcore.textbook.random_measure import draw_stick_weights

Y, X = np.array([1.0, 2.0, 4.0, 8.0]), np.array([0.0, 1.0, 0.0, 2.0])
PRIOR = lmp.Prior(theta=1, tau2=4, v2=1)
RNG = np.random.default_rng(0)


@cache
def build_comparison():
    return lmp.compare(Y, draws=8)


CASES = [
    ("n is 0", lambda: lmp.cluster_count_pmf(0, 1)),
    ("whole number", lambda: lmp.cluster_count_pmf(2.5, 1)),
    ("mass M.*positive", lambda: lmp.cluster_count_pmf(5, 0)),
    ("exceed −σ", lambda: lmp.cluster_count_pmf(5, -0.5, 0.5)),
    ("σ is 1", lambda: lmp.cluster_count_pmf(5, 1, 1)),
    ("p0.*probability", lambda: lmp.cluster_count_pmf(5, 1, 0, 0)),
    ("p0.*too small", lambda: lmp.cluster_count_pmf(5, 1, 0, 1e-310)),
    ("InverseGamma", lambda: lmp.conditional_count_pmf(5, lmp.InverseGamma(2, 2))),
    ("largest n is 5,001", lambda: lmp.prior_curves(5001, 1, 0, 0.5, 0.2)),
    ("θ is nan", lambda: lmp.prior_curves(5, np.nan, 0, 0.5, 0.2)),
    ("p0_wide", lambda: lmp.prior_curves(5, 1, 0, 0.5, 1.2)),
    ("θ is Gamma", lambda: lmp.limiting_mean(lmp.Gamma(1, 1), 0.5, 0.5)),
    ("3 and 2 entries", lambda: lmp.total_variation(np.ones(3) / 3, np.ones(2) / 2)),
    ("not a pmf", lambda: lmp.count_moments(np.array([0, 2, 3]))),
    ("exactly one", lambda: lmp.elicit_gamma(30, 4)),
    ("exactly one", lambda: lmp.elicit_gamma(30, 4, 3, shape=2)),
    ("variance of K is -1", lambda: lmp.elicit_gamma(30, 4, -1)),
    ("shape is 0", lambda: lmp.elicit_gamma(30, 4, shape=0)),
    ("n is 1", lambda: lmp.elicit_gamma(1, 1, 1)),
    ("shape is -1", lambda: lmp.Gamma(-1, 1)),
    ("scale is inf", lambda: lmp.InverseGamma(1, np.inf)),
    ("log_sd is 0", lambda: lmp.LogNormal(1, 0)),
    ("variance is 0", lambda: lmp.Normal(0, 0)),
    ("variance is -1", lambda: lmp.BaseMeasure(-1)),
    ("'cauchy'", lambda: lmp.BaseMeasure(family="cauchy")),
    ("degrees of freedom is 2", lambda: lmp.BaseMeasure(family="student-t", df=2)),
    ("dimensions is 0", lambda: lmp.BaseMeasure(dimensions=0)),
    ("empty", lambda: lmp.BaseMeasure().probability((1, 1))),
    ("not an interval", lambda: lmp.BaseMeasure().probability([])),
    ("not an interval", lambda: lmp.BaseMeasure().probability([(0, 1), (2,)])),
    ("σ is 1", lambda: seating_probabilities(np.array([1]), 1, 1)),
    ("p0", lambda: seating_probabilities(np.array([1]), 1, 0, 2)),
    ("customers is -1", lambda: seat_customers(-1, 1, 0, RNG)),
    ("sticks is -1", lambda: draw_stick_weights(-1, 1, 0, RNG)),
    ("p0", lambda: thinned_urn_means(5, 1, 0, 0)),
    ("'local'", lambda: replace(PRIOR, structure="local")),
    ("τ² is -1", lambda: replace(PRIOR, tau2=-1)),
    ("v² cannot have the prior Gamma", lambda: replace(PRIOR, v2=lmp.Gamma(1, 1))),
    ("empty", lambda: replace(PRIOR, middle=(2, 1))),
    ("middle's probability is 68", lambda: replace(PRIOR, middle_prob=68)),
    ("a Normal prior for the intercept", lambda: replace(PRIOR, coefficients=(lmp.Normal(0, 1),))),
    ("'best'", lambda: lmp.calibrate(Y, recipe="best")),
    ("for a regression", lambda: lmp.calibrate(Y, recipe="paper-mammals")),
    ("Both θ", lambda: lmp.calibrate(Y, theta=1, clusters=2)),
    ("x has 3 values", lambda: lmp.calibrate(Y, X[:3])),
    ("x is constant", lambda: lmp.calibrate(Y, np.ones(4))),
    ("exactly on a line", lambda: lmp.calibrate(Y, 2 * Y)),
    ("middle's lower end is", lambda: lmp.calibrate(Y, middle=[(0, 1), (2, 3)])),
    ("Give a Prior", lambda: lmp.sample(Y, None)),
    ("both x and", lambda: lmp.sample(Y, PRIOR, X)),
    ("both x and", lambda: lmp.sample(Y, lmp.calibrate(Y, X))),
    ("draws per chain is 0", lambda: lmp.sample(Y, PRIOR, draws=0)),
    ("draws per chain is 1,000,000,000", lambda: lmp.sample(Y, PRIOR, draws=1e9)),
    ("chains is 0", lambda: lmp.sample(Y, PRIOR, chains=0)),
    ("threads is 0", lambda: lmp.sample(Y, PRIOR, threads=0)),
    ("seed is -1", lambda: lmp.sample(Y, PRIOR, seed=-1)),
    ("within a factor 1e100", lambda: lmp.sample(Y, replace(PRIOR, v2=1e-200))),
    ("inflation is 0", lambda: lmp.compare(Y, inflation=0)),
    ("Give a Prior", lambda: lmp.compare(Y, X)),
    ("'fit'", lambda: build_comparison().winner("fit")),
    ("'fit'", lambda: build_comparison().verdict("fit")),
    ("Give a Prior", lambda: lmp.sweep(Y, X)),
    ("list of names", lambda: lmp.compare(Y, structures="independence")),
    ("'local'", lambda: lmp.sweep(Y, structures=["local"])),
    (
        "probability is 95",
        lambda: build_comparison().fits["independence", "inflated"].predictive_interval(95),
    ),
    ("Leave out se", lambda: build_comparison().fits["independence", "inflated"].predictive_interval(se=1)),
    ("'mu'", lambda: lmp.sweep(Y, over="mu")),
    ("points in a sweep is 0", lambda: lmp.sweep(Y, values=[])),
    ("points in a sweep is 51", lambda: lmp.sweep(Y, values=range(1, 52))),
    ("values is 25", lambda: lmp.sweep(Y, values=25)),
    ("σ is 1", lambda: lmp.sweep(Y, over="sigma", values=[0, 1])),
    ("middle.*is -1", lambda: lmp.sweep(Y, over="middle", values=[-1])),
]


@pytest.mark.parametrize(("cause", "call"), CASES, ids=[cause for cause, _ in CASES])
def test_the_cause_is_named(cause, call):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize("name", ["x", "se"])
def test_a_column_beside_observations_is_not_dropped_in_silence(name):
    data = lmp.load_dataset("bcg-latitude")
    assert lmp.calibrate(data.observations, **{name: getattr(data, name)}) == data.prior
    with pytest.raises(lmp.InputError, match=f"carries its own {name}"):
        lmp.calibrate(data.observations, **{name: 2 * getattr(data, name)})
