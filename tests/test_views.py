"""The views without a browser: extreme settings, error messages and stale results."""

import re
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lmpapp.components.comparison_view import ComparisonView
from lmpapp.components.elicitation import Elicitation
from lmpapp.components.prior_explorer import PriorExplorer
from lmpapp.components.restaurant import GivingWay, LevellingOff, Restaurant, Sticks, TableCount
from lmpapp.components.sweep_view import SweepView
from lmpapp.export.tables import format_distinct_values
from lmpapp.runtime.run_state import ResultState, RunState
from lmpapp.settings.base import Number
from lmpapp.settings.query_string import apply_query

MAGNITUDES = [
    "5e-324",
    "1e-300",
    "1e-12",
    "1e-9",
    "0.5",
    "0.9999999999999999",
    "1",
    "37",
    "49",
    "1e9",
    "1e12",
    "1e308",
]
EXTREME_VALUES = st.sampled_from(["0", *MAGNITUDES, *(f"-{magnitude}" for magnitude in MAGNITUDES)])


def assert_drawn_or_rejected(exhibit, query):
    assert apply_query({"": exhibit.settings}, query) == []
    message = exhibit.error_message.object.text
    assert "fault in the" not in message
    assert (exhibit.controller.result_state is ResultState.CURRENT) != bool(message)
    for plot in exhibit.plots.values():
        assert np.isfinite(plot.ranges).all() and not re.search(
            r"\b(nan|inf)\b", plot.figure.caption + message
        )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(
    "view_class", [PriorExplorer, Restaurant, TableCount, Sticks, LevellingOff, GivingWay]
)
@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(data=st.data())
def test_any_numbers_in_a_link_are_drawn_or_rejected(view_class, data):
    exhibit = view_class()
    names = [
        name
        for name in exhibit.settings.get_control_names()
        if isinstance(exhibit.settings.param[name], Number)
    ]
    assert_drawn_or_rejected(
        exhibit, data.draw(st.dictionaries(st.sampled_from(names), EXTREME_VALUES, max_size=3))
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("process", ["dirichlet", "pitman-yor", "finite-mixture"])
@pytest.mark.parametrize(
    "query",
    [
        {"middle_low": "-1e308", "middle_high": "1e308"},
        {"mass": "1e9", "theta": "1e9", "variance": "1e-12", "wide_variance": "1e12", "dimensions": "49"}
        | {"middle_low": "-0.97", "middle_high": "0.97"},
        {"mass": "1e-9", "theta": "1e-9", "variance": "1e12", "wide_variance": "1e-12", "dimensions": "49"},
        {
            "mass": "1e9",
            "theta": "1e9",
            "variance": "1000",
            "wide_variance": "1",
            "middle_low": "37",
            "middle_high": "38",
        },
    ],
)
def test_prior_page_handles_extreme_combinations(process, query):
    assert_drawn_or_rejected(PriorExplorer(process=process, tilted=True), query)


def test_error_names_the_control_and_hidden_controls_are_not_validated():
    assert "“Mass M” is -1" in PriorExplorer(mass=-1).error_message.object.text
    assert not PriorExplorer(mass=-1, process="pitman-yor").error_message.object.text
    assert "“Base τ²: inverse-gamma shape” is -1" in Elicitation(tau2_shape=-1).error_message.object.text


def test_internal_error_is_logged_and_its_text_is_not_shown(caplog, monkeypatch):
    explorer = PriorExplorer()
    monkeypatch.setattr(explorer, "cache_key", None)  # else the figures of an earlier test could be reused
    monkeypatch.setattr(explorer, "figures", lambda _: int("internal detail"))
    explorer.settings.mass = 2
    message = explorer.error_message.object.text
    assert "fault in the" in message and "internal detail" not in message and "internal detail" in caplog.text
    assert explorer.controller.result_state is ResultState.STALE


def test_changing_the_data_hides_the_previous_result_and_placeholders():
    view = Elicitation(data="galaxies")
    assert view.controls["mu"].placeholder
    view.settings.data = "own"
    assert not any(item.visible for item in (*view.plots.values(), view.description))
    assert not view.controls["mu"].placeholder


def test_sweep_hides_the_inflation_control_while_it_varies_the_inflation():
    view = SweepView()
    assert not view.controls["inflation"].visible
    view.view_settings.over = "middle"
    assert view.controls["inflation"].visible


def test_correcting_an_ignored_setting_clears_its_error():
    prior = Elicitation(inflation=-1)
    sweep = SweepView(prior.settings)
    assert prior.error_message.object.text and sweep.run_controls.error.object.text
    prior.settings.inflation = 4
    assert not prior.error_message.object.text and not sweep.run_controls.error.object.text


def test_maps_are_hidden_until_the_first_final_output_and_then_show_previews(monkeypatch):
    monkeypatch.setattr("lmpapp.components.comparison.computation.has_page", lambda: True)
    view = ComparisonView(data="galaxies", seed=41)
    plot = view.plots["pairs-independence-inflated"]
    is_shown = []
    for inflation in (25, 100):
        work = view.create_work(replace(view.settings.build_analysis(), inflation=inflation))
        outputs = list(work(lambda: None))
        for output in (outputs[0], outputs[-1]):
            view.draw_output(output, finished=output.is_final)
            is_shown.append(plot.visible and plot.figure is output.figures["pairs-independence-inflated"])
    assert is_shown == [False, True, True, True]


def test_previous_result_is_dimmed_or_hidden_until_the_first_output(monkeypatch):
    view = ComparisonView(draws=20)
    view.start_run()
    view.controller.wait_for_result()
    release = threading.Event()

    def block_without_output(_):
        release.wait()
        return []

    monkeypatch.setattr(view, "create_work", lambda analysis: block_without_output)
    view.settings.inflation = 100
    assert "stale" in view.body.css_classes
    assert not any(button.visible for button in view.details.downloads)
    view.settings.data = "acidity"
    assert [name for name, plot in view.plots.items() if plot.visible] == ["data"]
    assert "stale" not in view.body.css_classes
    assert "mammal" not in view.plots["data"].content.lower()
    release.set()


def test_hidden_view_runs_changed_settings_only_when_it_becomes_visible():
    view = ComparisonView(draws=20, plots=["data"])
    view.start_run()
    view.controller.wait_for_result()
    view.set_visible(False)
    view.settings.inflation = 100
    assert view.controller.state is RunState.OUTDATED
    view.set_visible(True)
    view.controller.wait_for_result()
    assert view.output.result.inflation == 100


def test_close_values_are_formatted_distinctly():
    values = pd.Series([1000.14, 1000.1401, 1000.4, 7])
    assert format_distinct_values(values).tolist() == ["1,000.14", "1,000.1401", "1,000.4", "7"]
