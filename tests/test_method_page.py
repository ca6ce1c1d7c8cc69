"""The numbers of docs/method.md, recomputed."""

from dataclasses import replace
from pathlib import Path

import naive
import numpy as np
import pytest

import lmpcore as lmp
from lmpcore.model.prior_count import compute_prior_k_pmf
from lmpcore.posterior.diagnostics import ParameterDiagnostics
from lmpcore.textbook.synthetic import one_normal

pytestmark = pytest.mark.slow
PAGE = (Path(__file__).parents[1] / "docs" / "method.md").read_text("utf-8")
GALAXIES = lmp.load_dataset("galaxies").y
SD = GALAXIES.std(ddof=1)
CONCENTRATIONS = {"Dirichlet": None, "Finite mixture": 1}


def read_table_rows(header):
    lines = PAGE[PAGE.index(header) :].split("\n\n")[0].splitlines()[2:]
    return [tuple(cell.strip() for cell in line.strip("|").split("|")) for line in lines]


def assert_stated_mean(text, mean, mcse):
    """The page's number is rounded, and has about the same Monte Carlo error as `mean`."""
    rounding_error = 0.5 * 10.0 ** -len(text.partition(".")[2])
    naive.assert_within_error(mean, float(text), np.sqrt(2) * mcse, tolerance=rounding_error)


def build_mu_prior(structure):
    return lmp.calibrate(GALAXIES, structure=structure, mu=lmp.Normal(GALAXIES.mean(), (10 * SD) ** 2))


@pytest.mark.parametrize("row", read_table_rows("| Process |"), ids=" ".join)
def test_mean_k_under_a_vague_base(row):
    process, structure, *texts = row
    prior = lmp.calibrate(GALAXIES, structure=structure, dirichlet_concentration=CONCENTRATIONS[process])
    for inflation, text in zip((1, 25, 10_000), texts, strict=True):
        k = lmp.sample(GALAXIES, prior.inflated(inflation)).parameter_diagnostics["k"]
        assert_stated_mean(text, k.mean, k.mcse)


@pytest.mark.parametrize("row", read_table_rows("| Prior |"), ids=" ".join)
def test_probability_of_one_cluster(row):
    name, *texts = row
    y = one_normal(10_000, 0).y
    fixed_prior = lmp.Prior(structure="independence", theta=1, tau2=1, v2=1)
    for a, text in zip(CONCENTRATIONS.values(), texts, strict=True):
        prior = (
            replace(fixed_prior, dirichlet_concentration=a)
            if name == "fixed"
            else lmp.calibrate(y, dirichlet_concentration=a)
        )
        is_single = lmp.sample(y, prior).by_chain["k"] == 1
        diagnostics = ParameterDiagnostics(is_single.astype(float))
        assert_stated_mean(text, diagnostics.mean, diagnostics.mcse)


@pytest.mark.parametrize("row", read_table_rows("| Shift of the data |"), ids=" ".join)
def test_posterior_under_a_prior_on_mu(row):
    shift, structure, *texts = row
    fit = lmp.sample(GALAXIES + SD * float(shift.removesuffix("s")), build_mu_prior(structure))
    for name, text in zip(("k", "theta"), texts, strict=True):
        assert_stated_mean(text, fit.parameter_diagnostics[name].mean, fit.parameter_diagnostics[name].mcse)


def test_prior_mean_of_k_under_a_prior_on_mu():
    pmfs = (
        compute_prior_k_pmf(build_mu_prior(name), GALAXIES.size) for name in ("local-mass", "independence")
    )
    local_mass, independence = (lmp.count_moments(pmf)[0] for pmf in pmfs)
    assert f"expects over {local_mass // 10 * 10:.0f} clusters" in PAGE
    assert f"independence expects {independence:.0f}." in PAGE
