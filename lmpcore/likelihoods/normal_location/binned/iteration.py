"""The compiled loop of the sampler for many rows. Each draw is one iteration."""

import numpy as np

from ....jit import compile_kernel
from ....mcmc.gibbs import update_assignments
from ....mcmc.iteration import record_draw
from ....mcmc.mode_jump import Modes, jump_between_modes
from ....mcmc.model import update_derived_parameters
from ..iteration import update_hyperparameters
from ..parameters import update_parameters
from ..statistics import LocationModel, LocationState
from .surrogate import SurrogateWorkspace, run_surrogate_transition

_JUMP_ROWS = 300  # a jump is costly and seldom accepted here, so it is proposed with probability this / n
_SCAN_PROBABILITY = 0.125  # a Gibbs scan costs more than all other moves, and only light atoms need it
_HYPERPARAMETER_UPDATES = 32  # their cost is negligible beside a pass over the rows


@compile_kernel
def run_binned_iterations(
    model: LocationModel,
    modes: Modes,
    state: LocationState,
    workspace: SurrogateWorkspace,
    rng: np.random.Generator,
    trace: np.ndarray,
    partitions: np.ndarray,
) -> None:
    """Fill `trace` and `partitions` as `run_iterations` does."""
    for draw in range(trace.size):
        update_derived_parameters(model, state)
        if modes.records.size > 1 and rng.random() * state.labels.size < _JUMP_ROWS:
            jump_between_modes(model, modes, state, rng)
        update_parameters(model, state, False, rng)
        run_surrogate_transition(model, state, workspace, rng)
        if rng.random() < _SCAN_PROBABILITY:
            update_assignments(model, state, rng)
        for _ in range(_HYPERPARAMETER_UPDATES):
            update_hyperparameters(model, state, rng)
        record_draw(state, trace, partitions, draw)
