"""The distribution of a probability whose logit has a normal base measure."""

from typing import Any

from ..figures.figure import Figure
from ..figures.logit_base import plot_implied_risk
from ..settings.exhibit_settings import LogitBaseSettings
from .exhibit import Exhibit


class LogitBase(Exhibit):
    """The exact distribution of a risk whose logit is N(0, τ²).

    Parameters
    ----------
    **values
        The initial value of the setting `variance`.

    Examples
    --------
    >>> LogitBase(variance=100).plots["implied-risk"].figure.caption
    'The risk is below 0.05 or above 0.95 with probability 0.77. A uniform prior gives 0.10.'
    """

    cache_key = ()
    state_budget = 10

    def __init__(self, **values: Any) -> None:
        super().__init__(LogitBaseSettings(**values), ["implied-risk"])

    def figures(self, settings: LogitBaseSettings) -> dict[str, Figure]:
        return {"implied-risk": plot_implied_risk(settings.variance)}
