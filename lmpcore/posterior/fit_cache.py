"""Reuse fits that are still in memory, such as a comparison's calibrated fits at another inflation."""

import threading
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from weakref import WeakValueDictionary

import numpy as np

from ..model.observations import Observations
from ..model.prior import Prior
from .fit import Fit
from .run_options import RunOptions
from .sampling import iterate_fits


class FitCache:
    """Finished fits, for any thread. Outside `retain_fits` it holds only weak references to them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._fits: WeakValueDictionary[Hashable, Fit] = WeakValueDictionary()
        self._retained_fits: list[Fit] | None = None

    @contextmanager
    def retain_fits(self) -> Iterator[None]:
        """Keep the fits that finish during the block in memory until it exits."""
        self._retained_fits = []
        try:
            yield
        finally:
            self._retained_fits = None

    def iterate_fits(
        self,
        data: Observations,
        priors: Sequence[Prior],
        seeds: Sequence[np.random.SeedSequence],
        options: RunOptions,
        previews: bool = False,
    ) -> Iterator[list[Fit]]:
        """Do as `sampling.iterate_fits` does, but sample only the fits that are not cached.

        `data` is compared by identity. A cached fit is final in every round.
        """
        keys = [
            (data, prior, seed.entropy, seed.spawn_key, options.draws, options.chains)
            for prior, seed in zip(priors, seeds, strict=True)
        ]
        with self._lock:
            fits = {index: fit for index, key in enumerate(keys) if (fit := self._fits.get(key)) is not None}
        indices = range(len(keys))
        missing = [index for index in indices if index not in fits]
        if not missing:
            yield [fits[index] for index in indices]
            return
        missing_priors = [priors[index] for index in missing]
        missing_seeds = [seeds[index] for index in missing]
        for new_fits in iterate_fits(data, missing_priors, missing_seeds, options, previews):
            fits.update(zip(missing, new_fits, strict=True))
            yield [fits[index] for index in indices]
        with self._lock:
            self._fits.update({keys[index]: fits[index] for index in missing})
            if self._retained_fits is not None:
                self._retained_fits += fits.values()

    def clear(self) -> None:
        with self._lock:
            self._fits.clear()
