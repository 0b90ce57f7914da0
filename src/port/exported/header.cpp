#include "port/exported/header.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "port/call/callable.h"
#include "port/call/dtype.h"
#include "port/exported/description.h"
#include "support/strings.h"

namespace rewarp::port {
namespace {

using Slot = Signature::Slot;

constexpr std::string_view kTemplate = R"({mark} */

#ifndef REWARP_EXPORT_{function}_H
#define REWARP_EXPORT_{function}_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__has_include) && !defined(DLPACK_DLPACK_H_) && !defined(REWARP_DLTENSOR)
#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif
#endif

/* For a program that has no DLPack header. */
#if !defined(DLPACK_DLPACK_H_) && !defined(REWARP_DLTENSOR)
#define REWARP_DLTENSOR
enum {{ kDLCPU = 1 }};
enum {{ kDLInt = 0, kDLUInt = 1, kDLFloat = 2, kDLBfloat = 4, kDLBool = 6 }};
enum {{ kDLFloat8_e4m3fn = 10, kDLFloat8_e5m2 = 12, kDLFloat4_e2m1fn = 17 }};
typedef struct {{ int32_t device_type, device_id; }} DLDevice;
typedef struct {{ uint8_t code, bits; uint16_t lanes; }} DLDataType;
typedef struct {{
  void* data;
  DLDevice device;
  int32_t ndim;
  DLDataType dtype;
  int64_t* shape;
  int64_t* strides; /* In elements; NULL for row-major. */
  uint64_t byte_offset;
}} DLTensor;
#endif

#ifdef __cplusplus
extern "C" {{
#endif

/* Checks its arguments, runs the kernel and waits for it. Returns 0, or 1 for a fault in the kernel, 2 for a bad call,
 * which touches no memory, 3 if this library or processor cannot run the call, and 4 for a bug in rewarp. */
int {function}({parameters});

/* The same in TVM FFI's convention: `args` and `result` point to TVMFFIAny. Returns 0 or -1. */
int __tvm_ffi_{packed}(void* handle, const void* args, int32_t num_args, void* result);

/* Why this thread's last failed call failed. The text lasts until its next one. */
const char* {function}_last_error(void);

/* The library suits this header if the two agree. */
#define {function}_ABI_VERSION {version}
uint32_t {function}_abi_version(void);

#ifdef __cplusplus
}}
#endif

#endif
)";

/// Those of C and C++, and the macros that compilers predefine.
constexpr std::string_view kKeywords =
    " alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return co_yield"
    " compl concept const const_cast consteval constexpr constinit continue decltype default delete do double"
    " dynamic_cast else enum explicit export extern false float for friend goto if inline int linux long main mutable"
    " namespace new noexcept not not_eq nullptr operator or or_eq private protected public register reinterpret_cast"
    " requires restrict return short signed sizeof static static_assert static_cast struct switch template this"
    " thread_local throw true try typedef typeid typename typeof union unix unsigned using virtual void volatile while"
    " xor xor_eq ";

/// With `_` for each character that is no letter, no digit and not among `others`.
std::string keepOnly(std::string_view text, std::string_view others) {
  const auto isForeign = [&](char c) { return !isLetter(c) && !isDigit(c) && others.find(c) == others.npos; };
  std::string kept(text);
  std::ranges::replace_if(kept, isForeign, '_');
  return kept;
}

/// Text that neither ends a comment nor opens another.
std::string comment(std::string_view text) {
  std::string kept = keepOnly(text, " +-*/%(),[]:.");
  for (const std::string_view pair : {"*/", "/*"}) {
    for (size_t at = 0; (at = kept.find(pair, at)) != std::string::npos;) kept.insert(at + 1, " ");
  }
  return fmt::format("/* {} */", kept);
}

std::string listOf(std::span<const Expression> extents, const std::optional<Expression>& last = {}) {
  std::vector<std::string_view> texts;
  for (const Expression& extent : extents) texts.push_back(extent.text());
  if (last) texts.back() = last->text();
  return fmt::format("[{}]", fmt::join(texts, ", "));
}

std::string typeInC(DataType type) {
  if (isFloat(type)) return type == DataType::Float64 ? "double" : "float";
  return fmt::format("{}{}", nameOf(type), type == DataType::Bool ? "" : "_t");
}

/// The name is in a comment, where neither a keyword nor a program's macro can clash with it.
std::string parameterOf(const Spec& spec, const Slot& slot) {
  if (slot.kind == Slot::Kind::Fixed) return "const void* " + comment(slot.name + ": NULL, as the spec gives it");
  if (slot.kind == Slot::Kind::Symbol) return typeInC(plainTypeOf(slot.scalar->type)) + " " + comment(slot.name);
  const TensorSpec& tensor = spec.tensors[slot.index];
  return "const DLTensor* " +
         comment(fmt::format("{}: {}{}{}, {}", slot.name, dtypeNameOf(tensor),
                             listOf(*tensor.shape, tensor.packedExtent),
                             tensor.stride ? ", strides " + listOf(*tensor.stride) : "", nameOf(tensor.access)));
}

}  // namespace

LibraryNames::LibraryNames(std::string_view kernel) {
  kernel = kernel.substr(0, kernel.find('<'));
  if (const size_t scope = kernel.rfind("::"); scope != std::string_view::npos) kernel.remove_prefix(scope + 2);
  packed = keepOnly(kernel, "");
  // A function named `exp` or `free` would take the C library's place in every program that links it.
  const bool isTaken = packed.empty() || !isLetter(packed.front()) || packed.starts_with("rewarp") ||
                       kKeywords.find(" " + packed + " ") != std::string_view::npos ||
                       dlsym(RTLD_DEFAULT, packed.c_str()) != nullptr;
  function = isTaken ? "rewarp_kernel_" + packed : packed;
}

std::string headerOf(const LibraryNames& names, const Spec& spec, const Signature& signature) {
  std::vector<std::string> parameters;
  for (const Slot& slot : signature.packedSlots()) parameters.push_back("\n    " + parameterOf(spec, slot));
  if (parameters.empty()) parameters.emplace_back("void");
  return fmt::format(kTemplate, fmt::arg("mark", kHeaderMark), fmt::arg("function", names.function),
                     fmt::arg("packed", names.packed), fmt::arg("version", kLibraryAbiVersion),
                     fmt::arg("parameters", fmt::format("{}", fmt::join(parameters, ","))));
}

}  // namespace rewarp::port
