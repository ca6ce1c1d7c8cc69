"""The kernel cache is keyed on exactly the compiled sources, and needs no writable directory."""

import inspect
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import lmpcore as lmp
from lmpcore.jit import find_kernel_sources
from lmpcore.likelihoods.normal_location.binned.surrogate import SurrogateWorkspace
from lmpcore.mcmc.state import InitialState
from lmpcore.model.observations import validate_observations
from lmpcore.posterior.assembly import build_sampler


@pytest.fixture
def package(tmp_path):
    """A package whose kernel inlines a function from another module."""
    directory = tmp_path / "toy"
    directory.mkdir()
    shutil.copy(Path(lmp.__file__).with_name("jit.py"), directory)
    (directory / "__init__.py").write_text(
        "from .jit import compile_kernel\nfrom .inner import inner\n\n"
        "@compile_kernel\ndef outer():\n    return inner()\n"
    )
    (directory / "inner.py").write_text(
        "from .jit import inline_kernel\n\n@inline_kernel\ndef inner():\n    return 1\n"
    )
    return directory


def run_kernel(package, **variables):
    """Return the kernel's result and its number of cache hits, in a new process."""
    code = "import toy; print(toy.outer(), sum(toy.outer.stats.cache_hits.values()))"
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    output = subprocess.check_output([sys.executable, "-B", "-c", code], cwd=package.parent, env=environment)
    return tuple(map(int, output.split()))


def find_tuple_sources(value):
    if not isinstance(value, tuple):
        return set()
    return {Path(inspect.getfile(type(value)))}.union(*map(find_tuple_sources, value))


@pytest.mark.slow
def test_only_an_edit_to_a_kernel_source_invalidates_the_cache(package):
    assert run_kernel(package) == (1, 0)
    (package / "uncompiled.py").write_text("from typing import NamedTuple\n")
    assert run_kernel(package) == (1, 1)
    (package / "inner.py").write_text((package / "inner.py").read_text().replace("1", "2"))
    assert run_kernel(package) == (2, 0)


@pytest.mark.slow
def test_kernels_run_without_a_writable_directory(package):
    (package / "__pycache__").touch()  # a file with the directory's name stops even root
    unwritable = str(package / "__pycache__" / "home")
    assert run_kernel(package, HOME=unwritable, XDG_CACHE_HOME=unwritable, LOCALAPPDATA=unwritable) == (1, 0)


@pytest.mark.parametrize("spread", ["common", "own"])
def test_tuples_that_kernels_receive_are_defined_in_kernel_sources(spread):
    sampler = build_sampler(validate_observations([0, 1, 3]), lmp.Prior(theta=1, tau2=1, v2=1, spread=spread))
    state = sampler.make_state(InitialState(np.ones(1, sampler.trace_dtype), np.zeros(3, int)))
    for argument in (sampler.model, state, SurrogateWorkspace.allocate_arrays(3, 1.0)):
        assert find_tuple_sources(argument) <= set(find_kernel_sources())
