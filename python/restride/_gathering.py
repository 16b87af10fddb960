"""The calls that pick or repeat elements along axes. All take `convert`'s common keywords."""

from __future__ import annotations

from ._core import Error, operand
from ._operations import one_step
from ._planning import cache
from ._types import Array, Axes, Axis, Counts, DType, Numbers, Shape

_run = cache.run


def tile(
    x: Array,
    repeats: Counts,
    *,
    layout: str | None = None,
    shape: Shape | None = None,
    src_dtype: DType = None,
    out: Array = None,
    threads: int | None = None,
) -> Array:
    """Lays copies of `x` end to end along its last axes, as NumPy does.

    >>> restride.tile(np.array([1, 2]), (2, 2))
    array([[1, 2, 1, 2],
           [1, 2, 1, 2]])
    """
    step = ("tile", repeats)
    return _run(one_step(step, layout, shape, src_dtype), x, out, threads, None)


def expand(
    x: Array,
    shape: Counts,
    *,
    layout: str | None = None,
    src_shape: Shape | None = None,
    src_dtype: DType = None,
    out: Array = None,
    threads: int | None = None,
) -> Array:
    """Broadcasts `x` and `shape` together into a dense array, as ONNX's Expand does.

    `src_shape` is what the other calls name `shape`: the logical shape of a blocked or raw `x`.

    >>> restride.expand(np.array([[1], [2]]), (1, 3))
    array([[1, 1, 1],
           [2, 2, 2]])
    """
    step = ("expand", shape)
    try:
        return _run(one_step(step, layout, src_shape, src_dtype), x, out, threads, None)
    except Error as error:
        raise Error(str(error).replace("shape with shape=", "shape with src_shape=")) from None


def roll(
    x: Array,
    shift: Counts,
    axis: Axes,
    *,
    layout: str | None = None,
    shape: Shape | None = None,
    src_dtype: DType = None,
    out: Array = None,
    threads: int | None = None,
) -> Array:
    """Shifts the elements along one axis or several. Those that leave at one end come back.

    >>> restride.roll(np.arange(5), 2, 0)
    array([3, 4, 0, 1, 2])
    """
    step = ("roll", shift, axis)
    return _run(one_step(step, layout, shape, src_dtype), x, out, threads, None)


def take(
    x: Array,
    indices: Numbers,
    axis: Axis = 0,
    *,
    layout: str | None = None,
    shape: Shape | None = None,
    src_dtype: DType = None,
    out: Array = None,
    threads: int | None = None,
) -> Array:
    """Picks indices of an axis, as NumPy does. One out of range is refused before any write.

    `indices` has integers of any type and rank, and its axes take the place of `axis`.

    >>> restride.take(np.array([10, 20, 30]), [[2, 0], [-1, 1]])
    array([[30, 10],
           [30, 20]])
    """
    step = ("take", operand(indices), axis)
    return _run(one_step(step, layout, shape, src_dtype), x, out, threads, None)


def windows(
    x: Array,
    size: Counts,
    *,
    axes: Axes,
    stride: Counts = 1,
    dilation: Counts = 1,
    layout: str | None = None,
    shape: Shape | None = None,
    src_dtype: DType = None,
    out: Array = None,
    threads: int | None = None,
) -> Array:
    """Slides a window along `axes`, as NumPy's sliding_window_view, into a dense array.

    Each of `axes` then counts windows, which are `stride` apart, and a new last axis counts the
    `size` elements of one, which are `dilation` apart. One integer stands for all the axes.

    >>> restride.windows(np.arange(7), 3, axes=0, stride=2)
    array([[0, 1, 2],
           [2, 3, 4],
           [4, 5, 6]])
    """
    step = ("windows", size, axes, stride, dilation)
    return _run(one_step(step, layout, shape, src_dtype), x, out, threads, None)


def lookup(
    x: Array,
    table: Numbers,
    *,
    axis: Axis | None = None,
    layout: str | None = None,
    shape: Shape | None = None,
    src_dtype: DType = None,
    out: Array = None,
    threads: int | None = None,
) -> Array:
    """Replaces each 8-bit element by the entry of `table` that its bits number: -1 is entry 255.

    `table` has 256 entries, or a row of 256 for each index of `axis`: by default C, or the last
    axis of a tensor without letters. The result has the table's type.

    >>> restride.lookup(np.uint8([0, 3, 16]), np.arange(256, dtype=np.float32) ** 2)
    array([  0.,   9., 256.], dtype=float32)
    """
    step = ("lookup", operand(table), axis)
    return _run(one_step(step, layout, shape, src_dtype), x, out, threads, None)
