"""The finite mixture and the prior on μ, in the app's settings and on the command line."""

import json
import runpy

import pytest

import lmpcore as lmp
from lmpapp.cli import main
from lmpapp.components.posterior_explorer import PosteriorExplorer
from lmpapp.components.prior_explorer import PriorExplorer
from lmpapp.settings.analysis import AnalysisSettings

GALAXIES = lmp.load_dataset("galaxies").y


def test_prior_page_draws_the_finite_mixture_and_labels_local_mass_as_ours():
    view = PriorExplorer(process="finite-mixture", poisson_mean=5, dirichlet_concentration=0.5)
    pmf = lmp.cluster_count_pmf(
        500, 5, p0=lmp.BaseMeasure().probability((-1, 1)), dirichlet_concentration=0.5
    )
    assert (
        f"the baseline expects {lmp.count_moments(pmf)[0]:.2f} clusters" in view.plots["mean"].figure.caption
    )
    assert "holds only the mean" in view.plots["distance"].figure.caption
    for plot in view.plots.values():
        assert "local mass (ours)" in [layer.label for layer in plot.figure.layers]


def test_settings_give_the_prior_of_the_library():
    settings = AnalysisSettings(
        data="galaxies", process="finite-mixture", dirichlet_concentration=0.5, mu=20, mu_var=9
    )
    expected = lmp.calibrate(GALAXIES, dirichlet_concentration=0.5, mu=lmp.Normal(20, 9))
    assert settings.build_analysis().prior == expected
    settings.param.update(process="dirichlet", mu=None, mu_var=None)
    assert settings.build_analysis().prior == lmp.calibrate(GALAXIES)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare galaxies --dirichlet-concentration 1 --sigma 0.2", "--sigma.*finite mixture"),
        ("compare galaxies --dirichlet-concentration 50", "0.01 to 20"),
        ("sweep galaxies --dirichlet-concentration 1 --over sigma", "no discount"),
        ("compare galaxies --mu-var 4 --tilted", "needs a fixed μ"),
        ("compare galaxies --mu-var 0", "positive"),
        ("compare mammals --mu-var 4", "--mu-var.*covariate"),
    ],
)
def test_invalid_options_are_refused(line, message):
    with pytest.raises(SystemExit, match=message):
        main(line.split())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "parameter", "report_texts"),
    [
        (
            "--dirichlet-concentration",
            "components",
            ["Dirichlet(2) weights", "components J", "our own extension"],
        ),
        ("--mu-var", "mu", ["μ ~ Normal(", "mean μ"]),
    ],
)
def test_report_names_the_prior_and_the_script_repeats_it(option, parameter, report_texts, tmp_path, capsys):
    main(["compare", "batting", option, "2", "--draws", "50", "--json", "--out", str(tmp_path)])
    assert json.JSONDecoder().raw_decode(capsys.readouterr().out)[0]
    report = next(tmp_path.glob("*.html")).read_text("utf-8")
    assert [text for text in report_texts if text not in report] == []
    result = runpy.run_path(str(tmp_path / "repeat_comparison.py"))["result"]
    assert parameter in result.fits["local-mass", "inflated"].to_arviz()["posterior"]


@pytest.mark.slow
def test_explorer_ignores_the_discount_of_a_finite_mixture():
    view = PosteriorExplorer(
        controls=["inflation", "sigma"], plots=["k"], data="batting", process="finite-mixture", sigma=0.3
    )
    view.wait_for_result()
    assert "Components J" in view.plots["k-local-mass"].figure.caption
    assert not view.slider_controls["sigma"].visible
