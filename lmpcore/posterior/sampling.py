"""Run chains on threads, for a given number of draws or until they converge."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..cancellation import CancellationCheck
from ..cpu import get_usable_cpu_count
from ..mcmc.chain import Chain, count_warm_up_draws
from ..mcmc.mode_search import prepare_chains
from ..model.calibration import validate_for_prior
from ..model.observations import Observations
from ..model.prior import Prior, validate_prior
from ..validation import Seed, validate_seed
from . import diagnostics
from .assembly import build_sampler
from .expanded_fit import ExpandedFit
from .fit import Fit
from .progress import ProgressCallback, ProgressTracker
from .run_options import RunOptions
from .wrapped_fit import MixedFit


def sample(
    y: ArrayLike | Observations,
    prior: Prior,
    x: ArrayLike | None = None,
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
    progress: ProgressCallback | None = None,
) -> Fit:
    """Sample the posterior by MCMC.

    Parameters
    ----------
    y : array_like or Observations
        n responses, or n × d of them.
    prior : Prior
        For example from `calibrate`.
    x, se, likelihood, trials, exposure, groups : optional
        As in `calibrate`. By default the likelihood is that of `prior`.
    draws : int, optional
        Draws per chain, after warm-up. By default the chains run until every parameter has R-hat < 1.01 and
        ESS ≥ 1,000, or until their budget is spent: see `Fit.converged`.
    chains : int
    seed : int, SeedSequence or None
    threads : int, optional
        By default, one for each usable core. The result does not depend on it.
    progress : callable, optional
        Called twice a second in a run of over 10 s, with an object that has `share`, `seconds_left` and
        `most_seconds_left`. `print` shows that as a sentence.

    Returns
    -------
    Fit

    Examples
    --------
    >>> prior = Prior(theta=1, tau2=25, v2=0.01)
    >>> fit = sample([-5.0, -5.1, 4.9, 5.0], prior)
    >>> int(fit.k_pmf.argmax()), fit.converged
    (2, True)
    """
    options = RunOptions(draws, chains, threads, progress=progress)
    data = validate_for_prior(y, validate_prior(prior), x, se, likelihood, trials, exposure, groups)
    return get_last_result(iterate_fits(data, [prior], [seed], options))[0]


def iterate_fits(
    data: Observations,
    priors: Sequence[Prior],
    seeds: Sequence[Seed],
    options: RunOptions,
    previews: bool = False,
) -> Iterator[list[Fit]]:
    """Yield one fit for each prior, repeatedly, with more draws. Previews do not change the last."""
    runs = [_Run(data, prior, seed, options.chains) for prior, seed in zip(priors, seeds, strict=True)]
    threads = min(options.threads or get_usable_cpu_count(), options.chains * len(runs))
    tracker = ProgressTracker(options.progress, data.n, threads)

    with options.open_thread_pool() as (pool, check_cancelled):

        def extend_runs(targets: dict[_Run, int]) -> dict[_Run, int]:
            """Bring each run to its number of draws, and return the targets of those that must continue."""
            futures_by_run = {
                run: [
                    pool.submit(chain.add_draws, draws, check_cancelled, tracker.record_block)
                    for chain in run.chains
                ]
                for run, draws in targets.items()
            }
            next_targets = {}
            for run, futures in futures_by_run.items():  # one run is checked while the next ones sample
                run.fit = replace(run.fit, chains=[future.result() for future in futures])
                if first_targets[run] <= targets[run] < budgets[run] and not run.fit.converged:
                    next_targets[run] = min(_compute_next_target(run.fit), budgets[run])
            return next_targets

        list(pool.map(lambda run: run.initialize_chains(check_cancelled), runs))
        first_targets = {
            run: options.compute_first_target(run.fit.data.rows.n, run.fit.sampler) for run in runs
        }
        budgets = {run: options.compute_budget(run.fit.data.rows.n, run.fit.sampler) for run in runs}
        tracker.set_targets(_count_total_draws(first_targets), _count_total_draws(budgets))
        for draws in _list_preview_lengths(min(first_targets.values()), data) if previews else []:
            extend_runs(dict.fromkeys(runs, draws))
            yield [run.get_result() for run in runs]
        targets = planned = first_targets
        while targets:
            planned = planned | targets
            tracker.set_targets(
                _count_total_draws(planned),
                _count_total_draws(planned | {run: budgets[run] for run in targets}),
            )
            targets = extend_runs(targets)
            yield [run.get_result() for run in runs]


def get_last_result[Result](results: Iterator[Result]) -> Result:
    return deque(results, maxlen=1).pop()


def spawn_seeds(seed: Seed, count: int) -> list[np.random.SeedSequence]:
    """Return `count` independent seeds. Unlike `SeedSequence.spawn`, this does not change `seed`."""
    seed = validate_seed(seed)
    return [np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, i)) for i in range(count)]


class _Run:
    def __init__(self, data: Observations, prior: Prior, seed: Seed, chains: int) -> None:
        self._data = data
        mixture_data = data.get_mixture_data(validate_prior(prior).keep_outliers)
        self.fit = Fit(mixture_data, prior, build_sampler(mixture_data, prior), [])
        self.chains: list[Chain] = []
        self._rngs = [
            np.random.Generator(np.random.SFC64(stream)) for stream in spawn_seeds(seed, chains + 1)
        ]

    def get_result(self) -> Fit:
        if self.fit.data is self._data:
            return self.fit
        return (MixedFit if self._data.is_mixed else ExpandedFit)(self.fit, self._data)

    def initialize_chains(self, check_cancelled: CancellationCheck) -> None:
        search_rng, *rngs = self._rngs
        sampler, starts = prepare_chains(self.fit.sampler, len(rngs), search_rng, check_cancelled)
        self.fit = replace(self.fit, sampler=sampler)
        self.chains = [Chain(sampler, *each, len(rngs)) for each in zip(starts, rngs, strict=True)]


def _list_preview_lengths(first: int, data: Observations) -> list[int]:
    """Return the draws per chain of each preview, in ratios of six up to `first`."""
    return [first // 6**power for power in (3, 2, 1) if first // 6**power >= max(8, 6000 / data.y.size)]


def _count_total_draws(targets: dict[_Run, int]) -> int:
    return sum(len(run.chains) * (count_warm_up_draws(draws) + draws) for run, draws in targets.items())


def _compute_next_target(fit: Fit) -> int:
    growth = np.clip(1.15 * diagnostics.MIN_ESS / fit.min_ess, 1.3, 4)
    return 50 * int(np.ceil(fit.draws_per_chain * growth / 50))
