"""The usual practice: θ has the same prior whatever the base measure is."""

from .structure import Structure

INDEPENDENCE = Structure("independence", "independence")
