"""The posterior explorer: its priors, its sharing of families, its states and its links."""

import re
from itertools import islice
from urllib.parse import parse_qsl

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import lmpcore as lmp
from lmpapp.components.exploration import Exploration
from lmpapp.components.posterior_explorer import PosteriorExplorer
from lmpapp.figures.k_map import plot_k_maps
from lmpapp.pages.shell import Shell
from lmpapp.runtime.run_state import ResultState
from lmpapp.settings.analysis import AnalysisSettings
from lmpapp.settings.explorer_settings import ExplorerSettings
from lmpapp.settings.resolved_analysis import Source
from lmpcore.cancellation import skip_cancellation_check
from lmpcore.model.prior_count import compute_prior_k_pmf


def run_explorer(*arguments, **values):
    view = PosteriorExplorer(*arguments, plots=["clusters", "k"], **values)
    view.wait_for_result()
    assert not view.controller.error
    return view


def test_prior_of_k_matches_a_simulation_of_local_mass():
    prior = lmp.Prior(theta=lmp.Gamma(3, 0.3), tau2=lmp.InverseGamma(4, 3), v2=1).inflated(25)
    rng = np.random.default_rng(0)
    tau2 = prior.tau2.scale / rng.gamma(4, size=50_000)
    thetas = rng.gamma(3, 0.3, tau2.size) * prior.middle_prob / prior.region.compute_probability(tau2)
    k = np.sum(rng.random((20, tau2.size)) < thetas / (thetas + np.arange(20)[:, None]), axis=0)
    assert compute_prior_k_pmf(prior, 20) == pytest.approx(np.bincount(k, minlength=21) / k.size, abs=0.006)
    assert compute_prior_k_pmf(prior.with_structure("tilted"), 20) is None


def test_every_slider_reaches_the_prior_and_the_result_matches_a_direct_fit():
    view = run_explorer(data="batting", inflation=100, mass=2, sigma=0.2, middle=0.5, noise=3)
    data = lmp.load_dataset("batting")
    for estimate in view.output.estimates.values():
        prior = estimate.prior
        assert (prior.theta.mean, prior.sigma) == pytest.approx((2, 0.2))
        assert prior.tau2.scale == pytest.approx(100 * data.prior.tau2.scale)
        assert prior.v2.scale == pytest.approx(3 * data.prior.v2.scale)
        assert np.ptp(prior.middle) == pytest.approx(np.ptp(data.prior.middle) / 2)
        k = lmp.sample(data.y, prior).diagnostics.loc["k"]
        assert abs(estimate.k_mean - k["mean"]) < 4 * np.hypot(estimate.k_mcse, k["mcse"])


@pytest.mark.parametrize(
    "values",
    [{"data": name} for name in ("mammals", "schools", "bcg", "penguins", "newcomb")]
    + [{"data": "acidity", "spread": "own", "tilted": True}],
    ids=str,
)
def test_each_model_draws_the_rows_of_its_mixture(values):
    view = run_explorer(draws=40, **values)
    for structure, estimate in view.output.estimates.items():
        figure = view.plots[f"clusters-{structure}"].figure
        assert figure.layers[1].x.size == estimate.mixture_fit.data.n
        assert ("outside the mixture" in figure.caption) == bool(np.any(estimate.excluded != ""))
        assert all(np.isfinite([layer.x, layer.y]).all() for layer in figure.layers)


def test_families_are_shared_for_bundled_data_only():
    def get_family(**values):
        return run_explorer(AnalysisSettings(draws=40, **values))._exploration.family

    assert get_family(data="schools") is get_family(data="schools", inflation=3)
    upload = (lmp.load_dataset("schools"), Source("schools.csv", b""))
    assert get_family(data="own", upload=upload) is not get_family(data="own", upload=upload)


def test_plots_are_dimmed_while_sampling_or_invalid_and_hidden_for_other_data():
    view = run_explorer(data="batting", draws=40)
    view.sliders.noise = 1000
    assert view.controller.state.has_active_run
    assert view.controller.result_state is ResultState.STALE
    view.sliders.noise = -1
    assert "“Noise prior, times” is -1" in view.controller.error
    assert view.controller.result_state is ResultState.STALE
    view.settings.data = "own"
    assert view.controller.result_state is ResultState.ABSENT


def test_maps_finish_when_the_draws_cannot_cover_every_point():
    exploration = Exploration(AnalysisSettings(data="schools", draws=20, chains=2).build_analysis())
    sliders = ExplorerSettings().get_validated_values()
    max_round_count = 2 * 9 * 6 + 1  # every round adds an anchor, and a point gets at most one
    maps = exploration.iterate_maps(sliders, False, skip_cancellation_check)
    assert 0 < sum(1 for _ in islice(maps, max_round_count + 1)) <= max_round_count


def test_map_contours_lie_at_their_levels():
    inflations = np.geomspace(1, 1e4, 5)
    masses = np.geomspace(0.1, 5, 4)
    k_means = 10 * np.outer(masses, inflations**-0.1)
    labels = plot_k_maps(inflations, masses, {"independence": k_means}, "M")["independence"].layers[-2]
    assert len(labels.texts) > 3
    assert 10 * labels.y * labels.x**-0.1 == pytest.approx([float(text) for text in labels.texts])
    fractions = np.column_stack([np.log(labels.x) / np.log(1e4), np.log(labels.y) / np.log(50)])
    assert pdist(fractions, "chebyshev").min() > 0.1  # no two labels overlap


@pytest.mark.parametrize(
    ("query", "expected_view"),
    [
        ("explorer.mass=2", "explorer"),
        ("sweep.points=5", "sweep"),
        ("sensitivity.view=sweep", "sweep"),
        ("sensitivity.view=explorer&sweep.points=5", "explorer"),
    ],
)
def test_links_select_the_view_and_are_kept(query, expected_view):
    shell = Shell(dict(parse_qsl(f"page=sensitivity&{query}")))
    shell.close_session(None)
    assert list(shell.pages["sensitivity"].views) == [expected_view]
    assert shell.address.query == f"page=sensitivity&{query}"


def test_summary_gives_the_change_from_the_calibrated_prior():
    view = PosteriorExplorer(data="schools", inflation=1, controls=["inflation"], plots=["k"])
    view.wait_for_result()
    calibrated_mean = view.output.estimates["independence"].k_mean
    assert view.output.summary.startswith("The mean number of clusters is")
    view.sliders.inflation = 25
    view.wait_for_result()
    assert view.output.summary.startswith("With a prior 25 times as vague")
    means = re.search(r"from (\S+) to (\S+) under independence", view.output.summary).groups()
    expected = [calibrated_mean, view.output.estimates["independence"].k_mean]
    assert list(map(float, means)) == pytest.approx(expected, abs=0.15)
