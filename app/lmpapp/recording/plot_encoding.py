"""A compact and reproducible encoding of recorded plots."""

import base64
import json
import re
from functools import lru_cache
from typing import Any

import numpy as np

_RELATIVE_TOLERANCE = 1e-5  # of an array's range: far below a pixel, and below a tooltip's last digit


@lru_cache(maxsize=64)
def renumber_model_ids(bokeh_json: str) -> str:
    """Number the model ids in `bokeh_json` from 0. Bokeh's own depend on the models created before."""
    ids: dict[str, int] = {}
    return re.sub(
        r'("(?:root_)?id": ?)"([^"]+)"',
        lambda match: f'{match[1]}"p{ids.setdefault(match[2], len(ids))}"',
        bokeh_json,
    )


@lru_cache(maxsize=64)  # a plot often keeps its content from one state to the next
def compact_content(content: str, logarithmic: bool) -> dict[str, Any]:
    """Parse the `content` of a `PlotView`, so that states can share its arrays, and reduce its precision."""
    parsed = json.loads(content)
    for axis in "xy":
        parsed[axis] |= {limit: float(f"{parsed[axis][limit]:.13g}") for limit in ("start", "end")}
    for array in parsed["arrays"]:
        if array["dtype"] == "float64":
            array["base64"], array["dtype"] = _downcast_array(array["base64"], logarithmic)
    return parsed


@lru_cache(maxsize=256)  # most x arrays recur in every state
def _downcast_array(encoded: str, logarithmic: bool) -> tuple[str, str]:
    """Return the base64 text and dtype of the float64 array `encoded`: float32 if within the tolerance."""
    values = np.frombuffer(base64.b64decode(encoded))
    with np.errstate(all="ignore"):
        rounded = values.astype(np.float32)
        finite_values = values[np.isfinite(values)]
        tolerance: Any = _RELATIVE_TOLERANCE * np.ptp(finite_values) if finite_values.size else 0
        if logarithmic:
            tolerance = np.minimum(tolerance, _RELATIVE_TOLERANCE * abs(values))
        if (abs(rounded - values) > tolerance).any():
            return encoded, "float64"
    return base64.b64encode(rounded.tobytes()).decode(), "float32"
