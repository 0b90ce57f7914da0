#pragma once

#include <string>
#include <vector>

#include "backend/cpu/variant.h"
#include "runtime/tuned.h"

/// The parameters of a kernel's own code. docs/tuning.md describes them.
namespace rewarp::cpu {

/// Those that `rewarp tune` has kept for this processor and number of threads.
runtime::Tuned tunedFor(const ir::Program& program, size_t kernel);

struct Settings {
  GangRequest gang;
  uint32_t mergedBlocks;
  uint32_t chunkDivisor;      ///< See Code.
  runtime::Parameters given;  ///< Those of the above that are not derived.
};

/// Other names are ignored. Throws a BadInput Error for a value that no code can have.
Settings settingsFrom(const runtime::Parameters& parameters);

std::vector<runtime::Tunable> tunablesOf(bool merges);

}  // namespace rewarp::cpu
