"""The ways to run a case. Each imports its own library, as no one environment has them all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from bench.cases import Arrays, Case
from bench.respell import respell


@dataclass(frozen=True)
class Prepared:
    launch: Callable[[], object]
    """What is timed."""
    launch_on_host_arrays: Callable[[], object]
    """The same, with any copies that it takes to start and end in the caller's arrays."""


def with_rewarp(case: Case, arrays: Arrays, substitute: bool = False, backend: str = "cpu") -> Prepared:
    import rewarp

    launch = partial(rewarp.load(case.source, spec=case.spec_file, substitute=substitute, backend=backend), **arrays)
    return Prepared(launch, launch)


def with_torch(case: Case, arrays: Arrays) -> Prepared:
    import torch

    tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
    launch = partial(case.reference["with_torch"], torch, **tensors, **case.symbols)
    return Prepared(launch, launch)


def with_opencl(vendor: str, case: Case, arrays: Arrays) -> Prepared:
    import pyopencl as cl

    platforms = [platform for platform in cl.get_platforms() if vendor in platform.name]
    if not platforms:
        raise LookupError(f"no OpenCL platform has {vendor!r} in its name")
    context = cl.Context(platforms[0].get_devices(cl.device_type.CPU))
    queue = cl.CommandQueue(context)
    block = case.extents("block")
    threads = np.multiply(case.extents("grid"), block).tolist()

    respelled = respell(case.source.read_text(), block)
    (kernel,) = cl.Program(context, respelled.source).build("-cl-std=CL3.0").all_kernels()
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    buffers = {name: cl.Buffer(context, flags, hostbuf=array) for name, array in arrays.items()}
    for position, (name, declaration) in enumerate(respelled.parameters.items()):
        scalar = np.float32 if "float" in declaration else np.int32
        kernel.set_arg(position, buffers[name] if name in buffers else scalar(case.symbols[name]))

    def launch() -> None:
        cl.enqueue_nd_range_kernel(queue, kernel, threads, block).wait()

    def launch_on_host_arrays() -> None:
        for name, array in arrays.items():
            cl.enqueue_copy(queue, buffers[name], array)
        launch()
        for name, array in arrays.items():
            cl.enqueue_copy(queue, array, buffers[name])

    return Prepared(launch, launch_on_host_arrays)


CONTENDERS: dict[str, Callable[[Case, Arrays], Prepared]] = {
    "rewarp": with_rewarp,
    "rewarp+": partial(with_rewarp, substitute=True),
    "rewarp:opencl": partial(with_rewarp, backend="opencl"),
    "intel": partial(with_opencl, "Intel"),
    "pocl": partial(with_opencl, "Portable"),
    "torch": with_torch,
}
