#pragma once

#include <cstdint>
#include <span>
#include <string_view>

/// The PTX back end. `rewarp::ptx` is the reader of PTX.
namespace rewarp::nvptx {

/// A generation of NVIDIA's GPUs. Code for one also runs on every later one.
struct Architecture {
  std::string_view name;
  uint32_t number;       ///< The compute capability, times ten.
  uint32_t isaVersion;   ///< The oldest PTX that has all that rewarp emits for it, times ten.
  uint32_t sharedBytes;  ///< The most that a block can have.

  /// Volta brought the memory model, 16-bit atomics, `match` and lanes that are scheduled independently.
  bool isVolta() const { return number >= 70; }
  bool hasMatrixLoads() const { return number >= 75; }
  /// Ampere brought `cp.async`, bfloat16 and tf32.
  bool isAmpere() const { return number >= 80; }
  bool addsBFloatsAtomically() const { return number >= 90; }
};

inline constexpr std::string_view kDefaultArchitecture = "sm_70";

/// The oldest is first.
std::span<const Architecture> architectures();

/// Throws a BadInput Error that lists the names.
const Architecture& findArchitecture(std::string_view name);

}  // namespace rewarp::nvptx
