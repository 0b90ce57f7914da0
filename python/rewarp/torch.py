"""What `rewarp patch` does, from inside a running Python such as a notebook's."""

import importlib
import sys

import _rewarp


def enable() -> None:
    """Makes PyTorch build and run CUDA extensions on the CPU, here and in child processes. It cannot be undone.

    Call it before importing a package that asks whether there is a GPU.
    """
    folder = str(_rewarp.prefix / "share/rewarp/patch")
    if folder not in sys.path:
        sys.path.append(folder)
    importlib.import_module("rewarp_patch").install()
