"""Tensors from any library, through DLPack."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._core import Error
from ._descriptions import Integers
from ._elements import F4_PAIR, NumpyType, numpy_type
from ._types import Array

_HOST_DEVICES = {1, 3, 11}  # the CPU, and the pinned memory of CUDA and of ROCm
_DEVICE_NAMES = {2: "cuda", 4: "opencl", 7: "vulkan", 8: "metal", 10: "rocm", 13: "cuda (managed)"}

_READ_ONLY, _IS_COPIED, _ONE_PER_BYTE = 1, 2, 4

# By type code. These names take the width in bits after them.
_FAMILIES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_TYPES = {
    6: "bool",
    7: "float8_e3m4",
    8: "float8_e4m3",
    9: "float8_e4m3b11fnuz",
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
    17: "float4_e2m1fn",
}


@dataclass
class Exported:
    """A tensor's memory, which is valid for as long as this object lives."""

    capsule: object
    address: int
    device: tuple[int, int]
    dtype: NumpyType
    shape: Integers
    strides: Integers | None  # in elements
    writable: bool

    def as_numpy(self, kind: type[NDArray[Any]]) -> NDArray[Any]:
        if 0 in self.shape:
            return np.empty(self.shape, self.dtype).view(kind)
        return _core.array_at(
            kind, self.capsule, self.address, self.dtype, self.shape, self.strides, self.writable
        )


def unreadable(name: str, cause: object) -> Error:
    return Error(f"{name} cannot be read through DLPack: {cause}")


def _numpy_type(name: str, code: int, bits: int, lanes: int, flags: int) -> NumpyType:
    type_name = f"{_FAMILIES[code]}{bits}" if code in _FAMILIES else _TYPES.get(code, "")
    if (type_name, lanes) == ("float4_e2m1fn", 2):
        return F4_PAIR
    named = numpy_type(type_name)
    if named is not None and lanes == 1 and (bits >= 8 or flags & _ONE_PER_BYTE):
        return named
    if bits * lanes % 8 or not bits * lanes:
        raise unreadable(name, "its elements are packed; pass its bytes, with src_dtype and shape")
    return np.dtype((np.void, bits * lanes // 8))


def device_of(name: str, x: Array) -> tuple[int, int] | None:
    """The DLPack type and number of the device that holds `x`; None for the host's memory."""
    if not hasattr(x, "__dlpack_device__"):
        return None
    try:
        kind, number = x.__dlpack_device__()
    except (BufferError, RuntimeError, ValueError) as error:
        raise unreadable(name, error) from error
    return None if kind in _HOST_DEVICES else (int(kind), number)


def require_host(name: str, device: tuple[int, int] | None) -> None:
    if device is not None and device[0] not in _HOST_DEVICES:
        kind = _DEVICE_NAMES.get(device[0], f"DLPack type {device[0]}")
        raise Error(f"{name} is on the device {kind}:{device[1]}, expected the CPU's memory")


def export(name: str, x: Array, **options: object) -> Exported:
    """`options`, such as a stream, go to `__dlpack__`."""
    try:
        try:
            capsule = x.__dlpack__(max_version=(1, 1), **options)
        except TypeError:  # a producer from before DLPack 1.0
            capsule = x.__dlpack__(**options)
    except (BufferError, RuntimeError) as error:
        raise unreadable(name, error) from error
    address, device, element, shape, strides, flags = _core.read_dlpack(capsule)
    dtype = _numpy_type(name, *element, flags)
    if address == 0 and 0 not in shape:
        raise unreadable(name, "it has no data")
    writable = not flags & (_READ_ONLY | _IS_COPIED)
    return Exported(capsule, address, device, dtype, shape, strides, writable)
