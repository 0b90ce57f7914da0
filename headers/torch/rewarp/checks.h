// In an extension every CPU tensor passes for a CUDA one. A check that asks for a CPU tensor must pass too.
#pragma once

#include <initializer_list>
#include <string_view>

namespace rewarp::overlay {

/// While one lives, this thread's tensors are seen to be on the CPU.
class SeenOnCpu {
 public:
  SeenOnCpu() { ++depth(); }
  SeenOnCpu(const SeenOnCpu&) = delete;
  ~SeenOnCpu() { --depth(); }

  static bool now() { return depth() != 0; }

 private:
  static int& depth() {
    static thread_local int depth = 0;
    return depth;
  }
};

/// Only such a condition is evaluated twice, as another may have effects.
constexpr bool asksForDevice(std::string_view condition) {
  for (const char* word : {"is_cpu", "is_cuda", "kCPU", "kCUDA", "::CPU", "::CUDA"}) {
    if (condition.find(word) != std::string_view::npos) return true;
  }
  return false;
}

}  // namespace rewarp::overlay

#define REWARP_CHECK_FAILS(condition) \
  (!(condition) && (!::rewarp::overlay::asksForDevice(#condition) || (::rewarp::overlay::SeenOnCpu(), !(condition))))
