"""What bench/extensions.py runs under `rewarp patch`. It prints seconds, as JSON."""

import json
import sys
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.utils.cpp_extension import load_inline

Operator = Callable[..., Any]
ROUNDS = 5

SMALL_EXTENSION = """
__global__ void twiceKernel(float* y, const float* x, int count) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] = 2 * x[i];
}

torch::Tensor twice(torch::Tensor x) {
  torch::Tensor y = torch::empty_like(x);
  twiceKernel<<<(x.numel() + 255) / 256, 256>>>(y.data_ptr<float>(), x.data_ptr<float>(), x.numel());
  return y;
}
"""


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def race(name: str, ported: Operator, fallback: Operator, *inputs: Any) -> dict[str, Sequence[float]]:
    """Each one's best time. They take turns, after a round that compiles the kernels and compares the results."""
    tracked = [each.clone().requires_grad_() for each in inputs]
    gradient = torch.randn_like(ported(*inputs))

    def forward(operator: Operator) -> Any:
        return [operator(*inputs)]

    def both_ways(operator: Operator) -> Any:
        return torch.autograd.grad(operator(*tracked), tracked, gradient)

    def best(step: Operator) -> Sequence[float]:
        for ours, theirs in zip(step(ported), step(fallback), strict=True):
            # By the norm, since a sample on the edge of a pixel has either side's gradient.
            if not (ours - theirs).norm() < 1e-2 * theirs.norm():
                sys.exit(f"{name} differs from its fallback")
        rounds = [(seconds(lambda: step(ported)), seconds(lambda: step(fallback))) for _ in range(ROUNDS)]
        return [min(times) for times in zip(*rounds, strict=True)]

    return {f"{name} forward": best(forward), f"{name} forward and backward": best(both_ways)}


def rwkv() -> dict[str, Sequence[float]]:
    """A layer of the model with 169 million parameters, on one full context."""
    from transformers.models.rwkv import modeling_rwkv as model

    context, width = 1024, 768
    model.load_wkv_cuda_kernel(context)
    return race(
        "RWKV",
        lambda *inputs: model.RwkvLinearAttention.apply(*inputs, None, False)[0],
        lambda *inputs: model.rwkv_linear_attention_cpu(*inputs)[0],
        *torch.randn(2, width),
        *torch.randn(2, 1, context, width),
    )


def deformable_attention() -> dict[str, Sequence[float]]:
    """A layer of Deformable DETR's encoder, on two images of 512 by 512."""
    from transformers.models.deformable_detr import modeling_deformable_detr as model

    model.load_cuda_kernels()
    levels = [(64, 64), (32, 32), (16, 16), (8, 8)]
    batch, heads, channels, points = 2, 8, 32, 4
    shapes = torch.tensor(levels)
    sizes = shapes.prod(1)
    starts, pixels = sizes.cumsum(0) - sizes, int(sizes.sum())
    samples = (batch, pixels, heads, len(levels), points)
    return race(
        "deformable attention",
        lambda value, *rest: model.MultiScaleDeformableAttentionFunction.apply(value, shapes, starts, *rest, 64),
        lambda value, *rest: model.multi_scale_deformable_attention(value, levels, *rest),
        torch.randn(batch, pixels, heads, channels),
        torch.rand(*samples, 2),
        torch.rand(samples),
    )


def load(mark: str) -> None:
    """Up to the first result, so that the kernel's own compilation counts."""
    declaration = f"torch::Tensor twice(torch::Tensor x);  // {mark}"
    module = load_inline("small", declaration, f"{SMALL_EXTENSION}// {mark}", functions=["twice"])
    if module.twice(torch.ones(3, device="cuda")).tolist() != [2, 2, 2]:
        sys.exit("the small extension gives a wrong result")


if __name__ == "__main__":
    torch.manual_seed(0)
    if sys.argv[1] == "load":
        print(seconds(lambda: load(sys.argv[2])))
    else:
        print(json.dumps(rwkv() | deformable_attention()))
