"""The length of a run, and the threads on which it is made."""

import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from .. import limits
from ..cancellation import CancellationCheck, skip_cancellation_check
from ..cpu import get_usable_cpu_count
from ..mcmc.sampler import Sampler
from ..validation import validate_integer
from .progress import ProgressCallback


@dataclass(frozen=True)
class RunOptions:
    """Budgets count draws, never seconds, so that a seed gives the same result on any machine."""

    draws: int | None = None  # per chain; None runs until convergence or the budget
    chains: int = 4
    threads: int | None = None
    check_cancelled: CancellationCheck = skip_cancellation_check
    progress: ProgressCallback | None = None

    def __post_init__(self) -> None:
        chains = validate_integer("The number of chains", self.chains, 1, limits.MAX_CHAINS)
        object.__setattr__(self, "chains", chains)
        if self.draws is not None:
            draws = validate_integer(
                "The number of draws per chain", self.draws, 8, limits.MAX_DRAWS // chains
            )
            object.__setattr__(self, "draws", draws)
        if self.threads is not None:
            validate_integer("The number of threads", self.threads, 1, 1024)

    def compute_budget(self, n: int, sampler: Sampler) -> int:
        """Return the largest number of draws per chain, for `n` rows."""
        total = int(np.clip(200_000_000 // n, sampler.transition.min_draw_budget, 320_000))
        return self.draws or max(total // self.chains, 100)

    def compute_first_target(self, n: int, sampler: Sampler) -> int:
        """Return the number of draws per chain at which convergence is first checked."""
        total = 4800 if n < 1000 else 2400  # with many rows a check is cheap beside the draws
        draws = max(total // self.chains, 100)
        return self.draws or min(draws, self.compute_budget(n, sampler))

    @contextmanager
    def open_thread_pool(self) -> Iterator[tuple[ThreadPoolExecutor, CancellationCheck]]:
        """Yield a pool, and a check for its tasks that also raises once the block exits, as on Ctrl-C."""
        exited = threading.Event()
        pool = ThreadPoolExecutor(self.threads or get_usable_cpu_count())

        def check_cancelled() -> None:
            if exited.is_set():
                raise CancelledError
            self.check_cancelled()

        try:
            yield pool, check_cancelled
        finally:
            exited.set()
            pool.shutdown(cancel_futures=True)
