"""What the samplers for many rows share: moves on the random measure, with the labels summed out.

An atom is heavy if its mass (see `levy_intensity.py`) exceeds a threshold. The heavy atoms are finitely many.
Unlike clusters they may be empty, which is what allows the labels to be summed out. The rows of light atoms
keep their labels.
"""
