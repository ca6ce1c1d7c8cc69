"""Each likelihood's link function, and the distribution of one row given its linear predictor η.

Outside `likelihoods/mixed`, only this module names a count likelihood. Other code asks its `Link`.

`sizes` is the number of trials of a binomial row, the exposure of a Poisson row, and the sd of a normal one.
"""

from abc import ABC, abstractmethod

import numpy as np
from scipy import special

_MAX_LOG_RATE = 100.0  # keeps products and squares of rates finite under any base measure
_MAX_EXACT_POISSON_MEAN = 1e15  # above it, the relative sd of a count is negligible


class Link(ABC):
    """The response scale and the sampling distribution of one likelihood."""

    name: str  # the value of the keyword `likelihood`
    title: str  # the name within a sentence
    response_name: str  # of the inverse link of η
    scale_name: str  # of η
    size_name: str  # the keyword that gives `sizes`
    default_size: float  # of a new row
    ratio_name = ""  # of exp(slope), if that is how a slope is reported
    is_count: bool
    is_bounded = False  # whether y is at most its size

    @abstractmethod
    def compute_observed_means(self, y: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Return each row's own proportion, rate or value."""

    @abstractmethod
    def compute_row_weights(self, sizes: np.ndarray) -> np.ndarray:
        """Return the weights with which the rows' proportions, rates or values are averaged."""

    @abstractmethod
    def compute_eta(self, means: np.ndarray) -> np.ndarray:
        """Return the inverse of `compute_mean`."""

    @abstractmethod
    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        """Return the proportion, the rate or the mean at `eta`."""

    @abstractmethod
    def compute_log_density(self, y: np.ndarray, sizes: np.ndarray, eta: np.ndarray) -> np.ndarray:
        """Return log p(y | η), with every constant."""

    @abstractmethod
    def compute_moments(self, sizes: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean and the variance of y."""

    @abstractmethod
    def draw_responses(self, sizes: np.ndarray, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return one y for each element of `eta`."""

    @abstractmethod
    def estimate_eta(self, y: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the empirical η of each row and its variance. Counts have 0.5 added."""


class Identity(Link):
    name = "normal"
    title = "normal"
    response_name = "mean"
    scale_name = "mean"
    size_name = "se"
    default_size = 0.0
    is_count = False

    def compute_observed_means(self, y: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return y

    def compute_row_weights(self, sizes: np.ndarray) -> np.ndarray:
        return sizes**-2

    def compute_eta(self, means: np.ndarray) -> np.ndarray:
        return means

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        return eta

    def compute_log_density(self, y: np.ndarray, sizes: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return -0.5 * ((y - eta) / sizes) ** 2 - np.log(np.sqrt(2 * np.pi) * sizes)

    def compute_moments(self, sizes: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return eta, np.broadcast_to(sizes**2, eta.shape)

    def draw_responses(self, sizes: np.ndarray, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.normal(eta, sizes)

    def estimate_eta(self, y: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return y, sizes**2


class CountLink(Link):
    """A count whose mean is its size times the inverse link of η."""

    default_size = 1.0
    is_count = True
    function_name: str
    boundary_description: str  # of a group whose likelihood is flat to one side

    def compute_observed_means(self, y: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        return y / sizes

    def compute_row_weights(self, sizes: np.ndarray) -> np.ndarray:
        return sizes


class Logit(CountLink):
    name = "binomial"
    title = "binomial"
    response_name = "proportion"
    scale_name = "log odds"
    size_name = "trials"
    ratio_name = "odds ratio"
    is_bounded = True
    function_name = "logit"
    boundary_description = "no successes or no failures"

    def compute_eta(self, means: np.ndarray) -> np.ndarray:
        return special.logit(means)

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        return special.expit(eta)

    def compute_log_density(self, y: np.ndarray, sizes: np.ndarray, eta: np.ndarray) -> np.ndarray:
        log_coefficients = -np.log1p(sizes) - special.betaln(y + 1, sizes - y + 1)
        return log_coefficients + y * special.log_expit(eta) + (sizes - y) * special.log_expit(-eta)

    def compute_moments(self, sizes: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = sizes * special.expit(eta)
        return means, means * special.expit(-eta)

    def draw_responses(self, sizes: np.ndarray, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return rng.binomial(np.asarray(sizes, np.int64), special.expit(eta)).astype(float)

    def estimate_eta(self, y: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        successes, failures = y + 0.5, sizes - y + 0.5
        return np.log(successes / failures), 1 / successes + 1 / failures


class Log(CountLink):
    name = "poisson"
    title = "Poisson"
    response_name = "rate"
    scale_name = "log rate"
    size_name = "exposure"
    ratio_name = "rate ratio"
    function_name = "log"
    boundary_description = "no events"

    def compute_eta(self, means: np.ndarray) -> np.ndarray:
        return np.log(means)

    def compute_mean(self, eta: np.ndarray) -> np.ndarray:
        return np.exp(np.minimum(eta, _MAX_LOG_RATE))

    def compute_log_density(self, y: np.ndarray, sizes: np.ndarray, eta: np.ndarray) -> np.ndarray:
        return y * (eta + np.log(sizes)) - sizes * self.compute_mean(eta) - special.gammaln(y + 1)

    def compute_moments(self, sizes: np.ndarray, eta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        means = sizes * self.compute_mean(eta)
        return means, means

    def draw_responses(self, sizes: np.ndarray, eta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        means = sizes * self.compute_mean(eta)
        counts = rng.poisson(np.minimum(means, _MAX_EXACT_POISSON_MEAN))
        return np.where(means > _MAX_EXACT_POISSON_MEAN, means.round(), counts)

    def estimate_eta(self, y: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.log((y + 0.5) / sizes), 1 / (y + 0.5)


# Links to the app store an index into LINKS, so a new likelihood goes last.
COUNT_LINKS: dict[str, CountLink] = {link.name: link for link in (Logit(), Log())}
LINKS: dict[str, Link] = {Identity.name: Identity(), **COUNT_LINKS}
LIKELIHOODS = tuple(LINKS)


def find_size_link(size_name: str) -> Link:
    """Return the link that the keyword `size_name` selects by default."""
    return next(link for link in LINKS.values() if link.size_name == size_name)
