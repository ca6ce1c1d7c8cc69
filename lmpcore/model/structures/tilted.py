"""Our own structure: θ as under independence, and each cluster brings the factor r = p_ref / p0.

Given that all lie in the middle, each cluster also brings p0. The product is p_ref^K, so the law of θ and
the partition there is the baseline's exactly, for every σ, base and prior on θ.
"""

from typing import TYPE_CHECKING

from ...distributions import InverseGamma, Normal
from ...errors import InputError
from ...exact.matching import make_inverse_rescaling
from ..links import COUNT_LINKS
from .structure import Structure

if TYPE_CHECKING:
    from ..observations import Observations
    from ..prior import Prior


def _check_prior(prior: Prior) -> None:
    if isinstance(prior.mu, Normal):
        raise InputError(
            "The tilted prior needs a fixed μ: its factor per cluster is unbounded as μ leaves the middle. "
            "Fix μ, or choose local mass or independence."
        )
    if isinstance(prior.tau2, InverseGamma) and not prior.region.contains_centre:
        raise InputError(
            "The tilted prior needs the base's centre μ inside the middle: otherwise the tilt grows without "
            "bound as τ² shrinks, and there is no posterior. Move μ or the middle, or fix τ²."
        )


def _describe_impropriety(prior: Prior, data: Observations) -> str:
    """Each group whose likelihood is flat to one side can bring a factor τ that no density offsets."""
    count = data.boundary_group_count
    if not isinstance(prior.tau2, InverseGamma) or count < 2 * prior.tau2.shape:
        return ""
    kind = COUNT_LINKS[data.likelihood].boundary_description
    return (
        f"The tilted prior has no proper posterior here: {count:,} of the {data.group_count:,} groups have "
        f"{kind}, and it needs fewer than {2 * prior.tau2.shape:g}, twice the shape of τ²'s prior."
    )


TILTED = Structure(
    "tilted",
    "the tilted prior",
    caveat="The tilted prior is our own. It is not in the paper, and has not been peer reviewed.",
    cluster_factor=lambda prior, n: make_inverse_rescaling(prior.middle_prob),
    check_prior=_check_prior,
    describe_impropriety=_describe_impropriety,
)
