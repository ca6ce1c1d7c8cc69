"""The methods paragraph of a check."""

import pandas as pd

from ...distributions import Gamma, InverseGamma, Normal
from ...formatting import join_words
from ...model.links import COUNT_LINKS
from ...model.prior import Prior
from ...model.recipes import apply_recipe
from ...posterior.fit import Fit
from ..change_scale import UNSURE
from .choices import name_choice

_STRUCTURE_PHRASES = {
    "local-mass": "a local-mass preserving prior (Lee, MacEachern, Lu and Mills)",
    "independence": "independent priors on its mass and base measure",
    "tilted": "a tilted local-mass prior (not peer reviewed)",
}
_FINITE_MIXTURE_PHRASES = {
    "local-mass": "an extension (not peer reviewed) of the local-mass prior of Lee, MacEachern, Lu and Mills",
    "independence": "independent priors on θ and the base measure",
}


def write_methods(fit: Fit, table: pd.DataFrame) -> str:
    """Return a paragraph on the model, prior and run of `fit`, and on the ranking of choices in `table`."""
    prior = fit.prior
    process = f"Pitman–Yor (σ = {prior.sigma:g})" if prior.sigma else "Dirichlet process"
    structure = _STRUCTURE_PHRASES[prior.structure]
    if (concentration := prior.dirichlet_concentration) is not None:
        process = f"finite (1 + Poisson(θ) components with Dirichlet({concentration:g}) weights)"
        structure = _FINITE_MIXTURE_PHRASES.get(prior.structure, structure)
    kernel = "a common variance"
    if prior.spread == "own":
        kernel = "their own variances" if prior.dimensions == 1 else "their own covariances"
    elif fit.data.se is not None:
        kernel = "known standard errors"
    components = f"normals with {kernel}"
    if link := COUNT_LINKS.get(prior.likelihood):
        components = f"{link.title}s with a {link.function_name} link"
    slope_count = len(fit.data.x_names)
    slope = {0: "", 1: " and a common slope"}.get(slope_count, f" and {slope_count} common slopes")
    rows = str(fit.data.subsample or f"{fit.data.n:,} rows")
    if fit.data.groups is not None:
        rows += f" in {fit.data.group_count:,} groups, each with one random intercept"
    if excluded_count := fit.data.group_count - fit.mixture_fit.data.n:
        rows += f", less {excluded_count:,} set aside as outliers or point masses"
    ranges = join_words(f"{name_choice(str(name), prior)} ({row['range']})" for name, row in table.iterrows())
    max_change = max(table["clustering_per_pair"].max(), 0.001)
    caveat = ", with a large Monte Carlo error" if UNSURE in table["dependence"].tolist() else ""
    return (
        f"We fitted a {process} mixture of {components}{slope} to {rows}, under "
        f"{structure} with {prior.strength_symbol} "
        f"{_format_hyperprior(prior.theta)}. {_describe_origin(fit)} {_list_variance_priors(prior)}. "
        f"From {fit.by_chain['k'].size:,} MCMC draws (largest R-hat {fit.diagnostics['rhat'].max():.3f}, "
        f"smallest ESS {fit.min_ess:,.0f}) we report the partition with the least expected variation of "
        f"information. By reweighting we varied the {ranges}; an average pair's probability of sharing a "
        f"cluster changed by at most {max_change:.3f}{caveat}."
    )


def _describe_origin(fit: Fit) -> str:
    prior = fit.prior
    data = fit.mixture_fit.data
    recipe_names = (
        ["default"]
        if prior.spread == "own" or data.se is not None or data.rows.is_mixed
        else ["default", "paper-location"]
    )
    for name in recipe_names:
        fields = apply_recipe(name, data, prior.spread, None)[1]
        matches = [fields[key] == getattr(prior, key) for key in ("tau2", "v2") if fields[key] is not None]
        if any(matches):
            subject = "The default prior" if name == "default" else "The prior"
            return (
                f"{subject} was {'' if all(matches) else 'partly '}estimated from the data (empirical Bayes):"
            )
    return "In place of the default prior, which is estimated from the data, we set"


def _list_variance_priors(prior: Prior) -> str:
    text = f"base variance {_format_hyperprior(prior.tau2)}"
    if isinstance(prior.mu, Normal):
        text = f"base mean ~ {prior.mu}, {text}"
    if prior.v2 is not None:
        text += f" and noise variance {_format_hyperprior(prior.v2)}"
    return text + (", on scaled coordinates" if prior.scales else "")


def _format_hyperprior(hyperprior: object) -> str:
    if isinstance(hyperprior, Gamma | InverseGamma):
        return f"~ {type(hyperprior).__name__}(shape {hyperprior.shape:.3g}, scale {hyperprior.scale:.3g})"
    return f"= {hyperprior:.3g}" if isinstance(hyperprior, float) else f"~ {hyperprior}"
