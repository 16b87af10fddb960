"""Layouts, plans, views, files and preprocessors pickle and copy, and stored pickles open."""

import copy
import multiprocessing
import pickle
import pickletools
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import restride
from restride import Error, Layout, Plan, Quantization, view
from tensors import assert_same

STORED = Path(__file__).with_name("pickles")
X = np.arange(96, dtype=np.uint8).reshape(1, 4, 8, 3)
VIT = {"image_processor_type": "ViTImageProcessor", "size": 2}


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


duplicates = pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickled])


def views():
    """Between them these have every step and origin. Their sources are bytes, so that a stored
    pickle of them suits any release of NumPy."""
    raw = view(b"." + X.tobytes(), "NHWC", shape=X.shape, src_offset=1)
    codes = view(X.tobytes(), "NHWC", shape=X.shape, quantization=Quantization([1, 2, 4], 3))
    picture = restride.frame(X.tobytes(), "BGR", size=(4, 8))
    left, right = raw.split([3, 5], "W")
    return [
        raw[0][::-1, [2, 0, 1]].transpose().reshape(3, -1).crop([1, 0], [2, -1]),
        raw.pad({"h": 1}, [1, 2, 3]).pad(1, mode="reflect").tile(2).roll(1, "W").expand(1),
        raw.space_to_depth(2, mode="CRD").depth_to_space(2).space_to_batch(2).batch_to_space(2),
        raw.windows(2, axes="HW", stride=2).rearrange("n h w c p q -> n (h w) (p q c)", p=2),
        raw.normalize([1, 2, 3], std=2).quantize(0.5, 1).requantize(2.0).dequantize(dtype="f16"),
        raw.lookup(list(range(256, 0, -1))).cast("i8", overflow="saturate"),
        raw.reshape(3, 32).normalize(9, 0.5).encode("gguf:Q8_0").decode("gguf:Q8_0"),
        raw.cast("f32").quantize_dynamic(axis="C", symmetric=False, dtype="u8").codes,
        codes.dequantize(),
        picture.resize((6, 9)).shorter_side(4).center_crop(3).letterbox((5, 7)),
        picture.crops([[0, 0, 4, 2]], 2),
        restride.stack([restride.concat([right, left], "W"), raw]),
    ]


def plans():
    given = {"shape": X.shape, "src_dtype": "u8"}
    steps = view(X, "NHWC")[..., [2, 0, 1]].pad({"w": 1}, mode="edge")
    return [
        Plan("NHWC", "NC1HWC0", **given, dtype="f16", fill=7),
        Plan("NHWC", "NCHW", **given, src_offset=0, quantization=Quantization(2.0, 3)),
        steps.normalize([1, 2, 3], std=2).quantize([1, 2, 3], dtype="i4").plan("NCHW"),
        restride.concat(steps.split(2, "H")[::-1], "W").resize((3, 3)).plan(dtype="bf16"),
    ]


def layouts():
    return [
        Layout("NC1HWC0", {"c": 3}, "i4", stored_shape=(1, 1, 2, 2, 8)),
        Layout("HW", (2, 3), "f16", strides=(64, 2)),
        *(side for plan in plans() for side in (plan.source, plan.destination)),
    ]


def facts(layout):
    names = ("name", "axes", "shape", "dtype", "stored_shape", "strides", "nbytes")
    return [getattr(layout, name) for name in names]


def everything():
    return views(), plans(), layouts(), restride.preprocessor(VIT)


def outcomes(things):
    own_views, own_plans, own_layouts, prepare = things
    arrays = [v.to() for v in own_views] + [plan(X) for plan in own_plans] + [prepare(X)]
    return [(a.shape, str(a.dtype), a.tobytes()) for a in arrays] + list(map(facts, own_layouts))


@duplicates
def test_a_duplicate_gives_the_same(duplicate):
    *lists, prepare = everything()
    twins = *([duplicate(thing) for thing in things] for things in lists), duplicate(prepare)
    assert outcomes(twins) == outcomes(everything())


def test_in_a_spawned_worker():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(outcomes, everything()).result() == outcomes(everything())


def test_a_pickle_names_none_of_the_packages_own_classes(tmp_path):
    restride.save({"w": X}, tmp_path / "a.npz")
    file = restride.open(tmp_path / "a.npz")
    codes = pickletools.genops(pickle.dumps((everything(), file, file["w"]), protocol=2))
    named = [argument for code, argument, _ in codes if code.name == "GLOBAL"]
    ours = [name for name in named if name.startswith("restride")]
    assert len(ours) > 10
    assert [name for name in ours if not name.startswith("restride._pickles load_")] == []


def test_a_pickle_of_release_0_2_opens():
    """It was made as pickle.dumps(everything(), protocol=4), and is never to be made again."""
    assert outcomes(pickle.loads((STORED / "0.2.pickle").read_bytes())) == outcomes(everything())


def test_a_view_that_release_0_1_pickled_opens():
    opened = pickle.loads((STORED / "0.1.pickle").read_bytes())
    expected = view(X, "NHWC")[0, ::-1].pad([(1, 0), (0, 0), (0, 0)], 9).normalize(1, [1, 2, 3])
    assert_same(opened.to(), expected.quantize(2, 1).to())
    assert (opened.shape, opened.dtype) == (expected.shape, np.int8)
    assert_same(opened.plan()(X), opened.to())


@pytest.mark.parametrize("duplicate", [copy.deepcopy, pickled])
def test_views_still_share_their_source(duplicate):
    left, right = duplicate(view(X).split(2, 2))
    assert_same(restride.concat([right, left], 2).plan()(X), np.roll(X, 4, 2))
    three = view(X.astype(np.float32)).quantize_dynamic(axis=3)
    for found, expected in zip(duplicate(three).to(), three.to()):
        assert_same(found, expected)


@duplicates
def test_a_duplicate_plan_has_the_same_parameters_and_checks(duplicate):
    x, scale = np.float32([[2, 4]]), np.float32([1, 2])
    plan = view(x[:, ::-1]).quantize(scale).plan()
    scale[:] = 9
    assert duplicate(plan)(x).tolist() == [[2, 2]]
    with pytest.raises(Error, match="the plan is for"):
        duplicate(plan)(np.ones((2, 2), np.float32))
    dates = np.array([1, 2], "M8[s]")
    assert_same(duplicate(view(dates)[::-1].plan())(dates), dates[::-1])


def test_a_plans_pickle_leaves_out_the_array_that_it_was_made_from():
    assert len(pickle.dumps(view(np.zeros(1 << 20)).plan(dtype="f16"))) < 2000


@duplicates
def test_a_file_is_opened_again(duplicate, tmp_path):
    restride.save({"w": X}, tmp_path / "a.safetensors")
    file = restride.open(tmp_path / "a.safetensors")
    assert_same(duplicate(file)["w"].to(), X)
    assert_same(duplicate(file["w"].transpose()).to(), X.T)


def test_a_preprocessor_needs_neither_its_folder_nor_its_dict_again(tmp_path):
    (tmp_path / "preprocessor_config.json").write_text('{"size": 2}')
    (tmp_path / "config.json").write_text('{"model_type": "vit"}')
    config = {**VIT, "size": {"height": 2, "width": 2}}
    made = [restride.preprocessor(tmp_path), restride.preprocessor(config)]
    config["size"]["height"] = 5
    (tmp_path / "config.json").unlink()
    for prepare in made:
        assert_same(pickled(prepare)(X), restride.preprocessor(VIT)(X))
