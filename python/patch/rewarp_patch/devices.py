"""Every CPU tensor passes for a CUDA one, and a request for a CUDA device gets the CPU."""

import functools
from types import ModuleType
from typing import Any

import torch
import torch.jit._builtins
import torch.utils._device

from rewarp_patch.hooks import Function, around, called_by_torch, disguise, rewrite_arguments

CUDA = torch.device("cuda", 0)
CPU = torch.device("cpu")

# Everything with a `device` keyword.
_FACTORIES = {
    torch: """arange as_tensor asarray bartlett_window blackman_window empty empty_like empty_permuted empty_quantized
        empty_strided eye from_file full full_like hamming_window hann_window kaiser_window linspace logspace normal
        ones ones_like rand rand_like randint randint_like randn randn_like randperm range scalar_tensor
        sparse_bsc_tensor sparse_bsr_tensor sparse_compressed_tensor sparse_coo_tensor sparse_csc_tensor
        sparse_csr_tensor tensor tril_indices triu_indices zeros zeros_like""",
    torch.fft: "fftfreq rfftfreq",
    torch.Tensor: "new new_empty new_empty_strided new_full new_ones new_tensor new_zeros",
}
_Base = torch._C.TensorBase


def is_cuda(device: object) -> bool:
    if isinstance(device, torch.device):
        return bool(device.type == "cuda")
    if isinstance(device, str):
        return device.partition(":")[0] == "cuda"
    return type(device) is int


def real_device(device: Any) -> Any:
    return CPU if is_cuda(device) else device


def real_type(kind: Any) -> Any:
    """Of a name such as "torch.cuda.FloatTensor"."""
    return kind.replace("torch.cuda.", "torch.") if isinstance(kind, str) else kind


def _storage(tensor: Any) -> Any:
    is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter) and torch._C._has_storage(tensor)
    return tensor.untyped_storage() if is_plain else None


def _place(tensor: Any, side: str) -> Any:
    """Remembers on which side of the bus the program believes the tensor's storage to be."""
    if (storage := _storage(tensor)) is not None:
        storage.rewarp_side = side
    return tensor


def _transfer(source: Any, result: Any, side: str) -> Any:
    """A program counts on a transfer to copy, and never on its absence, so this copies unless it knows better."""
    if result is not source:
        return _place(result, side)
    storage = _storage(source)
    if storage is None or getattr(storage, "rewarp_side", None) == side:
        return source
    return _place(source.clone(), side)


def _create(original: Function, /, *arguments: Any, **keywords: Any) -> Any:
    keywords.pop("pin_memory", None)
    device = keywords.get("device")
    # PyTorch's own code asks for the CPU wherever the program believes the tensor to be.
    if not (is_cuda(device) or (device in ("cpu", CPU) and not called_by_torch(2))):
        return original(*arguments, **keywords)
    result = original(*arguments, **{**keywords, "device": CPU})
    shares_input = original.__name__ in ("as_tensor", "asarray")
    return result if shares_input else _place(result, "cuda" if is_cuda(device) else "cpu")


def _to(self: Any, *arguments: Any, **keywords: Any) -> Any:
    device = keywords.get("device", arguments[0] if arguments else None)
    if not is_cuda(device):
        result = _Base.to(self, *arguments, **keywords)
        to_host = isinstance(device, str | torch.device) and result.is_cpu and not called_by_torch()
        return _transfer(self, result, "cpu") if to_host else result
    if "device" in keywords:
        return _transfer(self, _Base.to(self, *arguments, **{**keywords, "device": CPU}), "cuda")
    return _transfer(self, _Base.to(self, CPU, *arguments[1:], **keywords), "cuda")


def _parse_to(original: Function, /, *arguments: Any, **keywords: Any) -> Any:
    """Module.to reads its arguments with this, which refuses a device's number where there is no GPU."""

    def named(value: Any) -> Any:
        return CUDA if type(value) is int else value

    return original(*map(named, arguments), **{key: named(value) for key, value in keywords.items()})


def _cuda(self: Any, device: Any = None, non_blocking: bool = False, memory_format: Any = torch.preserve_format) -> Any:
    return _transfer(self, _Base.to(self, CPU, memory_format=memory_format), "cuda")


def _cpu(self: Any, memory_format: Any = torch.preserve_format) -> Any:
    result = _Base.cpu(self, memory_format=memory_format)
    return result if called_by_torch() else _transfer(self, result, "cpu")


def _type(self: Any, dtype: Any = None, *arguments: Any, **keywords: Any) -> Any:
    return _Base.type(self, real_type(dtype), *arguments, **keywords)


def _device(self: Any) -> Any:
    return CUDA if self.is_cpu and not called_by_torch() else _Base.device.__get__(self)


def _is_cuda(self: Any) -> bool:
    return bool(self.is_cpu and not called_by_torch())


def _get_device(self: Any) -> int:
    return 0 if self.is_cpu and not called_by_torch() else int(_Base.get_device(self))


def _generator(device: Any = CPU) -> Any:
    return torch._C.Generator(real_device(device))


class _GeneratorType(type):
    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        return _generator(*arguments, **keywords)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch._C.Generator)


class Generator(metaclass=_GeneratorType):
    """Makes the CPU's generators, whatever the device."""


def _patch_factories() -> None:
    # These two know functions by identity, and must have met the real ones.
    torch.utils._device._device_constructors()
    torch.jit._builtins._get_builtin_table()
    for owner, names in _FACTORIES.items():
        for name in filter(functools.partial(hasattr, owner), names.split()):
            operator = torch.jit._builtins._find_builtin(getattr(owner, name))
            patched = around(owner, name, _create)
            patched.__module__, patched.__qualname__ = _pickled_name(owner, name)
            if operator:
                torch.jit._builtins._register_builtin(patched, operator)


def _pickled_name(owner: Any, name: str) -> tuple[str, str]:
    return (owner.__name__, name) if isinstance(owner, ModuleType) else ("torch", f"Tensor.{name}")


def install(_: ModuleType) -> None:
    _patch_factories()
    tensor = torch.Tensor
    tensor.to, tensor.cuda, tensor.cpu, tensor.type, tensor.get_device = _to, _cuda, _cpu, _type, _get_device
    tensor.device, tensor.is_cuda = property(_device), property(_is_cuda)
    tensor.pin_memory = lambda self, device=None: self.clone()
    tensor.record_stream = lambda self, stream: None
    around(torch._C._nn, "_parse_to", _parse_to)
    disguise(torch, {"Generator": Generator})

    rewrite_arguments(
        torch.utils._device.DeviceContext, "__init__", lambda given: given.update(device=real_device(given["device"]))
    )
    around(torch, "set_default_tensor_type", lambda original, t: original(real_type(t)))
    # A storage that was saved from a GPU stays where it is read. PyTorch's own rule for those has priority 20.
    torch.serialization.register_package(
        19, lambda storage: None, lambda storage, location: storage if is_cuda(location) else None
    )
