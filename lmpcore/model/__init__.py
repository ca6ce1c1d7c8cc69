"""What is assumed: the observations, the prior, its structures, and their calibration."""
