"""The transition for many rows, and the condition under which it is used."""

from dataclasses import dataclass

import numpy as np

from ....mcmc.mode_jump import Modes
from ....mcmc.model import Model
from ....mcmc.state import State
from ...heavy_atoms.measure import are_heavy_atoms_efficient
from ..statistics import NormalLocationData
from .iteration import run_binned_iterations
from .quadrature import MAX_BINS, count_bins
from .surrogate import SurrogateWorkspace

_BIN_WIDTH = 0.7  # in noise sds; with much wider bins the rows reject most proposals


@dataclass
class BinnedTransition:
    bin_width: float = _BIN_WIDTH
    min_draw_budget: int = 16_000  # its draws are weakly autocorrelated at any number of rows

    def run_block(
        self,
        model: Model,
        modes: Modes,
        state: State,
        rng: np.random.Generator,
        trace: np.ndarray,
        partitions: np.ndarray,
    ) -> None:
        workspace = SurrogateWorkspace.allocate_arrays(state.labels.size, self.bin_width)
        run_binned_iterations(model, modes, state, workspace, rng, trace, partitions)


def is_binning_efficient(data: NormalLocationData, parameters: np.void) -> bool:
    """Return whether `BinnedTransition` beats the standard one near `parameters`."""
    if not are_heavy_atoms_efficient(data.y.size, parameters["k"]):
        return False
    residuals = data.subtract_slope(parameters["slope"])
    bin_width = _BIN_WIDTH * parameters["v2"] ** 0.5
    return count_bins(residuals, data.weights[: residuals.size], bin_width) <= MAX_BINS / 2
