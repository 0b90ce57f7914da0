#pragma once

#include <map>
#include <string>

#include "rewarp/capabilities.h"
#include "rewarp/program.h"

namespace rewarp {

/// Whether every kernel can run, as it stands, on a back end with these capabilities. Otherwise names each thing that
/// cannot, at its line.
REWARP_API Result<> validate(const Program& program, const Capabilities& target = {});

struct Statistics {
  uint64_t opsBefore = 0;
  uint64_t opsAfter = 0;
  std::map<std::string, int64_t> changes;  ///< By the op's name, how many more there are; none is 0.
  bool cacheHit = false;
};

struct Optimized {
  Program program;
  Statistics statistics;
};

/// Kernels without faults compute the same bits afterwards. Ops that `target` lacks are rewritten where they can be,
/// and none is brought in.
REWARP_API Result<Optimized> optimize(const Program& program, const Capabilities& target = {});

/// Bounds the latest results that `optimize` keeps, by the size of their binary forms. It starts at 16 MiB.
REWARP_API void setOptimizerCacheLimit(uint64_t bytes);

struct EmitOptions {
  bool optimize = true;
  /// The rest are for machine code, which is of one kernel and for one size of block.
  std::string kernel{};
  Extent block{256};
  std::string processor{};     ///< LLVM's name; empty for this machine's.
  std::string arch = "sm_70";  ///< For PTX.
  uint32_t sharedBytes = 0;    ///< Dynamic shared memory, for the formats that fix its size: all GPUs' but PTX.
};

/// `format` is one of those of `rewarp emit --to`.
REWARP_API Result<std::string> emit(const Program& program, std::string_view format, const EmitOptions& options = {});

}  // namespace rewarp
