"""Builds an extension with `rewarp cc` against the overlay. Each object and each library is kept in the cache."""

import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import torch
from torch.utils import cpp_extension

from rewarp_patch import cache, installation, overlay, precompiled, records

_NVCC = installation.TOOLKIT / "bin/nvcc"
_HEADERS = installation.TORCH_HEADERS
_CUDA_SUFFIXES = (".cu", ".cuh")
# Headers stand in for these libraries.
_REPLACED = re.compile(r"-l(c10_cuda|torch_cuda\w*)$")
# A warning of rewarp's about a kernel, where Clang's end in a flag.
_KERNEL_WARNING = re.compile(r"^.*: warning: .* \[unsupported_\w+\]$", re.MULTILINE)


@dataclass(frozen=True)
class Extension:
    name: str
    sources: Sequence[Path]
    cxx_flags: Sequence[str]
    nvcc_flags: Sequence[str]
    link_flags: Sequence[str]
    is_program: bool = False
    verbose: bool = False


@dataclass(frozen=True)
class _Toolchain:
    """What all the extensions of one PyTorch are built with."""

    system_folders: Sequence[Path]
    standard: int
    # Changes with any of that, or with rewarp.
    identity: str


@dataclass(frozen=True)
class _Object:
    path: Path
    warnings: Sequence[str]


def is_cuda_source(source: str | Path) -> bool:
    return Path(source).suffix in _CUDA_SUFFIXES


def _stamp(file: Path) -> tuple[str, int, int]:
    status = file.stat()
    return str(file), status.st_size, status.st_mtime_ns


@functools.cache
def _toolchain() -> _Toolchain:
    folders = [path for path in map(Path, cpp_extension.include_paths()) if path.is_dir()]
    include = next((folder for folder in folders if (folder / "ATen").is_dir()), folders[0])
    generated = overlay.generate(str(torch.__version__), include)
    system = [generated, _HEADERS, *folders, Path(sysconfig.get_path("include", scheme="posix_prefix"))]
    standard = 20 if "c++20" in Path(cpp_extension.__file__).read_text(encoding="utf-8") else 17
    files = [*_HEADERS.rglob("*"), *(installation.TOOLKIT / "include").rglob("*")]
    files += [_NVCC, installation.PREFIX / "libexec/rewarp/rewarp-compile", Path(torch._C.__file__)]
    return _Toolchain(system, standard, cache.digest(system, sorted(map(_stamp, files))))


def _for_host(flags: Iterable[str]) -> list[str]:
    return ["-Xcompiler=" + re.sub(r"""[\s,'"\\]""", r"\\\g<0>", flag) for flag in flags]


def _joined(flags: Iterable[str]) -> list[str]:
    """With each of the preprocessor's flags and its value as one word."""
    words = iter(flags)
    return [word + next(words, "") if word in ("-I", "-D", "-U") else word for word in words]


def _adapted(flags: Sequence[str]) -> list[str]:
    """Keeps the overlay ahead of PyTorch's folders, and lets most builds share their precompiled headers."""
    toolchain = _toolchain()
    known = {folder.resolve() for folder in (*toolchain.system_folders, installation.TOOLKIT / "include")}
    kept, standard = [], toolchain.standard
    for flag in _joined(flags):
        if year := re.fullmatch(r"--?std=(?:c|gnu)\+\+([12]\d)", flag):
            standard = max(standard, int(year[1]))
        elif flag == "-DNDEBUG":
            kept += ["-include", str(_HEADERS / "rewarp/ndebug.h")]
        elif flag != "-fPIC" and not (flag.startswith("-I") and Path(flag[2:]).resolve() in known):
            kept.append(flag)
    return [f"-std=c++{standard}", *kept]


def _nvcc() -> list[str]:
    compiler = shlex.split(os.environ.get("CXX", ""))
    return [str(_NVCC), "--defer-unsupported", *(["-ccbin", compiler[0]] if len(compiler) == 1 else [])]


def _commands(extension: Extension, source: Path) -> list[list[str]]:
    """The ways to compile it, fastest first. Only the last reads the source as it is written, so its errors count."""
    start = [*_nvcc(), "-c", str(source), *_for_host(["-fPIC"])]
    start += _for_host(f"-isystem{folder}" for folder in _toolchain().system_folders)
    if is_cuda_source(source):
        flags = _adapted([*cpp_extension.COMMON_NVCC_FLAGS, *extension.nvcc_flags])
        plain = quick = [*start, "-x", "cu", *flags]
    else:
        flags = _adapted(extension.cxx_flags)
        plain = [*start, *_for_host(flags)]
        quick = [*start, *_for_host(flag for flag in flags if flag != "-fopenmp")]
    header = precompiled.header_for(source, flags)
    return [[*quick, f"--precompile-header={header}"], plain] if header else [plain]


def _run(extension: Extension, commands: Sequence[Sequence[str]]) -> str:
    """Returns the output of the first command that succeeds."""
    for command in commands:
        if extension.verbose:
            print(shlex.join(command), flush=True)
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
        if extension.verbose:
            print(result.stdout, end="", flush=True)
        cache.relay_warning(result.stdout)
        if result.returncode == 0:
            return result.stdout
    raise RuntimeError(f"Error building extension '{extension.name}':\n{result.stdout}")


def _contents(files: Iterable[str]) -> list[str | None]:
    return [hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None for path in map(Path, files)]


def _prerequisites(rule: str) -> list[str]:
    words = re.findall(r"(?:\\.|[^\s\\])+", rule.partition(": ")[2])
    return [re.sub(r"\\([ \t#])", r"\1", word).replace("$$", "$") for word in words]


def _compile(extension: Extension, source: Path) -> _Object:
    """A manifest lists the files that the command last read, and their contents name the object."""
    commands = _commands(extension, source)
    environment = [os.environ.get(name) for name in ("NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "CPATH")]
    key = cache.digest(_toolchain().identity, commands[-1], environment)
    manifest = f"manifest-{key}.json"

    def object_of(state: object) -> str:
        return f"object-{cache.digest(key, state)}.o"

    with cache.locked(manifest):
        known = json.loads(cache.read(manifest) or "null")
        if known and cache.read(name := object_of(_contents(known["files"]))) is not None:
            return _Object(cache.use(name), known["warnings"])
        with cache.draft() as scratch:
            fresh, rule, start = scratch / "object", scratch / "rule", time.time_ns()
            outputs = ["-o", str(fresh), "-MMD", "-MF", str(rule), "-MT", "object"]
            warnings = _KERNEL_WARNING.findall(_run(extension, [[*command, *outputs] for command in commands]))
            files = _prerequisites(os.fsdecode(rule.read_bytes()))
            name = object_of(_contents(files))
            if any(Path(file).stat().st_ctime_ns > start for file in files):
                # What was edited meanwhile does not name this object.
                return _Object(cache.store(object_of(start), fresh), warnings)
            path = cache.store(name, fresh)
            rule.write_text(json.dumps({"files": files, "warnings": warnings}), encoding="utf-8")
            cache.store(manifest, rule)
    return _Object(path, warnings)


def _compile_all(extension: Extension) -> list[_Object]:
    _toolchain()
    jobs = os.environ.get("MAX_JOBS", "")
    pool = ThreadPoolExecutor(int(jobs) if jobs.isdigit() and int(jobs) else len(os.sched_getaffinity(0)))
    try:
        return list(pool.map(functools.partial(_compile, extension), extension.sources))
    finally:
        pool.shutdown(cancel_futures=True)


def _link_command(extension: Extension, objects: Sequence[_Object]) -> list[str]:
    libraries = cpp_extension.TORCH_LIB_PATH
    flags = [flag for flag in extension.link_flags if not _REPLACED.match(flag)]
    files = [flag for flag in flags if flag.endswith((".o", ".a", ".so")) and Path(flag).is_file()]
    flags = [flag for flag in flags if flag not in files]
    flags += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-Wl,--as-needed", "-lc10", "-ltorch_cpu", "-lcublas"]
    if not extension.is_program:
        flags += ["-ltorch_python", f"-Wl,--version-script={_HEADERS}/rewarp/hidden.map", "-Wl,-Bsymbolic-functions"]
    inputs = [*(str(each.path) for each in objects), *files]
    return [*_nvcc(), *([] if extension.is_program else ["-shared"]), "-cudart=shared", *inputs, *_for_host(flags)]


def _linked_files(flags: Sequence[str]) -> list[Path]:
    """The user's objects and archives, whose code is copied into the library."""
    archives = [
        f"{folder[2:]}/lib{name[2:]}.a" for folder in flags if folder[:2] == "-L" for name in flags if name[:2] == "-l"
    ]
    return [path for path in map(Path, (*flags, *archives)) if path.suffix in (".o", ".a") and path.is_file()]


def build(extension: Extension) -> Path:
    """Returns the library, which is NAME.so in a folder of its own, or the program."""
    objects = _compile_all(extension)
    for warning in dict.fromkeys(warning for each in objects for warning in each.warnings):
        print(f"rewarp: {warning}: a launch of this kernel will fail", file=sys.stderr)

    command = _link_command(extension, objects)
    key = cache.digest(extension.name, command, list(map(_stamp, _linked_files(extension.link_flags))))
    name = extension.name if extension.is_program else f"{extension.name}.so"
    cache_hit = True

    def link(folder: Path) -> None:
        nonlocal cache_hit
        cache_hit = False
        _run(extension, [[*command, "-o", str(folder / name)]])

    library = cache.entry(f"extension-{key}", link) / name
    records.note_extension(
        name=extension.name,
        sources=extension.sources,
        flags=extension.nvcc_flags,
        cache_key=key,
        library=library,
        cache_hit=cache_hit,
    )
    return library
