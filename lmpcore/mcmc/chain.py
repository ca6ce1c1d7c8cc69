"""One extensible chain. Its draws do not depend on how the run is divided into calls and blocks."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..cancellation import CancellationCheck
from .sampler import Sampler
from .state import InitialState

_MAX_STORED_LABELS = 16_000_000  # over all chains; beyond it, partitions are thinned by powers of 2
_BLOCK_COST = 1_500_000  # between cancellation checks, in the units of `Sampler.estimate_draw_cost`


class Draws(NamedTuple):
    """The standardized draws of one chain after warm-up."""

    trace: np.ndarray
    partition_indices: np.ndarray  # partitions[i] was drawn with trace[partition_indices[i]]
    partitions: np.ndarray
    move_counters: np.ndarray  # over the whole chain, including warm-up

    def thin_partitions(self, max_count: int) -> Draws:
        """Return the draws with at most `max_count` evenly spaced partitions, and at least one."""
        stride = math.ceil(self.partition_indices.size / max(max_count, 1))
        return self._select_partitions(slice(None, None, stride))

    def split_partitions(self) -> list[Draws]:
        """Return the draws with the first half of the partitions, and with the second half."""
        half = self.partition_indices.size // 2
        return [self._select_partitions(slice(half)), self._select_partitions(slice(half, None))]

    def make_rng(self) -> np.random.Generator:
        """Return a generator seeded by the draws. The counters tell apart chains of fixed parameters."""
        parts = (self.trace[-1:], self.partition_indices[:1], self.move_counters)
        return np.random.default_rng(np.frombuffer(b"".join(part.tobytes() for part in parts), np.uint32))

    def _select_partitions(self, selection: slice) -> Draws:
        return self._replace(
            partition_indices=self.partition_indices[selection], partitions=self.partitions[selection]
        )


def count_warm_up_draws(draw_count: int) -> int:
    """Return the number of draws that are discarded before `draw_count` are kept."""
    return max(min(draw_count, 60), draw_count // 16)


class Chain:
    """A Markov chain from `initial`. It is one of `chain_count` that share the storage for partitions."""

    def __init__(
        self, sampler: Sampler, initial: InitialState, rng: np.random.Generator, chain_count: int = 1
    ) -> None:
        self._sampler = sampler
        self._rng = rng
        self._max_stored_labels = _MAX_STORED_LABELS // chain_count
        self._current = initial
        self._move_counters = sampler.make_move_counters()
        self._trace = np.empty(0, sampler.trace_dtype)
        self._stride = 1
        self._partitions = np.empty((0, initial.labels.size), np.uint8)

    def add_draws(
        self, draw_count: int, check_cancelled: CancellationCheck, record_block: Callable[[int, float], None]
    ) -> Draws:
        """Run until there are `draw_count` draws after warm-up, and return them.

        `check_cancelled` is called before each block of draws, and `record_block` after it, with the number
        of draws and the seconds that they took.
        """
        row_count = self._current.labels.size
        warm_up_count = count_warm_up_draws(draw_count)
        total_count = warm_up_count + draw_count
        while (
            total_count * row_count > self._max_stored_labels * self._stride
            and draw_count >= 16 * self._stride
        ):
            self._stride *= 2
            self._partitions = self._partitions[::2]

        position = self._trace.size
        trace = np.concatenate([self._trace, np.empty(total_count - position, self._trace.dtype)])
        state = self._sampler.make_state(self._current, self._move_counters.copy())
        stored_blocks = [self._partitions]
        while position < total_count:
            check_cancelled()
            start_time = time.perf_counter()
            draw_cost = self._sampler.estimate_draw_cost(row_count, int(state.parameters["k"][0]))
            block = trace[position : position + 1 + _BLOCK_COST // draw_cost]
            partitions = np.empty((block.size, row_count), np.uint32)
            self._sampler.run_block(state, self._rng, block, partitions)
            stored = partitions[-position % self._stride :: self._stride]
            stored_blocks.append(stored.astype(np.min_scalar_type(block["k"].max())))
            position += block.size
            record_block(block.size, time.perf_counter() - start_time)

        self._current = InitialState(state.parameters, state.labels)
        self._move_counters = state.move_counters
        self._trace = trace
        self._partitions = np.concatenate(stored_blocks)
        first_stored = math.ceil(warm_up_count / self._stride)
        return Draws(
            trace=trace[warm_up_count:],
            partition_indices=np.arange(
                first_stored * self._stride - warm_up_count, draw_count, self._stride
            ),
            partitions=self._partitions[first_stored:],
            move_counters=self._move_counters,
        )
