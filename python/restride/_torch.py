"""PyTorch's tensors, on the host or on a CUDA device.

PyTorch is only looked up in sys.modules: whoever has a tensor has imported it.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, _dlpack
from ._core import Error
from ._descriptions import Integers
from ._elements import NumpyType, element_named
from ._types import Array

# NumPy's type for each of PyTorch's, as DLPack has given it.
_numpy_types: dict[object, NumpyType] = {}

# PyTorch's type for each result's so far. A NumPy type's name takes microseconds to get.
_torch_types: dict[NumpyType, object] = {}


def is_tensor(x: object) -> bool:
    return isinstance(x, getattr(sys.modules.get("torch"), "Tensor", ()))


def cuda_device_of(x: Array) -> int | None:
    """A build for ROCm calls AMD's devices CUDA's."""
    return x.get_device() if x.is_cuda and not sys.modules["torch"].version.hip else None


def current_stream(device: int) -> int:
    # The code that torch.compile writes calls this too. The public function takes microseconds.
    return int(sys.modules["torch"]._C._cuda_getCurrentRawStream(device))


def _is_ordinary(x: Array) -> bool:
    """Another subclass may say of itself what is not true of its memory."""
    torch = sys.modules["torch"]
    return type(x) is torch.Tensor or type(x) is torch.nn.Parameter


def plain_array(x: Array, kind: type[NDArray[Any]]) -> NDArray[Any] | None:
    """The memory of an ordinary tensor, without the cost of DLPack. Others need `export`."""
    dtype = _numpy_types.get(x.dtype)
    if dtype is None or not _is_ordinary(x) or x.is_conj() or x.is_neg():
        return None
    try:
        address, storage, shape, strides = x.data_ptr(), x.untyped_storage(), x.shape, x.stride()
        has_memory = address and storage.data_ptr()
    except RuntimeError:  # a sparse, nested, batched or functional tensor
        return None
    if not has_memory:
        return None
    return _core.array_at(kind, storage, address, dtype, shape, strides, True)


def export(name: str, x: Array, **options: object) -> _dlpack.Exported:
    x = x.detach().resolve_conj().resolve_neg()
    is_float8 = str(x.dtype).startswith("torch.float8")  # only recent releases export these
    stored = x.view(sys.modules["torch"].uint8) if is_float8 else x
    exported = _dlpack.export(name, stored, **options)
    # A view of a storage without memory has its offset for an address.
    if exported.address == x.storage_offset() * x.element_size() and 0 not in exported.shape:
        raise _dlpack.unreadable(name, "it has no data")
    if is_float8:
        exported.dtype = element_named(name, x.dtype).numpy
    if _is_ordinary(x):
        _numpy_types[x.dtype] = exported.dtype
    return exported


def require_writable(name: str, x: Array) -> None:
    """Refuses a tensor that PyTorch would export, but not let an operator write into."""
    if x.is_conj() or x.is_neg():
        raise Error(f"{name} is a lazily conjugated or negated view, which cannot be written")
    if x.requires_grad:
        raise Error(f"{name} requires a gradient; pass {name}.detach() to write into it")


def mark_written(out: Array) -> None:
    if is_tensor(out) and not out.is_inference():
        sys.modules["torch"].autograd.graph.increment_version(out)  # as an in-place operator does


def _type_of_result(dtype: NumpyType, x: Array) -> object:
    """An opaque type can only have come from `x`."""
    if dtype.type is np.void:
        return x.dtype
    if dtype not in _torch_types:
        torch = sys.modules["torch"]
        if not hasattr(torch, dtype.name):
            raise Error(f"PyTorch {torch.__version__} has no type {dtype}")
        _torch_types[dtype] = getattr(torch, dtype.name)
    return _torch_types[dtype]


def from_numpy(result: NDArray[Any], x: Array) -> Array:
    """The result of a conversion of `x`."""
    torch = sys.modules["torch"]
    if result.dtype.type.__module__ == "numpy" and result.dtype.kind != "V":
        return torch.from_numpy(result)
    dtype = _type_of_result(result.dtype, x)
    return torch.from_numpy(result.view(f"i{result.itemsize}")).view(dtype)


def empty(x: Array, shape: Integers, dtype: NumpyType) -> Array:
    """Room for a result on the device of `x`."""
    return sys.modules["torch"].empty(shape, dtype=_type_of_result(dtype, x), device=x.device)


def dense_copy(x: Array) -> Array:
    return x.detach().clone(memory_format=sys.modules["torch"].contiguous_format)
