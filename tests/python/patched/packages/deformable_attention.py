"""transformers' deformable attention against its PyTorch version."""

import pytest
import torch
from agreement import assert_agree
from transformers.models.deformable_detr import modeling_deformable_detr as detr

detr.load_cuda_kernels()
LEVELS = [(12, 9), (6, 5), (3, 3)]
BATCH, QUERIES, HEADS, POINTS = 2, 11, 3, 4


# Each number of channels has a backward kernel of its own.
@pytest.mark.parametrize("channels", [30, 32, 64, 71, 1025, 2048])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_forward_and_backward(channels, dtype):
    shapes = torch.tensor(LEVELS, device="cuda")
    sizes = shapes.prod(1)
    starts = sizes.cumsum(0) - sizes
    samples = (BATCH, QUERIES, HEADS, len(LEVELS), POINTS)
    assert_agree(
        lambda value, *rest: detr.MultiScaleDeformableAttentionFunction.apply(value, shapes, starts, *rest, 64),
        lambda value, *rest: detr.multi_scale_deformable_attention(value, LEVELS, *rest),
        torch.randn(BATCH, sizes.sum(), HEADS, channels, dtype=dtype),
        # Some fall outside the image.
        torch.rand(*samples, 2, dtype=dtype) * 1.2 - 0.1,
        torch.rand(samples, dtype=dtype),
    )
