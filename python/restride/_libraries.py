"""Other libraries' arrays as NumPy views of the same memory, and results in their own library.

JAX and Dask are only looked up in sys.modules: whoever has such an array has imported its library.
"""

import math
import sys
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from . import _checks, _cuda_tensors, _dlpack, _torch
from ._core import Error
from ._descriptions import Integers
from ._elements import BYTE, NumpyType, element_of
from ._types import Array


def is_instance(x: object, module: str, class_name: str) -> bool:
    return isinstance(x, getattr(sys.modules.get(module), class_name, ()))


def is_dask(x: object) -> bool:
    return is_instance(x, "dask.array", "Array")


def _on_host(name: str, exported: _dlpack.Exported) -> NDArray[Any]:
    _dlpack.require_host(name, exported.device)
    return exported.as_numpy(np.ndarray)


def _borrow_torch(name: str, x: Array, writing: bool) -> NDArray[Any]:
    if writing:
        _torch.require_writable(name, x)
    array = _torch.plain_array(x, np.ndarray) if x.is_cpu else None
    if array is not None:
        return array
    _dlpack.require_host(name, _dlpack.device_of(name, x))
    return _on_host(name, _torch.export(name, x))


def _borrow_buffer(buffer: memoryview, writing: bool) -> NDArray[Any]:
    array = np.asarray(buffer)
    # Bytes have no type to cast a result to, so they are told apart from an array of uint8.
    if writing and buffer.c_contiguous and buffer.format.lstrip("@=<>") in ("B", "c"):
        return array.reshape(-1).view(BYTE)
    return array


def _borrow_convertible(name: str, x: Array, writing: bool) -> NDArray[Any]:
    """For Pillow's images, h5py's datasets and whatever else NumPy can ask for an array."""
    if not hasattr(x, "__array__") and not hasattr(x, "__array_interface__"):
        expected = "an array: one with DLPack, the buffer protocol or __array__"
        raise _checks.wrong_type(name, x, "an array or a writable buffer" if writing else expected)
    if writing:
        raise TypeError(
            f"{name} has the type {type(x).__name__}, which may give only a copy of its elements; "
            "assign the result to it instead"
        )
    return borrow(name, np.asanyarray(x))


def borrow(name: str, x: Array, writing: bool = False) -> NDArray[Any]:
    """A NumPy view of an array in the host's memory. `name` is for messages."""
    if is_instance(x, "numpy.ma", "MaskedArray"):
        raise TypeError(f"{name} is a masked array, whose mask would be lost; use {name}.filled()")
    if isinstance(x, np.ndarray):
        return np.asarray(x)
    if isinstance(x, np.generic):
        return np.broadcast_to(x, ())
    if _torch.is_tensor(x):
        return _borrow_torch(name, x, writing)
    _dlpack.require_host(name, _dlpack.device_of(name, x))
    if is_instance(x, "jax", "Array"):  # immutable, which its DLPack capsules do not say
        return np.broadcast_to(np.asarray(x), x.shape)
    if hasattr(x, "__dlpack__"):
        return _on_host(name, _dlpack.export(name, x))
    if place := _cuda_tensors.place_of(name, x):
        raise Error(f"{name} is on the device cuda:{place.device}, expected the CPU's memory")
    try:
        buffer = memoryview(x)
    except TypeError:
        buffer = None
    if buffer is None:
        return _borrow_convertible(name, x, writing)
    return _borrow_buffer(buffer, writing)


class _StandIn(np.ndarray[Any, Any]):
    """It has no memory behind it, and must never be read."""

    def __repr__(self) -> str:
        return f"<{self.dtype} {self.shape} without elements>"

    __str__ = __repr__


def dense_strides(shape: Integers, dtype: NumpyType) -> Integers:
    return tuple(dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def stand_in(shape: Integers, dtype: NumpyType, strides: Integers) -> NDArray[Any]:
    """An array to plan with, in place of one whose elements lie elsewhere."""
    one = np.empty(1, f"V{dtype.itemsize}").view(_StandIn)
    return as_strided(one, shape, strides, subok=True, writeable=False).view(dtype)


def outline(name: str, x: Array) -> NDArray[Any]:
    """As `borrow`, for the type, shape and strides alone. So `x` may be on a device, or lazy."""
    if is_dask(x):
        if any(math.isnan(extent) for extent in x.shape):
            raise Error(f"{name} has chunks of unknown sizes; call its compute_chunk_sizes()")
        element_of(x.dtype)  # refuses references
        return stand_in(x.shape, x.dtype, dense_strides(x.shape, x.dtype))
    place = _cuda_tensors.place_of(name, x)
    if place is None:
        return borrow(name, x)
    stream = _cuda_tensors.stream_of(_cuda_tensors.library_of(x), place.device)
    return _cuda_tensors.borrow(name, x, stream)


def _to_jax(result: NDArray[Any], x: Array) -> Array:
    jax = sys.modules["jax"]
    if jax.dtypes.canonicalize_dtype(result.dtype) != result.dtype:
        raise Error(f"JAX would narrow the result's type, {result.dtype}: set jax_enable_x64")
    return jax.device_put(result, next(iter(x.devices())))


def like(x: Array, result: NDArray[Any]) -> Array:
    """`result` as an array of the library of `x`, or as it is if that cannot be told."""
    if _torch.is_tensor(x):
        return _torch.from_numpy(result, x)
    if is_instance(x, "jax", "Array"):
        return _to_jax(result, x)
    if hasattr(x, "__array_namespace__") and not isinstance(x, (np.ndarray, np.generic)):
        return x.__array_namespace__().from_dlpack(result)
    return result
