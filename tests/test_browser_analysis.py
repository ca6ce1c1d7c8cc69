"""The Compare and Sensitivity pages in a browser."""

import re
import runpy
import shutil

import numpy as np
import pytest

import lmpcore as lmp


def get_mean_cluster_counts(tab):
    plots = ("k-local-mass", "k-independence")
    stages = ("calibrated", "inflated")
    return [np.dot(*tab.get_layer_data(plot, stage)) for plot in plots for stage in stages]


def test_compare_button_fits_the_mammals(server, open_tab):
    tab = open_tab(server + "?page=compare")
    tab.wait_for_text("Press Compare")
    tab.click_button("Compare")
    tab.wait_until(tab.page.get_by_role("button", name="Python script").is_visible)
    # With an effective sample size of at least 1,000 and an sd of at most 1.7, four standard errors are 0.22.
    tab.wait_for_value(
        lambda: get_mean_cluster_counts(tab), pytest.approx([3.59, 3.61, 3.07, 1.58], abs=0.22)
    )
    tab.wait_for_text("Trace plots").click()
    tab.wait_for_text("Trace of τ²")


def test_inflation_slider_reruns_and_a_copied_link_reproduces_the_plots(server, open_tab):
    tab = open_tab(server + "?page=compare&fit.data=batting&fit.seed=5")
    tab.select_option("Process", "Pitman–Yor")
    tab.get_input("Discount σ").wait_for()  # its slider shifts the inflation slider
    inflation = tab.drag_slider("Inflation", 0.8)
    data = lmp.load_dataset("batting")
    result = lmp.compare(data.y, lmp.calibrate(data.y, sigma=0.1), inflation=inflation, seed=5)
    tab.wait_for_text(result.headline)
    tab.wait_until(lambda: f"fit.inflation={inflation:g}&" in tab.page.url)

    second_tab = open_tab(tab.page.url)
    second_tab.wait_for_text(result.headline)
    layers = (("k-independence", "inflated"), ("data", "local mass"), ("estimation", "independence"))
    tab.wait_until(
        lambda: all(
            np.array_equal(second_tab.get_layer_y(*layer), tab.get_layer_y(*layer)) for layer in layers
        )
    )


def test_other_pages_respond_during_a_run_and_cancel_stops_it(server, open_tab):
    tab = open_tab(server + "?page=compare&fit.data=faithful&fit.draws=400000&compare.run=true")
    tab.wait_for_text("Sampling")
    tab.click_button("Prior")
    tab.enter_value("Mass M", 2)
    tab.wait_for_text("by taking M = 5.23")
    tab.click_button("Compare")
    tab.click_button("Cancel")
    tab.wait_for_text("Cancelled.")
    tab.wait_until(lambda: "compare.run" not in tab.page.url)


def test_short_run_gives_no_verdict(server, open_tab):
    open_tab(server + "?page=compare&fit.draws=20&compare.run=true").wait_for_text(
        re.compile("No verdict.*has not converged")
    )


def test_infeasible_elicitation_reports_the_feasible_range(server, open_tab):
    tab = open_tab(server + "?page=data&fit.data=galaxies&fit.clusters=4&fit.give_or_take=2")
    tab.wait_for_text("Asked: 4 ± 2.00. Achieved: 4.00 ± 2.00")
    tab.enter_value("Standard deviation of K", 0.5)
    tab.wait_for_text("Ask for a variance between")


def test_exported_sweep_script_reproduces_the_plots(server, open_tab, tmp_path):
    tab = open_tab(server + "?page=sensitivity&sweep.points=3&sweep.run=true")
    tab.wait_for_text("The clustering changes strongly")
    tab.wait_for_text("and how to read this").click()
    tab.wait_for_text("local mass is less stable with a random M*")
    table = runpy.run_path(shutil.copy(tab.download_file("Python script"), tmp_path / "repeat.py"))["result"]
    expected = pytest.approx(
        table.loc["local-mass-fixed", "clustering_per_pair"].clip(0.004).tolist()
    )  # the axis starts there
    tab.wait_for_value(lambda: tab.get_layer_y("sweep-clustering", "fixed M*").tolist(), expected)
    tab.select_option("Vary", "The noise prior")
    tab.wait_for_text("these plots are out of date")


def test_stale_results_cannot_be_downloaded(server, open_tab):
    tab = open_tab(server + "?page=compare&fit.data=batting&compare.run=true")
    tab.wait_for_text("more stable")
    script_button = tab.page.get_by_role("button", name="Python script")
    tab.wait_until(script_button.is_visible)
    tab.enter_value("Inflation", -1)
    tab.wait_for_text("“Inflation” is -1")
    tab.wait_until(script_button.is_hidden)
    assert tab.get_layer_y("k-independence", "inflated").size


def test_schools_have_row_labels_and_sortable_tables(server, open_tab):
    tab = open_tab(server + "?page=compare&fit.data=schools&compare.run=true")
    tab.wait_until(tab.page.get_by_role("button", name="Python script").is_visible)
    tab.click_button("Every fit")
    tab.wait_for_text("leave-one-out score")
    expected_tooltip = ["School A\nraw: 28.39 (-0.8135 to 57.59)"]  # ± 1.96 × 14.9
    tab.wait_for_value(
        lambda: tab.read_tooltip("forest", 28.39, tab.get_layer_y("forest", "raw")[-1]), expected_tooltip
    )
    tab.wait_for_text("Estimates and intervals").click()
    tab.wait_for_text("se: standard error").click()
    assert "School E" in tab.page.locator(".collapsible tbody tr").first.inner_text()


def test_selected_plane_is_restored_after_a_reload(server, open_tab):
    y = lmp.load_dataset("penguins-all").y
    tab = open_tab(server + "?page=compare&fit.data=penguins-all&fit.draws=50&compare.run=true")
    tab.wait_for_text("An ellipse holds")
    tab.select_option("Up", "body mass (g)")
    tab.wait_until(lambda: np.nanmax(tab.get_layer_y("data", "calibrated"), initial=0) > y[:, 3].mean())
    tab.wait_until(
        lambda: "body mass (g): 6,300" in tab.read_tooltip("data", *y[y[:, 3].argmax(), [0, 3]])[0]
    )

    tab.wait_until(lambda: "compare.up=4" in tab.page.url)
    tab.page.reload()
    tab.wait_until(lambda: np.nanmax(tab.get_layer_y("data", "calibrated"), initial=0) > y[:, 3].mean())
