"""Has rewarp build the CUDA extensions that torch.utils.cpp_extension is asked for. Any other is left to PyTorch."""

import inspect
import os
import shlex
import shutil
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from torch.utils import cpp_extension

from rewarp_patch import builder, cache, installation
from rewarp_patch.hooks import Function, around

# The earliest time that a wheel can hold, in any time zone.
_LONG_AGO = 315_619_200
# For each name, what this process has built under it.
_builds: defaultdict[str, list[str]] = defaultdict(list)


def _bind(function: Function, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
    bound = inspect.signature(function).bind(*arguments, **keywords)
    bound.apply_defaults()
    return bound.arguments


def _words(flags: Iterable[str] | None) -> list[str]:
    """PyTorch hands these to a shell, so one may hold several."""
    return shlex.split(" ".join(flags or ()))


def _versioned(name: str, sources: list[Path], flags: object) -> str:
    """As in PyTorch, a changed extension gets a new name, because Python never loads a module twice."""
    build = cache.digest([source.read_bytes() for source in sources], flags)
    if build not in _builds[name]:
        _builds[name].append(build)
    return f"{name}_v{version}" if (version := _builds[name].index(build)) else name


def _load_inline(original: Function, *arguments: Any, **keywords: Any) -> Any:
    """PyTorch writes the sources to a folder that no other extension has, while no other process reads them."""
    given = _bind(original, arguments, keywords)
    if not (given["cuda_sources"] or given["with_cuda"]):
        return original(*arguments, **keywords)
    name = f"inline-{cache.digest({key: value for key, value in given.items() if key != 'verbose'})}"
    folder = cache.use(name)
    with cache.locked(name):
        folder.mkdir(exist_ok=True)
        # PyTorch reads each as text, and writes it again if it differs.
        for source in folder.glob("*.c*"):
            if "\N{REPLACEMENT CHARACTER}" in source.read_text(encoding="utf-8", errors="replace"):
                source.unlink()
        return original(**{**given, "build_directory": str(folder), "use_pch": False})


def _compile_and_load(original: Function, *arguments: Any, **keywords: Any) -> Any:
    given = _bind(original, arguments, keywords)
    sources = [Path(source).absolute() for source in given["sources"]]
    if not (given["with_cuda"] or any(map(builder.is_cuda_source, sources))):
        return original(*arguments, **keywords)
    if given["is_python_module"] and given["is_standalone"]:
        raise ValueError("`is_python_module` and `is_standalone` are mutually exclusive.")

    includes = [f"-I{Path(str(folder).strip()).absolute()}" for folder in given["extra_include_paths"] or ()]
    cxx, nvcc, link = (_words(given[key]) for key in ("extra_cflags", "extra_cuda_cflags", "extra_ldflags"))
    name = _versioned(given["name"], sources, [includes, cxx, nvcc, link])
    common = [f"-DTORCH_EXTENSION_NAME={name}", "-DTORCH_API_INCLUDE_EXTENSION_H"] if not given["is_standalone"] else []
    common += includes
    library = builder.build(
        builder.Extension(name, sources, common + cxx, common + nvcc, link, given["is_standalone"], given["verbose"])
    )
    if given["is_standalone"]:
        return str(library)
    module = cpp_extension._import_module_from_library(name, str(library.parent), given["is_python_module"])
    if given["is_python_module"]:
        # Packages import it by name afterwards, which only pybind11 2 arranges by itself.
        sys.modules.setdefault(name, module)
    return module


def _has_cuda(extension: Any) -> bool:
    return "c10_cuda" in extension.libraries or any(map(builder.is_cuda_source, extension.sources))


def _from_environment(*names: str) -> list[str]:
    return _words(os.environ.get(name, "") for name in names)


def _describe(command: Any, extension: Any) -> builder.Extension:
    """What setuptools would compile and link."""
    compiler = command.compiler
    common = [f"-I{Path(folder).absolute()}" for folder in (*extension.include_dirs, *compiler.include_dirs)]
    for name, *value in (*compiler.macros, *extension.define_macros, *((name,) for name in extension.undef_macros)):
        common.append(f"-U{name}" if not value else f"-D{name}" if value[0] is None else f"-D{name}={value[0]}")
    extra = extension.extra_compile_args
    cxx, nvcc = (extra["cxx"], extra["nvcc"]) if isinstance(extra, dict) else (extra, extra)
    default = ["-O2"] if "NDEBUG" in extension.undef_macros else ["-O2", "-DNDEBUG"]

    link = [str(Path(file).absolute()) for file in extension.extra_objects]
    link += [f"-L{Path(folder).absolute()}" for folder in (*extension.library_dirs, *compiler.library_dirs)]
    link += [f"-Wl,-rpath,{folder}" for folder in (*extension.runtime_library_dirs, *compiler.runtime_library_dirs)]
    link += [f"-l{name}" for name in (*extension.libraries, *compiler.libraries)]
    return builder.Extension(
        extension.name,
        [Path(source).absolute() for source in extension.sources],
        cxx_flags=[*default, *_from_environment("CPPFLAGS", "CXXFLAGS"), *common, *cxx],
        nvcc_flags=[*common, *nvcc],
        link_flags=[*_from_environment("LDFLAGS"), *link, *extension.extra_link_args],
        verbose=bool(command.verbose),
    )


def _build_extension(original: Function, command: Any, extension: Any) -> None:
    if not _has_cuda(extension):
        original(command, extension)
        return
    library = builder.build(_describe(command, extension))
    output = Path(command.get_ext_fullpath(extension.name))
    output.parent.mkdir(parents=True, exist_ok=True)
    output.unlink(missing_ok=True)
    shutil.copy(library, output)
    # Older than its sources, so that a later build for a real GPU does not take it as up to date.
    os.utime(output, (_LONG_AGO, _LONG_AGO))


def _copy_in_place(original: Function, command: Any) -> None:
    command.force = True
    original(command)


def install(_: ModuleType) -> None:
    vars(cpp_extension).update(
        CUDA_HOME=str(installation.TOOLKIT),
        # Neither PyTorch's CUDA nor nvcc's limits on g++ have a part in these builds.
        _check_cuda_version=lambda *_: None,
    )
    around(cpp_extension, "load_inline", _load_inline)
    around(cpp_extension, "_jit_compile", _compile_and_load)
    around(cpp_extension.BuildExtension, "build_extension", _build_extension)
    around(cpp_extension.BuildExtension, "copy_extensions_to_source", _copy_in_place)
