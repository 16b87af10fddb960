"""The error for a missing shape uses the caller's letters, and names the way to give one."""

import numpy as np
import pytest
import restride

WEIGHT = np.ones((6, 5, 3, 3), np.float16)
TILES = restride.convert(WEIGHT, "OIHW", "FRACTAL_Z")


def message_of(call, *arguments, **options):
    with pytest.raises(restride.Error, match="needs the logical shape") as caught:
        call(*arguments, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("source", "destination", "shape", "asked"),
    [
        ("FRACTAL_Z", "OIHW", None, "o=...,i=...,h=...,w=..."),
        ("FRACTAL_Z", "hwio", {"h": 3, "w": 3}, "o=...,i=..."),
        ("FRACTAL_Z", "NCHW", {"h": 3, "w": 3}, "n=...,c=..."),
        ("FRACTAL_Z", "NC1HWC0", {"o": 6, "h": 3, "w": 3}, "i=..."),
        ("FRACTAL_Z(groups=2)", "OIHW", None, "o=...,i=..."),
        ("FRACTAL_Z(groups=2)", "NCHW", {"n": 6}, "c=..."),
        ("FRACTAL_ZN_LSTM", "OI", None, "o=...,i=..."),
        ("[h, n/16, n%16, c]", "OIH", None, "n=..."),
    ],
)
def test_the_letters_are_those_that_were_written(source, destination, shape, asked):
    assert f"({asked})" in message_of(restride.convert, TILES, source, destination, shape=shape)


def test_the_program_names_its_option_and_takes_the_letters_that_it_asks_for(refusal, converted):
    flags = ["--from", "FRACTAL_Z", "--to", "OIHW"]
    message = refusal(TILES, *flags)
    assert "the extents of o,i,h,w are unknown; give the shape with --shape" in message
    assert np.array_equal(converted(TILES, *flags, "--shape", "o=6,i=5,h=3,w=3"), WEIGHT)


def test_the_other_commands_name_the_option_too(cli, tmp_path):
    np.save(tmp_path / "w.npy", TILES)
    assert "--shape" in cli("inspect", "w.npy", "--from", "FRACTAL_Z", status=2).stderr
    flags = ["--a-layout", "FRACTAL_Z", "--b-layout", "FRACTAL_Z"]
    assert "--shape" in cli("compare", "w.npy", "w.npy", *flags, status=2).stderr


def test_python_names_its_keyword():
    for message in (
        message_of(restride.convert, TILES, "FRACTAL_Z", "OIHW"),
        message_of(lambda: restride.view(TILES, "FRACTAL_Z").to("OIHW")),
    ):
        assert "the extents of o,i,h,w are unknown; give the shape with shape=" in message
        assert "--shape" not in message
    assert "with src_shape=" in message_of(lambda: restride.expand(TILES, 1, layout="FRACTAL_Z"))


def test_checkpoint_does_not_name_an_option_that_it_lacks(cli, tmp_path):
    paths = tmp_path / "in.safetensors", tmp_path / "out.safetensors"
    restride.save({"w": TILES}, paths[0])
    flags = ["--match", "w", "--from", "FRACTAL_Z", "--to", "OIHW"]
    assert cli("checkpoint", *paths, *flags, status=2).stderr.endswith("are unknown\n")
    rules = [restride.Rule("w", src="FRACTAL_Z", to="OIHW")]
    assert message_of(restride.checkpoint, *paths, match=rules).endswith("are unknown")
