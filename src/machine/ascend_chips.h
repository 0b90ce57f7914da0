#pragma once

#include <cstdint>
#include <string_view>

#include "machine/shape.h"

/// The one table of Ascend chips, for the back ends, their model and `rewarp shape`.
namespace rewarp::machine {

struct AscendChip {
  static constexpr uint32_t kVectorBytes = 256;  ///< One repeat of the vector unit.
  static constexpr uint32_t kVectorCoresPerCube = 2;

  std::string_view architecture;
  std::string_view name;
  uint32_t cubeCores;           ///< Of the usual part. Others have fewer or more, so generated code asks the chip.
  uint32_t unifiedBufferBytes;  ///< What a kernel may use.
  uint32_t l1Bytes;
  uint32_t l0abBytes;  ///< Of each of the two.
  uint32_t l0cBytes;
  /// Of a block of threads; 0 for a chip that has none.
  uint32_t mostThreads;
  uint32_t mostSharedBytes;
};

inline constexpr AscendChip kAscendA2{.architecture = "dav-2201",
                                      .name = "Ascend A2 or A3",
                                      .cubeCores = 24,
                                      .unifiedBufferBytes = ((192 - 8) << 10) - 256,
                                      .l1Bytes = (512 << 10) - 256,
                                      .l0abBytes = 64 << 10,
                                      .l0cBytes = 128 << 10,
                                      .mostThreads = 0,
                                      .mostSharedBytes = 0};

/// Threads get the Unified Buffer less the smallest data cache.
inline constexpr AscendChip kAscend950{.architecture = "dav-3510",
                                       .name = "Ascend 950",
                                       .cubeCores = 32,
                                       .unifiedBufferBytes = (256 - 8) << 10,
                                       .l1Bytes = 512 << 10,
                                       .l0abBytes = 64 << 10,
                                       .l0cBytes = 256 << 10,
                                       .mostThreads = 2048,
                                       .mostSharedBytes = (256 - 8 - 32) << 10};

/// Throws a BadInput Error that lists the architectures.
MachineShape ascendShape(std::string_view architecture);

}  // namespace rewarp::machine
