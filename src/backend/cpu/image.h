#pragma once

#include <cstdint>

#include "backend/cpu/abi.h"

/// What the generated part of an exported library and its prebuilt host agree on.
namespace rewarp::cpu::abi {

struct CompiledVariant {
  Entry* entry;
  const KernelInfo* info;
};

struct Image {
  const char* description;  ///< Bytes that only the host reads.
  uint64_t descriptionSize;
  const char* processor;
  const char* features;  ///< LLVM's names for all that the code may use, each between spaces.
  const CompiledVariant* variants;
};

inline constexpr const char* kImageSymbol = "rewarpImage";

/// The host's functions, to which the library's own names lead. The second takes the address of each argument.
inline constexpr const char* kPackedCallSymbol = "rewarpPackedCall";
inline constexpr const char* kPlainCallSymbol = "rewarpPlainCall";
inline constexpr const char* kLastErrorSymbol = "rewarpLastError";
inline constexpr const char* kVersionSymbol = "rewarpAbiVersion";

}  // namespace rewarp::cpu::abi
