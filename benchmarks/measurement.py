"""Synthetic data, timing and output for the benchmarks."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np
import psutil


def simulate_mixture(n: int, seed: int = 1) -> np.ndarray:
    """Return `n` draws from 0.5 N(−2, 1) + 0.3 N(1, 1) + 0.2 N(5, 1)."""
    rng = np.random.default_rng(seed)
    return rng.choice([-2, 1, 5], n, p=[0.5, 0.3, 0.2]) + rng.normal(size=n)


def measure_seconds(action: Callable[[], object], repeats: int = 1) -> float:
    """Return the median wall time of `repeats` calls of `action`."""
    durations = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        durations.append(time.perf_counter() - start)
    return float(np.median(durations))


def measure_command(*arguments: object) -> str:
    """Run `lmp` with `arguments`, and return its wall time and peak memory as text."""
    with tempfile.TemporaryFile() as stdout:
        command_line = [sys.executable, "-m", "lmpapp", *map(str, arguments)]
        peak_rss = 0
        start = time.perf_counter()
        process = psutil.Popen(command_line, stdout=stdout, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.TimeoutExpired, psutil.NoSuchProcess):
                peak_rss = max(peak_rss, process.memory_info().rss)
                process.wait(0.02)
        assert not process.returncode, arguments
        stdout.seek(0)
        suffix = ", but no verdict" if b"No verdict" in stdout.read() else ""
    return f"{time.perf_counter() - start:.1f} s, {peak_rss / 1e6:.0f} MB{suffix}"


def print_result(label: str, value: str) -> None:
    print(f"{label:<72}{value}", flush=True)
