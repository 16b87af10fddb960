"""Computed scales, against their definition in NumPy and ONNX's reference."""

import ml_dtypes
import numpy as np
import pytest
import restride
from hypothesis import given, settings
from hypothesis import strategies as st
from tensors import assert_equal

RANGES = {
    "i8": (-128, 127),
    "u8": (0, 255),
    "i4": (-8, 7),
    "u4": (0, 15),
    "i3": (-4, 3),
    "u6": (0, 63),
    "i16": (-32768, 32767),
    "f8e4m3fn": (-448, 448),
    "f8e5m2": (-57344, 57344),
    "f4e2m1": (-6, 6),
}
SOURCES = [np.float32, np.float16, ml_dtypes.bfloat16, np.float64, np.int16]


def reduce_blocks(function, x, block):
    for axis, size in enumerate(block):
        x = function.reduceat(x, np.arange(0, x.shape[axis], size), axis)
    return x


def defined(x, dtype, block, symmetric):
    """The scales and zero points, with the tensor's rank."""
    least, largest = np.float32(RANGES[dtype])
    x = x.astype(np.float32)
    low = np.minimum(reduce_blocks(np.minimum, x, block), 0)
    high = np.maximum(reduce_blocks(np.maximum, x, block), 0)
    scale = np.maximum(-low, high) / largest if symmetric else (high - low) / (largest - least)
    scale = np.where(scale == 0, np.float32(1), scale)
    zero = np.rint(np.clip(least - low / scale, least, largest))
    return scale, zero * (not symmetric)


def check(x, dtype, block, symmetric, results):
    codes, scale, zero = results
    expected_scale, expected_zero = defined(x, dtype, block, symmetric)
    assert scale.dtype == np.float32
    np.testing.assert_array_equal(scale.reshape(expected_scale.shape), expected_scale)
    np.testing.assert_array_equal(
        zero.astype(np.float32).reshape(expected_zero.shape), expected_zero
    )
    expected = restride.quantize(x, expected_scale, expected_zero, dtype=dtype, block=block)
    assert codes.tobytes() == expected.tobytes()


def weights(shape, dtype=np.float32, seed=0):
    random = np.random.default_rng(seed)
    return (random.standard_t(3, shape) * 20 + random.normal(0, 20)).astype(dtype)


@settings(max_examples=300, deadline=None)
@given(st.data())
def test_any_blocks_give_the_definition(data):
    sides = st.sampled_from([1, 2, 3, 7, 32, 64, 100, 130])
    shape = data.draw(st.lists(sides, min_size=1, max_size=3))
    block = tuple(data.draw(st.sampled_from([1, 1, 2, 5, 16, 32, 128, 1000])) for _ in shape)
    dtype = data.draw(st.sampled_from(list(RANGES)))
    symmetric = dtype.startswith("f") or data.draw(st.booleans())
    x = weights(shape, data.draw(st.sampled_from(SOURCES)), data.draw(st.integers(0, 99)))
    if data.draw(st.booleans()):
        x = np.asfortranarray(x)
    results = restride.quantize_dynamic(x, dtype=dtype, block=block, symmetric=symmetric)
    check(x, dtype, block, symmetric, results)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize(
    ("grouping", "block", "scale_shape"),
    [
        ({}, (2100, 1100), ()),
        ({"axis": 0}, (1, 1100), (2100,)),
        ({"axis": 1}, (2100, 1), (1100,)),
        ({"block": 32}, (1, 32), (2100, 35)),
        ({"block": 50, "axis": 0}, (50, 1), (42, 1100)),
        ({"block": (128, 128)}, (128, 128), (17, 9)),
    ],
)
def test_a_tensor_of_many_strips(grouping, block, scale_shape, order, threads):
    x = np.asarray(weights((2100, 1100)), order=order)
    results = restride.quantize_dynamic(x, dtype="u8", symmetric=False, threads=threads, **grouping)
    assert results[1].shape == results[2].shape == scale_shape
    check(x, "u8", block, False, results)


def test_onnx_gives_the_same():
    from onnx.reference.ops.op_dynamic_quantize_linear import DynamicQuantizeLinear

    for x in (weights((40, 50)), -abs(weights(70)), abs(weights(70))):
        expected = DynamicQuantizeLinear.eval(x)
        found = restride.quantize_dynamic(x, dtype="u8", symmetric=False)
        for ours, theirs in zip(found, expected):
            assert_equal(ours, theirs)


def test_it_fuses_with_steps_and_layouts():
    x = weights((96, 200), np.float16)
    blocked = restride.convert(x, "ND", "FRACTAL_NZ")
    source = (
        restride.view(blocked, "FRACTAL_NZ", shape=x.shape).transpose().pad([(0, 3), (1, 0)], 5)
    )
    found = source.quantize_dynamic(block=(1, 32)).to("FRACTAL_NZ")
    codes, scale, zero = restride.quantize_dynamic(source.to(), block=(1, 32))
    expected = (restride.convert(codes, "ND", "FRACTAL_NZ"), scale, zero)
    for ours, theirs in zip(found, expected):
        assert_equal(ours, theirs)


def test_each_result_is_a_view_of_its_own():
    x = weights((300, 256))
    codes, scale, _ = restride.quantize_dynamic(x, block=32)
    views = restride.view(x).quantize_dynamic(block=32)
    np.testing.assert_array_equal(views.codes[::-3, 40:].transpose().to(), codes[::-3, 40:].T)
    np.testing.assert_array_equal(views.codes[[299, 0, 7, 7]].to(), codes[[299, 0, 7, 7]])
    np.testing.assert_array_equal(views.scale.transpose().to(), scale.T)
    np.testing.assert_array_equal(views.scale[[5, 1, 200]].to(), scale[[5, 1, 200]])


def test_zeros_and_nothing_have_the_scale_one():
    for symmetric in (True, False):
        zeros = np.zeros((2, 5), np.float32)
        codes, scale, zero = restride.quantize_dynamic(
            zeros, dtype="u8", axis=0, symmetric=symmetric
        )
        assert (codes.any(), scale.tolist(), zero.tolist()) == (False, [1, 1], [0, 0])
    assert restride.quantize_dynamic(np.zeros((2, 0), np.float32), axis=0)[1].tolist() == [1, 1]
    assert restride.quantize_dynamic(np.zeros((0, 64), np.float32), block=32)[1].shape == (0, 2)
    assert restride.quantize_dynamic(np.float32(-254))[:2] == (-127, 2)


@pytest.mark.parametrize("source", SOURCES[:3])
@pytest.mark.parametrize("grouping", [{}, {"axis": 1}, {"block": 32}, {"block": (128, 128)}])
@pytest.mark.parametrize(("value", "text"), [(np.nan, "NaN"), (-np.inf, "-inf")])
def test_the_first_value_that_is_not_finite_is_named(source, grouping, value, text):
    x = np.ones((2500, 2048), source)
    x[2400, 3] = np.inf
    x[1300, 77] = value
    with pytest.raises(restride.Error, match=rf"element at \[1300, 77\] is {text}"):
        restride.quantize_dynamic(x, threads=2, **grouping)


def test_the_loss_is_reported():
    loss = restride.Loss()
    restride.quantize_dynamic(np.float32([127, 0.25, 3]), loss=loss)
    assert (loss.zeroed, loss.largest_error) == (1, 0.25)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.ones(4), {"dtype": "f16"}, "a float of up to 8"),
        (np.ones(4), {"dtype": "f8e4m3fn", "symmetric": False}, "has to be symmetric"),
        (np.ones(4), {"block": 0}, "expected at least 1"),
        (np.ones(4), {"block": (2, 2)}, "block has 2 sizes"),
        (np.ones(4), {"axis": 1}, "axis"),
        (np.ones(4, np.complex64), {}, "only be moved"),
        (np.float32([-3e38, 3e38]), {"symmetric": False}, r"\[1\] is 3.*too large"),
    ],
)
def test_refusals(x, options, message):
    with pytest.raises(restride.Error, match=message):
        restride.quantize_dynamic(x, **options)


def test_fill_is_for_the_codes_padding():
    x = np.float32([[1, -127]])
    codes, _, _ = restride.quantize_dynamic(x, layout="NC", dst="NC1HWC0(c0=4)", fill=9)
    assert codes.ravel().tolist() == [1, -127, 9, 9]


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
@pytest.mark.parametrize(
    ("shape", "block"), [((40, 1101), (16, 2)), ((40, 1101), (40, 3)), ((300, 74), (1, 16))]
)
def test_small_groups_in_wide_and_in_ragged_rows(shape, block, dtype):
    x = weights(shape, dtype)
    check(x, "i8", block, True, restride.quantize_dynamic(x, block=block))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
@pytest.mark.parametrize(
    ("shape", "block"),
    [
        ((20001, 3), (2, 1)),
        ((20001, 3), (32, 1)),
        ((9000, 7), (4, 2)),
        ((3000, 31), (128, 1)),
        ((700, 20, 6), (3, 8, 1)),
    ],
)
def test_groups_down_the_rows_of_a_narrow_matrix(shape, block, dtype):
    x = np.random.default_rng(0).normal(size=shape).astype(dtype)
    results = restride.quantize_dynamic(x, dtype="u8", block=block, symmetric=False)
    check(x, "u8", block, False, results)
