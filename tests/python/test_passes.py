"""Chains that are too finely cut for one pass, and so run in two."""

import numpy as np
import pytest
import restride

random = np.random.default_rng(0)
planes = random.integers(0, 256, (9, 7, 123, 32), np.uint8)
matrix = random.normal(size=(1603, 329)).astype(np.float32)
means, scales = random.normal(size=(2, 329)).astype(np.float32)
columns = random.permutation(329)
ragged = random.uniform(1, 2, (1603, 11)).astype(np.float32)
codes = random.integers(0, 256, (1603, 329), np.uint8)
long_rows = matrix.reshape(7, -1)
places = random.permutation(2 * long_rows.shape[1])
rows = random.integers(0, 1603, 1603)
widths = [(0, 0), (1, 2), (0, 0), (0, 0)]

CASES = {
    "a border, then a transposition": (
        restride.view(planes).pad(widths, mode="edge").transpose((0, 3, 2, 1)),
        np.pad(planes, widths, mode="edge").transpose(0, 3, 2, 1),
    ),
    "the same with a cast": (
        restride.view(planes).pad(widths, mode="reflect").cast("f16").transpose((0, 3, 2, 1)),
        np.pad(planes, widths, mode="reflect").astype(np.float16).transpose(0, 3, 2, 1),
    ),
    "scales before a tangled reshape": (
        restride.view(matrix).normalize(means, scales, axis=1).transpose().reshape((1603, 329)),
        ((matrix - means) * scales).T.reshape(1603, 329),
    ),
    "scales, then a take among them": (
        restride.view(matrix).normalize(means, scales, axis=1).take(columns, axis=1),
        ((matrix - means) * scales)[:, columns],
    ),
    "ragged blocks of scales, then a take": (
        restride.view(codes).dequantize(ragged, block=(1, 32)).take(columns, axis=1),
        (codes * np.repeat(ragged, 32, axis=1)[:, :329])[:, columns],
    ),
    "a pad, then a take": (
        restride.view(matrix).pad([(0, 0), (2, 1)], 7).take(columns + 1, axis=1),
        np.pad(matrix, [(0, 0), (2, 1)], constant_values=7)[:, columns + 1],
    ),
    "a tile, then a take from few rows": (
        restride.view(long_rows).tile((1, 2)).take(places, axis=1),
        np.tile(long_rows, (1, 2))[:, places],
    ),
    "a take of single bytes": (restride.view(codes).take(columns, axis=1), codes[:, columns]),
    "the same with a cast after it": (
        restride.view(codes).take(columns, axis=1).cast("f32"),
        codes[:, columns].astype(np.float32),
    ),
    "a take, then a transposition": (
        restride.view(planes).take(columns % 32, axis=3).transpose((3, 2, 1, 0)),
        planes[..., columns % 32].transpose(3, 2, 1, 0),
    ),
    "a wide border, then a take from many rows": (
        restride.view(long_rows[:, :9000])
        .tile((9, 1))
        .pad([(0, 0), (40, 9)], mode="wrap")
        .take(places[:9000] % 9049, 1),
        np.pad(np.tile(long_rows[:, :9000], (9, 1)), [(0, 0), (40, 9)], mode="wrap")[
            :, places[:9000] % 9049
        ],
    ),
    "a take of rows, scales, and a take of columns": (
        restride.view(matrix).take(rows, 0).normalize(means, scales, axis=1).take(columns, 1),
        ((matrix[rows] - means) * scales)[:, columns],
    ),
    "two takes, then scales and a pad": (
        restride.view(matrix)
        .take(columns, 1)
        .take(rows, 0)
        .normalize(means, scales, axis=1)
        .pad([(0, 0), (1, 0)], 7),
        np.pad((matrix[rows][:, columns] - means) * scales, [(0, 0), (1, 0)], constant_values=7),
    ),
    "two takes along one axis": (
        restride.view(matrix).take(rows, 0).take(rows[::-1], 0),
        matrix[rows][rows[::-1]],
    ),
    "a transposition, then a roll": (
        restride.view(planes).transpose((3, 2, 0, 1)).roll(1, 3),
        np.roll(planes.transpose(3, 2, 0, 1), 1, 3),
    ),
    "scales after a tangled reshape": (
        restride.view(matrix).transpose().reshape((1603, 329)).normalize(means, scales, axis=1),
        (matrix.T.reshape(1603, 329) - means) * scales,
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_two_passes_give_numpys_result(name):
    view, expected = CASES[name]
    wider = np.zeros((*expected.shape[:-1], expected.shape[-1] + 1), expected.dtype)
    np.testing.assert_array_equal(view.to(), expected)
    np.testing.assert_array_equal(view.to(out=wider[..., :-1]), expected)
    assert not wider[..., -1].any()


@pytest.mark.parametrize("name", [name for name in CASES if "before" not in name])
def test_the_plan_has_two_passes(name):
    assert "pass 2 of 2" in CASES[name][0].plan().describe()


def test_a_take_of_4_bit_elements():
    nibbles = codes[:1602, :328] % 16
    view = restride.view(restride.cast(nibbles, "u4"), shape=nibbles.shape, src_dtype="u4")
    view = view.take(columns % 328, axis=1)
    assert "pass 2 of 2" in view.plan().describe()
    np.testing.assert_array_equal(view.to(), restride.cast(nibbles[:, columns % 328], "u4"))


def test_a_loss_after_a_take_has_the_sources_coordinates():
    small = codes % 100
    small[1000, columns[7]] = 200
    taken = restride.view(small).take(columns, axis=1)
    loss = restride.Loss()
    taken.cast("i8", overflow="saturate").to(loss=loss)
    assert loss == restride.Loss(
        saturated=1, largest_error=73, coordinates=(1000, columns[7]), before=200, after=127
    )
    with pytest.raises(restride.Error, match=rf"\[1000, {columns[7]}\]"):
        taken.cast("i8", overflow="error").to()


@pytest.mark.parametrize("count", [3, 4, 8, 10])
def test_many_takes_get_up_to_eight_passes(count):
    view, expected = restride.view(matrix), matrix
    for i in range(count):
        indices = random.permutation(matrix.shape[i % 2])
        view, expected = view.take(indices, i % 2), expected.take(indices, i % 2)
    assert f"pass 1 of {min(count, 8)}," in view.plan().describe()
    np.testing.assert_array_equal(view.to(), expected)


def test_a_transposition_before_a_pad_that_is_then_shuffled():
    border = [(0, 0), (0, 0), (0, 0), (1, 1)]
    x = random.integers(0, 256, (20, 16, 45, 8), np.uint8)
    view = restride.view(x).transpose((0, 3, 2, 1)).pad(border)
    view = view.rearrange("a b c (z e) -> a b c (e z)", z=3)
    padded = np.pad(x.transpose(0, 3, 2, 1), border)
    assert "pass 2 of 2" in view.plan().describe()
    np.testing.assert_array_equal(
        view.to(), padded.reshape(20, 8, 45, 3, 6).swapaxes(3, 4).reshape(padded.shape)
    )


def test_a_take_then_a_tangle_then_scales_by_blocks():
    x, picks = matrix[:75], random.integers(0, 329, 21 * 446)
    steps = random.uniform(0.01, 0.02, (75, 74)).astype(np.float32)
    view = restride.view(x).take(picks, 1).rearrange("a (z b) -> a (b z)", z=21)
    view = view.quantize(steps, dtype="i16", block=(1, 128))
    moved = x[:, picks].reshape(75, 21, 446).swapaxes(1, 2).reshape(75, -1)
    assert "pass 3 of 3" in view.plan().describe()
    np.testing.assert_array_equal(
        view.to(), np.rint(moved / steps.repeat(128, 1)[:, : len(picks)]).astype(np.int16)
    )
