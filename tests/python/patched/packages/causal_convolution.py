"""causal-conv1d against the references that it ships. Its own tests import Triton, and number over ten thousand."""

import functools

import pytest
import torch
from agreement import assert_agree, assert_close
from causal_conv1d import causal_conv1d_fn, causal_conv1d_update
from causal_conv1d.causal_conv1d_interface import causal_conv1d_ref, causal_conv1d_update_ref

BATCH, CHANNELS = 2, 72
# A kernel is compiled for each width, type and activation, so these pair them.
CASES = pytest.mark.parametrize(
    ("width", "dtype", "activation"),
    [(2, torch.float16, None), (3, torch.bfloat16, "silu"), (4, torch.float32, "silu")],
)


def sequence(length, dtype, channel_last=False):
    x = torch.randn(BATCH, CHANNELS, length, dtype=dtype, device="cuda")
    return x.mT.contiguous().mT if channel_last else x


def parameters(width):
    return torch.randn(CHANNELS, width, device="cuda"), torch.randn(CHANNELS, device="cuda")


@CASES
# Only the second is loaded in vectors, and takes a block more than one step.
@pytest.mark.parametrize("length", [151, 1136])
@pytest.mark.parametrize("channel_last", [False, True])
def test_forward_and_backward(width, dtype, activation, length, channel_last):
    assert_agree(
        functools.partial(causal_conv1d_fn, activation=activation),
        functools.partial(causal_conv1d_ref, activation=activation),
        sequence(length, dtype, channel_last),
        *parameters(width),
    )


def test_initial_and_final_states():
    def with_states(convolve):
        def joined(x, weight, bias, initial):
            out, final = convolve(x, weight, bias, initial_states=initial, return_final_states=True)
            # The backward kernel takes the channels of the final states' gradient to be adjacent.
            return torch.cat([out.mT, final.mT], 1).contiguous()

        return joined

    x, initial = (sequence(length, torch.float32, channel_last=True) for length in (151, 3))
    assert_agree(with_states(causal_conv1d_fn), with_states(causal_conv1d_ref), x, *parameters(4), initial)


def test_packed_sequences():
    index = torch.randint(5, (BATCH, 151), dtype=torch.int32, device="cuda").sort().values
    assert_agree(
        functools.partial(causal_conv1d_fn, seq_idx=index),
        functools.partial(causal_conv1d_ref, seq_idx=index),
        sequence(151, torch.float32, channel_last=True),
        *parameters(4),
    )


@CASES
@pytest.mark.parametrize("length", [1, 5])
@pytest.mark.parametrize("circular", [False, True])
def test_update(width, dtype, activation, length, circular):
    x, state = sequence(length, dtype), sequence(9, dtype)
    expected_state = state.clone()
    positions = torch.randint(1024, (BATCH,), dtype=torch.int32, device="cuda") if circular else None
    rest = (*parameters(width), activation, positions)
    assert_close(causal_conv1d_update(x, state, *rest), causal_conv1d_update_ref(x, expected_state, *rest), dtype)
    assert torch.equal(state, expected_state)
