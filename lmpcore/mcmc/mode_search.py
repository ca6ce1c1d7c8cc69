"""The search for the modes of the posterior, before any chain runs.

The likelihood supplies candidate initial states, and a short pilot chain runs from each. The pilots with a
non-negligible posterior weight become the chains' initial states, and the distinct ones become the modes of
`mode_jump.py`.
"""

from dataclasses import replace

import numpy as np

from ..cancellation import CancellationCheck
from .mode_jump import compute_log_importance_weights
from .sampler import PilotChain, Sampler
from .state import InitialState, State
from .transition import StandardTransition

_PILOT_DRAWS = 20  # of which the first half is warm-up
_MAX_LOG_WEIGHT_GAP = 12  # below the best pilot; the log weights have errors of a few units
_MIN_PARTITION_DISTANCE = 0.2
_MAX_JITTER_CUTS = 7
_PILOT_BLOCK_ROWS = 20_000  # rows × draws between cancellation checks
_SCORE_BLOCK_ROWS = 50_000


class ModeSearch:
    """Runs and compares pilot chains. A likelihood may use its members to choose further candidates."""

    def __init__(
        self, sampler: Sampler, rng: np.random.Generator, check_cancelled: CancellationCheck
    ) -> None:
        self.sampler = sampler
        self.rng = rng
        self.pilots: list[PilotChain] = []
        self._check_cancelled = check_cancelled

    def explore_modes(self) -> tuple[list[PilotChain], list[PilotChain]]:
        """Return the best pilot of each mode that matters, and the other pilots that do, each best first."""
        for initial in self.sampler.likelihood.generate_initial_states(self):
            self.pilots.append(self._run_pilot_chain(initial))
        ranked = sorted(self.pilots, key=lambda pilot: -pilot.log_weight)
        distinct: list[PilotChain] = []
        duplicates: list[PilotChain] = []
        for pilot in ranked:
            if pilot.log_weight < ranked[0].log_weight - _MAX_LOG_WEIGHT_GAP:
                break
            if all(self.are_distinct(pilot, other) for other in distinct):
                distinct.append(pilot)
            else:
                duplicates.append(pilot)
        return distinct, duplicates

    def are_distinct(self, first: PilotChain, second: PilotChain) -> bool:
        """Return whether two pilots are well separated in K, in the likelihood's statistics or in labels."""
        if self.sampler.likelihood.guided_row_count:  # only a guided jump can aim at a particular partition
            threshold = first.partition_drift + second.partition_drift + _MIN_PARTITION_DISTANCE
            if _compute_binder_distance(first.labels, second.labels) > threshold:
                return True
        first_statistics, second_statistics = (
            [(trace["k"], 0.0), *self.sampler.likelihood.compute_mode_statistics(trace)]
            for trace in (first.trace, second.trace)
        )
        return any(
            abs(a.mean() - b.mean()) > 3 * (a.std() + b.std()) + tolerance
            for (a, tolerance), (b, _) in zip(first_statistics, second_statistics, strict=True)
        )

    def score_parameters(
        self, sampler: Sampler, trace: np.ndarray, row_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw a partition for each record of `trace`. Return their log weights under `sampler`, and them."""
        sampler = replace(sampler, partition_prior=sampler.partition_prior.with_row_count(row_count))
        partitions = np.zeros((trace.size, row_count), np.uint32)
        state = sampler.make_state(InitialState(trace[:1], partitions[0]))
        block_size = 1 + _SCORE_BLOCK_ROWS // row_count
        log_weights = np.empty(trace.size)
        for start in range(0, trace.size, block_size):
            self._check_cancelled()
            block = slice(start, start + block_size)
            log_weights[block] = compute_log_importance_weights(
                sampler.model, state, trace[block], partitions[block], True, 0, self.rng
            )
        return log_weights, partitions

    def _run_pilot_chain(self, initial: InitialState) -> PilotChain:
        sampler = self.sampler
        state = sampler.make_state(initial)
        trace, partitions = self._draw_pilot(sampler, state)
        transition = sampler.likelihood.select_transition(sampler.model, trace[-1])
        if not isinstance(transition, StandardTransition):  # the standard one stalls short of the mode
            trace, partitions = self._draw_pilot(replace(sampler, transition=transition), state)
        # Given posterior draws, each proposal overestimates the weight by its Kullback–Leibler divergence.
        log_weight = min(
            compute_log_importance_weights(
                sampler.model, state, trace, partitions, False, count, self.rng
            ).mean()
            for count in sorted({0, sampler.likelihood.guided_row_count})
        )
        log_volume = sampler.likelihood.compute_log_mode_volume(trace)
        drift = _compute_binder_distance(partitions[0], partitions[-1])
        return PilotChain(log_weight + log_volume, trace, partitions[-1], drift)

    def _draw_pilot(self, sampler: Sampler, state: State) -> tuple[np.ndarray, np.ndarray]:
        """Advance `state`, and return the trace and the partitions after warm-up."""
        trace = np.empty(_PILOT_DRAWS, sampler.trace_dtype)
        partitions = np.empty((_PILOT_DRAWS, state.labels.size), np.uint32)
        block_size = 1 + _PILOT_BLOCK_ROWS // state.labels.size
        for start in range(0, _PILOT_DRAWS, block_size):
            self._check_cancelled()
            sampler.run_block(state, self.rng, trace[start : start + block_size], partitions[start:])
        return trace[_PILOT_DRAWS // 2 :], partitions[_PILOT_DRAWS // 2 :]


def prepare_chains(
    sampler: Sampler, chain_count: int, rng: np.random.Generator, check_cancelled: CancellationCheck
) -> tuple[Sampler, list[InitialState]]:
    """Return `sampler` with the modes and the transition that suit its posterior, and each chain's start."""
    distinct, duplicates = ModeSearch(sampler, rng, check_cancelled).explore_modes()
    prepared = replace(
        sampler,
        transition=sampler.likelihood.select_transition(sampler.model, distinct[0].trace[-1]),
        mode_pilots=tuple(distinct),
    )
    pilots = distinct + duplicates
    states = [pilots[chain % len(pilots)].final_state for chain in range(chain_count)]
    return prepared, [jitter_initial_state(sampler, state, rng) for state in states]


def jitter_initial_state(sampler: Sampler, initial: InitialState, rng: np.random.Generator) -> InitialState:
    """Return an overdispersed copy of `initial`, with its clusters cut at random and θ perturbed."""
    parameters = initial.parameters.copy()
    projection = sampler.likelihood.draw_projection(parameters, rng)
    cuts = np.sort(rng.choice(projection, rng.integers(0, _MAX_JITTER_CUTS + 1)))
    pieces = (_MAX_JITTER_CUTS + 1) * initial.labels + np.searchsorted(cuts, projection)
    labels = np.unique(pieces, return_inverse=True)[1]
    parameters["k"] = labels.max() + 1
    sampler.partition_prior.jitter_parameters(parameters, rng)
    return InitialState(parameters, labels)


def _compute_binder_distance(first: np.ndarray, second: np.ndarray) -> float:
    """Return the fraction of pairs of rows that share a cluster under exactly one of two labelings."""

    def count_pairs(labels: np.ndarray) -> int:
        return int(np.sum(np.unique_counts(labels).counts ** 2))

    joint = first.astype(np.int64) * first.size + second
    return (count_pairs(first) + count_pairs(second) - 2 * count_pairs(joint)) / first.size**2
