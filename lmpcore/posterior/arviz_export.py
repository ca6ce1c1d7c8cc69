"""Draws in the layout of ArviZ, as an object and as a netCDF file."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ..model.observations import Observations

if TYPE_CHECKING:  # slow to import
    from xarray import Dataset, DataTree

Arrays = Mapping[str, np.ndarray]


def make_data_tree(
    data: Observations, posterior: Arrays, log_likelihood: np.ndarray, replicates: np.ndarray
) -> DataTree:
    """Return the four groups. Each argument but `data` is chains × draws × …, at the same draws."""
    from xarray import DataTree

    groups = {
        "posterior": make_group(posterior, ("chain", "draw")),
        "observed_data": make_group(data.arrays, ("row", "coordinate" if data.x is None else "term")),
        "log_likelihood": make_group({"y": log_likelihood}, ("chain", "draw", data.unit_name)),
        "posterior_predictive": make_group({"y": replicates}, ("chain", "draw", "row", "coordinate")),
    }
    if data.groups is not None:
        groups["log_likelihood"].coords["group"] = data.group_names
    if len(data.x_names) > 1:
        groups["observed_data"].coords["term"] = list(data.x_names)
        for name, term in zip(data.slope_names, data.x_names, strict=True):
            groups["posterior"][name].attrs["term"] = term
    if data.subsample:
        groups["observed_data"].attrs["subsample"] = str(data.subsample)
    return DataTree.from_dict(groups)


def make_group(arrays: Arrays, dimensions: tuple[str, ...]) -> Dataset:
    """Return a data set in which each of `arrays` has the first few of `dimensions`, indexed from 0."""
    from xarray import Dataset

    group = Dataset({name: (dimensions[: array.ndim], array) for name, array in arrays.items()})
    return group.assign_coords({dimension: np.arange(size) for dimension, size in group.sizes.items()})


def encode_netcdf(tree: DataTree) -> bytes:
    """Return a file for `arviz.from_netcdf`. It holds no date, so the same draws give the same bytes."""
    return bytes(tree.to_netcdf(engine="h5netcdf"))
