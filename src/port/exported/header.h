#pragma once

#include <string>
#include <string_view>

#include "port/call/signature.h"

namespace rewarp::port {

/// Every header starts with this.
inline constexpr std::string_view kHeaderMark = "/* Written by rewarp export.";

/// What a library calls its kernel.
struct LibraryNames {
  /// From a name such as "nn::softmax<float, 4>", which gives softmax.
  explicit LibraryNames(std::string_view kernel);

  std::string packed;  ///< What follows `__tvm_ffi_`.
  /// The same, or after `rewarp_kernel_` where C or its library has that name already.
  std::string function;
};

/// The text of the library's header, for C and C++.
std::string headerOf(const LibraryNames& names, const Spec& spec, const Signature& signature);

}  // namespace rewarp::port
