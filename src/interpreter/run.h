#pragma once

#include <cstdint>

#include "interpreter/block.h"
#include "interpreter/fault_log.h"
#include "interpreter/origins.h"
#include "interpreter/wording.h"

namespace rewarp::interpreter {

/// Counts by which the scheduler tells progress from spinning.
struct Activity {
  uint64_t operations = 0;
  uint64_t changes = 0;  ///< Writes that altered memory.
  uint64_t polls = 0;
  uint64_t clockReads = 0;

  /// Each reading skips ahead, so that a wait of a billion ticks is short, and is a change, so that it is no
  /// standstill.
  uint64_t readClock() {
    constexpr uint64_t kTicksPerRead = 1000;
    ++changes;
    return operations + ++clockReads * kTicksPerRead;
  }
};

/// What all the parts of one run share.
struct Run {
  /// Throws as `interpret` does. The arguments must outlive the run.
  Run(const ir::Program& program, const ir::Kernel& kernel, const runtime::Launch& launch, const Options& options);

  const ir::Kernel& kernel;
  const runtime::Launch& launch;
  const Options& options;
  const Code code;
  const BlockSequence blocks;
  const Wording wording;
  Memory memory;
  FaultLog faults;
  Origins origins;
  Activity activity;
  uint64_t floatOperations = 0;
  /// Some block has handed data to others, so any byte that a block writes may be written again by another.
  bool blocksCommunicate = false;

  bool inLockStep() const { return faults.allows(Fault::DataRace); }
};

}  // namespace rewarp::interpreter
