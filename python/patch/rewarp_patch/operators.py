"""An operator's CUDA kernel that is registered from Python serves CPU tensors, ahead of any CPU kernel."""

import warnings
from collections.abc import Sequence
from types import ModuleType
from typing import Any

import torch

from rewarp_patch.hooks import Function, around, called_by_torch, is_torch

_KEYS = {"CUDA": "CPU", "AutogradCUDA": "AutogradCPU", "AutocastCUDA": "AutocastCPU"}
# Each is an operator and a CPU key, as torch.library._impls spells them.
_ported: set[str] = set()


def _is_users(function: Function) -> bool:
    return not is_torch(getattr(function, "__module__", None))


def _impl(
    original: Function, library: Any, op_name: Any, fn: Function, dispatch_key: str = "", **keywords: Any
) -> None:
    key = dispatch_key or library.dispatch_key
    name = op_name if isinstance(op_name, str) else op_name.name()
    entry = f"{library.ns}/{name.rpartition('::')[2]}/{_KEYS.get(key, key)}"
    if key in _KEYS and _is_users(fn):
        _ported.add(entry)
        torch.library._impls.discard(entry)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
            original(library, op_name, fn, _KEYS[key], **keywords)
    elif entry not in _ported or key in _KEYS:
        original(library, op_name, fn, dispatch_key, **keywords)


def _library(original: Function, library: Any, ns: str, kind: str, dispatch_key: str = "") -> None:
    """A library that is tied to a CUDA key could register under no other."""
    original(library, ns, kind, "" if dispatch_key in _KEYS and not called_by_torch(2) else dispatch_key)
    library.dispatch_key = dispatch_key


def _register_kernel(
    original: Function, operator: Any, device_types: str | Sequence[str] | None, fn: Function | None = None
) -> Any:
    def register(function: Function) -> Any:
        types = [device_types] if isinstance(device_types, str) else list(device_types or ())
        if "cuda" in types and _is_users(function):
            operator.rewarp_ported = True
            return original(operator, ["cpu"], function)
        if types == ["cpu"] and hasattr(operator, "rewarp_ported"):
            return function
        return original(operator, device_types, function)

    return register if fn is None else register(fn)


def install(_: ModuleType) -> None:
    around(torch.library.Library, "__init__", _library)
    around(torch.library.Library, "impl", _impl)
    around(torch.library.CustomOpDef, "register_kernel", _register_kernel)
