"""A Markov transition that produces draws, and the draw counts that suit its efficiency."""

from typing import Protocol

import numpy as np

from .iteration import run_iterations
from .mode_jump import Modes
from .model import Model
from .state import State


class Transition(Protocol):
    min_draw_budget: int  # over all chains, whatever the number of rows

    def run_block(
        self,
        model: Model,
        modes: Modes,
        state: State,
        rng: np.random.Generator,
        trace: np.ndarray,
        partitions: np.ndarray,
    ) -> None:
        """Fill `trace` with draws of the parameters, and the rows of `partitions` with their labels."""


class StandardTransition:
    """The likelihood's own iteration: parameter updates, split–merge proposals and a Gibbs scan."""

    min_draw_budget = 1000

    def run_block(
        self,
        model: Model,
        modes: Modes,
        state: State,
        rng: np.random.Generator,
        trace: np.ndarray,
        partitions: np.ndarray,
    ) -> None:
        run_iterations(model, modes, state, rng, trace, partitions)
