"""transformers' RWKV against its PyTorch version."""

import pytest
import torch
from agreement import assert_agree, assert_close
from transformers import RwkvConfig, RwkvForCausalLM
from transformers.models.rwkv import modeling_rwkv as rwkv

CONTEXT, WIDTH = 1024, 96
rwkv.load_wkv_cuda_kernel(CONTEXT)
# The backward kernel writes a row of two gradients for each sequence, and transformers allocates only one row.
TRAINING_BATCH = 1


def inputs(batch, dtype=torch.float32):
    shapes = [(WIDTH,), (WIDTH,), (batch, 50, WIDTH), (batch, 50, WIDTH)]
    return [torch.randn(shape, device="cuda").to(dtype) for shape in shapes]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_forward_and_backward(dtype):
    assert_agree(
        lambda *given: rwkv.RwkvLinearAttention.apply(*given, None, False)[0],
        lambda *given: rwkv.rwkv_linear_attention_cpu(*given)[0],
        *inputs(TRAINING_BATCH, dtype),
    )


def test_the_state_carries_over():
    # transformers' own first state fails on any device, as it gives torch.zeros a memory_format.
    state = expected_state = [torch.full((3, WIDTH), value, device="cuda") for value in (0.0, 0.0, -1e38)]
    for _ in range(2):
        given = inputs(3)
        output, state = rwkv.RwkvLinearAttention.apply(*given, state, True)
        expected, expected_state = rwkv.rwkv_linear_attention_cpu(*given, expected_state, True)
        for ours, theirs in zip([output, *state], [expected, *expected_state], strict=True):
            assert_close(ours, theirs, torch.float32)


def test_a_model(monkeypatch):
    config = RwkvConfig(vocab_size=100, context_length=CONTEXT, hidden_size=WIDTH, num_hidden_layers=2)
    model = RwkvForCausalLM(config).cuda()
    tokens = torch.randint(100, (TRAINING_BATCH, 40), device="cuda")

    def loss_and_gradients():
        loss = model(tokens, labels=tokens).loss
        return loss, *torch.autograd.grad(loss, model.parameters())

    with monkeypatch.context() as patch:
        patch.delattr(rwkv, "rwkv_linear_attention_cpu")
        ported = loss_and_gradients()
    monkeypatch.setattr(rwkv, "rwkv_cuda_kernel", None)
    for ours, theirs in zip(ported, loss_and_gradients(), strict=True):
        assert_close(ours, theirs, torch.float32)
