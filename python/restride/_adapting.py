"""Where a cache turns when an array is not exactly NumPy's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import _core, _cuda, _cuda_kernels, _dask
from ._cuda_kernels import KernelCache
from ._cuda_tensors import place_of
from ._libraries import borrow, is_dask, like
from ._torch import mark_written
from ._tracing import untraced
from ._types import Array

if TYPE_CHECKING:
    from ._planning import Requester


@untraced
def run_adapted(
    request_for: Requester,
    cache: _core.Cache,
    recipe: tuple[object, ...],
    x: Array,
    out: Array,
    threads: object,
    loss: object,
    kernels: KernelCache = _cuda_kernels.shared,
) -> Array:
    outs = () if out is None else (out,)
    if is_dask(x):
        return _dask.run(lambda xs: request_for(recipe, xs, {}), (x,), outs, threads, loss)[0]
    if place_of("x", x):
        return _cuda.run(cache, recipe, (x,), outs, loss, kernels)[0]
    if out is None:
        return like(x, cache.run(recipe, borrow("x", x), None, threads, loss))
    cache.run(recipe, borrow("x", x), borrow("out", out, writing=True), threads, loss)
    mark_written(out)
    return out
