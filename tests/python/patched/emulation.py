"""Python written for a machine with a GPU. test_patch.py runs these tests under `rewarp patch`."""

import io
import pickle
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest
import torch
from torch import nn
from torch.utils.cpp_extension import CUDA_HOME


def test_there_is_one_gpu():
    assert (torch.cuda.is_available(), torch.cuda.device_count(), torch.cuda.current_device()) == (True, 1, 0)
    assert torch.cuda.get_device_capability() == (8, 0)
    properties = torch.cuda.get_device_properties("cuda:0")
    assert "rewarp" in properties.name
    assert (properties.warp_size, properties.max_threads_per_multi_processor) == (32, 2048)
    assert torch.version.cuda == "12.4"
    assert "release 12.4" in subprocess.check_output([Path(CUDA_HOME, "bin/nvcc"), "--version"], text=True)


@pytest.mark.parametrize("device", ["cuda", "cuda:0", 0, torch.device("cuda")])
def test_every_way_to_name_it(device):
    x = torch.ones(3)
    made = [
        torch.ones(3, device=device),
        x.to(device),
        x.to(device=device),
        x.cuda(device),
        x.new_ones(3, device=device),
    ]
    made += [torch.tensor([1.0] * 3, device=device), torch.ones_like(x, device=device, pin_memory=True)]
    for tensor in made:
        assert (tensor.is_cuda, tensor.device, tensor.get_device()) == (True, torch.device("cuda:0"), 0)
        assert tensor.cpu().numpy().tolist() == [1, 1, 1]
    assert x.to(device, torch.half, non_blocking=True).dtype == torch.half
    assert nn.Linear(3, 2, device=device).to(device)(x).shape == (2,)


def test_every_function_with_a_device_takes_cuda():
    names = {
        schema.name.removeprefix("aten::")
        for schema in torch._C._jit_get_all_schemas()
        if schema.name.startswith("aten::") and any(a.name == "device" and a.kwarg_only for a in schema.arguments)
    }
    public = [getattr(owner, name) for name in names for owner in (torch, torch.Tensor) if hasattr(owner, name)]
    unpatched = {f.__name__ for f in public if "builtin" in type(f).__name__ or "descriptor" in type(f).__name__}
    assert {name for name in unpatched if not name.startswith("_")} <= {"normal_", "cudnn_init_dropout_state"}
    assert len(public) > 30


def test_other_devices_and_older_spellings():
    assert not torch.empty(1, device="meta").is_cuda
    assert torch.cuda.FloatTensor([1, 2]).type("torch.cuda.LongTensor").tolist() == [1, 2]
    with torch.device("cuda"):
        assert torch.zeros(2).tolist() == [0, 0]
    with torch.device("meta"):
        assert torch.zeros(2).is_meta
    assert pickle.loads(pickle.dumps(torch.zeros)) is torch.zeros


def test_a_transfer_copies_as_on_a_gpu():
    host = torch.ones(2) * 2
    device = host.cuda()
    assert device.cuda() is device
    before = device.cpu()
    device.add_(1)
    assert (host.tolist(), before.tolist(), device.tolist()) == ([2, 2], [2, 2], [3, 3])
    weight = nn.Linear(2, 2).cuda().weight
    assert weight.to("cuda") is weight
    result = device.new_empty(2, device="cpu")
    assert result.cpu() is result
    assert result.cuda() is not result


def test_seeding():
    def draw(seed):
        torch.cuda.manual_seed_all(seed)
        return torch.rand(2, device="cuda").tolist()

    assert draw(1) == draw(1) != draw(2)
    state = torch.cuda.get_rng_state()
    first = torch.rand(2, device="cuda")
    torch.cuda.set_rng_state(state)
    assert torch.equal(first, torch.rand(2, device="cuda"))
    generator = torch.Generator(device="cuda").manual_seed(1)
    assert isinstance(generator, torch.Generator)
    assert torch.rand(2, device="cuda", generator=generator).tolist() == draw(1)


def test_streams_and_events():
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    stream = torch.cuda.Stream()
    with torch.cuda.device(0), torch.cuda.stream(stream), torch.cuda.nvtx.range("step"):
        start.record()
        torch.ones(2).pin_memory().cuda(non_blocking=True).record_stream(stream)
        stream.record_event(end)
    torch.cuda.current_stream().wait_stream(stream)
    torch.cuda.synchronize()
    assert start.elapsed_time(end) == -end.elapsed_time(start) != 0
    with pytest.raises(ValueError, match="enable_timing"):
        torch.cuda.Event().elapsed_time(end)
    with pytest.raises(NotImplementedError, match="CUDA graph"):
        torch.cuda.CUDAGraph()


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_autocast():
    class InFloat(torch.autograd.Function):
        @staticmethod
        @torch.cuda.amp.custom_fwd(cast_inputs=torch.float32)
        def forward(ctx, x):
            assert (x.dtype, x.is_cuda, torch.is_autocast_enabled()) == (torch.float32, True, False)
            return x * 2

        @staticmethod
        @torch.amp.custom_bwd(device_type="cuda")
        def backward(ctx, grad):
            return grad * torch.full_like(grad, 2, device=grad.device)

    layer = nn.Linear(2, 2).cuda()
    optimizer, scaler = torch.optim.Adam(layer.parameters()), torch.cuda.amp.GradScaler(init_scale=4)
    with torch.autocast("cuda", torch.bfloat16):
        assert layer(torch.ones(2)).dtype == torch.get_autocast_dtype("cuda") == torch.bfloat16
    with torch.cuda.amp.autocast():
        hidden = layer(torch.ones(2))
        assert (hidden.dtype, torch.is_autocast_enabled()) == (torch.half, True)
        loss = InFloat.apply(hidden).sum()
    scaler.scale(loss).backward()
    assert layer.bias.grad.tolist() == [8, 8]
    scaler.step(optimizer)


@pytest.mark.parametrize("location", [None, "cuda", torch.device("cuda:1")])
def test_a_checkpoint_from_a_gpu(location):
    saved, edited = io.BytesIO(), io.BytesIO()
    torch.save({"w": torch.arange(3)}, saved)
    with zipfile.ZipFile(saved) as old, zipfile.ZipFile(edited, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b"X\x03\0\0\0cpu", b"X\x06\0\0\0cuda:3"))
    assert b"cuda:3" in edited.getvalue()
    edited.seek(0)
    assert torch.load(edited, map_location=location)["w"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("order", [("cpu", "cuda"), ("cuda", "cpu"), ("cuda",)])
def test_a_cuda_kernel_registered_from_python_wins(order):
    space = "_".join(order)
    kernels = {"cpu": lambda x: x + 1, "cuda": lambda x: x + 2}
    schema = "(Tensor x) -> Tensor"
    custom = torch.library.custom_op(
        f"{space}::a", kernels[order[0]], mutates_args=(), device_types=order[0], schema=schema
    )
    for device in order[1:]:
        custom.register_kernel(device)(kernels[device])
    library = torch.library.Library(space, "FRAGMENT")
    library.define("b" + schema)
    for device in order:
        library.impl("b", kernels[device], device.upper())
    operators = getattr(torch.ops, space)
    assert operators.a(torch.zeros(1, device="cuda")).item() == operators.b(torch.zeros(1, device="cuda")).item() == 2


def test_pytorchs_own_code_is_not_deceived():
    def scripted(x):
        return torch.zeros(2, device=x.device) + x.to(x.device)

    assert torch.jit.script(scripted)(torch.ones(2).cuda()).tolist() == [1, 1]
    assert (
        torch.compile(lambda x: x.sin() + torch.ones(1, device=x.device), backend="eager")(torch.zeros(1)).item() == 1
    )
    assert nn.LSTM(2, 3).cuda()(torch.ones(4, 1, 2, device="cuda"))[0].shape == (4, 1, 3)
    loader = torch.utils.data.DataLoader(range(4), batch_size=2, num_workers=1)
    assert [batch.cuda().tolist() for batch in loader] == [[0, 1], [2, 3]]


def test_other_threads_and_processes():
    seen = []
    thread = threading.Thread(target=lambda: seen.append(torch.ones(1, device="cuda").is_cuda))
    thread.start()
    thread.join()
    assert seen == [True]
    subprocess.run([sys.executable, "-c", "import torch; torch.ones(1).cuda()"], check=True)
