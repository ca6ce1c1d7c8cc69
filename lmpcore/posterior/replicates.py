"""Draws for the fitted rows: their linear predictors, and posterior predictive replicates of y."""

import numpy as np

from ..mcmc.chain import Draws
from ..mcmc.sampler import Sampler
from ..model.observations import Observations
from .mixtures import MixtureDraw, draw_mixtures


def draw_linear_predictors(
    data: Observations, sampler: Sampler, draws: Draws, rng: np.random.Generator
) -> tuple[np.ndarray, list[MixtureDraw]]:
    """Return η as stored draws × rows × d, and the draws of the mixture from which it came."""
    mixtures = draw_mixtures(sampler, draws, rng)
    atoms = np.array([mixture.atoms[mixture.labels[data.group_indices]] for mixture in mixtures])
    offsets = np.array([mixture.slopes for mixture in mixtures]) @ data.design.T
    return atoms + offsets[:, :, None], mixtures


def draw_replicates(
    data: Observations, sampler: Sampler, draws: Draws, rng: np.random.Generator
) -> np.ndarray:
    """Return a new y for each stored draw and each row, with that row's X, covariates and size."""
    eta, mixtures = draw_linear_predictors(data, sampler, draws, rng)
    if not data.has_noise_variance:
        return data.link.draw_responses(data.sizes, eta[:, :, 0], rng)
    for values, mixture in zip(eta, mixtures, strict=True):
        sds = np.sqrt(np.diagonal(mixture.covariances, axis1=1, axis2=2))
        # Coordinates may differ by many orders of magnitude, so factorize the correlation matrices.
        eigenvalues, axes = np.linalg.eigh(mixture.covariances / sds[:, :, None] / sds[:, None, :])
        factors = sds[:, :, None] * axes * np.sqrt(np.maximum(eigenvalues, 0))[:, None, :]
        noise = rng.standard_normal(values.shape)
        values += np.einsum("nij,nj->ni", factors[mixture.labels[data.group_indices]], noise)
    return eta.reshape(-1, *data.y.shape)
