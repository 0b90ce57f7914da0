"""Decides whether a source can start with PyTorch's headers precompiled. It only ever decides how fast a build is."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

_DIRECTIVE = re.compile(r'^[ \t]*#[ \t]*(?:include[ \t]*[<"]([^>"\n]+)|(?:define|undef)[ \t]+(\w+))', re.MULTILINE)
_TORCH_HEADER = re.compile(r"(ATen|c10|THC|torch)/")
# These bring the modules of torch::nn, the JIT or pybind11, whose virtual functions Clang instantiates in every source.
_LARGE_HEADER = re.compile(r"torch/(all|custom_class|extension|nn|python|script|torch)\.h")
# Macros that change PyTorch's headers or those that they include.
_SETTING = re.compile(r"__CUDA_NO_|_GLIBCXX|NDEBUG|(AT|C10|CUB|Py|PYBIND11|THRUST|TORCH)_")
_OPENMP = re.compile(r"pragma\s+omp|omp\.h|parallel_(for|reduce)")


def _directives(file: Path, folders: Sequence[Path], texts: dict[Path, str]) -> Iterator[tuple[str, str]]:
    """Each header that is not the project's and each macro, in the preprocessor's order but under any condition."""
    texts[file] = file.read_text(encoding="utf-8-sig", errors="replace")
    for header, macro in _DIRECTIVE.findall(texts[file]):
        found = (path.resolve() for folder in (file.parent, *folders) if (path := folder / header).is_file())
        own = next(found, None)
        if own is None:
            yield header, macro
        elif own not in texts:
            yield from _directives(own, folders, texts)


def header_for(source: Path, flags: Sequence[str]) -> str | None:
    """Two headers serve all sources, whichever part of PyTorch they include, since each costs up to half a minute."""
    folders = [Path(flag[2:]) for flag in flags if flag.startswith("-I")]
    if source.suffix == ".c" or any((folder / "pybind11/pybind11.h").exists() for folder in folders):
        return None
    texts: dict[Path, str] = {}
    directives = list(_directives(source, folders, texts))
    first = next((index for index, (header, _) in enumerate(directives) if _TORCH_HEADER.match(header)), None)
    if first is None or any(_SETTING.match(macro) for _, macro in directives[:first]):
        return None
    # Only g++ has all of OpenMP. Any other C++ file is compiled without it.
    if source.suffix != ".cu" and "-fopenmp" in flags and any(map(_OPENMP.search, texts.values())):
        return None
    if not any(_LARGE_HEADER.match(header) for header, _ in directives):
        return "torch/types.h"
    return "torch/all.h" if any(flag.startswith("-DPy_LIMITED_API") for flag in flags) else "torch/extension.h"
