"""torch.cuda, for a machine whose one GPU is rewarp's runtime. Work ends before its call returns."""

import contextlib
import ctypes
import functools
import time
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import torch

from rewarp_patch import installation
from rewarp_patch.devices import CUDA
from rewarp_patch.hooks import disguise

# Fields of DeviceProperties, and their values of cudaDeviceAttr.
_ATTRIBUTES = {
    "major": 75,
    "minor": 76,
    "multi_processor_count": 16,
    "max_threads_per_block": 1,
    "max_threads_per_multi_processor": 39,
    "regs_per_multiprocessor": 82,
    "shared_memory_per_block": 8,
    "shared_memory_per_block_optin": 97,
    "shared_memory_per_multiprocessor": 81,
    "warp_size": 10,
    "L2_cache_size": 38,
    "is_integrated": 18,
    "is_multi_gpu_board": 84,
}
_NOTHING_TO_DO = """empty_cache init ipc_collect reset_accumulated_memory_stats reset_max_memory_allocated
    reset_max_memory_cached reset_peak_memory_stats set_device set_per_process_memory_fraction set_stream"""
# Tensors are in the host's memory, so none of a GPU's is in use.
_MEMORY_IN_USE = """max_memory_allocated max_memory_cached max_memory_reserved memory_allocated memory_cached
    memory_reserved"""
_TENSOR_TYPES = "BFloat16 Bool Byte Char Double Float Half Int Long Short"


@functools.cache
def _runtime() -> ctypes.CDLL:
    runtime = ctypes.CDLL(str(installation.RUNTIME))
    runtime.cudaGetErrorString.restype = ctypes.c_char_p
    return runtime


def _call(function: str, *arguments: Any) -> None:
    if status := getattr(_runtime(), function)(*arguments):
        raise RuntimeError(f"CUDA error: {_runtime().cudaGetErrorString(status).decode()}")


def _synchronize(device_or_stream: Any = None, *, device: Any = None) -> None:
    """Raises a kernel's fault, and prints what kernels have."""
    _call("cudaDeviceSynchronize")


def _integer(function: str, *arguments: int) -> int:
    value = ctypes.c_int()
    _call(function, ctypes.byref(value), *arguments)
    return value.value


def _memory(device: Any = None) -> tuple[int, int]:
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    _call("cudaMemGetInfo", ctypes.byref(free), ctypes.byref(total))
    return free.value, total.value


@functools.cache
def _properties() -> SimpleNamespace:
    # cudaDeviceProp starts with the name, and is smaller than this.
    record = ctypes.create_string_buffer(4096)
    _call("cudaGetDeviceProperties", record, 0)
    fields = {field: _integer("cudaDeviceGetAttribute", attribute, 0) for field, attribute in _ATTRIBUTES.items()}
    return SimpleNamespace(name=record.value.decode(), total_memory=_memory()[1], **fields)


def _nothing(*arguments: Any, **keywords: Any) -> None:
    pass


def _no_graphs(*arguments: Any, **keywords: Any) -> NoReturn:
    raise NotImplementedError("rewarp cannot capture PyTorch's operators in a CUDA graph: call the model directly")


@dataclass(eq=False)
class Event:
    enable_timing: bool = False
    blocking: bool = False
    interprocess: bool = False
    external: bool = False
    _recorded: float | None = None

    device = CUDA
    wait = _nothing
    synchronize = _synchronize

    def record(self, stream: Any = None) -> None:
        self._recorded = time.perf_counter()

    def query(self) -> bool:
        return True

    def elapsed_time(self, end_event: "Event") -> float:
        if not (self.enable_timing and end_event.enable_timing):
            raise ValueError("Both events must be created with enable_timing=True to calculate elapsed time.")
        if self._recorded is None or end_event._recorded is None:
            raise ValueError("Both events must be recorded before calculating elapsed time.")
        return (end_event._recorded - self._recorded) * 1e3


class Stream(contextlib.nullcontext[None]):
    """Each is the runtime's default stream."""

    device = CUDA
    device_index = cuda_stream = 0
    wait_event = wait_stream = _nothing
    synchronize = _synchronize

    def __init__(self, device: Any = None, priority: int = 0) -> None:
        super().__init__()
        self.priority = priority

    def __enter__(self) -> Any:
        return self

    def query(self) -> bool:
        return True

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event


def _seed(seed: int) -> None:
    torch.default_generator.manual_seed(seed)


def _random() -> dict[str, Any]:
    """The CPU's generator serves for both devices."""
    generator = torch.default_generator
    return {
        "default_generators": (generator,),
        "manual_seed": _seed,
        "manual_seed_all": _seed,
        "seed": generator.seed,
        "seed_all": generator.seed,
        "initial_seed": generator.initial_seed,
        "get_rng_state": lambda device=None: generator.get_state(),
        "get_rng_state_all": lambda: [generator.get_state()],
        "set_rng_state": lambda new_state, device=None: generator.set_state(new_state),
        "set_rng_state_all": lambda new_states: generator.set_state(next(iter(new_states))),
    }


def _device() -> dict[str, Any]:
    return {
        "is_available": lambda: True,
        "_is_compiled": lambda: True,
        "is_initialized": lambda: True,
        "is_bf16_supported": lambda including_emulation=True: True,
        "device_count": lambda: 1,
        "current_device": lambda: 0,
        "device": lambda device: contextlib.nullcontext(),
        "device_of": lambda obj: contextlib.nullcontext(),
        "get_device_properties": lambda device=None: _properties(),
        "get_device_name": lambda device=None: _properties().name,
        "get_device_capability": lambda device=None: (_properties().major, _properties().minor),
        "get_arch_list": lambda: [f"sm_{_properties().major}{_properties().minor}"],
        "mem_get_info": _memory,
        "synchronize": _synchronize,
    }


def _streams() -> dict[str, Any]:
    stream = Stream()
    return {
        "Event": Event,
        "Stream": Stream,
        "stream": lambda stream: contextlib.nullcontext(),
        "current_stream": lambda device=None: stream,
        "default_stream": lambda device=None: stream,
        "is_current_stream_capturing": lambda: False,
        **dict.fromkeys(("CUDAGraph", "graph", "make_graphed_callables"), _no_graphs),
    }


def install(_: ModuleType) -> None:
    disguise(
        torch.cuda,
        {
            **_device(),
            **_streams(),
            **_random(),
            **dict.fromkeys(_NOTHING_TO_DO.split(), _nothing),
            **dict.fromkeys(_MEMORY_IN_USE.split(), lambda device=None: 0),
            **{f"{kind}Tensor": getattr(torch, f"{kind}Tensor") for kind in _TENSOR_TYPES.split()},
        },
    )
    marks = dict.fromkeys(("mark", "range_push", "range_pop"), _nothing)
    disguise(
        torch.cuda.nvtx, {**marks, "range": contextlib.contextmanager(lambda *arguments, **keywords: iter([None]))}
    )
    major, minor = divmod(_integer("cudaRuntimeGetVersion") // 10, 100)
    disguise(torch.version, {"cuda": f"{major}.{minor}"})
