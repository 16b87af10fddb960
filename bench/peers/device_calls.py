"""Whole calls from Python on a CUDA device, beside PyTorch's operators for the same job.

python -m peers.device_calls [DEVICE]
"""

import statistics
import sys
from collections.abc import Callable
from typing import NamedTuple

import restride
import torch
from torch import Tensor
from torch.nn import functional

from .on_device import ROUNDS, seconds_of

FP8 = torch.float8_e4m3fn


class Call(NamedTuple):
    name: str
    shape: tuple[int, ...]
    dtype: torch.dtype
    ours: Callable[[Tensor], Tensor]
    theirs: Callable[[Tensor], Tensor]


def fp8_in_groups(x: Tensor, size: int) -> Tensor:
    groups = x.view(-1, size).float()
    largest = torch.full((1, 1), torch.finfo(FP8).max, device=x.device)  # a number is inverted
    return (groups / (groups.abs().amax(1, keepdim=True) / largest)).to(FP8).view(x.shape)


def calls(device: str) -> list[Call]:
    indices = torch.randint(4096, (4096,), device=device)
    border = ((0, 0), (0, 0), (3, 3), (3, 3))
    return [
        Call(
            "NCHW to NHWC",
            (1, 8, 8, 8),
            torch.float32,
            lambda x: restride.convert(x, "NCHW", "NHWC"),
            lambda x: x.permute(0, 2, 3, 1).contiguous(),
        ),
        Call(
            "NCHW to NHWC",
            (32, 64, 112, 112),
            torch.float16,
            lambda x: restride.convert(x, "NCHW", "NHWC"),
            lambda x: x.permute(0, 2, 3, 1).contiguous(),
        ),
        Call(
            "pad by 3, reflecting",
            (32, 64, 112, 112),
            torch.float32,
            lambda x: restride.pad(x, border, mode="reflect"),
            lambda x: functional.pad(x, (3, 3, 3, 3), "reflect"),
        ),
        Call(
            "take 4096 columns",
            (8192, 4096),
            torch.float32,
            lambda x: restride.take(x, indices, 1),
            lambda x: x.index_select(1, indices),
        ),
        Call(
            "concat along the last axis",
            (32, 112, 112, 35),
            torch.float16,
            lambda x: restride.concat([x, x], 3),
            lambda x: torch.cat([x, x], 3),
        ),
        Call(
            "to fp8, computing a scale a row",
            (8192, 8192),
            torch.bfloat16,
            lambda x: restride.quantize_dynamic(x, dtype=FP8, axis=0)[0],
            lambda x: fp8_in_groups(x, x.shape[1]),
        ),
        Call(
            "to fp8, computing a scale per 128",
            (8192, 8192),
            torch.bfloat16,
            lambda x: restride.quantize_dynamic(x, dtype=FP8, block=(1, 128))[0],
            lambda x: fp8_in_groups(x, 128),
        ),
        Call(
            'to f16, with overflow="error"',
            (8192, 8192),
            torch.float32,
            lambda x: restride.cast(x, "f16", overflow="error"),
            checked_half,
        ),
    ]


def checked_half(x: Tensor) -> Tensor:
    result = x.half()
    if result.isinf().any():
        raise OverflowError
    return result


def compare(call: Call, device: str) -> None:
    x = torch.randn(call.shape, device=device).to(call.dtype)
    if not torch.equal(call.ours(x).view(torch.uint8), call.theirs(x).view(torch.uint8)):
        sys.exit(f"Restride and PyTorch differ on: {call.name}")
    runs = [lambda: call.ours(x), lambda: call.theirs(x)]
    rounds = [[seconds_of(run, device) for run in runs] for _ in range(ROUNDS)]
    ours, theirs = (1e6 * statistics.median(times) for times in zip(*rounds, strict=True))
    source = f"{str(call.dtype).removeprefix('torch.')} {'x'.join(map(str, call.shape))}"
    print(f"{call.name:35}{source:24}{ours:10.1f}{theirs:10.1f}")


def main(device: str = "cuda") -> None:
    print(f"{'Calls from Python, in us':59}{'Restride':>10}{'PyTorch':>10}")
    for call in calls(device):
        compare(call, device)


if __name__ == "__main__":
    main(*sys.argv[1:])
