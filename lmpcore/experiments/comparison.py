"""The paper's experiment: each prior structure, calibrated and inflated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import pandas as pd
from numpy.typing import ArrayLike

from ..formatting import format_number
from ..model.calibration import calibrate, validate_for_prior
from ..model.observations import Observations
from ..model.prior import Prior, validate_prior
from ..model.structures import PAPER_STRUCTURES, STRUCTURE_NAMES, select_proper_structures
from ..model.subsample import suggest_subsample
from ..posterior.fit import Fit
from ..posterior.fit_cache import FitCache
from ..posterior.progress import ProgressCallback
from ..posterior.run_options import RunOptions
from ..posterior.sampling import get_last_result, spawn_seeds
from ..validation import Seed, validate_choice
from . import verdicts
from .stability import (
    MEASURES,
    REGRESSION_MEASURES,
    find_most_stable,
    get_interval_columns,
    measure_stability,
)

STAGES = ("calibrated", "inflated")
CANNOT_TELL = "cannot tell"
NO_VERDICT = "no verdict"


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The result of `compare`.

    Attributes
    ----------
    prior : Prior
    inflation : float
    fits : dict
        A `Fit` for each (structure, "calibrated" or "inflated").
    stability : DataFrame
        By structure, each of `measures`, also with `_noise` (its noise floor) and `_mcse`. Then
        `clustering_per_pair`; `together`, an average pair's probability of sharing a cluster, and
        `outside_share`, each also with `_calibrated`; and `interval_ratio`, the growth of the 95% predictive
        interval.

    Examples
    --------
    >>> result = compare([0.1, 0.4, 0.2, 9.8, 10.1, 9.9], draws=100, structures=["independence"])
    >>> list(result.fits)
    [('independence', 'calibrated'), ('independence', 'inflated')]
    """

    prior: Prior
    inflation: float
    fits: dict[tuple[str, str], Fit]
    stability: pd.DataFrame
    omission_notes: tuple[str, ...] = ()  # on structures that were asked for and have no posterior

    def __repr__(self) -> str:
        return f"Comparison(inflation {self.inflation:g}: {self.verdict()})"

    @property
    def data(self) -> Observations:
        """The rows that were given. Of a subsample, its `names` say which rows."""
        return next(iter(self.fits.values())).data

    @property
    def mixture_comparison(self) -> Comparison:
        """This comparison, for the rows in the mixture alone."""
        return replace(self, fits={key: fit.mixture_fit for key, fit in self.fits.items()})

    @property
    def has_cluster_structure(self) -> bool:
        """Whether any calibrated fit keeps two groups of rows apart."""
        return any(self.fits[structure, STAGES[0]].has_cluster_structure for structure in self.structures)

    @property
    def structures(self) -> tuple[str, ...]:
        return tuple(self.stability.index)

    @property
    def measures(self) -> dict[str, str]:
        """The names of the measures that have a winner, and their labels."""
        return REGRESSION_MEASURES if self.prior.coefficients else MEASURES

    @property
    def converged(self) -> bool:
        return all(fit.converged for fit in self.fits.values())

    @property
    def summary(self) -> pd.DataFrame:
        """For each fit: posterior means with their Monte Carlo errors, prediction, and diagnostics."""
        rows = [_summarize_fit(fit) for fit in self.fits.values()]
        return pd.DataFrame(rows, pd.MultiIndex.from_tuples(self.fits, names=["structure", "setting"]))

    def winner(self, measure: str = "clustering") -> str:
        """Return the structure that clearly changed least in `measure`, "cannot tell" or "no verdict"."""
        best, *tied = find_most_stable(self._rows, validate_choice("The measure", measure, self.measures))
        if not self.converged:
            return NO_VERDICT
        return CANNOT_TELL if tied else best

    @property
    def headline(self) -> str:
        """The outcome on the clustering in one sentence, or why there is no verdict."""
        return self._label_subsample(
            self._describe_shortfall()
            or self._disagreement
            or verdicts.build_headline(self._rows, self.inflation, self.has_cluster_structure)
        )

    @property
    def remarks(self) -> list[str]:
        """Sentences on the measures other than the clustering. Empty if there is no verdict."""
        return verdicts.list_remarks(self._rows) if self.converged else []

    def verdict(self, measure: str = "clustering") -> str:
        """Return the outcome on `measure` as text. For "clustering" it also covers the other measures."""
        validate_choice("The measure", measure, self.measures)
        if not self.converged:
            return self.headline
        if measure == "clustering":
            return " ".join([self.headline, verdicts.describe_pair_changes(self._rows), *self.remarks])
        return self._label_subsample(verdicts.build_measure_verdict(self._rows, measure))

    def _label_subsample(self, text: str) -> str:
        return f"From {self.data.subsample}: {text}" if self.data.subsample else text

    def _describe_shortfall(self) -> str:
        for (structure, stage), fit in self.fits.items():
            if not fit.converged:
                return (
                    f"No verdict: after {fit.draws_per_chain:,} draws a chain, the {stage} fit under "
                    f"{STRUCTURE_NAMES[structure]} has not converged ({fit.shortfall}). Ask for more draws. "
                    f"{suggest_subsample(fit.data.n)}"
                ).strip()
        return ""

    @cached_property
    def _disagreement(self) -> str:
        calibrated = {structure: self.fits[structure, STAGES[0]] for structure in self.structures}
        gaps = {
            (a, b): measure_stability(calibrated[a], calibrated[b]) for a, b in combinations(calibrated, 2)
        }
        return verdicts.describe_disagreement(gaps)

    @property
    def notes(self) -> list[str]:
        """Sentences that qualify the result: excluded rows, rounding, subsets and caveats."""
        notes = [
            f"Definition 2 had no solution in {format_number(100 * fit.unmatched_share, 2)}% of the {stage} "
            "fit's draws: even θ = 0 gave too many clusters in the middle, so θ = 0 was used."
            for (_, stage), fit in self.fits.items()
            if fit.unmatched_share
        ]
        fit = self.fits[self.structures[0], STAGES[0]].mixture_fit
        if fit.tracked.size < fit.data.n:
            notes.append(
                f"Co-clustering is shown for a subset: {fit.tracked.size} of the {fit.data.n:,} "
                "observations, evenly spread by rank. The clustering difference is scaled up to all pairs."
            )
        notes += [note for fit in self.fits.values() for note in fit.notes]
        return list(dict.fromkeys([*self.omission_notes, *notes]))

    @property
    def _rows(self) -> verdicts.Rows:
        return {structure: dict(self.stability.loc[structure]) for structure in self.structures}


def compare(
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
    structures: Sequence[str] = PAPER_STRUCTURES,
    subsample: int | None = None,
    progress: ProgressCallback | None = None,
) -> Comparison:
    """Fit each structure with `prior`, and again with τ² inflated, and measure how far each posterior moves.

    Parameters
    ----------
    y, x, se, likelihood, trials, exposure, groups, draws, chains, seed, threads, progress
        As in `sample`. Every fit has its own random stream.
    prior : Prior, optional
        By default that of `calibrate`.
    inflation : float
        The factor on τ².
    structures : sequence of str
        From "local-mass", "independence" and "tilted". One whose posterior is improper is left out, with a
        note.
    subsample : int, optional
        Fit only this many rows, which `seed` picks; groups stay whole. The default prior is then theirs.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> import lmpcore as lmp
    >>> mammals = lmp.load_dataset("mammals")
    >>> compare(mammals.y, mammals.prior, mammals.x).winner()
    'local-mass'
    """
    data = validate_for_prior(y, prior, x, se, likelihood, trials, exposure, groups)
    options = RunOptions(draws, chains, threads, progress=progress)
    data = data if subsample is None else data.draw_subsample(subsample, seed)
    return get_last_result(iterate_comparisons(data, prior, inflation, seed, options, False, structures))


def iterate_comparisons(
    data: Observations,
    prior: Prior | None,
    inflation: float,
    seed: Seed,
    options: RunOptions,
    previews: bool = True,
    structures: Sequence[str] = PAPER_STRUCTURES,
    fit_cache: FitCache | None = None,
) -> Iterator[Comparison]:
    """Yield the comparison repeatedly as draws arrive. The last one is what `compare` returns.

    With `fit_cache`, the fits that an earlier comparison of `data` made are not sampled again.
    """
    prior = calibrate(data) if prior is None else validate_prior(prior)
    structures, omission_notes = select_proper_structures(structures, prior, data)
    index = pd.Index(structures, name="structure")
    priors = {
        (structure, stage): prior.with_structure(structure).inflated(factor)
        for structure in index
        for stage, factor in zip(STAGES, (1, inflation), strict=True)
    }
    seeds = spawn_seeds(seed, len(priors))
    rounds = (fit_cache or FitCache()).iterate_fits(data, list(priors.values()), seeds, options, previews)
    for fits in rounds if previews else [get_last_result(rounds)]:
        with options.open_thread_pool() as (pool, check_cancelled):
            list(pool.map(lambda fit: fit.summarize_chains(check_cancelled), fits))
            rows = list(pool.map(measure_stability, fits[::2], fits[1::2]))
        fits_by_key = dict(zip(priors, fits, strict=True))
        yield Comparison(
            prior, float(inflation), fits_by_key, pd.DataFrame(rows, index), tuple(omission_notes)
        )


def _summarize_fit(fit: Fit) -> dict[str, float]:
    row: dict[str, float] = {}
    for name, diagnostics in fit.parameter_diagnostics.items():
        row |= {name: diagnostics.mean, f"{name}_mcse": diagnostics.mcse}
    row |= get_interval_columns(fit)
    return row | {
        "outside_share": fit.outside_share,
        "loo": fit.loo.elpd,
        "loo_se": fit.loo.se,
        "loo_unsure": int(fit.loo.unsure.sum()),
        "draws": fit.by_chain["k"].size,
        "min_ess": fit.min_ess,
        "max_rhat": fit.diagnostics["rhat"].max(),
        "converged": fit.converged,
        "unmatched_share": fit.unmatched_share,
    }
