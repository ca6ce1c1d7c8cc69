"""An HTML table of results."""

from .text import Html

_STYLESHEET = """
th, th button { white-space: normal; }
tbody th { min-width: 7em; }
@media (max-width: 720px) {
  table { font-size: var(--font-small); }
  th, td { padding-inline: var(--space-1); white-space: normal; }
}
@media print { table { break-inside: avoid; } }
"""


class ResultTable(Html):
    """Its headers wrap, so that the columns of three structures fit the width of a laptop screen."""

    def __init__(self) -> None:
        super().__init__()
        self.object.stylesheets = [*self.object.stylesheets, _STYLESHEET]
