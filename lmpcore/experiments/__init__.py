"""Several fits side by side: comparisons, sweeps, their measures and their verdicts."""
