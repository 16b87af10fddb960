import json
import os
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from dumps import blocked, fractal_nz, fractal_z, nc1hwc0, noise
from numpy.testing import assert_allclose, assert_array_equal

X = noise(2, 19, 6, 10)
NHWC = X.transpose(0, 2, 3, 1)


@pytest.fixture
def detect(cli, tmp_path):
    def run(buffer, reference=X, layout="NCHW"):
        (tmp_path / "buffer.bin").write_bytes(buffer.tobytes())
        np.save(tmp_path / "reference.npy", reference)
        flags = ["--ref-layout", layout] if layout else []
        result = cli("detect", "buffer.bin", "reference.npy", "--json", *flags, status=None)
        assert result.returncode in (0, 1), result.stderr
        matches = json.loads(result.stdout)["matches"]
        assert bool(matches) == (result.returncode == 0)
        return matches

    return run


@pytest.fixture
def decode(cli, tmp_path):
    def run(match):
        cli(*match["arguments"])
        return np.load(tmp_path / "decoded.npy")

    return run


def pitched(x, axes, extra, fill=77):
    """Adds elements after each run of the last `axes` axes."""
    rows = x.reshape(*x.shape[:-axes], -1)
    return np.pad(rows, [(0, 0)] * (rows.ndim - 1) + [(0, extra)], constant_values=fill)


@pytest.mark.parametrize(
    ("buffer", "layout"),
    [
        (X, "NCHW"),
        (NHWC, "NHWC"),
        (X.transpose(3, 0, 2, 1), "WNHC"),
        (nc1hwc0(X), "NC1HWC0(c0=16)"),
        (nc1hwc0(X, 8), "NC1HWC0(c0=8)"),
        (fractal_z(X), "FRACTAL_Z(c0=16,r0=16)"),
        (nc1hwc0(X, 7), "[n, c/7, h, w, c%7]"),
        (blocked(X, 3, 3).transpose(1, 4, 0, 3, 2), "[c, w%3, n, w/3, h]"),
        (pitched(NHWC, 2, 2), "NHWC(h.pitch=768)"),
        (pitched(X, 2, 5), "NCHW(c.pitch=260)"),
        (pitched(pitched(NHWC, 2, 2), 2, 3), "NHWC(n.pitch=4620,h.pitch=768)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_layouts_are_named_and_every_answer_decodes(detect, decode, buffer, layout):
    matches = detect(buffer)
    assert (matches[0]["layout"], matches[0]["dtype"], matches[0]["scale"]) == (layout, "f32", None)
    for match in matches:
        assert_array_equal(decode(match), X, strict=True)


@pytest.mark.parametrize(
    ("buffer", "reference"),
    [(NHWC, X), (nc1hwc0(X), X), (fractal_nz(X[0, :, 0]), X[0, :, 0]), (pitched(X, 1, 2), X)],
)
def test_a_reference_without_letters(detect, decode, buffer, reference):
    for match in detect(buffer, reference, None) or pytest.fail("no match"):
        assert_array_equal(decode(match), reference, strict=True)


@pytest.mark.parametrize(
    ("dtype", "name"),
    [
        *[("<f2", "f16"), (">f2", "f16"), (">f4", "f32"), ("<f8", "f64")],
        *[(ml_dtypes.bfloat16, "bf16"), (ml_dtypes.float8_e4m3fn, "f8e4m3fn")],
        *[(ml_dtypes.float8_e5m2, "f8e5m2"), (ml_dtypes.float8_e4m3fnuz, "f8e4m3fnuz")],
    ],
)
def test_float_types_and_byte_order(detect, decode, dtype, name):
    match = detect(NHWC.astype(dtype))[0]
    assert (match["layout"], match["dtype"], match["scale"]) == ("NHWC", name, None)
    assert (match["byte_order"] == "big") == (np.dtype(dtype).byteorder == ">")
    assert_array_equal(decode(match), X.astype(dtype).astype(float))


@pytest.mark.parametrize(
    ("dtype", "scale", "zero_point"), [("i1", 0.04, -9), ("u1", 0.04, 131), ("i2", 3e-4, 0)]
)
def test_scale_and_zero_point(detect, decode, dtype, scale, zero_point):
    q = np.rint(NHWC / scale) + zero_point
    match = detect(q.astype(dtype))[0]
    assert (match["scale"], match["zero_point"]) == (pytest.approx(scale, rel=1e-3), zero_point)
    assert_allclose(decode(match), X, atol=0.6 * scale)


def test_a_bgr_frame_with_a_pitch_against_a_normalized_picture(detect, decode):
    picture = np.random.default_rng(0).integers(256, size=(9, 15, 3), dtype=np.uint8)
    reference = ((picture - 127.5) / 127.5).transpose(2, 0, 1)
    match = detect(pitched(picture[..., ::-1], 2, 3), reference, "CHW")[0]
    assert (match["layout"], match["dtype"], match["reversed_axis"]) == ("HWC(h.pitch=48)", "u8", 0)
    assert_allclose(decode(match), reference, atol=1e-5)


def test_noise_faults_and_special_values_are_tolerated(detect):
    x = noise(1, 32, 20, 20)
    stored = x + 0.03 * noise(*x.shape, seed=1)
    stored[:, :, 0], stored[:, 5, 3] = 0, np.nan
    x[0, 9, 9] = -np.inf
    match = detect(nc1hwc0(stored.astype(np.float16)), x)[0]
    assert (match["layout"], match["dtype"], match["scale"]) == ("NC1HWC0(c0=16)", "f16", None)
    assert 300 < match["outliers"] <= 32 * 20 + 20


def test_a_very_sparse_reference(detect):
    x = np.zeros((2, 19, 40, 50), np.float32)
    x.flat[np.random.default_rng(0).choice(x.size, 40)] = noise(40)
    assert detect(nc1hwc0(x), x)[0]["layout"] == "NC1HWC0(c0=16)"


def test_a_tiny_counting_tensor(detect):
    x = np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4)
    assert [detect(x.transpose(0, 2, 3, 1), x)[0][key] for key in ("layout", "dtype")] == [
        "NHWC",
        "f32",
    ]


def test_what_the_data_cannot_tell_apart_is_listed(detect):
    def answers(*arguments):
        return {(match["layout"], match["dtype"]) for match in detect(*arguments)}

    x = noise(2, 16, 3, 5)
    assert {("NHWC", "f32"), ("NC1HWC0(c0=16)", "f32")} <= answers(nc1hwc0(x), x)
    x = noise(2, 3, 8, 8)
    x = x + x.transpose(0, 1, 3, 2)
    assert {("NCHW", "f32"), ("NCWH", "f32")} <= answers(x, x)
    assert ("NCWH", "f32") not in answers(X, X)
    small = np.abs(X * 20).astype(np.int8)
    assert {("NCHW", "i8"), ("NCHW", "u8")} <= answers(small, small.astype(float))


@pytest.mark.parametrize(
    ("dtype", "name", "low", "high"),
    [
        ("i1", "i8", 0, 100),  # also u8
        ("u1", "u8", 0, 100),  # also i8
        ("u1", "u8", 130, 250),  # also i8, with a zero point
        ("i1", "i8", 0, 8),  # also subnormal fp8 with a scale, and i4 with a stride
        ("u4", "u32", 0, 100),  # also big-endian with a scale, and u8 with a pitch
    ],
)
def test_a_layout_is_not_repeated_in_less_likely_types(detect, dtype, name, low, high):
    x = np.random.default_rng(0).integers(low, high, (1, 40, 6, 7)).astype(dtype)
    matches = detect(nc1hwc0(x, 32), x)
    layouts = [match["layout"] for match in matches]
    assert layouts[0] == "NC1HWC0(c0=32)"
    assert "tensorrt:CHW32" in layouts
    assert len(layouts) == len(set(layouts))
    assert {(match["dtype"], match["scale"]) for match in matches} == {(name, None)}


def test_a_type_that_is_just_as_likely_is_listed_once(detect):
    q = np.random.default_rng(0).integers(100, size=(1, 40, 6, 7), dtype=np.int8)
    matches = detect(nc1hwc0(q, 32), q * np.float32(0.1))
    found = [(match["layout"], match["dtype"]) for match in matches]
    assert found[0] == ("NC1HWC0(c0=32)", "i8")
    assert ("tensorrt:CHW32", "i8") in found
    assert [pair for pair in found if pair[1] != "i8"] == [("NC1HWC0(c0=32)", "u8")]


def test_a_preset_is_listed_even_if_its_padding_passes_for_a_wider_type(detect):
    x = np.random.default_rng(0).integers(256, size=(1, 1, 6, 7), dtype=np.uint8)
    found = {(match["layout"], match["dtype"]) for match in detect(nc1hwc0(x, 4), x)}
    assert {("NCHW", "i32"), ("tensorrt:CHW4", "u8")} <= found


def test_the_buffers_declared_type_wins_over_the_references(cli, tmp_path):
    x = np.random.default_rng(0).integers(100, size=(1, 40, 6, 7), dtype=np.int8)
    np.save(tmp_path / "x.npy", x)
    np.save(tmp_path / "y.npy", nc1hwc0(x, 32).view(np.uint8))
    text = cli("detect", "y.npy", "x.npy", "--ref-layout", "NCHW").stdout
    assert ["type", "u8"] in [line.split() for line in text.splitlines()]
    assert "  tensorrt:CHW32\n" in text
    assert " as " not in text


def test_a_declared_shape_and_type_break_ties_but_do_not_mislead(cli, decode, tmp_path):
    def first(buffer, reference):
        np.save(tmp_path / "y.npy", buffer)
        np.save(tmp_path / "x.npy", reference)
        result = cli("detect", "y.npy", "x.npy", "--ref-layout", "NCHW", "--json")
        return json.loads(result.stdout)["matches"][0]

    x = np.abs(noise(2, 16, 3, 5) * 20).astype(np.uint8)
    match = first(nc1hwc0(x), x)
    assert (match["layout"], match["dtype"]) == ("NC1HWC0(c0=16)", "u8")
    match = first(NHWC.reshape(X.shape).view(np.int32), X)
    assert (match["layout"], match["dtype"]) == ("NHWC", "f32")
    assert_array_equal(decode(match), X)


def smooth(seed):
    return noise(1, 3, 60, 80, seed=seed).cumsum(2).cumsum(3)


@pytest.mark.parametrize(
    ("buffer", "reference"),
    [
        (noise(*X.shape, seed=1), X),
        (np.zeros_like(X), X),
        (X[:, :1, :1], X),
        (X[:0], X),
        (np.random.default_rng(0).permutation(X.ravel()), X),
        (np.concatenate([X[:1], noise(1, 19, 6, 10, seed=1)]), X),
        (np.roll(smooth(0), 1, 3), smooth(0)),
        (smooth(0)[:, :, ::-1, ::-1], smooth(0)),
        *[(noise(3, 4, 9, seed=seed), noise(1, 2, 3, 2)) for seed in range(1, 9)],
    ],
    ids=lambda _: "",
)
def test_no_match_rather_than_a_guess(detect, buffer, reference):
    assert detect(buffer, reference) == []


def test_a_constant_reference_is_refused(cli, tmp_path):
    np.save(tmp_path / "x.npy", np.ones((3, 4)))
    assert "no two different" in cli("detect", "x.npy", "x.npy", status=2).stderr


@pytest.mark.parametrize("name", ["it's $(touch made).bin", "./-a\x1b\\n.bin"])
def test_the_printed_command_runs_in_a_shell(cli, restride_program, tmp_path, name):
    (tmp_path / name).write_bytes(nc1hwc0(X, 7).tobytes())
    np.save(tmp_path / "x.npy", X)
    text = cli("detect", name, "x.npy", "--ref-layout", "NCHW").stdout
    assert "\x1b" not in text
    path = f"{restride_program.parent}{os.pathsep}{os.environ['PATH']}"
    command = ["bash", "-c", text.splitlines()[-1]]
    subprocess.run(command, cwd=tmp_path, env={**os.environ, "PATH": path}, check=True)
    assert_array_equal(np.load(tmp_path / "decoded.npy"), X)
    assert not (tmp_path / "made").exists()


def test_random_puzzles(restride_program):
    script = Path(__file__).parents[2] / "bench" / "debugging" / "puzzles.py"
    sizes = ["--puzzles", "60", "--unrelated", "10", "--largest", "20000"]
    command = [sys.executable, script, "--program", restride_program, *sizes]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
