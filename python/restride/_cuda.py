"""Runs a recipe on tensors in a CUDA device's memory.

A kernel is queued on the current stream of the library that owns the tensors, as that library's
own operators are, so its allocator and later work keep their order without a wait.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _checks, _core, _cuda_kernels, _cuda_tensors
from ._core import Error, Operand
from ._cuda_kernels import KernelCache
from ._cuda_tensors import Geometry, library_of, place_of
from ._libraries import outline
from ._numbers import Operands, operand_array
from ._torch import mark_written
from ._types import Array, Numbers

_PARAMETER = "a parameter of a step"

_Named = tuple[str, Array]


def _named(name: str, tensors: Sequence[Array]) -> list[_Named]:
    return list(zip(_checks.names_of(name, len(tensors)), tensors)) if tensors else []


def _common_device(tensors: Sequence[_Named]) -> int:
    places = [place_of(name, x) for name, x in tensors]
    if places[0] and places.count(places[0]) == len(places):
        return places[0].device
    placed = [(name, place) for (name, _), place in zip(tensors, places) if place]
    name, first = min(placed, key=lambda pair: pair[1].suits_any_device)
    for (other, _), place in zip(tensors, places):
        if place is None or not (place.suits_any_device or place.device == first.device):
            raise Error(f"{name} is on the device cuda:{first.device}, but {other} is not")
    return first.device


def marks_on_device(recipe: tuple[object, ...]) -> list[Operand]:
    """The recipe's operands that lie in CUDA's memory, in the order of their numbers."""
    return [mark for mark in _core.marks_in(recipe) if place_of(_PARAMETER, mark.given)]


def outlines_of(marks: Sequence[Operand]) -> Operands:
    """Operands on a device, for a plan that is made without a run."""
    return {mark: (number, outline(_PARAMETER, mark.given)) for number, mark in enumerate(marks)}


def copies_of(marks: Sequence[Operand]) -> tuple[Operand, ...]:
    copies = (_cuda_tensors.dense_copy(_PARAMETER, mark.given) for mark in marks)
    return tuple(mark for mark in map(_core.operand, copies) if mark)


def _host_array(value: Numbers) -> NDArray[Any] | None:
    """None if the value belongs in the plan: as on the CPU, the default zero point does."""
    if type(value) is float:
        return np.array(value)
    if type(value) is int:
        fits = _checks.INT64_MIN <= value <= _checks.INT64_MAX
        return np.array(value, np.int64) if fits and value != 0 else None
    return operand_array(np.array(value) if isinstance(value, (float, np.generic)) else value)


def _with_host_operands(recipe: tuple[object, ...], on_device: Operands) -> Operands:
    operands = dict(on_device)
    for mark in _core.marks_in(recipe):
        if mark not in operands and (array := _host_array(mark.given)) is not None:
            operands[mark] = len(operands), array
    return operands


class _Queue:
    """The device and the stream of one call, and the library that allocates for it."""

    def __init__(self, tensors: Sequence[_Named]) -> None:
        self.index = _common_device(tensors)
        libraries = [library_of(x) for _, x in tensors]
        self._library = next(filter(None, libraries), None)
        self._example = tensors[libraries.index(self._library)]
        self.stream = _cuda_tensors.stream_of(self._library, self.index)
        # The kernel is ordered after each tensor's library, but only one library after the kernel.
        self.waits = self._library is None or libraries.count(self._library) < len(libraries)

    def borrow(self, name: str, x: Array, writing: bool = False) -> NDArray[Any]:
        pending = _cuda_tensors.pending_stream(x) if self.waits else None
        if pending is not None and pending != self.stream:
            _cuda_kernels.device_at(self.index).wait(pending)
        return _cuda_tensors.borrow(name, x, self.stream, writing)

    def borrow_dense(self, name: str, x: Array) -> NDArray[Any]:
        array = self.borrow(name, x)
        if array.flags.c_contiguous:
            return array
        return self.borrow(name, _cuda_tensors.dense_copy(f"{name}, which is not dense,", x))

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any], remedy: str) -> Array:
        name, example = self._example
        if self._library is None:
            raise Error(
                f"{name} is on the device cuda:{self.index}, and not PyTorch's or CuPy's: {remedy}"
            )
        return self._library.empty(example, shape, dtype)

    def workspace(self, size: int) -> NDArray[Any] | None:
        """The library's allocator reuses it only for work that is queued after the kernel."""
        if size == 0:
            return None
        remedy = "these steps need a workspace, which only those libraries can be asked for"
        return self.borrow("the workspace", self.empty((size,), np.dtype(np.uint8), remedy))


def run(
    cache: _core.Cache,
    recipe: tuple[object, ...],
    xs: Sequence[Array],
    outs: Sequence[Array],
    loss: object,
    kernels: KernelCache = _cuda_kernels.shared,
) -> list[Array]:
    """Gives `outs`, or without any new tensors. At least one of `xs` is in CUDA's memory."""
    inputs, outputs = _named("x" if len(xs) == 1 else "xs", xs), _named("out", outs)
    marks = marks_on_device(recipe)
    queue = _Queue(inputs + outputs + [(_PARAMETER, mark.given) for mark in marks])
    sources = tuple([queue.borrow(name, x) for name, x in inputs])
    destinations = tuple([queue.borrow(name, out, writing=True) for name, out in outputs])
    on_device = {
        mark: (number, queue.borrow_dense(_PARAMETER, mark.given))
        for number, mark in enumerate(marks)
    }

    # Where the core needs the host's values to make the plan, they become part of it.
    operands = _with_host_operands(recipe, on_device)
    prepared = cache.prepare(recipe, sources, destinations, operands, loss)
    if prepared is None:
        operands = on_device
        prepared = cache.prepare(recipe, sources, destinations, operands, loss)
    assert prepared is not None

    results = list(outs)
    if not outs:
        dtypes = enumerate(prepared.dtypes)
        results = [queue.empty(prepared.shape_at(i), dtype, "pass out") for i, dtype in dtypes]
        destinations = tuple([queue.borrow("the result", result) for result in results])
    arrays = tuple([array for _, array in operands.values()])
    key = _cuda_kernels.Key(
        prepared.plan,
        _cuda_kernels.device_at(queue.index),
        _core.alignment_of(sources),
        _core.alignment_of(destinations),
        tuple([i for i, array in enumerate(arrays) if type(array) is not Geometry]),
    )
    kernel = kernels.kernel_for(key)
    workspace = queue.workspace(kernel.workspace_size())
    try:
        kernel.run(sources, destinations, arrays, workspace, queue.stream, queue.waits, loss)
    finally:
        _cuda_kernels.keep_if_captured(kernel)
    for out in outs:
        mark_written(out)
    return results
