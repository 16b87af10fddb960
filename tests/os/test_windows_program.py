"""What is particular to the program on Windows. ./run variants windows-program runs these."""

import io
import os
import signal
import subprocess
import time

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load_file, save_file

pytestmark = pytest.mark.skipif("WINEPREFIX" not in os.environ, reason="needs the Windows build")

# Every byte, with those that a stream in text mode would change or end at.
X = np.arange(256, dtype=np.uint8).reshape(8, 32)


def on_drive(path):
    """Wine has the root folder as drive Z."""
    return "Z:" + str(path).replace("/", "\\")


def names_in(folder):
    return sorted(path.name for path in folder.iterdir())


def test_arguments_and_output_are_utf8(cli, tmp_path):
    np.save(tmp_path / "größe 模型.npy", X)
    cli("convert", "größe 模型.npy", "ответ.safetensors:重み", "--transpose", "1,0")
    np.testing.assert_array_equal(load_file(tmp_path / "ответ.safetensors")["重み"], X.T)
    assert "重み" in cli("inspect", "ответ.safetensors").stdout
    assert "нет.npy" in cli("convert", "нет.npy", "y.npy", status=2).stderr


def test_standard_streams_are_binary(cli):
    saved = io.BytesIO()
    np.save(saved, X)
    flags = ["--transpose", "1,0", "--out-format", "npy"]
    result = cli("convert", "-", "-", *flags, input=saved.getvalue(), text=False)
    np.testing.assert_array_equal(np.load(io.BytesIO(result.stdout)), X.T)
    assert b"\r" not in cli("layouts", text=False).stdout


def test_standard_input_may_be_a_file(cli, tmp_path):
    np.save(tmp_path / "x.npy", X)
    with open(tmp_path / "x.npy", "rb") as stream:
        cli("convert", "-", "y.npy", stdin=stream)
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), X)


def test_a_device_is_not_taken_for_the_pipe_beside_it(cli, tmp_path):
    np.save(tmp_path / "x.npy", X)
    flags = ["--axis", "0", "--out-format", "raw"]
    assert cli("split", "x.npy", "NUL", "-", *flags, text=False).stdout == X[4:].tobytes()
    assert "the same file" in cli("split", "x.npy", "-", "-", *flags, status=2).stderr


@pytest.mark.parametrize("character", ":?")
def test_a_character_that_no_name_may_have_is_named(cli, tmp_path, character):
    np.save(tmp_path / "x.npy", X)
    message = cli("convert", "x.npy", f"12{character}30.npy", status=2).stderr
    assert f"cannot have '{character}'" in message
    assert names_in(tmp_path) == ["x.npy"]


def test_ctrl_c_removes_the_temporary(restride_program, tmp_path):
    np.save(tmp_path / "x.npy", X)
    # The result has 4 GB, and takes far longer to write than the signal takes to come.
    command = [restride_program, "convert", "x.npy", "y.npy", "--tile", "16384,1024"]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while names_in(tmp_path) == ["x.npy"] and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(signal.SIGINT)
    assert process.returncode not in (0, 2)
    assert names_in(tmp_path) == ["x.npy"]


def test_runs_at_once_take_turns_with_a_container(restride_program, tmp_path):
    np.save(tmp_path / "x.npy", X)
    names = [f"t{i}" for i in range(6)]
    commands = [[restride_program, "convert", "x.npy", f"m.safetensors:{name}"] for name in names]
    processes = [subprocess.Popen(command, cwd=tmp_path) for command in commands]
    assert [process.wait() for process in processes] == [0] * len(names)
    assert sorted(load_file(tmp_path / "m.safetensors")) == names
    assert names_in(tmp_path) == ["m.safetensors", "x.npy"]


def test_a_drive_is_not_taken_for_a_file_with_a_tensor(cli, tmp_path):
    (tmp_path / "Z").write_bytes(b"a file with the drive's name")
    (tmp_path / "sub").mkdir()
    np.savez_compressed(tmp_path / "m.npz", x=X, y=X.T)
    cli("convert", on_drive(tmp_path / "m.npz") + ":y", on_drive(tmp_path / "sub" / "y.bin"))
    assert (tmp_path / "sub" / "y.bin").read_bytes() == X.T.tobytes()
    assert names_in(tmp_path / "sub") == ["y.bin"]


def test_an_input_can_be_written_over(cli, tmp_path):
    np.save(tmp_path / "x.npy", X)
    cli("convert", "x.npy", "x.npy", "--transpose", "1,0")
    cli("convert", "x.npy", "m.safetensors:a")
    cli("convert", "m.safetensors:a", "m.safetensors:b", "--transpose", "1,0")
    both = load_file(tmp_path / "m.safetensors")
    np.testing.assert_array_equal(both["a"], X.T)
    np.testing.assert_array_equal(both["b"], X)
    assert names_in(tmp_path) == ["m.safetensors", "x.npy"]


def test_more_archives_than_the_c_library_has_streams_for_at_first(cli, tmp_path):
    names = [f"{i}.npz" for i in range(520)]
    for i, name in enumerate(names):
        np.savez(tmp_path / name, x=[i])
    cli("concat", *names, "y.npy", "--axis", "0")
    np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), np.arange(len(names)))


def test_a_model_goes_into_new_folders_and_is_resumed(cli, tmp_path):
    (tmp_path / "in").mkdir()
    tensors = {f"layer{i}.weight": X.astype(np.float32) + i for i in range(3)}
    save_file(tensors, tmp_path / "in" / "model.safetensors")
    (tmp_path / "in" / "config.json").write_text("{}")
    out = tmp_path / "new" / "模型"
    command = ["checkpoint", ".\\in\\", on_drive(out), "--dtype", "f16", "--max-shard-size", "600"]
    cli(*command)
    shards = {path: path.stat().st_mtime_ns for path in out.glob("*.safetensors")}
    assert len(shards) == 3
    for shard in shards:
        for name, found in load_file(shard).items():
            np.testing.assert_array_equal(found, tensors[name].astype(np.float16), strict=True)
    cli(*command)
    assert {path: path.stat().st_mtime_ns for path in shards} == shards
    cli("checkpoint", "in", "IN\\", "--dtype", "f16", status=2)


def test_pictures_are_read_and_damage_is_reported(cli, tmp_path):
    picture = np.random.default_rng(1).integers(0, 256, (16, 24, 3), np.uint8)
    for name in "x.png", "x.jpg":
        Image.fromarray(picture).save(tmp_path / name)
        cli("convert", name, "y.npy")
        np.testing.assert_array_equal(np.load(tmp_path / "y.npy"), Image.open(tmp_path / name))
        (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-300])
        assert name in cli("convert", name, "y.npy", status=2).stderr


def test_a_missing_driver_is_named(cli, tmp_path):
    np.save(tmp_path / "x.npy", X)
    assert "nvcuda.dll" in cli("convert", "x.npy", "y.npy", "--device", "cuda", status=2).stderr
