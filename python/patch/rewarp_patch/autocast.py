"""Mixed precision that is asked for on CUDA happens on the CPU, in the type that CUDA's would have."""

from types import ModuleType
from typing import Any

import torch
import torch.jit._builtins

from rewarp_patch.hooks import Function, around, rewrite_arguments


def _real(device_type: str) -> str:
    return "cpu" if device_type == "cuda" else device_type


def _enter_on_cpu(given: dict[str, Any]) -> None:
    if given["device_type"] == "cuda":
        given.update(device_type="cpu", dtype=given["dtype"] or _dtype(torch._C.get_autocast_dtype, "cuda"))


def _is_enabled(original: Function, device_type: str = "cuda") -> Any:
    return original(_real(device_type))


def _dtype(original: Function, device_type: str) -> Any:
    """Outside an autocast region, each device keeps its own default."""
    return original(_real(device_type) if torch._C.is_autocast_enabled("cpu") else device_type)


def install(_: ModuleType) -> None:
    rewrite_arguments(torch.amp.autocast, "__init__", _enter_on_cpu)
    rewrite_arguments(torch.amp.GradScaler, "__init__", lambda given: given.update(device=_real(given["device"])))
    for name in ("custom_fwd", "custom_bwd"):
        rewrite_arguments(torch.amp, name, lambda given: given.update(device_type=_real(given["device_type"])))

    queries: dict[str, Function] = {
        "is_autocast_enabled": _is_enabled,
        "get_autocast_dtype": _dtype,
        "get_autocast_gpu_dtype": lambda original: _dtype(torch._C.get_autocast_dtype, "cuda"),
    }
    for name, query in queries.items():
        torch.jit._builtins._register_builtin(around(torch, name, query), f"aten::{name}")
