"""Plans for views that may read files, and running them into memory. No cache keeps these."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _checks, _core, _cuda, _graphs, _warnings
from ._core import Error
from ._elements import Element
from ._libraries import borrow, outline
from ._loss import Loss
from ._numbers import Operands
from ._outs import shaped
from ._placement import Held, array_form
from ._planning import plan_typed
from ._stored import Stored
from ._torch import mark_written
from ._tracing import untraced
from ._types import Array


class Planned(NamedTuple):
    plan: _core.Plan
    held: list[Held]
    element: Element  # of the result

    @property
    def sources(self) -> tuple[object, ...]:
        """As ext/files.c reads them."""
        return tuple(x.source if isinstance(x, Stored) else x for x in self.held)


def _plan(
    recipe: _graphs.GraphRecipe,
    held: list[Held],
    operands: Operands,
    outs: Sequence[NDArray[Any]] = (),
    measure_loss: bool = False,
) -> Planned:
    request = _graphs.request_for(recipe, held, operands)
    request, made = plan_typed(request, held, outs, measure_loss)
    return Planned(made, held, request.result_element(made, 0))


def plan(
    recipe: _graphs.GraphRecipe,
    xs: Sequence[Array],
    outs: Sequence[NDArray[Any]] = (),
    measure_loss: bool = False,
) -> Planned:
    held = [x if isinstance(x, Stored) else borrow("x", x) for x in xs]
    return _plan(recipe, held, {}, outs, measure_loss)


def plan_to_query(recipe: _graphs.GraphRecipe, xs: Sequence[Array]) -> Planned:
    """A plan that is never run, so its tensors may be on a device."""
    held = [x if isinstance(x, Stored) else outline("x", x) for x in xs]
    return _plan(recipe, held, _cuda.outlines_of(_cuda.marks_on_device(recipe)))


@untraced
def load(
    recipe: _graphs.GraphRecipe, xs: Sequence[Array], out: Array, threads: object, loss: object
) -> Array:
    if loss is not None and not isinstance(loss, Loss):
        raise _checks.wrong_type("loss", loss, "a restride.Loss")
    outs = [] if out is None else [borrow("out", out, writing=True)]
    planned = plan(recipe, xs, outs, loss is not None)
    _warnings.warn_of(planned.plan)
    stored_shape = planned.plan.destination(0).stored_shape()
    shape, dtype = array_form(stored_shape, planned.element)
    if out is None:
        result = np.empty(shape, dtype)
        _core.load(planned.plan, planned.sources, result, _checks.thread_count(threads), loss)
        return result

    target = shaped("out", outs[0], stored_shape, planned.element)
    if not target.flags.writeable or (planned.element.is_narrow and target.dtype != dtype):
        raise Error(f"out is read-only or unpacked, expected a writable array of {dtype}")
    # A stream writes dense bytes, and would write over an input before it has read all of it.
    arrays = (x for x in planned.held if isinstance(x, np.ndarray))
    is_apart = not any(np.may_share_memory(x, target) for x in arrays)
    is_direct = target.flags.c_contiguous and target.dtype == dtype and is_apart
    result = target if is_direct else np.empty(shape, dtype)
    _core.load(planned.plan, planned.sources, result, _checks.thread_count(threads), loss)
    if not is_direct:
        target[...] = result
    mark_written(out)
    return out
