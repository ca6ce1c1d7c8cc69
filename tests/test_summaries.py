"""A result's table, and the figures and tables that must agree with it."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

import lmpcore as lmp
from lmpapp.export.membership_table import build_membership_table
from lmpapp.export.result_summaries import summarize_comparison
from lmpapp.export.summary import render_summary_html
from lmpapp.figures.animation import build_animation, key_fits_by_inflation
from lmpapp.figures.data import data_and_fit
from lmpapp.figures.figure import Area, Bars
from lmpapp.figures.partitions import plot_partitions
from lmpapp.figures.posterior import plot_clustering_difference
from lmpcore.experiments.change_scale import Limits


@cache
def compare_dataset(name):
    data = lmp.load_dataset(name)
    return data, lmp.compare(data.observations, data.prior)


def test_table_and_bars_show_the_change_of_an_average_pair():
    _, result = compare_dataset("mammals")
    heights = [layer.y[0] for layer in plot_clustering_difference(result).layers if type(layer) is Bars]
    rows = summarize_comparison(result).rows
    for row, structure, total, part in zip(rows, result.structures, heights[::2], heights[1::2], strict=True):
        before, after = (result.fits[structure, stage] for stage in ("calibrated", "inflated"))
        changes = np.abs(before.coclustering - after.coclustering)
        is_in_middle = before.prior.region.contains(before.positions)
        assert [row.change["clustering_per_pair"], total] == pytest.approx([changes.sum() / (62 * 61)] * 2)
        assert part == pytest.approx(changes[is_in_middle][:, is_in_middle].sum() / (62 * 61))
        assert row.cells[0].text == f"{before.draws['k'].mean():.1f} → {after.draws['k'].mean():.1f}"


@pytest.mark.parametrize("limits", [Limits(), Limits(0.002, 0.01)])
def test_limits_divide_the_scale_in_thirds_and_lowered_ones_are_explained(limits):
    summary = summarize_comparison(compare_dataset("mammals")[1])._replace(limits=limits)
    rows = [{"clustering_per_pair": x, "clustering": x, "clustering_noise": 0} for x in (0, *limits, 1)]
    assert [summary.locate_change(row)[1] for row in rows] == pytest.approx([0, 1 / 3, 2 / 3, 1])
    assert ("Few pairs share a cluster" in render_summary_html(summary)) == (limits != Limits())


def test_local_mass_in_a_finite_mixture_is_not_attributed_to_the_paper():
    y = lmp.load_dataset("batting").y
    results = (
        compare_dataset("mammals")[1],
        lmp.compare(y, lmp.calibrate(y, dirichlet_concentration=1), draws=20),
    )
    notes = [summarize_comparison(result).rows[0].name.note for result in results]
    assert notes == ["the paper's prior", "ours, not peer reviewed"]


def test_notes_are_escaped():
    summary = summarize_comparison(compare_dataset("mammals")[1])._replace(notes=["<b>row</b>"])
    assert "&lt;b&gt;row" in render_summary_html(summary)


def test_forest_caption_gives_the_estimates_of_school_a():
    data, result = compare_dataset("schools")
    caption = data_and_fit(data, result.prior, result.fits).caption
    means = {key: f"{fit.latent_mean[0]:.2g}" for key, fit in result.fits.items()}
    assert caption.startswith(
        f"School A moves most: its raw 28 is estimated at {means['local-mass', 'calibrated']}."
    )
    assert f"{means['independence', 'inflated']} under independence" in caption


def test_picture_and_table_show_planted_clusters():
    y = np.repeat([0, 40, 80], [5, 10, 15]) + np.tile(np.linspace(-1, 1, 5), 6)
    result = lmp.compare(y, draws=200)
    table = build_membership_table(lmp.select(pd.DataFrame({"y": y}), "y"), result)
    assert table["size"].tolist() == ["5", "10", "15"] and table["members"][1] == "39.0 to 41.0"
    assert set(table["independence, inflated"]) == {"stays"}
    figure = plot_partitions(result, build_animation(key_fits_by_inflation(result.fits, result.inflation)))
    extents = sorted((np.nanmin(one.x), np.nanmax(one.x)) for one in figure.layers if type(one) is Area)
    np.testing.assert_allclose(extents, [(0, 5), (5, 15), (15, 30)], atol=0.1)


def test_table_counts_the_clusters_in_the_middle_and_the_animation_starts_at_a_typical_draw():
    _, result = compare_dataset("mammals")
    animation = build_animation(key_fits_by_inflation(result.fits, result.inflation))
    before, after = (animation.sequences["independence", inflation] for inflation in (1, 25))
    expected = f"{before.mean_middle_cluster_count:.1f} → {after.mean_middle_cluster_count:.1f} in middle"
    assert summarize_comparison(result).rows[1].cells[0].note == expected
    for sequence in animation.sequences.values():
        counts = [frame.cluster_count for frame in sequence.frames]
        assert abs(counts[sequence.find_typical_frame()] - np.mean(counts)) < np.std(counts) + 0.5
