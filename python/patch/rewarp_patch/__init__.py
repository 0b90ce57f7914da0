"""Makes PyTorch build and run CUDA extensions on the CPU. docs/pytorch.md says what is patched.

This runs in the user's Python, so it is pure Python, and imports torch only after the user has.
"""

import functools
import importlib
import os
from types import ModuleType

from rewarp_patch import hooks, installation

# For each module, the parts of this package whose `install` takes it, in order.
_PORT = {
    "pip": ("wheels",),
    "torch": ("devices", "cuda", "autocast", "operators", "libraries"),
    "torch.distributed": ("distributed",),
    "torch.utils.cpp_extension": ("extensions", "capture"),
}
_EXECUTE_ORIGINAL = {"torch": ("libraries",), "torch.utils.cpp_extension": ("capture",)}


@functools.cache
def install() -> None:
    """Patches this process and its children, whether or not torch has been imported."""
    original = os.environ.get("REWARP_PATCH_MODE") == "execute-original"
    if not original:
        _set_environment()
    for name, parts in (_EXECUTE_ORIGINAL if original else _PORT).items():
        hooks.after_import(name, functools.partial(_apply, parts))


def _apply(parts: tuple[str, ...], module: ModuleType) -> None:
    for part in parts:
        importlib.import_module(f"{__name__}.{part}").install(module)


def _set_environment() -> None:
    os.environ["CUDA_HOME"] = os.environ["CUDA_PATH"] = str(installation.TOOLKIT)
    # PyTorch's own operators read a kernel's results at once.
    os.environ["CUDA_LAUNCH_BLOCKING"] = "1"
    _prepend("PYTHONPATH", str(installation.PATCH))
    _prepend("PATH", str(installation.TOOLKIT / "bin"))


def _prepend(variable: str, folder: str) -> None:
    others = [entry for entry in os.environ.get(variable, "").split(os.pathsep) if entry and entry != folder]
    os.environ[variable] = os.pathsep.join([folder, *others])
