"""One extension that uses much of PyTorch's C++ interface. test_patch_extensions.py runs this under `rewarp patch`."""

import os
import subprocess
import weakref
from pathlib import Path

import pytest
import torch
from torch.utils.cpp_extension import load

HERE = Path(__file__).parent
ported = load("ported", [HERE / "module.cpp", HERE / "kernels.cu"], extra_cuda_cflags=["-DFACTOR=3", "-Xptxas -O3"])
FLOATS = [torch.float32, torch.float64, torch.float16, torch.bfloat16]


def line_of(text):
    lines = (HERE / "kernels.cu").read_text().splitlines()
    return next(f"kernels.cu:{number}:" for number, line in enumerate(lines, 1) if text in line)


def test_tensors_are_on_the_gpu():
    x = torch.ones(2, device="cuda")
    ported.check_devices(x, x.device)


@pytest.mark.parametrize("dtype", FLOATS)
def test_accessors_and_rounding(dtype):
    x = torch.randn(400, generator=torch.manual_seed(0)).to("cuda", dtype)[::2]
    assert torch.equal(ported.scale(x), x * 3)


@pytest.mark.parametrize("dtype", [*FLOATS, torch.uint8, torch.int16, torch.int64])
def test_atomics(dtype):
    assert ported.total(torch.arange(20).to(dtype)).item() == 190


def test_streams_events_and_scratch_memory():
    assert ported.shift_through_scratch(torch.arange(3.0)).tolist() == [1, 2, 3]


def test_cublas():
    x = torch.arange(9.0).view(3, 3)
    assert torch.equal(ported.square(x), x @ x)


def test_seeding_repeats_a_kernels_numbers():
    torch.manual_seed(1)
    first, second = ported.seed(None), ported.seed(None)
    assert first != second
    assert ported.seed(torch.Generator("cuda").manual_seed(1)) == first


def test_parameters_that_overlap():
    """Each element is read after the one before it is written, whichever way the addresses arrive."""
    ported.shift(torch.zeros(64), torch.zeros(64), 64)
    views, arrays, numbers = torch.zeros(65), torch.zeros(65).numpy(), torch.zeros(65)
    ported.shift(views[1:], views, 64)
    ported.shift(torch.from_numpy(arrays[1:]), torch.from_numpy(arrays), 64)
    ported.shift_addresses(numbers[1:].data_ptr(), numbers.data_ptr(), 64)
    assert views.tolist() == arrays.tolist() == numbers.tolist() == list(range(65))


def test_a_transposed_tensor_is_not_copied():
    out = torch.zeros(4, 6)
    ported.shift(out.t(), torch.arange(24.0).view(2, 3, 4), 24)
    assert out.flatten().tolist() == list(range(1, 25))


def test_a_kernel_may_reach_the_gaps_of_views_that_start_together():
    x = torch.arange(24.0)
    ported.shift(x[::2], x[:12:3], 20)
    assert x.tolist() == [*range(1, 21), *range(20, 24)]


def test_a_launch_keeps_no_memory():
    array = torch.zeros(4).numpy()
    ported.scale(torch.from_numpy(array))
    watcher = weakref.ref(array)
    del array
    assert watcher() is None


@pytest.mark.parametrize("name", ["cpu_first", "cpu_last", "cpu_elsewhere", "by_type", "composite"])
def test_the_cuda_kernel_wins(name):
    with torch.library._scoped_library("ported", "IMPL") as library:
        library.impl("cpu_elsewhere", torch.zeros_like, "CPU")
        assert getattr(torch.ops.ported, name)(torch.ones(1)).item() == 3
        with torch.inference_mode():
            assert getattr(torch.ops.ported, name)(torch.ones(1)).item() == 3


def test_other_kernels_keep_their_tensors():
    assert torch.ops.ported.cpu_only(torch.ones(1)).item() == 0
    assert torch.ops.ported.cpu_first(torch.ones(1, device="meta")).is_meta


def test_autograd_and_autocast():
    x = torch.ones(1, dtype=torch.float16, requires_grad=True)
    with torch.autocast("cuda"):
        y = torch.ops.ported.layered(x)
    y.backward()
    assert (y.dtype, y.item(), x.grad.item()) == (torch.float32, 3, 3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ported.scale(torch.ones(1, device="meta")), "x must be a CUDA tensor"),
        (lambda: ported.require_cpu_matrix(torch.ones(1)), "x must be a matrix"),
        (lambda: ported.square(torch.ones(1, 1).double()), "expected scalar type Float but found Double"),
        (ported.fail_once, "evaluated once"),
        (ported.launch_empty_grid, "invalid configuration"),
        (ported.launch_unsupported, line_of("no.such.instruction")),
        (lambda: ported.assert_positive(0), line_of("CUDA_KERNEL_ASSERT")),
    ],
)
def test_a_failure_is_an_exception_and_ends_nothing(call, message):
    with pytest.raises(RuntimeError, match=message):
        call()
    assert ported.scale(torch.ones(1)).item() == 3


def test_kernels_run_on_pytorchs_threads():
    x = torch.ones(1 << 20)
    assert ported.scale(x).sum() == 3 << 20
    assert "rewarp\n" not in [(task / "comm").read_text() for task in Path("/proc/self/task").iterdir()]


def test_the_library_shares_no_code_with_libtorch():
    symbols = subprocess.check_output(["nm", "--dynamic", ported.__file__], text=True).splitlines()
    assert not [line for line in symbols if " U " not in line and (" _ZN3c10" in line or " _ZNK2at" in line)]
    assert any("cudaLaunchKernel@REWARP_CUDART" in line for line in symbols)


@pytest.mark.skipif("REWARP_CHECK" not in os.environ, reason="only the interpreter knows of bounds")
def test_checked_bounds_follow_the_storage():
    for size in (8, 4, 16, 4):
        out, source = torch.zeros(16), torch.zeros(size)
        ported.shift(out, source, size)
        with pytest.raises(RuntimeError, match=rf"{line_of('in[i] + 1')}.*out_of_bounds"):
            ported.shift(torch.zeros(17), source, size + 1)
        source.resize_(16).zero_()
        ported.shift(out, source, 16)
