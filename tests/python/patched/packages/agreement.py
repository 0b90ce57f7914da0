"""Compares an operator with its reference, forward and backward."""

import torch

TOLERANCES = {torch.float64: 1e-10, torch.float32: 1e-4, torch.float16: 3e-3, torch.bfloat16: 2e-2}


def assert_close(ours, theirs, dtype):
    """A sum's error follows the size of its terms, so the largest element sets the absolute tolerance."""
    tolerance = TOLERANCES[dtype]
    torch.testing.assert_close(ours.double(), theirs.double(), rtol=0, atol=tolerance * theirs.abs().max().item())


def assert_agree(operator, reference, *inputs):
    """The reference works in float64, on the same values."""
    dtype = inputs[0].dtype
    ours = [each.detach().cuda().requires_grad_() for each in inputs]
    theirs = [each.detach().double().requires_grad_() for each in inputs]
    output, expected = operator(*ours), reference(*theirs)
    assert_close(output, expected, dtype)

    gradient = torch.randn_like(output)
    output.backward(gradient)
    expected.backward(gradient.to(expected.dtype))
    for our, their in zip(ours, theirs, strict=True):
        assert_close(our.grad, their.grad, dtype)
