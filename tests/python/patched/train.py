"""Under torchrun, trains through a ported operator and saves the weights. Rank 0 also trains alone."""

import ctypes
import json
import os
from pathlib import Path

import torch
from torch.utils.cpp_extension import load_inline

# It includes none of PyTorch's headers, which take a minute to precompile in a cold cache.
SOURCE = """
__global__ void forward(float* y, const float* x, const float*) { y[threadIdx.x] = tanhf(x[threadIdx.x]); }
__global__ void backward(float* dx, const float* y, const float* dy) {
  dx[threadIdx.x] = dy[threadIdx.x] * (1 - y[threadIdx.x] * y[threadIdx.x]);
}
extern "C" void launch(bool back, int count, float* out, const float* first, const float* second) {
  (back ? backward : forward)<<<1, count>>>(out, first, second);
}
"""
library = ctypes.CDLL(load_inline("squash", "", SOURCE, is_python_module=False, no_implicit_headers=True))


def launch(back, *inputs):
    out = torch.empty_like(inputs[0])
    library.launch(back, out.numel(), *(ctypes.c_void_p(each.data_ptr()) for each in (out, *inputs)))
    return out


class Squash(torch.autograd.Function):
    @staticmethod
    def forward(context, x):
        y = launch(False, x, x)
        context.save_for_backward(y)
        return y

    @staticmethod
    def backward(context, gradient):
        return launch(True, *context.saved_tensors, gradient.contiguous())


def train(squash, rank=0, ranks=1):
    torch.manual_seed(0)
    model = torch.nn.Linear(4, 3).cuda(rank)
    x, target = torch.randn(8, 4, device="cuda"), torch.rand(8, 3, device="cuda")
    replica = torch.nn.parallel.DistributedDataParallel(model, device_ids=[rank]) if ranks > 1 else model
    for _ in range(5):
        torch.nn.functional.mse_loss(squash(replica(x[rank::ranks])), target[rank::ranks]).backward()
        with torch.no_grad():
            for parameter in model.parameters():
                parameter -= parameter.grad
        model.zero_grad()
    return torch.nn.utils.parameters_to_vector(model.parameters()).tolist()


rank = int(os.environ["LOCAL_RANK"])
torch.cuda.set_device(rank)
torch.distributed.init_process_group("nccl")
weights = {"together": train(Squash.apply, rank, torch.distributed.get_world_size())}
torch.distributed.destroy_process_group()
if rank == 0:
    weights |= {"alone": train(Squash.apply), "pytorch": train(torch.tanh)}
Path(f"rank{rank}.json").write_text(json.dumps(weights))
