"""Tensors in a CUDA device's memory: where they lie, and what their own libraries do for them."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from . import _core, _dlpack, _torch
from ._core import Error
from ._descriptions import Integers
from ._elements import NumpyType
from ._types import Array

_CUDA, _MANAGED = 2, 13  # DLPack's types of device

# DLPack's name for the legacy default stream, which libraries call 0. The driver knows both.
DEFAULT_STREAM = 1


class Geometry(np.ndarray[Any, Any]):
    """A NumPy array at a device's address. It keeps the memory alive, and must never be read."""

    def __repr__(self) -> str:
        return f"<{self.dtype} {self.shape} on a device>"

    __str__ = __repr__


@dataclass(frozen=True)
class Span:
    """Stands for `span_of` a device's tensor, which is borrowed only when a run needs it."""

    tensor: Array


def span_of(array: NDArray[Any]) -> NDArray[Any]:
    """All the memory from the first element to the last, as one axis. The strides go forwards."""
    last = sum((n - 1) * stride for n, stride in zip(array.shape, array.strides))
    count = last // array.itemsize + 1 if array.size else 0
    return as_strided(array, (count,), (array.itemsize,), subok=True, writeable=False)


class Library(NamedTuple):
    stream: Callable[[int], int]  # the current one of a device
    empty: Callable[[Array, Integers, NumpyType], Array]  # on the device of the given tensor
    dense_copy: Callable[[Array], Array]


def _cupy_stream(index: int) -> int:
    cuda = sys.modules["cupy"].cuda
    with cuda.Device(index):
        return int(cuda.get_current_stream().ptr)


# Unlike PyTorch's, CuPy's pool would hand out memory again that a CUDA graph's replays still use.
_captured_arrays: list[Array] = []


def _keep_if_capturing(made: Array) -> Array:
    if sys.modules["cupy"].cuda.get_current_stream().is_capturing():
        _captured_arrays.append(made)
    return made


def _cupy_empty(x: Array, shape: Integers, dtype: NumpyType) -> Array:
    with x.device:
        return _keep_if_capturing(sys.modules["cupy"].empty(shape, dtype))


def _cupy_copy(x: Array) -> Array:
    with x.device:
        return _keep_if_capturing(x.copy(order="C"))


_TORCH = Library(_torch.current_stream, _torch.empty, _torch.dense_copy)
_CUPY = Library(_cupy_stream, _cupy_empty, _cupy_copy)


def _tensor(x: Array) -> Array:
    return x.tensor if type(x) is Span else x


@functools.lru_cache(maxsize=64)
def _library_of_type(kind: type) -> Library | None:
    for module, class_name, library in ("torch", "Tensor", _TORCH), ("cupy", "ndarray", _CUPY):
        if issubclass(kind, getattr(sys.modules.get(module), class_name, ())):
            return library
    return None


def library_of(x: Array) -> Library | None:
    kind: type = type(x.tensor if type(x) is Span else x)
    return _library_of_type(kind)


def dense_copy(name: str, x: Array) -> Array:
    library = library_of(x)
    if library is None:
        raise Error(f"{name} has to be copied on its device, but is not PyTorch's or CuPy's")
    return library.dense_copy(x)


def _interface_of(x: Array) -> dict[str, Any] | None:
    """DLPack has more types, so `__cuda_array_interface__` serves only where that is missing."""
    return None if hasattr(x, "__dlpack_device__") else getattr(x, "__cuda_array_interface__", None)


def pending_stream(x: Array) -> int | None:
    """A stream that may still be writing `x`. With DLPack, the tensor's library sees to that."""
    interface = _interface_of(_tensor(x))
    return interface.get("stream") if interface else None


class Place(NamedTuple):
    device: int
    suits_any_device: bool  # as managed memory does, and a tensor without memory


def place_of(name: str, x: Array) -> Place | None:
    """None unless `x` is in CUDA's memory."""
    x = _tensor(x)
    if library_of(x) is _TORCH:
        device = _torch.cuda_device_of(x)
        return None if device is None else Place(device, False)
    if interface := _interface_of(x):
        address = interface["data"][0]
        return Place(_core.cuda_device_of(address), False) if address else Place(0, True)
    kind, number = _dlpack.device_of(name, x) or (None, 0)
    return Place(number, kind == _MANAGED) if kind in (_CUDA, _MANAGED) else None


def stream_of(library: Library | None, device: int) -> int:
    return (library.stream(device) if library else 0) or DEFAULT_STREAM


def _borrow_torch(name: str, x: Array, stream: int) -> NDArray[Any]:
    """The stream is PyTorch's current one, unless another library's tensor came first."""
    array = _torch.plain_array(x, Geometry)
    if array is not None and stream == stream_of(_TORCH, x.get_device()):
        return array
    with sys.modules["torch"].cuda.device(x.device):  # it exports only from the current device
        return _torch.export(name, x, stream=stream).as_numpy(Geometry)


def _borrow_by_interface(name: str, x: Array, interface: dict[str, Any]) -> NDArray[Any]:
    if interface.get("mask") is not None:
        raise TypeError(f"{name} is a masked array, whose mask would be lost")
    if 0 in interface["shape"]:
        return np.empty(interface["shape"], interface["typestr"]).view(Geometry)
    fields = {key: interface.get(key) for key in ("data", "typestr")}
    fields |= {"shape": tuple(interface["shape"]), "version": 3}
    fields["strides"] = tuple(interface.get("strides") or ()) or None
    holder = SimpleNamespace(tensor=x, __array_interface__=fields)
    return np.asarray(holder).view(Geometry)


def borrow(name: str, x: Array, stream: int, writing: bool = False) -> NDArray[Any]:
    """The `Geometry` of `x`, for work that is queued on `stream`."""
    if type(x) is Span:
        return span_of(borrow(name, x.tensor, stream))
    if library_of(x) is _TORCH:
        if writing:
            _torch.require_writable(name, x)
        return _borrow_torch(name, x, stream)
    if interface := _interface_of(x):
        array = _borrow_by_interface(name, x, interface)
    else:
        array = _dlpack.export(name, x, stream=stream).as_numpy(Geometry)
    if writing and (not array.flags.writeable or type(x).__module__.startswith("jax")):
        raise Error(f"{name} is read-only")
    return array
