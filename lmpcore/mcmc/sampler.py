"""The three parts of a model, with the transition and the modes that its chains use."""

from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .interfaces.base_measure import BaseMeasure
from .interfaces.likelihood import Likelihood
from .interfaces.partition_prior import PartitionPrior
from .metropolis import make_move_counters
from .mode_jump import Modes
from .model import Model
from .state import InitialState, State, allocate_state
from .transition import StandardTransition, Transition


class PilotChain(NamedTuple):
    log_weight: float  # an estimate of the unnormalized log posterior probability of its mode
    trace: np.ndarray  # after warm-up
    labels: np.ndarray  # of the last draw
    partition_drift: float  # the Binder distance between its first and last partitions after warm-up

    @property
    def final_state(self) -> InitialState:
        return InitialState(self.trace[-1:], self.labels)


@dataclass(frozen=True, eq=False)
class Sampler:
    partition_prior: PartitionPrior
    base_measure: BaseMeasure
    likelihood: Likelihood
    transition: Transition = field(default_factory=StandardTransition)
    mode_pilots: tuple[PilotChain, ...] = ()  # one in each of the modes between which chains jump

    @cached_property
    def model(self) -> Model:
        """The parts as compiled code receives them."""
        return Model(self.partition_prior, self.base_measure, self.likelihood.data)

    @cached_property
    def trace_dtype(self) -> np.dtype:
        """The type of the parameter record: the number of clusters `k`, and each part's fields."""
        shapes = self.likelihood.trace_shapes
        fields = [
            (name, np.float64, shapes.get(name, ())) for part in self._parts for name in part.trace_fields
        ]
        return np.dtype([("k", np.int64), *fields])

    @cached_property
    def modes(self) -> Modes:
        """The modes as compiled code receives them."""
        example = self._summarize_mode(np.ones(1, self.trace_dtype))
        dtype = [(name, np.float64, np.shape(value)) for name, value in example.items()]
        records = [tuple(self._summarize_mode(pilot.trace).values()) for pilot in self.mode_pilots]
        return Modes(
            records=np.array(records, dtype),
            reference_partitions=np.array([pilot.labels for pilot in self.mode_pilots], np.uint32, ndmin=2),
            guided_row_count=self.likelihood.guided_row_count,
            jump_probability=self.likelihood.jump_probability,
        )

    def make_move_counters(self) -> np.ndarray:
        return make_move_counters([*(name for part in self._parts for name in part.move_names), "mode_jump"])

    def make_state(self, initial: InitialState, move_counters: np.ndarray | None = None) -> State:
        """Return a state that starts as a copy of `initial`, and counts its moves in `move_counters`."""
        if move_counters is None:
            move_counters = self.make_move_counters()
        return allocate_state(
            initial, self.likelihood.data.y, move_counters, self.likelihood.make_workspace()
        )

    def run_block(
        self, state: State, rng: np.random.Generator, trace: np.ndarray, partitions: np.ndarray
    ) -> None:
        """Fill `trace` with draws of the parameters, and the rows of `partitions` with their labels."""
        self.transition.run_block(self.model, self.modes, state, rng, trace, partitions)

    def convert_trace(self, trace: np.ndarray) -> dict[str, np.ndarray]:
        """Return the draws of the public parameters, in the user's units."""
        return (
            {"k": trace["k"]}
            | self.partition_prior.convert_trace(trace)
            | self.base_measure.convert_trace(trace, self.likelihood.units.variance)
            | self.likelihood.convert_trace(trace)
        )

    def estimate_draw_cost(self, row_count: int, cluster_count: int) -> int:
        """Return the approximate cost of one draw, in evaluations of one coordinate in one cluster."""
        return row_count * (cluster_count + 8) * self.likelihood.relative_cost

    def shift_row(self, row: int, shift: np.ndarray) -> Sampler:
        """Return a copy with the standardized `shift` added to y at `row`. Its units do not change."""
        y = self.likelihood.data.y.copy()
        np.atleast_2d(y)[:, row] += shift
        return self.replace_data(y=y)

    def replace_data(self, **fields: Any) -> Sampler:
        """Return a copy in which the likelihood's `data` has these `fields`."""
        likelihood = copy(self.likelihood)
        likelihood.data = likelihood.data._replace(**fields)
        return replace(self, likelihood=likelihood)

    @property
    def _parts(self) -> tuple[PartitionPrior, BaseMeasure, Likelihood]:
        return self.partition_prior, self.base_measure, self.likelihood

    def _summarize_mode(self, trace: np.ndarray) -> dict[str, Any]:
        return {name: value for part in self._parts for name, value in part.summarize_mode(trace).items()}
