"""The choices of a prior, and the variants that a check tries for each."""

from dataclasses import replace
from typing import NamedTuple

from ... import limits
from ...distributions import Gamma, InverseGamma, scale_theta_prior
from ...model.observations import Observations
from ...model.prior import Prior
from ..sweep import vary_prior

CHOICE_NAMES = {
    "inflation": "base variance",
    "concentration": "prior of M",
    "noise": "noise prior",
    "middle": "middle",
    "discount": "discount σ",
    "weights": "Dirichlet concentration a",
}
LOOSE_THETA = Gamma(1, 1)
_DISCOUNT_STEP = 0.25
_MAX_DISCOUNT = 0.95
_WEIGHT_FACTORS = {"÷3": 1 / 3, "×3": 3}


class Variant(NamedTuple):
    """`prior` differs from the checked prior in `choice` alone, as `label` says."""

    choice: str
    label: str
    prior: Prior


def list_variants(data: Observations, prior: Prior, inflation: float) -> list[Variant]:
    """Return the variants of each choice. Noise that is known has none."""
    inflated = prior.inflated(inflation)  # first, since it validates `inflation`
    variants = [Variant("inflation", f"×{inflation:g}", inflated)]
    thetas = {"÷3": scale_theta_prior(prior.theta, 1 / 3), "×3": scale_theta_prior(prior.theta, 3)}
    if prior.theta != LOOSE_THETA:
        thetas["Gamma(1, 1)"] = LOOSE_THETA
    variants += [Variant("concentration", label, replace(prior, theta=one)) for label, one in thetas.items()]
    if isinstance(prior.v2, InverseGamma):
        for label, factor in {"÷10": 0.1, "×10": 10}.items():
            variants.append(Variant("noise", label, vary_prior(prior, "noise", factor, data)))
        if prior.spread == "common" and not data.is_mixed:
            s2 = float(data.get_mixture_data(prior.keep_outliers).residual_sds[0] ** 2)
            if (paper_v2 := InverseGamma(10, 9 * s2)) != prior.v2:
                variants.append(Variant("noise", "the paper's", replace(prior, v2=paper_v2)))
    for label, factor in {"÷2": 0.5, "×2": 2}.items():
        # The tilted prior needs μ inside the middle, which a narrower, off-centre one can lose.
        narrowed = replace(prior, structure="local-mass", middle=prior.region.scale_bounds(factor))
        if prior.structure != "tilted" or narrowed.region.contains_centre:
            variants.append(Variant("middle", label, vary_prior(prior, "middle", factor, data)))
    return variants + _list_process_variants(prior)


def _list_process_variants(prior: Prior) -> list[Variant]:
    """Return the variants of σ or, in a mixture of finite mixtures, of the Dirichlet concentration."""
    if (concentration := prior.dirichlet_concentration) is not None:
        low, high = limits.DIRICHLET_CONCENTRATION_RANGE
        return [
            Variant("weights", label, replace(prior, dirichlet_concentration=concentration * factor))
            for label, factor in _WEIGHT_FACTORS.items()
            if low <= concentration * factor <= high
        ]
    sigmas = {max(prior.sigma - _DISCOUNT_STEP, 0), min(prior.sigma + _DISCOUNT_STEP, _MAX_DISCOUNT)}
    return [
        Variant("discount", f"{sigma:.3g}", replace(prior, sigma=sigma))
        for sigma in sorted(sigmas - {prior.sigma})
    ]


def list_inflation_priors(prior: Prior) -> dict[str, Prior]:
    """Return the priors whose changes under inflation show what holding the local mass achieves."""
    local_mass = prior.with_structure("local-mass")
    return {
        "local-mass": local_mass,
        "local-mass-loose": replace(local_mass, theta=LOOSE_THETA),
        "independence": prior.with_structure("independence"),
    }


def name_choice(choice: str, prior: Prior) -> str:
    return f"prior of {prior.strength_symbol}" if choice == "concentration" else CHOICE_NAMES[choice]


def describe_variant(choice: str, label: str, prior: Prior) -> str:
    """Return text such as "the noise prior ×10" or "the paper's noise prior"."""
    name = name_choice(choice, prior)
    if label.startswith(("×", "÷")):
        return f"the {name} {label}"
    if choice == "discount":
        return f"σ = {label}"
    return f"{label} {name}" if choice == "noise" else f"{name[-1]} ~ {label}"
