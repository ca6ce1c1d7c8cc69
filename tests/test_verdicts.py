"""The verdict answers the user's question first, and does not hide what prediction pays."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate

import lmpcore as lmp
from lmpapp.export.result_summaries import summarize_comparison
from lmpcore.experiments.change_scale import Limits, classify_dependence, compute_limits, describe_direction
from lmpcore.experiments.verdicts import build_headline, describe_disagreement, list_remarks
from lmpcore.formatting import format_number

MAMMALS = lmp.load_dataset("mammals")
NEWCOMB = lmp.load_dataset("newcomb").y


def make_row(per_pair, net=1.0, together=0.4, **others):
    unchanged = {f"{name}{end}": 0.001 for name in ("estimation", "prediction_tv") for end in ("", "_noise")}
    clustering = {"clustering": 1000 * per_pair, "clustering_noise": 0.1, "clustering_per_pair": per_pair}
    shares = {"together_calibrated": together, "together": together + net * per_pair}
    return unchanged | clustering | shares | {"interval_ratio": 1.0, "outside_share": 0.02} | others


@pytest.mark.parametrize(
    ("local", "independent", "opening", "ending"),
    [
        (0.002, 0.008, "The prior's vagueness matters little", "somewhat under local mass and independence."),
        (0.02, 0.0201, "The prior's vagueness matters little", "somewhat under local mass and independence."),
        (0.09, 0.22, "Local mass is more stable here", "more under independence."),
        (0.08, 0.01, "Independence is more stable here", "more under local mass."),
        (0.25, 0.27, "None of these priors is stable here", "strongly under local mass and independence."),
        (0.07, 0.0701, "No structure is clearly", "by similar amounts under local mass and independence."),
        (0.07, 0.08, "No structure is clearly", "by similar amounts under local mass and independence."),
    ],
)
def test_the_headline_is_one_sentence_that_follows_the_changes(local, independent, opening, ending):
    headline = build_headline({"local-mass": make_row(local), "independence": make_row(independent)}, 25)
    assert headline.startswith(opening) and headline.endswith(ending) and ". " not in headline


@given(st.sampled_from([(0.02, 0.1), (0.02, 0.06), (0.002, 0.02), (0.1, 0.2), (0.06, 0.07)]), st.data())
def test_monte_carlo_error_around_a_limit_does_not_change_the_headline(changes, data):
    def build_headline_with_errors(errors):
        rows = [
            make_row(change + error, clustering_noise=3)
            for change, error in zip(changes, errors, strict=True)
        ]
        return build_headline(dict(zip(("local-mass", "independence"), rows, strict=True)), 25)

    errors = [data.draw(st.floats(-min(change, 0.0059), 0.0059)) for change in changes]  # two noise floors
    assert build_headline_with_errors(errors) == build_headline_with_errors([0, 0])


def test_a_measure_that_contradicts_the_clustering_is_a_remark():
    rows = {"local-mass": make_row(0.01, estimation=0.3), "independence": make_row(0.2)}
    assert list_remarks(rows) == ["The estimates change less under independence."]


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        (make_row(0.08), "the chance rises"),
        (make_row(0.08, -1), "the chance falls"),
        (make_row(0.08, 0), "some rise, some fall"),
        (make_row(0.08, clustering_noise=30), "within noise"),
    ],
)
def test_the_direction_follows_the_net_change(row, expected):
    assert describe_direction(row) == expected


@given(st.sampled_from(Limits()), st.floats(0.95, 1.05), st.floats(0, 20))
def test_a_change_that_prints_as_a_limit_gets_no_grade_of_one_side(limit, factor, noise):
    row = make_row(limit * factor, clustering_noise=noise)
    if format_number(limit * factor, 2) == format_number(limit, 2):
        assert classify_dependence(row, Limits()) not in ("hardly", "somewhat", "strongly")


@given(st.floats(0.01, 0.2), st.floats(-2, 2), st.floats(-2, 2), st.floats(0.1, 5))
def test_estimates_within_two_noise_floors_of_one_change_share_a_grade(change, first, second, noise):
    grades = {"at most somewhat": "hardly somewhat", "at least somewhat": "somewhat strongly"}
    rows = [
        make_row(change + 0.999 * error * noise / 1000, clustering_noise=noise) for error in (first, second)
    ]
    words = [classify_dependence(row, Limits()) for row in rows]
    assert set.intersection(*(set(grades.get(word, word).split()) for word in words))


def test_the_limits_shrink_where_few_pairs_share_a_cluster():
    rows = [make_row(0.0002, together=0.007), make_row(0.007, together=0.007)]
    assert [classify_dependence(row, compute_limits(rows)) for row in rows] == ["hardly", "strongly"]


@pytest.mark.parametrize(
    ("tilted", "expected"),
    [
        (0.04, "Local mass and the tilted prior are more"),
        (0.07, "Local mass is more stable here"),
    ],
)
def test_of_leaders_that_tie_only_those_that_earn_it_are_called_stable(tilted, expected):
    changes = {"local-mass": 0.03, "independence": 0.095, "tilted": tilted}
    rows = {name: make_row(change, clustering_noise=15) for name, change in changes.items()}
    assert expected in build_headline(rows, 25)


def test_where_both_collapse_neither_is_called_stable():
    result = lmp.compare(MAMMALS.y, MAMMALS.prior, MAMMALS.x, inflation=1e4)
    assert "None of these priors is stable" in result.verdict() and "more stable" not in result.verdict()
    first, second = (result.fits["independence", stage].coclustering for stage in ("calibrated", "inflated"))
    per_pair = np.abs(first - second)[np.triu_indices(62, 1)].mean()
    assert result.stability.at["independence", "clustering_per_pair"] == pytest.approx(per_pair)
    assert f"{per_pair:.2f} under independence" in result.verdict()


def test_the_cost_in_prediction_is_shown():
    prior = lmp.calibrate(NEWCOMB)
    result = lmp.compare(NEWCOMB, replace(prior, theta=prior.theta.mean), inflation=1e4)
    assert summarize_comparison(result).rows[0].cells[1].text.endswith("times as wide")
    assert result.stability.at["local-mass", "interval_ratio"] > 10
    grid = np.sinh(np.linspace(-10, 10, 8001))
    for key, fit in result.fits.items():
        cdf = integrate.cumulative_trapezoid(fit.predictive_density(grid), grid, initial=0)
        row = result.summary.loc[key]
        assert fit.predictive_interval(0.95) == (row["predictive_low"], row["predictive_high"])
        np.testing.assert_allclose(
            np.interp(fit.predictive_interval(0.95), grid, cdf), [0.025, 0.975], atol=1e-4
        )
        inside = np.diff(np.interp([fit.mixture_fit.y.min(), NEWCOMB.max()], grid, cdf))[0]
        assert row["outside_share"] == pytest.approx(1 - inside, abs=1e-4)


@pytest.mark.slow
def test_one_normal_has_no_cluster_structure_and_the_verdict_says_so():
    result = lmp.compare(np.random.default_rng(0).normal(size=200))
    assert result.headline.endswith("these data show no distinct clusters.")
    assert lmp.compare(lmp.load_dataset("galaxies").y).headline.endswith("under independence.")


@pytest.mark.slow
def test_a_disagreement_between_calibrated_fits_comes_first():
    # The base gives this middle a hundredth of `middle_prob`, so local mass multiplies θ by about 100.
    y = np.repeat([-3, 3], 15) + np.random.default_rng(0).normal(size=30)
    prior = lmp.Prior(theta=0.3, tau2=9, v2=1, middle=(-0.02, 0.02), middle_prob=0.5)
    assert lmp.compare(y, prior).verdict().startswith("The structures disagree before any inflation")


def test_a_slope_that_differs_between_structures_is_a_disagreement():
    names = ("local-mass", "independence")
    assert "slope differs by 40" in describe_disagreement({names: make_row(0.001, slope=40, slope_noise=0.1)})
    assert describe_disagreement({names: make_row(0.05, slope=0.5, slope_noise=0.1)}) == ""


def test_without_inflation_the_headline_does_not_judge_the_prior():
    rows = {"local-mass": make_row(0.003), "independence": make_row(0.006)}
    assert build_headline(rows, 1).startswith("Nothing was inflated")
