"""Compile or load the kernels in the background, so that the first plot and the first Compare wait less.

Numba compiles under one lock, which a kernel's first call also needs. The kernels of the exact prior
therefore come first: once they are loaded, the pages and lessons draw while the sampler compiles.
"""

import threading
from functools import cache

import lmpcore as lmp

from ..figures.animation import build_animation, key_fits_by_inflation

_DELAY_SECONDS = 1  # lets the first page render before the sampler's compilation takes the CPU


def load_prior_kernels() -> None:
    """Compile or load the kernels that the first page and the start of each lesson call."""
    lmp.prior_curves(5, 1, 0.1, 0.5, 0.2)
    lmp.cluster_count_pmf(5, 1)


@cache  # once per process
def schedule_warm_up() -> None:
    timer = threading.Timer(_DELAY_SECONDS, _run_small_comparison)
    timer.daemon = True
    timer.start()


def _run_small_comparison() -> None:
    load_prior_kernels()
    result = lmp.compare([0, 1, 3], draws=8, threads=1)
    build_animation(key_fits_by_inflation(result.fits, result.inflation))
