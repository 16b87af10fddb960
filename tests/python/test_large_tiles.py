"""Tiles that reuse values, parameters or tables. Only large tensors get those, so NumPy judges."""

import ml_dtypes
import numpy as np
import pytest
import restride

SEEDS = range(8)


def codes(rng, *shape):
    return rng.integers(0, 256, shape, np.uint8)


def positive(rng, *shape, dtype=np.float32):
    return rng.uniform(0.5, 2, shape).astype(dtype)


def spread(scales, block, shape):
    for axis, (length, extent) in enumerate(zip(block, shape)):
        scales = np.repeat(scales, length, axis).take(range(extent), axis)
    return scales.astype(np.float32)


@pytest.mark.parametrize("width", [1, 2, 4, 8])
def test_short_rows_are_taken_at_every_length(width):
    rng = np.random.default_rng(width)
    for extent in range(2, 140 // width):
        x = codes(rng, 37, extent * width).view(f"u{width}")
        indices = rng.integers(-extent, extent, rng.integers(1, 140 // width))
        wider = np.zeros((37, len(indices) + extent % 2), x.dtype)
        restride.take(x, indices, 1, out=wider[:, : len(indices)])
        np.testing.assert_array_equal(wider[:, : len(indices)], x[:, indices])
        assert not wider[:, len(indices) :].any()


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_one_bad_index_among_many_is_refused(dtype):
    x, indices = np.arange(100, dtype=np.float32), np.arange(300).astype(dtype) % 100
    np.testing.assert_array_equal(restride.take(x, indices), x[indices.astype(int)])
    for position, bad in [(0, 100), (150, -101), (299, 127)]:
        spoilt = indices.copy()
        spoilt[position] = np.array(bad).astype(dtype)
        with pytest.raises(restride.Error, match=rf"\[{position}\]"):
            restride.take(x, spoilt)


@pytest.mark.parametrize("shape", [(700, 2), (700, 8), (700, 7), (90, 1001), (3, 40000, 2)])
@pytest.mark.parametrize("axis", [0, 1])
def test_takes_of_packed_elements(shape, axis):
    rng = np.random.default_rng(0)
    x = codes(rng, *shape) % 16
    packed = restride.cast(x, "u4")
    indices = rng.integers(-shape[axis], shape[axis], 2 * shape[axis])
    taken = restride.view(packed, shape=shape, src_dtype="u4").take(indices, axis).to()
    np.testing.assert_array_equal(taken, restride.cast(x.take(indices, axis), "u4"))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_table_for_each_channel(seed):
    rng = np.random.default_rng(seed)
    x = codes(rng, rng.integers(50, 99), rng.integers(50, 250), rng.integers(1, 40))
    table = codes(rng, x.shape[1], 256)
    expected = table[np.arange(x.shape[1])[:, None], x]
    np.testing.assert_array_equal(restride.lookup(x, table, axis=1), expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_repeats_of_converted_or_taken_values(seed):
    rng = np.random.default_rng(seed)
    x = positive(rng, rng.integers(60, 99), rng.integers(300, 1500))
    indices, repeats = rng.integers(0, x.shape[1], 700), rng.integers(2, 5, 2).tolist()
    cast = restride.view(x).cast("f16").tile(repeats).to()
    np.testing.assert_array_equal(cast, np.tile(x.astype(np.float16), repeats))
    taken = restride.view(x).take(indices, 1).tile(repeats).to()
    np.testing.assert_array_equal(taken, np.tile(x[:, indices], repeats))


@pytest.mark.parametrize("seed", range(24))
def test_two_sets_of_scales_in_any_blocks(seed):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(8, 40), rng.integers(100, 200), rng.choice([6, 68, 73, 96, 200]))
    blocks = [tuple(int(rng.choice([1, 16, extent])) for extent in shape) for _ in range(2)]
    first, second = (
        positive(rng, *(-(-n // b) for n, b in zip(shape, block)), dtype=np.float16)
        for block in blocks
    )
    x = codes(rng, *shape)
    values = restride.view(x).dequantize(first, block=blocks[0])
    expected = np.rint(x * spread(first, blocks[0], shape) / spread(second, blocks[1], shape))
    found = values.quantize(second, dtype="i16", block=blocks[1]).to()
    np.testing.assert_array_equal(found, expected.astype(np.int16))


@pytest.mark.parametrize("dtype", [np.uint8, ml_dtypes.float8_e4m3fnuz])
def test_a_table_of_results_of_two_bytes(dtype):
    x = (codes(np.random.default_rng(0), 3, 30001) | 1).view(dtype)
    scales = np.float32([0.3, 0.7, 1.1])
    view = restride.view(x).dequantize(scales, axis=0).quantize(0.125, dtype="i16")
    expected = np.rint(x.astype(np.float32) * scales[:, None] * 8).astype(np.int16)
    assert "by table" in view.plan().describe()
    np.testing.assert_array_equal(view.to(), expected)


@pytest.mark.parametrize("channels", [3, 8, 13])
def test_padded_blocks_of_rows_that_are_pages_apart(channels):
    x = positive(np.random.default_rng(0), 16, 16, channels, 48)
    expected = np.zeros((48, 1, 16, 16, 16), np.float32)
    expected[:, 0, :, :, :channels] = x.transpose(3, 0, 1, 2)
    np.testing.assert_array_equal(restride.convert(x, "HWCN", "NC1HWC0(c0=16)"), expected)
