"""The multistate estimator of Geyer (1994) and of Shirts and Chodera (2008), with batch-means errors."""

import numpy as np
import scipy
from scipy import special

_MAX_ITERATIONS = 200
_TOLERANCE = 0.01  # on each anchor's total membership, in draws
_RIDGE = 1e-6  # keeps the Hessian invertible, since the normalizers have a free common factor
_INITIAL_TRUST_RADIUS = 5.0
_MAX_REPLICATE_SHIFT = 5.0  # of a log normalizer
_MIN_SHARED_DRAWS = 10  # between two anchors that count as connected
_MAX_LINK_ERROR = 0.2  # of the log ratio of their normalizers


class Mbar:
    """The mixture of the anchors' posteriors, from which the pooled draws come.

    Parameters
    ----------
    log_densities : ndarray
        Anchors × draws: each anchor's unnormalized log prior density. The draws are in order of anchor.
    counts : ndarray
        The number of draws from each anchor.
    batches_per_anchor : int
        The number of consecutive, nearly independent batches of each anchor's draws.
    known_log_normalizers : ndarray
        Starting values for the first anchors.
    """

    def __init__(
        self,
        log_densities: np.ndarray,
        counts: np.ndarray,
        batches_per_anchor: int,
        known_log_normalizers: np.ndarray,
    ) -> None:
        self._counts = counts
        self._starts = np.cumsum(counts) - counts
        self.log_normalizers = self._initialize_log_normalizers(log_densities, known_log_normalizers)
        self.log_mixture_densities, self._memberships = self._solve_normalizers(log_densities)
        self._is_solved = np.abs(self._memberships.sum(axis=1) - counts).max() < _TOLERANCE
        self._inverse_hessian = np.linalg.inv(self._compute_hessian(self._memberships))

        positions = counts[:, None] * np.arange(batches_per_anchor + 1) // batches_per_anchor
        self._batch_starts = (self._starts[:, None] + positions[:, :-1]).ravel()
        self._batch_shares = np.diff(positions) / counts[:, None]
        # Anchor × (anchor × batch): the first-order effect of each batch on the log normalizers.
        self._normalizer_influences = self._inverse_hessian @ self._sum_centered_batches(self._memberships)

        # A chain that is stuck in a negligible mode makes two anchors overlap, but with an unreliable ratio.
        differences = self._normalizer_influences[:, None] - self._normalizer_influences
        is_linked = np.linalg.norm(differences, axis=2) <= _MAX_LINK_ERROR
        is_linked &= self._memberships @ self._memberships.T >= _MIN_SHARED_DRAWS
        self._components = scipy.sparse.csgraph.connected_components(is_linked)[1]

    def compute_variances(self, residuals: np.ndarray) -> np.ndarray:
        """Return the Monte Carlo variance of each row sum of `residuals`, which are weight × (value − mean).

        This is the infinitesimal jackknife over batches, so it includes both the autocorrelation and the
        error of the normalizers. It is infinite if their equations were not solved.
        """
        if not self._is_solved:
            return np.full(len(residuals), np.inf)
        influences = self._sum_centered_batches(residuals)
        influences += residuals @ self._memberships.T @ self._normalizer_influences
        batch_count = self._batch_shares.shape[1]
        return np.sum(influences**2, axis=1) * batch_count / (batch_count - 1)

    def find_connected_anchors(self, weights: np.ndarray) -> np.ndarray:
        """Return a mask of the anchors that overlapping draws link to the one with the most of `weights`."""
        return self._components == self._components[np.argmax(self._memberships @ weights)]

    def split_replicates(self, replicate_count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each draw's replicate, and the factor on its weight if the replicate were solved alone."""
        anchor_count, batch_count = self._batch_shares.shape
        batch_replicates = np.tile(np.arange(batch_count) * replicate_count // batch_count, anchor_count)
        replicates = batch_replicates.repeat(np.diff(self._batch_starts, append=self._counts.sum()))
        indicators = batch_replicates[:, None] == np.arange(replicate_count)
        shifts = replicate_count * self._normalizer_influences @ indicators
        shifts = np.clip(shifts - np.median(shifts, axis=0), -_MAX_REPLICATE_SHIFT, _MAX_REPLICATE_SHIFT)
        return replicates, 1 / np.einsum("ai,ai->i", self._memberships, np.exp(-shifts)[:, replicates])

    def _sum_centered_batches(self, values: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(values, self._batch_starts, axis=1).reshape(-1, *self._batch_shares.shape)
        return (sums - sums.sum(axis=2, keepdims=True) * self._batch_shares).reshape(len(values), -1)

    def _initialize_log_normalizers(self, log_densities: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Link each further anchor in turn to the mixture of the earlier ones."""
        log_normalizers = list(known) or [0.0]
        log_terms = log_densities + np.log(self._counts)[:, None]
        known_count = len(log_normalizers)
        log_mixture = special.logsumexp(log_terms[:known_count] - np.c_[log_normalizers], axis=0)
        for anchor in range(known_count, len(self._counts)):
            start = self._starts[anchor]
            log_ratios = (log_terms[anchor] - log_mixture)[: start + self._counts[anchor]]
            log_normalizers.append(_solve_bennett(log_ratios[:start], log_ratios[start:]))
            log_mixture = np.logaddexp(log_mixture, log_terms[anchor] - log_normalizers[-1])
        return np.array(log_normalizers)

    def _solve_normalizers(self, log_densities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Minimize the convex objective in `log_normalizers` by Newton's method in a trust region."""

        def evaluate_objective(log_normalizers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            terms = log_densities + (np.log(self._counts) - log_normalizers)[:, None]
            maxima = terms.max(axis=0)
            terms -= maxima
            np.exp(np.maximum(terms, -100, out=terms), out=terms)
            sums = terms.sum(axis=0)
            terms /= sums
            return maxima + np.log(sums), terms

        log_mixture, memberships = evaluate_objective(self.log_normalizers)
        radius = _INITIAL_TRUST_RADIUS
        for _ in range(_MAX_ITERATIONS):
            excess = memberships.sum(axis=1) - self._counts
            if np.abs(excess).max() < _TOLERANCE:
                break
            step = np.linalg.solve(self._compute_hessian(memberships), excess)
            step /= max(1, np.abs(step).max() / radius)
            new_log_mixture, new_memberships = evaluate_objective(self.log_normalizers + step)
            if np.sum(new_log_mixture - log_mixture) + self._counts @ step > _TOLERANCE**2:
                radius = np.abs(step).max() / 4
                continue
            radius = max(radius, 2 * np.abs(step).max())
            self.log_normalizers = self.log_normalizers + step
            log_mixture = new_log_mixture
            memberships = new_memberships
        return log_mixture, memberships

    @staticmethod
    def _compute_hessian(memberships: np.ndarray) -> np.ndarray:
        return np.diag(memberships.sum(axis=1) + _RIDGE) - memberships @ memberships.T


def _solve_bennett(first: np.ndarray, second: np.ndarray) -> float:
    """Return the log normalizer that balances two samples of a log density ratio (Bennett 1976)."""

    def compute_log_imbalance(value: float) -> float:
        return _compute_log_logistic_sum(first - value) - _compute_log_logistic_sum(value - second)

    values = np.concatenate([first, second])
    margin = np.log(values.size) + 2 + 1e-9 * np.abs(values).max()
    low = values.min() - margin
    high = values.max() + margin
    return scipy.optimize.brentq(compute_log_imbalance, low, high, xtol=0.01, maxiter=2000)


def _compute_log_logistic_sum(values: np.ndarray) -> float:
    """Return log Σ 1 / (1 + exp(−`values`)), without underflow."""
    shift = min(values.max(), 0.0)
    return shift + np.log(np.sum(1 / (np.exp(shift) + np.exp(np.minimum(shift - values, 300)))))
