"""Priors for the models in `reference/`, and assertions that a fit matches a reference posterior."""

from unittest import mock

import naive
import numpy as np
import pytest

import lmpcore as lmp


def build_reference_prior(model, **overrides):
    return lmp.Prior(
        structure=model.get("structure") or ("local-mass" if model["local_mass"] else "independence"),
        theta=lmp.Gamma(model["shape"], model["scale"]),
        sigma=model["sigma"],
        dirichlet_concentration=model.get("dirichlet"),
        mu=lmp.Normal(*model["mu_prior"]) if "mu_prior" in model else model["mu"],
        tau2=lmp.InverseGamma(*model["tau2_prior"]),
        v2=lmp.InverseGamma(*model["v2_prior"]) if "v2_prior" in model else None,
        middle=model["middle"],
        middle_prob=model["p0_ref"],
        **overrides,
    )


def assert_parameters_match(fit, expected):
    for name, draws in fit.by_chain.items():
        naive.assert_mean(draws.mean(axis=1), expected[name], name)
    k = fit.by_chain["k"]
    pmf = np.array(expected["k_pmf"])
    frequencies = (k[:, :, None] == np.arange(pmf.size)).mean(axis=1)
    naive.assert_mean(frequencies, pmf, "the pmf of K", min_error=np.sqrt(pmf * (1 - pmf) / k.size))
    np.testing.assert_allclose(fit.k_pmf, frequencies.mean(axis=0)[: fit.k_pmf.size])


def assert_fit_matches(fit, expected):
    assert_parameters_match(fit, expected)
    for name, key in (("latent_mean", "x"), ("coclustering", "coclustering")):
        by_chain = [getattr(part, name) for part in fit.summarize_chains()]
        naive.assert_mean(by_chain, expected[key], name)
        np.testing.assert_allclose(getattr(fit, name), np.mean(by_chain, axis=0))


def load_extended_cases(kind, reference="wider_posteriors"):
    """Return the reference cases of one `kind` of model extension, as pytest parameters."""
    cases = [case for case in naive.load_reference(reference) if case["kind"] == kind]
    id_template = "{structure}, sigma {sigma}, mu {mu}"
    return [pytest.param(case, id=id_template.format_map(case["model"])) for case in cases]


def assert_extended_case_matches(case):
    model = case["model"]
    expected = case["posterior"]
    spread_options = {"spread": "own", "spread_df": model["df"]} if "df" in model else {}
    y = np.array(model["y"])
    prior = build_reference_prior(model, **spread_options)
    # The outlier rarely shares a cluster here. A short run misses that and underestimates its error.
    has_rare_event = prior.structure == "tilted" and prior.sigma > 0
    fit = lmp.sample(y, prior, se=model.get("se"), draws=12_000 if has_rare_event else 2000, chains=64)
    with mock.patch("lmpcore.posterior.fit._MAX_COMPONENTS", 10**8):  # use every draw
        fit.summarize_chains()
    assert set(fit.by_chain) == set(expected) - {"k_pmf", "x", "coclustering"}
    assert_fit_matches(fit, expected | {"x": np.squeeze(expected["x"])})
