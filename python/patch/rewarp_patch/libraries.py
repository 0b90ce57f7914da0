"""Notices libraries that come compiled for NVIDIA's GPUs. Their code is never read."""

import importlib.machinery
import struct
import sys
import warnings
from pathlib import Path
from types import ModuleType
from typing import Any

from rewarp_patch import records
from rewarp_patch.hooks import Function, around, caller

_PROGRAM_MAGIC = b"\x89RWP"
# src/cudart/exports.map gives it to the runtime's functions, which all that rewarp builds for PyTorch calls.
_SYMBOL_VERSION = b"REWARP_CUDART\0"
_SUGGESTION = "build it from source under rewarp: `rewarp patch pip install --no-build-isolation --no-binary NAME NAME`"


def _section(path: Path, name: bytes, limit: int = sys.maxsize) -> bytes:
    """Up to `limit` bytes of a 64-bit ELF library's section, and none if it has no such section."""
    try:
        with path.open("rb") as file:

            def read(offset: int, size: int) -> bytes:
                file.seek(offset)
                return file.read(size)

            magic, table, count, names_index = struct.unpack("<5s35xQ12xHH", read(0, 64))
            if magic != b"\x7fELF\x02":
                return b""
            sections = list(struct.iter_unpack("<I20xQQ24x", read(table, 64 * count)))
            names = read(*sections[names_index][1:])
            found = (place for start, *place in sections if names.startswith(name + b"\0", start))
            offset, size = next(found, (0, 0))
            return read(offset, min(size, limit))
    except (OSError, IndexError, struct.error):
        # The loader is about to say what is wrong with it.
        return b""


def _inspect(path: Path, *, has_operators: bool) -> None:
    if _section(path, b".nv_fatbin", len(_PROGRAM_MAGIC)) not in (b"", _PROGRAM_MAGIC):
        reason = "its kernels are compiled for NVIDIA's GPUs, and cannot run here"
        records.note_black_box(path, reason, _SUGGESTION)
        warnings.warn(f"rewarp: {path} is a black box: {reason}; {_SUGGESTION}", RuntimeWarning, stacklevel=1)
    elif has_operators and path.is_file() and _SYMBOL_VERSION not in _section(path, b".dynstr"):
        records.note_black_box(path, "it is compiled, and holds no CUDA that rewarp has ported", _SUGGESTION)


def _import(original: Function, loader: Any, spec: importlib.machinery.ModuleSpec) -> Any:
    _inspect(Path(loader.path), has_operators=False)
    return original(loader, spec)


def _load_library(original: Function, namespace: Any, path: records.Location) -> Any:
    # PyTorch loads only its own libraries, and those that it has just built from source.
    if caller(2).partition(".")[0] != "torch":
        _inspect(Path(path).resolve(), has_operators=True)
    return original(namespace, path)


def install(torch: ModuleType) -> None:
    around(importlib.machinery.ExtensionFileLoader, "create_module", _import)
    around(type(torch.ops), "load_library", _load_library)
