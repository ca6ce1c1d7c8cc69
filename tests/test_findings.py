"""The findings and figures of a sweep, from synthetic tables."""

import numpy as np
import pandas as pd
import pytest

from lmpapp.figures.sweep import plot_sweep_measure
from lmpcore.experiments.findings import build_sweep_findings
from lmpcore.experiments.sweep import get_default_sweep_values

SIGMAS, INFLATIONS = [0, 0.1, 0.2, 0.3, 0.4], [1, 10, 100, 1000, 10_000]


def make_sweep_table(over, values, curves, **others):
    """Among 1,000 pairs, so that a change above 20 is "somewhat", and one above 100 "strongly"."""
    rows = {
        (curve, value): {"clustering": change, "clustering_noise": 1, "clustering_mcse": 1}
        | {"clustering_per_pair": change / 1000, "together_calibrated": 0.5, "together": 0.5 + change / 1000}
        | {"interval_ratio": 1.0, "outside_share": 0.01, "converged": True, "unmatched_share": 0}
        | {"cluster_structure": True}
        | others
        for curve, changes in curves.items()
        for value, change in zip(values, changes, strict=True)
    }
    return pd.DataFrame(rows.values(), pd.MultiIndex.from_tuples(rows, names=["curve", over])).sort_index()


def test_a_sweep_says_where_the_answer_turns():
    curves = {"independence": [0, 50, 60, 60, 60], "local-mass": [0, 5, 5, 61, 90]}
    headline, losses, unmatched = build_sweep_findings(
        make_sweep_table("sigma", SIGMAS, curves, unmatched_share=0.0002)
    )
    assert headline == (
        "The clustering changes somewhat from σ = 0.1 upward under independence and from σ = 0.3 upward "
        "under local mass."
    )
    assert losses == "Less stable than independence: local mass at σ = 0.4." and "0.02%" in unmatched


def test_a_clear_lead_that_is_too_small_to_matter_is_not_reported():
    curves = {"independence": [15] * 5, "local-mass": [0, 0, 8, 9, 19], "local-mass-fixed": [0] * 5}
    (headline,) = build_sweep_findings(make_sweep_table("inflation", INFLATIONS, curves))
    assert headline.startswith("Nowhere in this sweep")


def test_four_curves_share_one_sentence():
    curves = {
        "independence": [0, 300, 400, 500, 519],
        "local-mass": [0, 10, 50, 300, 473],
        "local-mass-fixed": [0, 30, 31, 32, 33],
        "tilted": [0, 30, 31, 32, 33],
    }
    headline, *remarks = build_sweep_findings(make_sweep_table("inflation", INFLATIONS, curves))
    assert headline == (
        "The clustering changes strongly from inflation 10 upward under independence and from inflation "
        "1,000 upward under local mass, and less under the tilted prior and fixed M*."
    )
    assert remarks[-1].startswith("From inflation 100 on, local mass is less stable with a random M*")


def test_a_point_that_did_not_converge_is_in_no_range():
    table = make_sweep_table("inflation", INFLATIONS, {"independence": [300] * 5})
    table.loc[("independence", 100), "converged"] = False
    finding, warning = build_sweep_findings(table)
    assert "at inflation 1 to 10 and 1,000 to 10,000" in finding and "For 1 of the points" in warning
    assert build_sweep_findings(table.assign(converged=False))[0].startswith("No verdict")


@pytest.mark.parametrize(("together", "ticks"), [(0.5, "0.02 0.1 1"), (0.025, "0.002 0.01 1")])
def test_a_sweep_plots_the_change_per_pair_between_its_limits(together, ticks):
    curves = {"independence": [10, 300, 400, 500, 520]}
    table = make_sweep_table("inflation", INFLATIONS, curves, together_calibrated=together)
    figure = plot_sweep_measure(table, "clustering", np.array(INFLATIONS))
    (line,) = (layer for layer in figure.layers if layer.label == "independence")
    assert line.y == pytest.approx([0.01, 0.3, 0.4, 0.5, 0.52]) and "0.52 under" in figure.caption
    assert [text for _, text in figure.y_ticks[1:]] == ticks.split()


@pytest.mark.parametrize(
    ("over", "ticks"),
    [("inflation", "1 10 100 1,000 10,000"), ("middle", "0.25 0.5 1 2 4"), ("noise", "0.1 1 10")],
)
def test_a_sweep_has_round_ticks(over, ticks):
    values = get_default_sweep_values(over, 3)
    figure = plot_sweep_measure(
        make_sweep_table(over, values, {"independence": [1, 2, 3]}), "clustering", values
    )
    assert [text for _, text in figure.x_ticks] == ticks.split()


def test_a_sweep_without_cluster_structure_says_so():
    table = make_sweep_table("inflation", INFLATIONS, {"independence": [300] * 5}, cluster_structure=False)
    finding = build_sweep_findings(table)[0]
    assert finding.endswith("these data show no distinct clusters.")
