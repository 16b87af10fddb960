"""Real PyTorch tensors in and out."""

import numpy as np
import pytest
import restride
import torch

NAMES = "bool uint8 int8 int16 int32 int64 uint16 float16 bfloat16 float32 float64 complex64"
FP8 = "float8_e4m3fn float8_e5m2 float8_e4m3fnuz float8_e5m2fnuz"
DTYPES = [getattr(torch, name) for name in f"{NAMES} {FP8}".split()]


def assert_same(found, expected):
    assert (type(found), found.dtype, found.shape) == (torch.Tensor, expected.dtype, expected.shape)
    assert torch.equal(*(t.contiguous().flatten().view(torch.uint8) for t in (found, expected)))


def sample(*shape, dtype=torch.float32):
    return (torch.rand(shape, generator=torch.Generator().manual_seed(0)) * 100).to(dtype)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_a_tensor_in_gives_a_tensor_out(dtype):
    x = sample(2, 6, 8, 5, dtype=dtype)[:, 1:, ::2]
    result = restride.convert(x, "NCHW", "NHWC")
    assert_same(result, x.permute(0, 2, 3, 1))
    assert result.data_ptr() % 64 == 0
    out = torch.empty(5, 4, 5, 2, dtype=dtype).permute(3, 1, 0, 2)
    assert restride.convert(x, "NCHW", "NHWC", out=out) is out
    assert_same(out, result)


@pytest.mark.parametrize("dtype", [d for d in DTYPES if not d.is_complex], ids=str)
def test_casts_to_pytorchs_types(dtype):
    x = sample(40, 33)
    assert_same(restride.cast(x, dtype), x.to(dtype))
    assert_same(restride.cast(x.to(dtype), torch.float32), x.to(dtype).float())


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_only_the_first_tensor_of_a_type_goes_through_dlpack(dtype, monkeypatch):
    x = sample(4, 6, 5, dtype=dtype)[1:, ::2].expand(2, 3, 3, 5)
    first = restride.transpose(x)
    monkeypatch.delattr(torch.Tensor, "__dlpack__")
    assert_same(restride.transpose(x), first)
    assert_same(restride.transpose(torch.nn.Parameter(x, requires_grad=False)), first)


def test_unusual_shapes():
    assert_same(restride.cast(torch.tensor(1.5), "bf16"), torch.tensor(1.5).bfloat16())
    assert restride.transpose(torch.empty(0, 3, dtype=torch.bfloat16)).shape == (3, 0)
    assert_same(restride.transpose(sample(1, 3).expand(4, 3)), sample(1, 3).expand(4, 3).T)
    x = sample(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    assert_same(restride.convert(x, "NCHW", "NCHW", shape=x.shape), x)


def test_pixel_shuffle_is_crd():
    x = sample(2, 18, 4, 5)
    result = restride.depth_to_space(x, 3, layout="NCHW", mode="CRD")
    assert_same(result, torch.nn.functional.pixel_shuffle(x, 3))


def test_lazy_conjugates_and_negations_are_resolved_or_refused():
    z = torch.complex(sample(2, 3), sample(2, 3) + 1)
    conjugated, negated = z.conj(), z.conj().imag
    assert conjugated.is_conj() and negated.is_neg()
    assert_same(restride.transpose(conjugated), conjugated.resolve_conj().T)
    assert_same(restride.transpose(negated), -z.imag.T)
    for x, out in ((z, conjugated), (z.real, negated)):
        with pytest.raises(restride.Error, match="lazily conjugated or negated"):
            restride.convert(x, "ND", "ND", out=out)


def test_autograd():
    weight = torch.nn.Parameter(sample(3, 3))
    assert not restride.transpose(weight).requires_grad
    with pytest.raises(restride.Error, match="requires a gradient"):
        restride.transpose(sample(3, 3), out=weight)
    saved = sample(3, 3)
    total = (weight * saved).sum()
    restride.transpose(sample(3, 3), out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        total.backward()
    with torch.inference_mode():
        assert_same(restride.transpose(sample(3, 3), out=torch.empty(3, 3)), sample(3, 3).T)


def test_tensors_as_parameters_and_beside_numpy():
    x, scale = sample(4, 3), torch.tensor([0.5, 1, 2], dtype=torch.bfloat16)
    expected = torch.round(x / scale.float()).to(torch.uint8)
    assert_same(restride.quantize(x, scale, torch.tensor(0), dtype=torch.uint8), expected)
    assert_same(restride.view(x).quantize(scale, dtype="u8").plan()(x), expected)
    out = np.empty((3, 4), np.float32)
    assert restride.transpose(x, out=out) is out
    assert_same(restride.transpose(out, out=torch.empty(4, 3)), x)


def test_packed_four_bit_floats():
    x = torch.tensor([[0.5, -6, 1.5, 3], [0, 1, 2, -4]])
    packed = restride.cast(x, torch.float4_e2m1fn_x2)
    assert_same(packed, torch.tensor([[0xF1, 0x53], [0x20, 0xE4]], dtype=torch.uint8))
    scale = torch.tensor([[128], [126]], dtype=torch.uint8).view(torch.float8_e8m0fnu)
    result = restride.dequantize(packed.view(torch.float4_e2m1fn_x2), scale, block=4, axis=1)
    assert_same(result, x * torch.tensor([[2], [0.5]]))


def test_a_subclass_with_a_type_of_its_own_changes_no_later_call():
    class Codes(torch.Tensor):
        dtype = torch.float32

    restride.transpose(torch.ones(2, 3, dtype=torch.uint8).as_subclass(Codes))
    assert_same(restride.transpose(sample(2, 3)), sample(2, 3).T)


def view_of_freed_storage():
    view = torch.ones(4, 3)[1:]
    view.untyped_storage().resize_(0)
    return view


@pytest.mark.parametrize(
    "make",
    [
        lambda: torch.empty(3, device="meta"),
        lambda: torch.eye(3).to_sparse(),
        lambda: torch.eye(3).to_mkldnn(),
        lambda: torch.eye(3).to_sparse_csr(),
        view_of_freed_storage,
    ],
)
@pytest.mark.filterwarnings("ignore:Sparse CSR tensor support")
def test_a_tensor_without_plain_memory_is_refused(make):
    restride.transpose(torch.eye(3))  # after this, tensors of the type skip DLPack
    with pytest.raises(restride.Error, match="x cannot be read"):
        restride.transpose(make())


def test_concat_stack_and_split():
    a, b = torch.randn(2, 3, dtype=torch.bfloat16), torch.randn(3, 2, dtype=torch.bfloat16).T
    assert torch.equal(restride.concat([a, b], 1), torch.cat([a, b], 1))
    assert torch.equal(restride.stack([restride.view(a), b]).to(), torch.stack([a, b]))
    outs = [torch.empty(2, size, dtype=a.dtype) for size in (1, 2)]
    for parts in restride.split(a, [1, 2], 1), restride.split(a, [1, 2], 1, out=outs), outs:
        assert all(map(torch.equal, parts, torch.split(a, [1, 2], 1)))
    assert [out._version for out in outs] == [1, 1]


def test_a_tensor_of_scales_is_read_at_each_call():
    x, scale = torch.ones(2, 3), torch.ones(3, dtype=torch.bfloat16)
    for _ in range(3):
        scale += 1
        assert torch.equal(restride.normalize(x, None, scale), x * scale)


def test_indices_tables_and_values_may_be_tensors():
    rows, ids = sample(50, 8, dtype=torch.bfloat16), torch.tensor([[3, 49], [0, 3]])
    assert_same(restride.take(rows, ids), torch.nn.functional.embedding(ids, rows))
    assert_same(restride.view(rows)[:, ids[1]].to(), rows[:, ids[1]])
    table, codes = sample(256, dtype=torch.bfloat16), sample(4, 9, dtype=torch.uint8)
    assert_same(restride.lookup(codes, table), table[codes.long()])
    assert_same(restride.pad(rows, {0: (1, 0)}, rows[7]), torch.cat([rows[7:8], rows]))


@pytest.mark.parametrize(
    ("mode", "theirs"), [("reflect", "reflect"), ("edge", "replicate"), ("wrap", "circular")]
)
def test_borders_are_those_of_pad(mode, theirs):
    x = sample(2, 3, 6, 7)
    expected = torch.nn.functional.pad(x, (1, 2, 3, 3), theirs)
    assert_same(restride.pad(x, {"h": 3, "w": (1, 2)}, mode=mode, layout="NCHW"), expected)


def test_a_tensor_of_one_element_indexes_as_an_integer():
    x = np.arange(12).reshape(3, 4)
    np.testing.assert_array_equal(restride.view(x)[torch.tensor([1])].to(), x[1], strict=True)
    np.testing.assert_array_equal(restride.view(x)[torch.tensor([2, 0])].to(), x[[2, 0]])
