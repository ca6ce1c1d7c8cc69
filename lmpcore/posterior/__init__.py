"""Runs of the sampler, and what their draws say."""
