"""Where a view's elements come from, and the graph that a view of several arrays stands for."""

from __future__ import annotations

import numbers
from typing import NamedTuple, Union

from . import _checks
from ._core import Error
from ._descriptions import Integers
from ._graphs import GivenOperation, GivenSource
from ._steps import GivenStep
from ._types import Array

# A view for each part is made before the core sees the count, so it is bounded here.
MOST_PARTS = 1 << 16


class Source:
    __slots__ = ("given", "x")  # every view makes one, and a NamedTuple takes twice as long

    def __init__(self, x: Array, given: GivenSource) -> None:
        self.x, self.given = x, given


class Join(NamedTuple):
    kind: str  # "concat" or "stack"
    inputs: tuple[Derivation, ...]
    axis: object
    dtype: object


class Split(NamedTuple):
    whole: Derivation
    axis: object
    part_count: int
    sizes: Integers | None


class Part(NamedTuple):
    split: Split
    position: int


class Shared(NamedTuple):
    """One node that several views go on from, so that a run works it out once for all."""

    whole: Derivation


Origin = Union[Source, Join, Part, Shared]
Maker = Union[Source, Join, Split, Shared]
# What a view stands for: an origin, and the steps that follow it.
Derivation = tuple[Origin, tuple[GivenStep, ...]]


def check_sections(sections: object) -> tuple[int, Integers | None]:
    """The count of parts, and their sizes unless they are equal."""
    if type(sections) is int:  # the general test takes longer than splitting a small tensor
        count, sizes = sections, None
    elif isinstance(sections, numbers.Integral) or getattr(sections, "ndim", None) == 0:
        count, sizes = _checks.integer("sections", sections), None
    else:
        sizes = _checks.integers("sections", sections)
        count = len(sizes)
    if not 1 <= count <= MOST_PARTS:
        raise Error(f"sections asks for {count} parts, expected 1 to {MOST_PARTS}")
    return count, sizes


def _maker_of(origin: Origin) -> Maker:
    return origin.split if isinstance(origin, Part) else origin


def _inputs_of(maker: Maker) -> tuple[Derivation, ...]:
    if isinstance(maker, Source):
        return ()
    return maker.inputs if isinstance(maker, Join) else (maker.whole,)


def _makers_in_order(origin: Origin) -> list[Maker]:
    """Each once, after its inputs. A loop can nest views deeper than Python may recurse."""
    listed: dict[int, Maker] = {}
    waiting = [(_maker_of(origin), False)]
    while waiting:
        maker, has_its_inputs = waiting.pop()
        if has_its_inputs or isinstance(maker, Source):
            listed[id(maker)] = maker
        elif id(maker) not in listed:
            waiting.append((maker, True))
            waiting += [(_maker_of(inner), False) for inner, _ in reversed(_inputs_of(maker))]
    return list(listed.values())


class Flattened:
    """A view as the lists of a GraphRecipe. Whatever it uses twice is listed once."""

    def __init__(self, derivation: Derivation, *siblings: Derivation) -> None:
        """The siblings have the same origin."""
        makers = _makers_in_order(derivation[0])
        sources = [maker for maker in makers if isinstance(maker, Source)]
        self.xs = tuple(source.x for source in sources)
        self.sources = tuple(source.given for source in sources)
        self._operations: list[GivenOperation] = []
        self._node_count = len(sources)
        self._first_nodes = {id(source): node for node, source in enumerate(sources)}
        for maker in makers:
            if not isinstance(maker, Source):
                self._first_nodes[id(maker)] = self._add_maker(maker)
        self.result = self._node_of(derivation)
        self.siblings = tuple(map(self._node_of, siblings))
        self.operations = tuple(self._operations)

    def _add(self, operation: GivenOperation, node_count: int = 1) -> int:
        self._operations.append(operation)
        self._node_count += node_count
        return self._node_count - node_count

    def _add_maker(self, maker: Join | Split | Shared) -> int:
        inputs = tuple(map(self._node_of, _inputs_of(maker)))
        if isinstance(maker, Shared):
            return inputs[0]
        if isinstance(maker, Join):
            return self._add((maker.kind, inputs, maker.axis, maker.dtype))
        count = maker.part_count
        return self._add(("split", inputs[0], maker.axis, count, maker.sizes), count)

    def _node_of(self, derivation: Derivation) -> int:
        origin, steps = derivation
        node = self._first_nodes[id(_maker_of(origin))]
        if isinstance(origin, Part):
            node += origin.position
        return self._add(("steps", node, steps)) if steps else node
