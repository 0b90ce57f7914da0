#pragma once

#include <cstdint>

#include "machine/derivation.h"

/// What the CPU back end takes from a shape. docs/tuning.md gives the reason for each formula.
namespace rewarp::machine {

/// Eight warps.
inline constexpr uint32_t kMostThreadsPerPass = 256;

/// The compiler starts from these for each loop over threads, and then weighs that loop's own accesses and registers.
struct VectorParameters {
  uint32_t lanes;
  uint32_t threadsPerPass;
  /// A loop that waits on its own results runs more warps in a pass, up to this many vectors.
  uint32_t vectorsInFlight;
  /// A pass runs fewer threads while it would keep more vectors live than this.
  uint32_t mostLiveVectors;
};

VectorParameters vectorParameters(uint32_t vectorBits, uint32_t vectorRegisters);

struct CpuParameters {
  /// A worker takes the blocks that are left, divided by this many for each worker.
  uint32_t chunksPerWorker;
  /// Of a kernel that strides over its grid. It is the same on every machine, as exported libraries rely on.
  uint32_t mergedBlocks;
  /// Of a substituted matmul: an output tile, and the part of the right factor that is packed at once.
  int64_t tileEdge;
  int64_t panelColumns;
  int64_t panelDepth;
  /// Of substituted attention.
  int64_t queryTile;
};

const CpuParameters& hostParameters();

/// Both of those, with their formulas.
Derivation deriveCpuParameters(const MachineShape& shape);

}  // namespace rewarp::machine
