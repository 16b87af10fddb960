"""Conversions with several arrays at either end: their recipes, their plans and their runs."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import NDArray

from . import _checks, _core, _cuda, _dask, _planning
from ._core import Error
from ._cuda_tensors import place_of
from ._descriptions import Operation
from ._elements import Element, cast_target
from ._libraries import borrow, is_dask, like
from ._loss import Loss
from ._numbers import Operands
from ._placement import Held, source_element
from ._planning import Recipe, Request
from ._steps import check_steps
from ._torch import mark_written
from ._tracing import untraced
from ._types import Array

# A source's layout, shape, src_dtype, quantization and src_offset, as given.
GivenSource = tuple[object, object, object, object, object]
# As a _descriptions.Operation, with arguments that have not been checked.
GivenOperation = tuple[Any, ...]


class GraphRecipe(NamedTuple):
    """A call's arguments as given. Nodes are numbered as in _descriptions.Graph."""

    sources: tuple[GivenSource, ...]
    operations: tuple[GivenOperation, ...]
    results: tuple[int, ...]
    dst: object
    dtype: object
    fill: object
    overflow: object
    documented_order: bool
    keeps_type: bool = False  # as in a _planning.Recipe
    plain_results: tuple[int, ...] = ()  # further ones, to which none of the above applies


def _common_element(elements: Sequence[Element]) -> Element:
    """The type by which pad values and casts are checked. The core tells opaque ones by size."""
    for position, element in enumerate(elements):
        if element != elements[0] and (element.is_opaque or elements[0].is_opaque):
            moved = element if element.is_opaque else elements[0]
            raise Error(
                f"input {position} is {element}, but input 0 is {elements[0]}, and {moved} can "
                "only be moved"
            )
    return elements[0]


def _check_operation(given: GivenOperation, element: Element, operands: Operands) -> Operation:
    kind, inputs, *arguments = given
    if kind == "steps":
        return kind, inputs, check_steps(arguments[0], element, operands)
    axis = _checks.axis("axis", arguments[0])
    if kind == "split":
        return kind, inputs, axis, *arguments[1:]
    return kind, inputs, axis, None if arguments[1] is None else cast_target(arguments[1], element)


def request_for(fields: tuple[Any, ...], xs: Sequence[Held], operands: Operands) -> Request:
    recipe = GraphRecipe(*fields)
    common = Recipe(
        dst=recipe.dst,
        dtype=recipe.dtype,
        fill=recipe.fill,
        documented_order=recipe.documented_order,
    )
    elements, sources = [], []
    for x, (src, shape, src_dtype, quantization, offset) in zip(xs, recipe.sources):
        own = common._replace(src=src, shape=shape, quantization=quantization, src_offset=offset)
        elements.append(source_element(x.dtype, src_dtype))
        sources.append(_planning.check_source(own, elements[-1], operands))
    element = _common_element(elements)
    destination = _planning.check_destination(common, element)
    plain = _planning.check_destination(Recipe(), element)
    return Request(
        tuple(elements),
        tuple(sources),
        tuple(_check_operation(given, element, operands) for given in recipe.operations),
        tuple((node, destination) for node in recipe.results)
        + tuple((node, plain) for node in recipe.plain_results),
        _checks.overflow_mode(recipe.overflow),
        outs_set_types=recipe.dtype is None and not recipe.keeps_type,
    )


cache = _core.Cache(
    _planning.CACHED_PLANS, partial(_planning.prepare_call, request_for), None, Loss
)


def _borrow_all(name: str, arrays: Sequence[Array], writing: bool) -> tuple[NDArray[Any], ...]:
    names = _checks.names_of(name, len(arrays))
    return tuple(borrow(own, x, writing) for own, x in zip(names, arrays))


def run_graph(
    recipe: tuple[object, ...],
    xs: tuple[Array, ...],
    outs: tuple[Array, ...],
    threads: object,
    loss: object,
) -> list[Array]:
    """Runs the fields of a GraphRecipe. New results are arrays of the first input's library."""
    results = cache.run_many(recipe, xs, outs, threads, loss)
    return _run_adapted(recipe, xs, outs, threads, loss) if results is None else results


@untraced
def _run_adapted(
    recipe: tuple[object, ...],
    xs: tuple[Array, ...],
    outs: tuple[Array, ...],
    threads: object,
    loss: object,
) -> list[Array]:
    """For arrays that are not all exactly NumPy's."""
    if any(map(is_dask, xs)):
        return _dask.run(lambda held: request_for(recipe, held, {}), xs, outs, threads, loss)
    name = "x" if len(xs) == 1 else "xs"
    if any(map(place_of, _checks.names_of(name, len(xs)), xs)):
        return _cuda.run(cache, recipe, xs, outs, loss)
    sources = _borrow_all(name, xs, writing=False)
    results = cache.run_many(recipe, sources, _borrow_all("out", outs, True), threads, loss)
    assert results is not None
    for out in outs:
        mark_written(out)
    return list(outs) or [like(xs[0], result) for result in results]
