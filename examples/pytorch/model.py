"""A model that was written for a GPU, and has a CUDA extension."""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

load("swiglu", [str(Path(__file__).with_name("swiglu.cu"))], is_python_module=False)

project = torch.nn.Linear(64, 600).cuda()
with torch.no_grad():
    x = project(torch.randn(16, 64, device="cuda"))
    y = torch.ops.example.swiglu(x)

gate, values = x.chunk(2, dim=1)
torch.testing.assert_close(y, torch.nn.functional.silu(gate) * values)
print(f"swiglu gives {tuple(y.shape)} on {y.device}, as PyTorch's own operators do")
