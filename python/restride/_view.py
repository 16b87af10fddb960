"""Views: arrays with steps that run in one pass."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, NoReturn

from . import _core, _cuda, _graphs, _loading
from ._core import Error, operand, with_operands
from ._elements import NumpyType
from ._indexing import Index, indexing_steps
from ._libraries import outline
from ._loss import Loss
from ._numbers import marked_pad_value
from ._origins import (
    Derivation,
    Flattened,
    Join,
    Origin,
    Part,
    Shared,
    Source,
    Split,
    check_sections,
)
from ._picture_map import PictureMap
from ._plan import Plan
from ._planning import cache
from ._steps import GivenStep, with_marks
from ._stored import Stored
from ._tracing import untraced
from ._types import (
    Array,
    Axes,
    Axis,
    Block,
    Counts,
    DType,
    Numbers,
    Overflow,
    PadMode,
    Quantization,
    ResizeMethod,
    Scalar,
    Shape,
    Size,
    Widths,
)


def _count_chroma_planes(recipe: _graphs.GraphRecipe) -> int:
    lists = (operation[2] for operation in recipe.operations if operation[0] == "steps")
    frames = (step for steps in lists for step in steps if step[0] == "pixels")
    return sum(isinstance(argument, _core.Operand) for step in frames for argument in step)


class View:
    """Arrays and the steps to apply to them; `view` makes one. Each method gives a new view.

    Nothing is read or checked until `to` runs the steps. They give the bits that they would give
    one after another. Axes are positions in the logical order, or letters.
    """

    __slots__ = ("_flattened", "_origin", "_steps")

    # Without this, Python would iterate through __getitem__ for ever.
    __iter__ = None

    def __init__(self, origin: Origin, steps: tuple[GivenStep, ...]) -> None:
        self._origin = origin
        self._steps = steps
        self._flattened: Flattened | None = None

    def __repr__(self) -> str:
        origin, steps = self._origin, "".join(f", {name}" for name, *_ in self._steps)
        if isinstance(origin, Join):
            start = f"a {origin.kind} of {len(origin.inputs)}"
        elif isinstance(origin, Part):
            start = f"part {origin.position} of {origin.split.part_count}"
        elif isinstance(origin, Shared):
            start = repr(View(*origin.whole))
        elif isinstance(origin.x, Stored):
            start = repr(origin.x)
        else:
            start = f"{type(origin.x).__name__} as {origin.given[0] or 'ND'}"
        return f"<restride.View of {start}{steps}>"

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        """Opens a view that release 0.1 has pickled. _pickles.py has today's form."""
        slots = state[1]
        layout, shape, src_dtype, quantization = slots["_source"]
        self._origin = Source(
            slots["_x"], (layout, shape, src_dtype, with_operands(quantization), None)
        )
        self._steps = tuple(map(with_marks, slots["_steps"]))
        self._flattened = None

    def __array__(self, *_: object, **__: object) -> NoReturn:
        """Without this, NumPy would wrap the view in an array of one object."""
        raise TypeError("a restride.View is not an array yet; call its to()")

    @property
    @untraced
    def shape(self) -> tuple[int, ...]:
        """The extents after the steps, in the logical order. It reads no elements."""
        stored = self._as_stored()
        if stored is not None and (shape := stored.plain_shape) is not None:
            return shape
        return self._planned().plan.destination(0).shape()

    @property
    @untraced
    def dtype(self) -> NumpyType:
        """The type of the elements after the steps, as NumPy or ml_dtypes has it."""
        if (stored := self._as_stored()) is not None:
            return stored.dtype
        return self._planned().element.numpy

    def _planned(self) -> _loading.Planned:
        return _loading.plan_to_query(*self._graph(None, None, None, None))

    def _as_stored(self) -> Stored | None:
        """The tensor in a file, if this is just that."""
        origin = self._origin
        if self._steps or not isinstance(origin, Source) or not isinstance(origin.x, Stored):
            return None
        return origin.x if all(claim is None for claim in origin.given) else None

    @property
    def _derivation(self) -> Derivation:
        return self._origin, self._steps

    def _then(self, *steps: GivenStep) -> View:
        return View(self._origin, self._steps + steps)

    def _recipe(
        self, source: Source, dst: object, dtype: object, fill: object, overflow: object
    ) -> tuple[Any, ...]:
        src, shape, src_dtype, quantization, offset = source.given
        return (
            src, dst, shape, dtype, fill, src_dtype, quantization, overflow, offset, self._steps,
            False, True,
        )  # fmt: skip

    def _graph(
        self, dst: object, dtype: object, fill: object, overflow: object, *siblings: View
    ) -> tuple[_graphs.GraphRecipe, tuple[Array, ...]]:
        if siblings:
            flat = Flattened(self._derivation, *(sibling._derivation for sibling in siblings))
        else:
            # Flattening takes longer than the rest of a call, and a view may be run many times.
            flat = self._flattened = self._flattened or Flattened(self._derivation)
        return _graphs.GraphRecipe(
            flat.sources,
            flat.operations,
            (flat.result,),
            dst,
            dtype,
            fill,
            overflow,
            True,
            bool(siblings),
            flat.siblings,
        ), flat.xs

    def __getitem__(self, key: Index | tuple[Index, ...]) -> View:
        """Indexes as NumPy does. An integer drops its axis, and a list or an array is a `take`.

        >>> restride.view(np.arange(12).reshape(3, 4))[1, ::-2].to()
        array([7, 5])
        """
        return self._then(*indexing_steps(key if isinstance(key, tuple) else (key,)))

    def transpose(self, perm: Sequence[Axis] | None = None) -> View:
        """As `restride.transpose`. Letters move with their axes, and `perm` may be "NHWC"."""
        return self._then(("transpose", perm))

    def slice(
        self,
        starts: Sequence[int | None],
        ends: Sequence[int | None],
        axes: Sequence[Axis] | None = None,
        steps: Sequence[int | None] | None = None,
    ) -> View:
        """As `restride.slice`."""
        return self._then(("slice", starts, ends, axes, steps))

    def crop(self, begin: Sequence[int], size: Sequence[int]) -> View:
        """A slice of every axis by begin and size. -1 is "to the end"; past it is an error."""
        return self._then(("crop", begin, size))

    def select(self, axis: Axis, index: int) -> View:
        """Keeps one index of an axis, and drops the axis."""
        return self._then(("select", axis, index))

    def pad(
        self,
        widths: Widths,
        value: Numbers = None,
        *,
        mode: PadMode = "constant",
        axis: Axis | None = None,
    ) -> View:
        """As `restride.pad`. The default value is the zero point if there is one, else zero."""
        return self._then(("pad", widths, marked_pad_value(value, lambda: self.dtype), mode, axis))

    def tile(self, repeats: Counts) -> View:
        """As `restride.tile`."""
        return self._then(("tile", repeats))

    def expand(self, shape: Counts) -> View:
        """As `restride.expand`."""
        return self._then(("expand", shape))

    def roll(self, shift: Counts, axis: Axes) -> View:
        """As `restride.roll`."""
        return self._then(("roll", shift, axis))

    def take(self, indices: Numbers, axis: Axis = 0) -> View:
        """As `restride.take`."""
        return self._then(("take", operand(indices), axis))

    def windows(
        self, size: Counts, *, axes: Axes, stride: Counts = 1, dilation: Counts = 1
    ) -> View:
        """As `restride.windows`. The result has no letters."""
        return self._then(("windows", size, axes, stride, dilation))

    def reshape(self, *shape: int | Sequence[int]) -> View:
        """Row-major, as in NumPy; one extent may be -1. The result has no letters."""
        whole = shape[0] if len(shape) == 1 and hasattr(shape[0], "__len__") else shape
        return self._then(("reshape", whole))

    def rearrange(self, pattern: str, /, **sizes: int) -> View:
        """As `restride.rearrange`. The result has no letters."""
        return self._then(("rearrange", pattern, sizes))

    def space_to_depth(self, block: int, *, mode: str = "DCR") -> View:
        """As `restride.space_to_depth`."""
        return self._then(("space_to_depth", block, mode))

    def depth_to_space(self, block: int, *, mode: str = "DCR") -> View:
        """As `restride.depth_to_space`."""
        return self._then(("depth_to_space", block, mode))

    def space_to_batch(self, block: Counts) -> View:
        """As `restride.space_to_batch`."""
        return self._then(("space_to_batch", block))

    def batch_to_space(self, block: Counts) -> View:
        """As `restride.batch_to_space`."""
        return self._then(("batch_to_space", block))

    def resize(self, size: Size, method: ResizeMethod = "pillow:bilinear") -> View:
        """As `restride.resize`."""
        return self._then(("resize", size, method))

    def shorter_side(
        self, size: int, method: ResizeMethod = "pillow:bilinear", *, longest: int | None = None
    ) -> View:
        """Resizes the shorter side to `size` and keeps the ratio, by torchvision's rule."""
        return self._then(("shorter_side", size, method, longest))

    def center_crop(
        self, size: int | Size, *, rule: Literal["torchvision", "transformers"] = "torchvision"
    ) -> View:
        """Keeps the middle. The two libraries differ by a pixel where an odd number is dropped."""
        return self._then(("center_crop", size, rule))

    def letterbox(
        self,
        size: int | Size,
        *,
        value: Scalar = 114,
        method: ResizeMethod = "opencv:linear",
        stride: int | None = None,
    ) -> View:
        """Resizes to fit, and centres the picture on `value`, by Ultralytics' rule.

        With a `stride`, the border only reaches the next multiple of that.
        """
        return self._then(("letterbox", size, method, value, stride))

    def crops(
        self, boxes: Numbers, size: int | Size, method: ResizeMethod = "opencv:linear"
    ) -> View:
        """Resizes each of the [N, 4] boxes x0, y0, x1, y1, and gives a batch with the axis N."""
        return self._then(("crops", operand(boxes), size, method))

    @untraced
    def picture_map(self) -> PictureMap:
        """The numbers that take a model's boxes back to the source.

        >>> boxed = restride.view(np.empty((1080, 1920, 3), np.uint8), "HWC").letterbox(640)
        >>> boxed.picture_map().to_source([10, 140, 640, 320])
        array([  30.,    0., 1920.,  540.])
        """
        return PictureMap(*self._planned().plan.picture_map())

    def split(self, sections: int | Sequence[int], axis: Axis = 0) -> list[View]:
        """As `restride.split`. Each part is a view, which reads only its own elements."""
        whole = Split(self._derivation, axis, *check_sections(sections))
        return [View(Part(whole, position), ()) for position in range(whole.part_count)]

    def cast(self, dtype: DType, *, overflow: Overflow | None = None) -> View:
        """As `restride.cast`."""
        return self._then(("cast", dtype, overflow))

    def lookup(self, table: Numbers, *, axis: Axis | None = None) -> View:
        """As `restride.lookup`."""
        return self._then(("lookup", operand(table), axis))

    def normalize(
        self,
        mean: Numbers = None,
        scale: Numbers = None,
        *,
        std: Numbers = None,
        axis: Axis | None = None,
    ) -> View:
        """As `restride.normalize`."""
        return self._then(("normalize", operand(mean), operand(scale), axis, std))

    def quantize(
        self,
        scale: Numbers,
        zero_point: Numbers = 0,
        *,
        dtype: DType = "i8",
        axis: Axis | None = None,
        block: Block | None = None,
    ) -> View:
        """As `restride.quantize`. The parameters travel on with their axes."""
        return self._then(("quantize", with_operands((scale, zero_point, axis, block)), dtype))

    def dequantize(
        self,
        scale: Numbers = None,
        zero_point: Numbers = 0,
        *,
        dtype: DType = "f32",
        axis: Axis | None = None,
        block: Block | None = None,
        overflow: Overflow | None = None,
    ) -> View:
        """As `restride.dequantize`. Without a scale it uses the parameters carried so far."""
        if scale is not None:
            parameters = with_operands((scale, zero_point, axis, block))
            return self._then(("dequantize", parameters, dtype, overflow))
        if not isinstance(zero_point, int) or (zero_point, axis, block) != (0, None, None):
            raise Error("zero_point, axis and block need a scale")
        return self._then(("dequantize", None, dtype, overflow))

    def requantize(
        self,
        scale: Numbers,
        zero_point: Numbers = 0,
        *,
        dtype: DType = "i8",
        axis: Axis | None = None,
        block: Block | None = None,
    ) -> View:
        """Dequantizes with the parameters that the view carries, and quantizes with these."""
        return self._then(("requantize", with_operands((scale, zero_point, axis, block)), dtype))

    def quantize_dynamic(
        self,
        *,
        dtype: DType = "i8",
        axis: Axis | None = None,
        block: Block | None = None,
        symmetric: bool = True,
    ) -> QuantizedViews:
        """As `restride.quantize_dynamic`. Each of the three results is a view."""
        shared = Shared(self._derivation)
        step = ("quantize_dynamic", dtype, axis, block, "true" if symmetric else "false")
        results = ("codes", "scales", "zero-points")
        return QuantizedViews(*(View(shared, ((*step, result),)) for result in results))

    def encode(self, codec: str, *, importance: Numbers = None) -> View:
        """As `restride.encode`."""
        return self._then(("encode", codec, operand(importance)))

    def decode(self, codec: str, *, dtype: DType = "f32") -> View:
        """As `restride.decode`."""
        return self._then(("decode", codec, dtype))

    def to(
        self,
        dst: str | None = None,
        *,
        dtype: DType = None,
        fill: Scalar = None,
        overflow: Overflow | None = None,
        out: Array = None,
        threads: int | None = None,
        loss: Loss | None = None,
    ) -> Array:
        """Runs the steps in one pass, with the arguments of `restride.convert`.

        `dst` defaults to the source's layout; after a transpose, or a step that drops or adds
        axes, to the steps' result, row-major.
        """
        origin = self._origin
        if isinstance(origin, Source) and type(origin.x) is not Stored:
            recipe = self._recipe(origin, dst, dtype, fill, overflow)
            return cache.run(recipe, origin.x, out, threads, loss)
        graph, xs = self._graph(dst, dtype, fill, overflow)
        if Stored in map(type, xs):
            return _loading.load(graph, xs, out, threads, loss)
        return _graphs.run_graph(graph, xs, () if out is None else (out,), threads, loss)[0]

    @untraced
    def plan(
        self,
        dst: str | None = None,
        *,
        dtype: DType = None,
        fill: Scalar = None,
        overflow: Overflow | None = None,
    ) -> Plan:
        """What `to` would run, as a plan for any array of this one's shape and type.

        >>> flip = restride.view(np.empty(3, np.uint8))[::-1].plan(dtype="f32")
        >>> flip(np.uint8([1, 2, 3]))
        array([3., 2., 1.], dtype=float32)
        """
        recipe, xs = self._graph(dst, dtype, fill, overflow)
        if Stored in map(type, xs):
            raise Error("the view reads a file, but a Plan is called with an array; use to()")
        if (count := len(set(map(id, xs))) + _count_chroma_planes(recipe)) > 1:
            raise Error(f"the view reads {count} arrays, but a Plan is called with one; use to()")
        if len(xs) > 1:
            raise Error(
                f"the view describes its array {len(xs)} times, but a Plan has one source; "
                "start all its parts from one call of view()"
            )
        x, marks = outline("x", xs[0]), _cuda.marks_on_device(recipe)
        request = _graphs.request_for(recipe, [x], _cuda.outlines_of(marks))
        request = request._replace(outs_set_types=False)
        return Plan._of(request, request.reading([x]), x.dtype, _cuda.copies_of(marks))


class QuantizedViews(NamedTuple):
    """What `View.quantize_dynamic` gives. Each view can take more steps, and run by itself."""

    codes: View
    scale: View
    zero_point: View

    def to(
        self,
        dst: str | None = None,
        *,
        fill: Scalar = None,
        out: Sequence[Array] | None = None,
        threads: int | None = None,
        loss: Loss | None = None,
    ) -> tuple[Array, Array, Array]:
        """Runs all three in one pass. `dst` and `fill` are the codes'; `out` has three arrays."""
        if out is not None and not (isinstance(out, (tuple, list)) and len(out) == len(self)):
            raise Error("out must be three arrays: for the codes, the scale and the zero point")
        graph, xs = self.codes._graph(dst, None, fill, None, self.scale, self.zero_point)
        if Stored not in map(type, xs):
            codes, scale, zero = _graphs.run_graph(graph, xs, tuple(out or ()), threads, loss)
            return codes, scale, zero
        # A file is streamed into one array at a time.
        graphs = [part._graph(None, None, None, None) for part in self[1:]]
        runs = zip([self.codes._graph(dst, None, fill, None), *graphs], out or [None] * 3)
        codes, scale, zero = (
            _loading.load(graph._replace(keeps_type=True), xs, own, threads, report)
            for ((graph, xs), own), report in zip(runs, (loss, None, None))
        )
        return codes, scale, zero


def view(
    x: Array,
    layout: str | None = None,
    *,
    shape: Shape | None = None,
    src_dtype: DType = None,
    src_offset: int | None = None,
    quantization: Quantization | None = None,
) -> View:
    """Starts a view, whose steps `to` runs in one pass.

    There is no destination yet, so a blocked source has its documented axis order. `x` may also be
    a tensor of `restride.open`, to say what its file does not. `src_offset` is as in `convert`.

    >>> frame = np.full((1, 128, 64, 3), 255, np.uint8)
    >>> scaled = restride.view(frame, "NHWC")[:, 8:120, :, ::-1].normalize(127.5, 1 / 127.5)
    >>> y = scaled.space_to_depth(2).to("NC1HWC0", dtype="f16")
    >>> y.shape, y[0, 0, 0, 0, 10:]
    ((1, 1, 56, 32, 16), array([1., 1., 0., 0., 0., 0.], dtype=float16))
    """
    if type(x) is View:
        x = x._as_stored() or x
    return View(Source(x, (layout, shape, src_dtype, with_operands(quantization), src_offset)), ())
