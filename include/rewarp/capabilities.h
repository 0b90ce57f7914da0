#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "rewarp/types.h"

namespace rewarp {

/// What a back end can do on its device. A kernel is checked against it before it is compiled, and a call before it
/// runs. The default limits are those of every Program.
struct Capabilities {
  /// By their names in the text form. None stands for all, those of later versions too. An access that
  /// acquires or releases also needs `fence`.
  std::optional<std::set<std::string, std::less<>>> ops{};
  std::set<Type> missingTypes{};
  Extent maxGrid{2147483647, 65535, 65535};
  uint32_t maxThreads = 1024;  ///< In a block.
  uint32_t maxSharedBytes = 163 * 1024;
  uint32_t maxAtomicBytes = 8;
  bool hasAddresses = true;  ///< Memory stays where it is between launches, so one global may point to another.

  /// How many ulps a maths function's result may be from the interpreter's, and the functions for which that differs.
  uint32_t mathsUlps = 0;
  std::map<std::string, uint32_t, std::less<>> mathsUlpsByOp{};

  bool usesHostMemory = false;    ///< Kernels work on the caller's arrays, and nothing is copied.
  bool hasTimeout = false;        ///< It can stop a kernel that does not end.
  bool speculates = false;        ///< It can specialise code to facts that it checks at each launch.
  uint32_t persistentBlocks = 0;  ///< How many blocks fill the device; 0 if it has no persistent threads.
};

}  // namespace rewarp
