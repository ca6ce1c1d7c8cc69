"""Decorators that compile and cache numba kernels. All uses of numba's private options are in this module."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
from numba.extending import overload

_COMMON_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # These flags let reductions vectorise, and preserve the semantics of infinities and NaN.
    "fastmath": {"contract", "reassoc", "nsz"},
    # Private: no kernel is passed as a function pointer, so skip compiling the C wrapper.
    "no_cfunc_wrapper": True,
}
_INLINE_OPTIONS: Any = _COMMON_OPTIONS | {
    # A call that is not inlined copies the model and state tuples.
    "forceinline": True,
    # Private: disable reference counting of arrays, which costs more than the arithmetic.
    "_nrt": False,
    # Private: only kernels call these functions, so skip compiling the Python wrapper.
    "no_cpython_wrapper": True,
}
_IMPLEMENTATIONS: dict[Callable[..., Any], defaultdict[type, Callable[..., Any]]] = {}


def compile_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` as an entry point that Python calls, and cache it on disk."""
    # Undocumented: numba names cache files after `__qualname__`. It invalidates them only when the function's
    # own file changes, so without the digest it would run stale code inlined from other files.
    function.__qualname__ += f"_{_compute_source_digest()}"
    try:
        return cast(Function, numba.njit(cache=True, **_COMMON_OPTIONS)(function))
    except RuntimeError:  # no cache directory is writable
        return cast(Function, numba.njit(**_COMMON_OPTIONS)(function))


def inline_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` for inlining into kernels. It cannot allocate, and Python cannot call it."""
    return cast(Function, numba.njit(**_INLINE_OPTIONS)(function))


def shared_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Like `inline_kernel`, but callers share one copy, which compiles faster. Pass it no large tuples."""
    return cast(Function, numba.njit(**_INLINE_OPTIONS | {"forceinline": False})(function))


def dispatch_by_type[Function: Callable[..., Any]](declaration: Function) -> Function:
    """Declare an inline kernel that dispatches at compile time on the class of its first argument."""
    _declare_overload(declaration, lambda first_type: first_type)
    return declaration


def dispatch_by_field[Function: Callable[..., Any]](
    field_name: str, *, has_default: bool = False
) -> Callable[[Function], Function]:
    """Return a decorator like `dispatch_by_type` that uses the field `field_name` of the first argument.

    If `has_default`, the declaration's body serves every class that registers no implementation.
    """

    def declare(declaration: Function) -> Function:
        _declare_overload(declaration, lambda first_type: first_type[first_type.fields.index(field_name)])
        if has_default:
            _IMPLEMENTATIONS[declaration].default_factory = lambda: declaration
        return declaration

    return declare


def register_implementation[Function: Callable[..., Any]](
    declaration: Callable[..., Any], tuple_class: type
) -> Callable[[Function], Function]:
    """Return a decorator that registers the implementation of `declaration` for `tuple_class`."""

    def register(function: Function) -> Function:
        _IMPLEMENTATIONS[declaration][tuple_class] = function
        return function

    return register


def find_kernel_sources() -> list[Path]:
    """Return this module and those that import it. Constants and tuples that kernels use must be in them."""
    paths = sorted(Path(__file__).parent.rglob("*.py"))
    return [path for path in paths if b"jit import" in path.read_bytes()]


def _declare_overload(declaration: Callable[..., Any], get_tuple_type: Callable[[Any], Any]) -> None:
    implementations = _IMPLEMENTATIONS[declaration] = defaultdict()
    overload(declaration, _INLINE_OPTIONS, strict=False)(
        lambda first_type, *_: implementations[get_tuple_type(first_type).instance_class]
    )


@cache
def _compute_source_digest() -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in find_kernel_sources())).hexdigest()[:12]
