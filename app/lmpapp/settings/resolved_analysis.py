"""Validated settings as an immutable analysis: the data, their source, the prior and the structures."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

import lmpcore as lmp
from lmpcore.cancellation import CancellationCheck
from lmpcore.errors import InputError
from lmpcore.experiments.check.run import run_check
from lmpcore.experiments.comparison import iterate_comparisons
from lmpcore.experiments.sweep import iterate_sweep_tables
from lmpcore.model.notes import describe_implied_local_mass
from lmpcore.model.structures import PAPER_STRUCTURES, TILTED
from lmpcore.posterior.fit_cache import FitCache
from lmpcore.posterior.progress import ProgressCallback
from lmpcore.posterior.run_options import RunOptions


@dataclass(frozen=True, eq=False)
class Source:
    """A user's table and the options that turn it into a data set, from which a script can repeat that."""

    file_name: str  # empty for pasted text
    content: bytes | None  # None to read the file of that name
    read_options: dict[str, Any] = field(default_factory=dict)  # keywords of read_table
    select_options: dict[str, Any] = field(default_factory=dict)  # keywords of select

    @cached_property
    def table(self) -> pd.DataFrame:
        return lmp.read_table(self.file_name if self.content is None else self.content, **self.read_options)


REGISTERED_DATASETS: dict[str, tuple[lmp.Dataset, Source]] = {}  # from `--data`, for all sessions


@dataclass(frozen=True, eq=False)
class Analysis:
    """A validated snapshot of `AnalysisSettings`. Each result keeps the one that produced it."""

    data: lmp.Dataset
    source: Source | None
    prior: lmp.Prior
    inflation: float
    draws: int | None
    chains: int
    seed: int
    structures: tuple[str, ...] = PAPER_STRUCTURES

    @property
    def implied_local_mass(self) -> str:
        return describe_implied_local_mass(self.prior, self.mixture_row_count)

    @property
    def mixture_row_count(self) -> int:
        return self.data.observations.get_mixture_data(self.prior.keep_outliers).n

    @property
    def is_upload(self) -> bool:
        registered_sources = [source for _, source in REGISTERED_DATASETS.values()]
        return self.source is not None and self.source not in registered_sources

    def get_cache_key(self, *prefix: Hashable) -> Hashable:
        """Return a key that starts with `prefix`, or None for an upload, which is never shared."""
        run_options = (self.inflation, self.draws, self.chains, self.seed, self.structures)
        return None if self.is_upload else (*prefix, self.data, self.prior, *run_options)

    def with_tilted(self) -> Analysis:
        """Add the tilted prior, or raise an InputError if it is invalid or its posterior is improper."""
        TILTED.check_prior(self.prior)
        if reason := TILTED.describe_impropriety(self.prior, self.data.observations):
            raise InputError(f"{reason} Turn it off, or fix τ².")
        return replace(self, structures=(*PAPER_STRUCTURES, TILTED.name))

    def with_tilted_if_supported(
        self, over: str | None = None, values: Sequence[float] | np.ndarray = ()
    ) -> Analysis:
        """Add the tilted prior for an upload or a sweep `over` `values`, if it is valid at every value."""
        if over is None and not self.is_upload:
            return self
        min_stretch = min(values) if over == "middle" else 1
        try:
            TILTED.check_prior(replace(self.prior, middle=self.prior.region.scale_bounds(min_stretch)))
            if over is None:  # a comparison leaves out an improper posterior, and says why
                return replace(self, structures=(*PAPER_STRUCTURES, TILTED.name))
            return self.with_tilted()
        except InputError:
            return self

    def iterate_comparisons(
        self,
        check_cancelled: CancellationCheck,
        previews: bool,
        progress: ProgressCallback | None = None,
        fit_cache: FitCache | None = None,
    ) -> Iterator[lmp.Comparison]:
        options = RunOptions(self.draws, self.chains, check_cancelled=check_cancelled, progress=progress)
        data = self.data.observations
        return iterate_comparisons(
            data, self.prior, self.inflation, self.seed, options, previews, self.structures, fit_cache
        )

    def check_prior(
        self,
        check_cancelled: CancellationCheck,
        progress: ProgressCallback,
        on_fitted: Callable[[], None] = lambda: None,
    ) -> lmp.PriorCheck:
        options = RunOptions(self.draws, self.chains, check_cancelled=check_cancelled, progress=progress)
        return run_check(self.data.observations, self.prior, self.inflation, self.seed, options, on_fitted)

    def iterate_sweeps(
        self, over: str, values: Sequence[float] | np.ndarray, check_cancelled: CancellationCheck
    ) -> Iterator[pd.DataFrame]:
        options = RunOptions(self.draws, self.chains, check_cancelled=check_cancelled)
        data = self.data.observations
        return iterate_sweep_tables(
            data, self.prior, over, values, self.inflation, self.seed, options, structures=self.structures
        )
