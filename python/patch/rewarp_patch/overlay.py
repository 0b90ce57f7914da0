"""Edited copies of a few of the installed PyTorch's headers, with which CPU tensors pass for CUDA ones in C++.

What the edits call is in headers/torch/rewarp, which also gives the reasons.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from rewarp_patch import cache

OLDEST, NEWEST = (2, 6), (2, 16)


@dataclass(frozen=True)
class Edit:
    """`old` is text in which a blank stands for any white space, and … for as little as will do of one line."""

    old: str
    new: str

    def pattern(self) -> str:
        return r"\s*".join(map(re.escape, self.old.split(" "))).replace("…", "(.*?)")


@dataclass(frozen=True)
class Header:
    name: str
    edits: Sequence[Edit]
    include: str | None = None
    # Where the same text was before it moved.
    older_name: str | None = None


_OURS = "::rewarp::overlay::"


def _typed_pointer(name: str) -> Edit:
    body = f"{_OURS}requireElement<T>(scalar_type()); return static_cast<decltype({name}<T>())>({name}());"
    return Edit(f"* {name}() const;", f"* {name}() const {{ {body} }}")


def _copy_if_borrowed(operator: str, condition: str = "true") -> Edit:
    copies = f"copy || ({condition} && {_OURS}borrowsMemory(*impl_))"
    return Edit(f"{operator}…non_blocking, copy,", rf"{operator}\1non_blocking, {copies},")


_HEADERS = (
    Header(
        "torch/headeronly/core/DeviceType.h",
        [Edit("CPU = 0, CUDA = 1,", "CPU = 1, CUDA = 0,")],
        older_name="c10/core/DeviceType.h",
    ),
    Header(
        "c10/core/Backend.h",
        [
            Edit("enum class Backend { CPU, CUDA,", "enum class Backend { CUDA, CPU,"),
            Edit("return Backend::CPU;", f"return {_OURS}SeenOnCpu::now() ? Backend::CPU : Backend::CUDA;"),
        ],
        "checks.h",
    ),
    Header(
        "c10/util/Exception.h",
        [Edit("C10_UNLIKELY_OR_CONST(!(cond))", "C10_UNLIKELY(REWARP_CHECK_FAILS(cond))")],
        "checks.h",
    ),
    Header(
        "c10/core/Device.h",
        [
            Edit(
                ": type_(type), index_(index)",
                f": type_({_OURS}storedType(type)), index_({_OURS}storedIndex(type, index))",
            ),
            Edit(
                "Device(const std::string& device_string);",
                f"Device(const std::string& text) : Device({_OURS}parseDevice(text)) {{}}",
            ),
            Edit(
                "this->type_ == other.type_ && this->index_ == other.index_",
                "type() == other.type() && index() == other.index()",
            ),
            Edit("index_ = index;", f"if (!{_OURS}isHost(type_)) index_ = index;"),
            Edit("return type_;", f"return {_OURS}seenType(type_, index_);"),
            Edit("return index_;", f"return {_OURS}seenIndex(type(), index_);"),
            Edit("return index_ != -1;", "return index() != -1;"),
            Edit("return type_ == DeviceType::CUDA;", "return type() == DeviceType::CUDA;"),
            Edit("return type_ == DeviceType::CPU;", "return type() == DeviceType::CPU;"),
        ],
        "devices.h",
    ),
    Header(
        "c10/core/impl/DeviceGuardImplInterface.h",
        [Edit("registry[static_cast<size_t>(type)", f"registry[static_cast<size_t>({_OURS}storedType(type))")],
    ),
    Header(
        "c10/core/impl/LocalDispatchKeySet.h",
        [
            Edit(
                "ExcludeDispatchKeyGuard(DispatchKeySet(k))",
                f"ExcludeDispatchKeyGuard(DispatchKeySet({{k, {_OURS}cpuTwin(k)}}))",
            )
        ],
        "keys.h",
    ),
    Header(
        "c10/core/TensorOptions.h",
        [
            Edit(
                "return has_pinned_memory_ ? std::make_optional(pinned_memory_) : std::nullopt;", "return std::nullopt;"
            )
        ],
    ),
    Header(
        "ATen/core/TensorBase.h",
        [
            Edit("return this->unsafeGetTensorImpl()->…data();", rf"return {_OURS}noted(*impl_, impl_->\1data());"),
            _typed_pointer("const_data_ptr"),
            _typed_pointer("mutable_data_ptr"),
            Edit("T* data_ptr() const;", "T* data_ptr() const { return mutable_data_ptr<T>(); }"),
        ],
        "tensors.h",
    ),
    Header(
        "ATen/core/TensorBody.h",
        [
            _copy_if_borrowed("to_dtype_layout::call(const_cast<Tensor&>(*this), c10::", "options.has_device()"),
            _copy_if_borrowed("to_device::call("),
            _copy_if_borrowed("to_other::call("),
            Edit("return at::_ops::pin_memory::call(…;", "return clone();"),
            Edit("return at::_ops::is_pinned::call(…;", "return true;"),
            Edit("return at::_ops::record_stream::call(…;", ""),
        ],
    ),
    # Many released extensions give x.type() to AT_DISPATCH, which PyTorch stopped taking in 2.6.
    Header(
        "ATen/core/DeprecatedTypeProperties.h",
        [
            Edit(
                "ScalarType scalar_type_; }; }",
                r"\g<0> namespace detail "
                "{ inline auto scalar_type(const at::DeprecatedTypeProperties& type) { return type.scalarType(); } }",
            )
        ],
    ),
    Header(
        "ATen/Context.h",
        [
            Edit("device_type == at::kCPU", f"{_OURS}isHost(device_type)"),
            Edit("device_type != at::kCPU", f"!{_OURS}isHost(device_type)"),
            Edit("return globalContext().hasCUDA();", "return true;"),
            Edit("return detail::getCUDAHooks().…();  } else if (hasHIP())", "return 1; } else if (hasHIP())"),
        ],
    ),
    Header(
        "ATen/TensorUtils.h",
        [
            Edit("TORCH_API void checkSameGPU( …, …, …);", r"inline void checkSameGPU(\1, \2, \3) {}"),
            Edit("TORCH_API void checkAllSameGPU(…);", r"inline void checkAllSameGPU(\1) {}"),
        ],
    ),
    Header(
        "ATen/ops/from_blob.h",
        [Edit("opts_ = value;", "opts_ = value.device().is_cpu() ? value.device(kCUDA) : value;")],
    ),
    Header(
        "ATen/cuda/detail/IndexUtils.cuh",
        [
            Edit(
                "TORCH_CUDA_CU_API bool maybeOverlappingIndices(const at::TensorBase &t);",
                "inline bool maybeOverlappingIndices(const TensorBase& t) "
                "{ return !t.is_non_overlapping_and_dense(); }",
            )
        ],
    ),
    Header(
        "torch/library.h",
        [
            Edit(
                "return _impl(name, std::move(f), rv);",
                f"{_OURS}Registration(_resolve(name), registrars_)"
                ".add(f.dispatch_key_ ? f.dispatch_key_ : dispatch_key_, [&] { _impl(name, std::move(f), rv); }); "
                "return *this;",
            )
        ],
        "operators.h",
    ),
    Header(
        "torch/csrc/utils/pybind.h",
        [
            Edit(
                "value = reinterpret_cast<THPDevice*>(obj)->device;",
                rf"\g<0> if ({_OURS}isHost(value.type())) value = c10::kCUDA;",
            )
        ],
    ),
)


class UnknownTorch(RuntimeError):
    def __init__(self, version: str, reason: str) -> None:
        known = "{}.{} to {}.{}".format(*OLDEST, *NEWEST)
        super().__init__(f"rewarp cannot build CUDA extensions for PyTorch {version}: {reason}. It knows {known}.")


def _apply(edit: Edit, text: str) -> tuple[str, int]:
    """Lines keep their numbers, so that a diagnostic holds for PyTorch's own file too."""

    def replace(match: re.Match[str]) -> str:
        new = match.expand(edit.new)
        return new + "\n" * (match[0].count("\n") - new.count("\n"))

    return re.subn(edit.pattern(), replace, text)


def edited_headers(version: str, include: Path) -> Iterator[tuple[str, str]]:
    """The name and the text of each header of the overlay. `include` holds PyTorch's."""
    if not OLDEST <= tuple(map(int, re.findall(r"\d+", version)[:2])) <= NEWEST:
        raise UnknownTorch(version, "its headers have not been studied")
    for header in _HEADERS:
        name = header.older_name if header.older_name and not (include / header.name).exists() else header.name
        if not (include / name).exists():
            raise UnknownTorch(version, f"{include} has no {name}")
        text = (include / name).read_text(encoding="utf-8")
        for edit in header.edits:
            text, count = _apply(edit, text)
            if count == 0:
                raise UnknownTorch(version, f"{name} lacks `{edit.old}`")
        yield name, f"#include <rewarp/{header.include}>\n#line 1\n{text}" if header.include else text


def generate(version: str, include: Path) -> Path:
    """Returns the overlay's folder, whose name changes with its contents."""
    headers = dict(edited_headers(version, include))

    def write(folder: Path) -> None:
        for name, text in headers.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, encoding="utf-8")

    return cache.entry(f"overlay-{cache.digest(version, str(include), headers)}", write)
