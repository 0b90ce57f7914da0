"""A model's use of a CUDA extension. `port.sh` takes its kernel to Ascend."""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

load("swiglu", [str(Path(__file__).with_name("swiglu.cu"))], is_python_module=False)
x = torch.randn(16, 600, device="cuda")
gate, values = x.chunk(2, dim=1)
torch.testing.assert_close(torch.ops.example.swiglu(x), torch.nn.functional.silu(gate) * values)
