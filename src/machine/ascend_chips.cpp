#include "machine/ascend_chips.h"

#include <fmt/core.h>

#include "support/diagnostic.h"

namespace rewarp::machine {

MachineShape ascendShape(std::string_view architecture) {
  if (architecture != kAscendA2.architecture && architecture != kAscend950.architecture) {
    throw Error(Failure::BadInput, Diagnostic{.code = "unknown_processor",
                                              .message = fmt::format("there is no Ascend chip `{}`", architecture),
                                              .suggestedFix = fmt::format("choose {} or {}", kAscendA2.architecture,
                                                                          kAscend950.architecture)});
  }
  const AscendChip& chip = architecture == kAscendA2.architecture ? kAscendA2 : kAscend950;
  return {.kind = Kind::Npu,
          .deviceName = std::string(chip.name),
          .vendor = "huawei",
          .architecture = std::string(chip.architecture),
          .tool = "table",
          .warpSize = reported(chip.mostThreads != 0 ? 32 : 0),
          .maxThreadsPerBlock = reported(chip.mostThreads),
          .sharedBytesPerBlock = reported(chip.mostSharedBytes),
          .cores = assumed(chip.cubeCores * AscendChip::kVectorCoresPerCube),
          .vectorBits = reported(8 * AscendChip::kVectorBytes),
          .cubeCores = assumed(chip.cubeCores),
          .unifiedBufferBytes = reported(chip.unifiedBufferBytes),
          .l1BufferBytes = reported(chip.l1Bytes),
          .l0aBytes = reported(chip.l0abBytes),
          .l0bBytes = reported(chip.l0abBytes),
          .l0cBytes = reported(chip.l0cBytes)};
}

}  // namespace rewarp::machine
