"""Fits and figures that are made once: they equal fresh ones, and differ whenever an input does."""

import gc
import json
import weakref

import numpy as np
import pytest

import lmpcore as lmp
from lmpapp.components.comparison_view import ComparisonView
from lmpapp.components.draining import Draining
from lmpapp.components.live_plot import LivePlot
from lmpapp.components.paradox import TwoValues
from lmpapp.components.prior_explorer import PriorExplorer
from lmpapp.components.restaurant import GivingWay
from lmpapp.figures.animation import build_animation, key_fits_by_inflation
from lmpcore.experiments.comparison import iterate_comparisons
from lmpcore.posterior.fit_cache import FitCache
from lmpcore.posterior.run_options import RunOptions

GALAXIES = lmp.load_dataset("galaxies")


def run_rounds(fit_cache, data=GALAXIES, inflation=25, seed=0, draws=40, chains=4):
    options = RunOptions(draws, chains)
    return list(
        iterate_comparisons(data.observations, data.prior, inflation, seed, options, fit_cache=fit_cache)
    )


def list_shared_stages(first, second):
    return [stage for (structure, stage), fit in first.fits.items() if second.fits[structure, stage] is fit]


@pytest.mark.parametrize(
    ("change", "expected_stages"),
    [
        ({}, ["calibrated", "inflated"] * 2),
        ({"inflation": 3}, ["calibrated"] * 2),
        ({"inflation": 1}, ["calibrated"] * 2),
        ({"seed": 1}, []),
        ({"draws": 44}, []),
        ({"chains": 2}, []),
        ({"data": lmp.load_dataset("batting")}, []),
    ],
)
def test_comparison_reuses_only_equal_fits_and_equals_a_fresh_one(change, expected_stages):
    fit_cache = FitCache()
    first = run_rounds(fit_cache)[-1]
    second = run_rounds(fit_cache, **change)[-1]
    assert list_shared_stages(first, second) == expected_stages
    assert second.stability.equals(run_rounds(None, **change)[-1].stability)


def test_preview_beside_cached_fits_has_equal_frame_counts():
    fit_cache = FitCache()
    first = run_rounds(fit_cache, draws=500)[-1]
    preview, *_ = run_rounds(fit_cache, inflation=3, draws=500)
    assert list_shared_stages(first, preview) == ["calibrated"] * 2
    assert preview.fits["local-mass", "inflated"].draws_per_chain < 500
    animation = build_animation(key_fits_by_inflation(preview.fits, 3), preview=True)
    assert len({len(sequence.frames) for sequence in animation.sequences.values()}) == 1


def test_fit_cache_holds_no_previews():
    fit_cache = FitCache()
    options = RunOptions(500)
    preview = next(
        iterate_comparisons(GALAXIES.observations, GALAXIES.prior, 25, 0, options, fit_cache=fit_cache)
    )
    final = run_rounds(fit_cache, draws=500)[-1]
    assert list_shared_stages(preview, final) == []


def test_fit_cache_keeps_a_fit_in_memory_only_while_it_retains_fits():
    fit_cache = FitCache()
    with fit_cache.retain_fits():
        reference = weakref.ref(run_rounds(fit_cache)[-1].fits["local-mass", "calibrated"])
        gc.collect()
        assert run_rounds(fit_cache)[-1].fits["local-mass", "calibrated"] is reference()
    gc.collect()
    assert reference() is None


def test_inflation_slider_keeps_the_calibrated_fits():
    view = ComparisonView(data="galaxies", draws=40, controls=["inflation"], plots=["clustering"])
    results = []
    for inflation in (7, 70):
        view.show_state({"inflation": inflation})
        results.append(view.output.result)
    assert list_shared_stages(*results) == ["calibrated"] * 2


def test_exhibits_share_figures_only_for_equal_inputs():
    figure = PriorExplorer(mass=3.3).plots["mean"].figure
    moved = PriorExplorer()
    moved.settings.mass = 3.3
    assert moved.plots["mean"].figure is figure
    assert figure.caption == moved.figures(moved.settings)["mean"].caption
    others = [PriorExplorer(mass=3.4), PriorExplorer(mass=3.3, hide_answer=True), Draining(mass=3.3)]
    assert all(other.plots["mean"].figure.caption != figure.caption for other in others)
    for first, second in [(TwoValues(), TwoValues(v2=1)), (GivingWay(), GivingWay(n=9))]:
        (name,) = first.plots
        assert not np.array_equal(*(view.plots[name].figure.layers[-1].y for view in (first, second)))


def test_plots_of_one_figure_keep_their_own_axis_ranges():
    small, large = (PriorExplorer(mass=mass).plots["mean"].figure for mass in (1, 20))
    held = LivePlot(large)
    held.draw_figure(small)
    held_content, fitted_content = (json.loads(plot.content) for plot in (held, LivePlot(small)))
    assert held_content.pop("y")["end"] == large.y_range[1]
    assert fitted_content.pop("y")["end"] == small.y_range[1]
    assert held_content == fitted_content
