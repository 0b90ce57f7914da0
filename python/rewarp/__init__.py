"""Runs unmodified CUDA kernels without an NVIDIA GPU."""

import os
import warnings
from typing import Protocol

import _rewarp
from _rewarp import Substitution
from rewarp.errors import CallError, Diagnostic, Error, InputError, InternalError, KernelFault, SpecWarning, Unsupported

__all__ = [
    "CallError",
    "Diagnostic",
    "Error",
    "InputError",
    "InternalError",
    "Kernel",
    "KernelFault",
    "SpecWarning",
    "Substitution",
    "Unsupported",
    "load",
]
__version__: str = _rewarp.version


class Kernel(Protocol):
    """What `load` returns. Its repr shows the arguments that it takes."""

    @property
    def name(self) -> str: ...

    @property
    def backend(self) -> str: ...

    @property
    def routing(self) -> str:
        """Why "auto" sent the latest call to `backend`; otherwise empty."""

    @property
    def substitution(self) -> Substitution | None:
        """What ran in the kernel's place in the latest call, or why nothing did; None where substitution is off."""

    def __call__(self, /, *arguments: object, **keywords: object) -> None:
        """Launches the kernel on DLPack arrays, in place, and waits for it without holding the GIL."""


def load(
    source: str | os.PathLike[str],
    spec: str | os.PathLike[str],
    backend: str = "cpu",
    substitute: bool = True,
) -> Kernel:
    """Returns the kernel of `source` that the YAML file `spec` names, ready to call.

    `backend` is a name that `rewarp doctor` lists, or "auto". `substitute` allows the kernel to be replaced by a proved
    equivalent that is faster, whose sums may round differently.
    """
    kernel, messages = _rewarp.load(source, spec, backend, substitute)
    for message in messages:
        warnings.warn(message, SpecWarning, stacklevel=2)
    return kernel
