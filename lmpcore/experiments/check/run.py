"""Fit one prior, vary each of its choices by reweighting, and say what to report."""

from collections.abc import Callable

import pandas as pd
from numpy.typing import ArrayLike

from ...model.calibration import calibrate, validate_for_prior
from ...model.observations import Observations
from ...model.prior import Prior, validate_prior
from ...posterior.credible_intervals import summarize_clusters, summarize_effects
from ...posterior.progress import ProgressCallback
from ...posterior.run_options import RunOptions
from ...posterior.sampling import get_last_result, iterate_fits, spawn_seeds
from ...reweighting.family import Family
from ...validation import Seed
from ..stability import measure_stability
from . import recommendation
from .alternatives import find_stable_clusters, tabulate_alternatives
from .choices import list_inflation_priors, list_variants
from .methods import write_methods
from .ranking import list_influential_variants, rank_choices
from .result import PriorCheck
from .suggestions import list_model_suggestions


def check_prior(
    y: ArrayLike | Observations,
    prior: Prior | None = None,
    x: ArrayLike | None = None,
    inflation: float = 25,
    draws: int | None = None,
    chains: int = 4,
    seed: Seed = 0,
    threads: int | None = None,
    *,
    se: ArrayLike | None = None,
    likelihood: str | None = None,
    trials: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    subsample: int | None = None,
    progress: ProgressCallback | None = None,
) -> PriorCheck:
    """Summarize the fit under `prior`, and rank the choices of that prior by how far each moves it.

    Parameters
    ----------
    y, x, se, likelihood, trials, exposure, groups, draws, chains, seed, threads, subsample, progress
        As in `compare`.
    prior : Prior, optional
        By default that of `calibrate`.
    inflation : float
        The factor on τ² that is tried.

    Returns
    -------
    PriorCheck

    Examples
    --------
    >>> check = check_prior([0.1, 0.4, 0.2, 0.3, 0.0, 9.8, 10.1, 9.9, 10.2, 10.0])
    >>> check.clusters["size"].tolist(), sorted(check.table.index)
    ([5, 5], ['concentration', 'discount', 'inflation', 'middle', 'noise'])
    """
    data = validate_for_prior(y, prior, x, se, likelihood, trials, exposure, groups)
    options = RunOptions(draws, chains, threads, progress=progress)
    data = data if subsample is None else data.draw_subsample(subsample, seed)
    return run_check(data, calibrate(data) if prior is None else prior, inflation, seed, options)


def run_check(
    data: Observations,
    prior: Prior,
    inflation: float,
    seed: Seed,
    options: RunOptions,
    on_fitted: Callable[[], None] = lambda: None,
) -> PriorCheck:
    """Return what `check_prior` does. `options.progress` follows the direct fit, which `on_fitted` ends."""
    variants = {(one.choice, one.label): one for one in list_variants(data, validate_prior(prior), inflation)}
    inflation_priors = list_inflation_priors(prior)
    targets = [prior, *(variant.prior for variant in variants.values())]
    targets += [one.inflated(factor) for one in inflation_priors.values() for factor in (1, inflation)]

    fit_seed, family_seed = spawn_seeds(seed, 2)
    (fit,) = get_last_result(iterate_fits(data, [prior], [fit_seed], options))
    on_fitted()
    family = Family(data, prior, family_seed, options)
    family.cover(targets, check_cancelled=options.check_cancelled)
    estimates = {target: family.reweight(target) for target in targets}

    def measure_change(before: Prior, after: Prior) -> dict[str, float]:
        options.check_cancelled()
        first, second = estimates[before], estimates[after]
        return measure_stability(first, second) | {"converged": first.converged and second.converged}

    index = pd.MultiIndex.from_tuples(variants, names=["choice", "variant"])
    variant_table = pd.DataFrame([measure_change(prior, one.prior) for one in variants.values()], index)
    inflation_changes = {
        name: measure_change(one, one.inflated(inflation)) for name, one in inflation_priors.items()
    }
    table = rank_choices(variant_table)
    keys = list_influential_variants(variant_table) if fit.converged else []
    candidates = [(variants[key], estimates[variants[key].prior]) for key in keys]
    alternatives = tabulate_alternatives(fit, candidates)

    clusters = summarize_clusters(fit)
    clusters["stable"] = find_stable_clusters(fit, [other for _, other in candidates])
    remarks = [
        recommendation.describe_influence(prior, table),
        recommendation.describe_inflation_changes(prior, inflation, inflation_changes),
    ]
    suggestions = [*list_model_suggestions(fit, clusters), recommendation.suggest_prior(alternatives)]
    return PriorCheck(
        fit=fit,
        clusters=clusters,
        effects=summarize_effects(fit),
        table=table,
        variants=variant_table,
        alternatives=alternatives,
        remarks=list(filter(None, remarks)),
        suggestions=list(filter(None, suggestions)),
        methods_text=write_methods(fit, table),
    )
