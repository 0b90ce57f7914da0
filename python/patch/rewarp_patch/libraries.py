"""Notices libraries that come compiled for NVIDIA's GPUs. Only their lists of sections are read."""

import importlib.machinery
import struct
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

from rewarp_patch import records
from rewarp_patch.hooks import Function, around, called_by_torch

_PROGRAM_MAGIC = b"\x89RWP"
_SUGGESTION = "build it from source under rewarp: `rewarp patch pip install --no-build-isolation --no-binary NAME NAME`"


def _device_code(path: Path) -> bytes | None:
    """The first bytes of a 64-bit ELF library's fat binaries, if it has any."""
    try:
        with path.open("rb") as file:

            def read(offset: int, size: int) -> bytes:
                file.seek(offset)
                return file.read(size)

            magic, table, count, names_index = struct.unpack("<5s35xQ12xHH", read(0, 64))
            if magic != b"\x7fELF\x02":
                return None
            sections = list(struct.iter_unpack("<I20xQQ24x", read(table, 64 * count)))
            names = read(*sections[names_index][1:])
            starts = (offset for name, offset, _ in sections if names.startswith(b".nv_fatbin\0", name))
            return next((read(start, len(_PROGRAM_MAGIC)) for start in starts), None)
    except (OSError, IndexError, struct.error):
        # The loader is about to say what is wrong with it.
        return None


def _inspect(path: Path, *, has_operators: bool) -> None:
    code = _device_code(path)
    if code is None and has_operators:
        records.note_black_box(path, "it is compiled, and holds no CUDA that rewarp has ported", _SUGGESTION)
    elif code not in (None, _PROGRAM_MAGIC):
        reason = "its kernels are compiled for NVIDIA's GPUs, and cannot run here"
        records.note_black_box(path, reason, _SUGGESTION)
        warnings.warn(f"rewarp: {path} is a black box: {reason}; {_SUGGESTION}", RuntimeWarning, stacklevel=1)


def _import(original: Function, loader: Any, spec: importlib.machinery.ModuleSpec) -> Any:
    _inspect(Path(loader.path), has_operators=False)
    return original(loader, spec)


def _load_library(original: Function, namespace: Any, path: records.Location) -> Any:
    if not called_by_torch(2):
        _inspect(Path(path).resolve(), has_operators=True)
    return original(namespace, path)


def install(torch: ModuleType) -> None:
    around(importlib.machinery.ExtensionFileLoader, "create_module", _import)
    around(type(torch.ops), "load_library", _load_library)
