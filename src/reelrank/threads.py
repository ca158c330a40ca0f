"""Compiled loops, and running them on several cores.

Kernels release the GIL and run in plain threads. That compiles faster than Numba's own parallel mode
and, unlike it, is safe when callers use threads too.
"""

import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from typing import Any, cast

import numba

from reelrank.versions import version


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function on first use and keep the result on disk."""
    return _cached(function, error_model="numpy")


def reordering_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel whose sums the compiler may regroup, which lets it use vector instructions on them."""
    return _cached(function, fastmath={"reassoc"})


def _cached[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    # Numba's cache notices changes only to a kernel's own file, not to the files of the kernels it calls.
    # It files them by name, so the name carries the version of all that its module imports.
    function.__qualname__ += f"_{version(function.__module__)}"
    compiled = numba.njit(nogil=True, **options)(function)
    with suppress(RuntimeError):  # With no folder to write to, each process compiles afresh.
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a small function into the kernels that call it."""
    return cast(Function, numba.njit(inline="always", error_model="numpy")(function))


def in_threads(work: Callable[[int, int], object], count: int, threads: int, least: int = 16) -> None:
    """Call `work(start, stop)` on slices that cover range(count), of about `least` items or more."""
    slices = min(4 * threads, count // least)
    if threads == 1 or slices <= 1:
        work(0, count)
        return
    edges = [count * i // slices for i in range(slices + 1)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, edges, edges[1:]))


def one_blas_thread() -> AbstractContextManager[object]:
    """BLAS rounds differently with each thread count. Import the library that will call it first."""
    limits: AbstractContextManager[object] = _libraries(len(sys.modules)).limit(limits=1, user_api="blas")
    return limits


@lru_cache(1)
def _libraries(imported_modules: int) -> Any:
    """Finding them takes a millisecond, and only an import can add one."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def starting_numba() -> Iterator[None]:
    """Numba takes a while over its first kernel. Let that pass beside a block that leaves a core idle."""
    with ThreadPoolExecutor(1) as pool:
        pool.submit(_nothing)
        yield


@kernel
def _nothing() -> None:
    return
